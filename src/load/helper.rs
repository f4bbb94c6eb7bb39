//! Referees and generators: a command, or the name of a built-in one.

use toml::de::DeValue;

use super::content;
use super::node::Node;
use super::shapes;
use super::source::resolve;
use crate::model::{BuiltIn, Content, Helper, Judge, Setting, Validator};

pub fn referee(node: &Node) -> Option<Judge> {
    let Some(command) = node.peek("kattis") else {
        return read(node, |built_in| built_in.referee.is_some()).map(Judge::Helper);
    };
    let table = node.table(&shapes::VALIDATOR)?;
    let answer = match table.get("answer") {
        Some(file) if file.value().is_str() => Content::plain(content::side_file(&file, false)?.1),
        Some(other) => content::read(&other)?,
        None => Content::plain([]),
    };
    let out_of = table.read("out_of", Node::amount);
    let is_interactive = table.read("interactive", Node::flag).unwrap_or(false);
    Some(Judge::Validator(Validator { command: words(&command)?, answer, is_interactive, out_of }))
}

/// `offers` says which built-ins have this kind of helper.
pub fn read(node: &Node, offers: fn(&BuiltIn) -> bool) -> Option<Helper> {
    if let Some(name) = node.peek("builtin") {
        let others = node.entries().into_iter().filter(|entry| entry.key != "builtin");
        let settings = others
            .map(|entry| Some((entry.key.into(), setting(&entry)?)))
            .collect::<Option<_>>()?;
        return Some(Helper::BuiltIn { name: built_in(&name, offers)?, settings });
    }
    let command = node.table(&shapes::HELPER)?.one_of(&["command", "builtin"])?;
    words(&command).map(Helper::Command)
}

fn words(command: &Node) -> Option<Vec<String>> {
    let mut words = command.words()?;
    let context = command.file.context;
    let Some(program) = words.first_mut() else {
        return command.mistyped("a list such as [\"./referee.py\"]");
    };
    if program.contains('/') {
        // Paths are relative to the file that names them, but the helper starts in the suite's
        // folder, so a path from there is taken too.
        let exists = |path: &String| {
            context.source.folder().is_some_and(|folder| folder.join(path).exists())
        };
        if let Some(path) = Some(resolve(command.file.path, program))
            .filter(|path| exists(path) && !path.starts_with('/'))
        {
            *program = format!("./{path}");
        }
    }
    context.named_paths.borrow_mut().extend(words.iter().map(|word| resolve("", word)));
    Some(words)
}

pub fn built_in(node: &Node, offers: fn(&BuiltIn) -> bool) -> Option<String> {
    let offered = node.file.context.built_ins.iter().filter(|built_in| offers(built_in));
    node.choice(&offered.map(|built_in| (built_in.name, built_in.name)).collect::<Vec<_>>())
        .map(Into::into)
}

fn setting(node: &Node) -> Option<Setting> {
    match node.value() {
        DeValue::Boolean(flag) => Some(Setting::Flag(*flag)),
        DeValue::Integer(_) => node.whole(i64::MIN..=i64::MAX).map(Setting::Number),
        DeValue::String(text) => Some(Setting::Text(text.to_string())),
        DeValue::Array(_) => node.list(|item| setting(&item)).map(Setting::List),
        _ => node.mistyped("a string, a whole number, true, false or a list of those"),
    }
}
