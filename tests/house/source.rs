//! The modules of `src`, with what each names and defines, as Rust's own tokens show it.

use std::collections::BTreeMap;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// From the crate's root: `class/site/canvas/mod.rs` is `["class", "site", "canvas"]`.
pub type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Every path that starts at `crate`, at `super` or at one of its own modules.
    pub paths: Vec<ModulePath>,
    /// Where each name of a `pub use` comes from.
    pub exports: BTreeMap<String, ModulePath>,
    pub types: Vec<String>,
}

pub struct Crate(pub BTreeMap<ModulePath, Module>);

impl Crate {
    pub fn read(folder: &Path) -> Self {
        let files =
            walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
        let sources = files.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
        Self::of(sources.map(|path| {
            let name = path.strip_prefix(folder).unwrap().display().to_string();
            (name, std::fs::read_to_string(path).unwrap())
        }))
    }

    pub fn of(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut modules = BTreeMap::new();
        for (name, text) in files {
            let parts = name.as_ref().trim_end_matches(".rs").split('/');
            let mut own: ModulePath = parts.map(String::from).collect();
            if own == ["main"] || own == ["lib"] {
                continue;
            }
            own.pop_if(|last| last == "mod");
            let mut module = Module::default();
            let tokens = tokens_of(text.as_ref().parse().unwrap());
            let children =
                tokens.windows(3).filter(|three| is(&three[0], "mod") && is(&three[2], ";"));
            let children: Vec<String> = children.map(|three| three[1].to_string()).collect();
            module.scan(&tokens, &own, &children, true);
            modules.insert(own, module);
        }
        Self(modules)
    }

    /// The file that defines what `path` names, through any `pub use`.
    pub fn home_of(&self, path: &[String]) -> ModulePath {
        let depth = (0..=path.len()).rev().find(|&depth| self.0.contains_key(&path[..depth]));
        let (file, rest) = path.split_at(depth.unwrap_or(0));
        match rest.first().and_then(|name| self.0.get(file)?.exports.get(name)) {
            Some(source) => self.home_of(source),
            None => file.into(),
        }
    }
}

impl Module {
    fn scan(&mut self, tokens: &[TokenTree], own: &[String], children: &[String], is_top: bool) {
        for (at, token) in tokens.iter().enumerate() {
            let before = |distance: usize, word| at >= distance && is(&tokens[at - distance], word);
            if let TokenTree::Group(group) = token {
                let inner = tokens_of(group.stream());
                if before(2, "mod") {
                    self.scan(&inner, &[own, &[tokens[at - 1].to_string()]].concat(), &[], false);
                } else if !(group.delimiter() == Delimiter::Brace && before(1, ":")) {
                    self.scan(&inner, own, children, false);
                }
                continue;
            }
            let word = token.to_string();
            let is_a_type = ["struct", "enum", "trait"].into_iter().any(|kind| before(1, kind));
            if is_a_type || is_top && before(1, "type") {
                self.types.push(word);
            } else if (word == "crate" || word == "super" || children.contains(&word))
                && goes_on(&tokens[at + 1..])
                && !(before(1, ":") && before(2, ":"))
            {
                let paths = expand(own.into(), &tokens[at..]);
                if before(1, "use") && (before(2, "pub") || before(3, "pub")) {
                    let named =
                        paths.iter().map(|path| (path.last().unwrap().clone(), path.clone()));
                    self.exports.extend(named);
                }
                self.paths.extend(paths);
            }
        }
    }
}

/// The paths that `a::{b, c::d}` stands for, from `start`.
fn expand(mut start: ModulePath, tokens: &[TokenTree]) -> Vec<ModulePath> {
    match tokens.first() {
        Some(TokenTree::Group(group)) => {
            let inner = tokens_of(group.stream());
            let branches = inner.split(|token| is(token, ",")).filter(|branch| !branch.is_empty());
            branches.flat_map(|branch| expand(start.clone(), branch)).collect()
        }
        Some(TokenTree::Ident(word)) => {
            match word.to_string().as_str() {
                "crate" => start.clear(),
                "super" => drop(start.pop()),
                "self" => {}
                name => start.push(name.into()),
            }
            if goes_on(&tokens[1..]) { expand(start, &tokens[3..]) } else { vec![start] }
        }
        _ => vec![start],
    }
}

fn goes_on(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [one, two, ..] if is(one, ":") && is(two, ":"))
}

fn is(token: &TokenTree, word: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == word
}

fn tokens_of(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}
