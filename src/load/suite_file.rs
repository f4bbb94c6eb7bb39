//! `suite.toml`, and through it the rest of the suite.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};
use strum::VariantArray;

use super::context::Context;
use super::node::Node;
use super::shapes;
use super::source::{SUITE_FILE, is_case_file, resolve};
use super::table::Table;
use super::{Gaps, build, case_file, content, helper, limits, matcher};
use crate::model::{
    Access, Case, Content, FORMAT, Fixture, Helper, Hunt, HuntInput, KnownWrong, Leniency, Limits,
    Points, ProjectCheck, Reference, Suite, Task, Verdict,
};

pub fn read(context: &Context) -> Option<Suite> {
    let mut is_newer = false;
    let header = context.read_toml(SUITE_FILE, |top| {
        is_newer = has_newer_format(&top);
        if is_newer {
            return None;
        }
        let table = top.table(&shapes::SUITE)?;
        Some((settings(context, Some(table)), table.read("exclude", globs)))
    });
    // A newer format may mean anything, so nothing more can be said of it.
    if is_newer {
        return None;
    }
    let is_sound = header.is_some();
    let (mut suite, exclude) = header.unwrap_or_else(|| (settings(context, None), None));
    let paths = context.source.list(&exclude.unwrap_or_else(GlobSet::empty));
    let paths = paths
        .map_err(|reason| context.complain(SUITE_FILE, reason, "name that folder in `exclude`"))
        .ok()?;
    let case_files: Vec<&String> = paths.iter().filter(|path| is_case_file(path)).collect();
    let mut needs = Vec::new();
    for path in &case_files {
        case_file::read(context, path, &mut suite, &mut needs);
    }
    // A case that failed to load would seem to be missing.
    if !context.has_problems() {
        super::needs::resolve(context, &mut suite, &needs);
    }
    if suite.interpreter.is_empty() && !suite.picks_a_language() && suite.has_calls() {
        suite.interpreter = vec!["python3".into()];
    }
    check_binary(context, &suite);
    if is_sound && case_files.is_empty() && context.gaps == Gaps::Refuse {
        context.complain(
            SUITE_FILE,
            "the suite has no case files",
            "put a [[case]] in another .toml file beside this one",
        );
    }
    let (side_files, named) = (context.side_files.borrow(), context.named_paths.borrow());
    let is_used = |path: &String| {
        path.ends_with(".toml")
            || side_files.contains_key(path)
            || Path::new(path)
                .ancestors()
                .any(|above| above.to_str().is_some_and(|above| named.contains(above)))
    };
    suite.side_files = side_files.keys().cloned().collect();
    let placed = placed_bytes(&suite);
    let unplaced = side_files.iter().filter(|(_, (bytes, _))| !placed.contains(&bytes.as_ptr()));
    let own = case_files.iter().copied().chain(unplaced.map(|(path, _)| path)).cloned();
    suite.secret_files = own.chain([SUITE_FILE.into()]).collect();
    suite.fixture_folders = context.fixture_folders.take();
    (suite.used_files, suite.unused_files) = paths.into_iter().partition(is_used);
    Some(suite)
}

/// A fixture does not keep its path, but shares its bytes with every other use of that file.
fn placed_bytes(suite: &Suite) -> HashSet<*const u8> {
    let visible = suite.cases.iter().filter(|case| !case.hidden).filter_map(Case::trial);
    let lists = visible.map(|trial| &trial.invocation.files);
    let fixtures =
        lists.chain(suite.build.iter().map(|build| &build.files)).flat_map(|it| it.values());
    let address = |fixture: &Fixture| match fixture.content()? {
        Content::Bytes { bytes, .. } => Some(bytes.as_ptr()),
        Content::Parts(_) => None,
    };
    fixtures.filter_map(address).collect()
}

fn check_binary(context: &Context, suite: &Suite) {
    let is_about_binary = |case: &Case| match &case.task {
        Task::Project(ProjectCheck::Make { product, .. }) => product.is_none(),
        Task::Project(ProjectCheck::AllowedFunctions(_)) => true,
        Task::Project(ProjectCheck::Removes { .. }) | Task::Run(_) | Task::Manual => false,
    };
    let is_built_by_command = suite.build.is_some() && !suite.picks_a_language();
    let is_needed = !suite.runs_only_commands() && !suite.cases.is_empty()
        || suite.cases.iter().any(is_about_binary);
    if is_built_by_command && suite.binary.is_none() && is_needed {
        context.read_toml(SUITE_FILE, |top| {
            // One that is there but mistyped has had its error.
            if top.peek("binary").is_some() {
                return None;
            }
            top.peek("build")?.refuse::<()>(
                "a suite that builds must say what the build makes",
                "add a line such as: binary = \"adder\"; or give every case `run`, and every make \
                 rule its `product`",
            )
        });
    }
}

fn has_newer_format(top: &Node) -> bool {
    let Some(node) = top.peek("format") else { return false };
    let newer = node.whole(1..=i64::MAX).filter(|&format| format > FORMAT.into());
    if let Some(format) = newer {
        node.complain(
            format!("the suite has format {format}, and this grader reads up to {FORMAT}"),
            "install a newer grader",
        );
    }
    newer.is_some()
}

/// Without a table, the defaults, so that the case files can still be checked.
fn settings(context: &Context, table: Option<Table>) -> Suite {
    let get = |key| table?.get(key);
    let folder = context.source.folder();
    let name = table.and_then(|table| {
        table.require("format", "1");
        table.require("name", "\"my-assignment\"")?.text()
    });
    let interpreter = get("interpreter").and_then(|node| node.words()).unwrap_or_default();
    context.named_paths.borrow_mut().extend(interpreter.iter().map(|word| resolve("", word)));
    Suite {
        name: name.unwrap_or_default().into(),
        binary: get("binary").and_then(|node| content::inner_path(&node, node.text()?)),
        interpreter,
        reference: get("reference").and_then(|node| reference(&node)),
        limits: limits::read(get("limits"), Limits::CASE),
        build: get("build").and_then(|node| build::read(&node)),
        project_folder: get("build").and_then(|node| build::project_folder(&node)),
        clock: get("clock").and_then(|node| super::clock::read(&node)).unwrap_or_default(),
        leniency: matcher::compare(get("compare"), Leniency::default()),
        total: get("total").and_then(|node| total(&node)),
        deducts: get("scoring")
            .and_then(|node| deducts(&node, get("total").is_some()))
            .unwrap_or(false),
        access: get("isolation").and_then(|node| access(&node)).unwrap_or_default(),
        memory_check: get("memory_check").and_then(|node| node.flag()).unwrap_or(false),
        hunt: get("hunt").and_then(|node| hunt(&node)),
        right: get("right").and_then(|node| node.list(|item| path(&item))).unwrap_or_default(),
        wrong: get("wrong")
            .and_then(|node| node.list(|item| known_wrong(&item)))
            .unwrap_or_default(),
        cases: Vec::new(),
        groups: Default::default(),
        prerequisites: Vec::new(),
        defaults: Default::default(),
        side_files: Default::default(),
        secret_files: Default::default(),
        fixture_folders: Default::default(),
        used_files: Default::default(),
        unused_files: Default::default(),
        folder,
    }
}

fn total(node: &Node) -> Option<Points> {
    match node.points()? {
        Points::ZERO => node.mistyped("above 0"),
        total => Some(total),
    }
}

fn deducts(node: &Node, has_total: bool) -> Option<bool> {
    match node.choice(&[("sum", false), ("deduct", true)])? {
        true if !has_total => {
            node.refuse("there is nothing to deduct from", "add a line such as: total = 10")
        }
        deducts => Some(deducts),
    }
}

fn globs(node: &Node) -> Option<GlobSet> {
    let globs = node.list(|item| {
        let glob = Glob::new(item.text()?.trim_start_matches("./").trim_end_matches('/'));
        glob.map_err(|error| item.complain(error.to_string(), "mend the pattern")).ok()
    })?;
    GlobSet::new(globs).ok()
}

/// A path from the suite's folder, or from the home folder after `~/`.
fn path(node: &Node) -> Option<PathBuf> {
    let (context, written) = (node.file.context, node.word()?);
    context.named_paths.borrow_mut().insert(resolve("", &written));
    match written.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => Some(home.join(rest)),
        None => Some(context.source.folder().unwrap_or_default().join(written)),
    }
}

fn reference(node: &Node) -> Option<Reference> {
    if node.value().is_table() {
        let name = node.table(&shapes::BUILT_IN)?.one_of(&["builtin"])?;
        return helper::built_in(&name, |_| true).map(Reference::BuiltIn);
    }
    // The reference's sources lie beside it.
    if let Some((folder, _)) = node.text()?.trim_start_matches("./").rsplit_once('/') {
        node.file.context.named_paths.borrow_mut().insert(resolve("", folder));
    }
    path(node).map(Reference::Path)
}

fn access(node: &Node) -> Option<Access> {
    let table = node.table(&shapes::ISOLATION)?;
    // Stored suites may have it. Programs can now always change modes in their own folders.
    table.read("chmod", Node::flag);
    let paths = |key| table.read(key, |list| list.list(|item| path(&item))).unwrap_or_default();
    Some(Access {
        read: paths("read"),
        write: paths("write"),
        pass_env: table.read("pass_env", Node::words).unwrap_or_default(),
        has_loopback: table
            .read("network", |node| node.choice(&[("none", false), ("loopback", true)]))
            .unwrap_or(false),
    })
}

fn hunt(node: &Node) -> Option<Hunt> {
    let table = node.table(&shapes::HUNT)?;
    let input = table.read("input", |node| match node.text()? {
        "stdin" => Some(HuntInput::Stdin),
        "args" => Some(HuntInput::Args),
        file => content::inner_path(node, file).map(HuntInput::File),
    });
    let like = table.read("like", Node::word);
    let max_size =
        table.read("max_size", |node| node.whole(1..=1_000_000_000)).unwrap_or(100) as u64;
    let written = table.require("generator", "{ command = [\"./generate.py\"] }")?;
    let generator = helper::read(&written, |_| true)?;
    if matches!(&generator, Helper::BuiltIn { settings, .. } if !settings.is_empty()) {
        written.table(&shapes::BUILT_IN);
    }
    Some(Hunt { generator, like, input, max_size })
}

fn known_wrong(node: &Node) -> Option<KnownWrong> {
    if node.value().is_str() {
        return Some(KnownWrong { program: path(node)?, verdicts: Vec::new(), score: None });
    }
    let table = node.table(&shapes::WRONG)?;
    let mut failures = Verdict::VARIANTS.to_vec();
    failures.retain(|&verdict| verdict.is_failure() && verdict != Verdict::GraderError);
    let one = |node: Node| node.variant(&failures);
    let verdicts = table.read("verdict", |node| {
        if node.value().is_array() { node.list(one) } else { one(*node).map(|only| vec![only]) }
    });
    Some(KnownWrong {
        program: path(&table.require("program", "\"wrong/off_by_one.py\"")?)?,
        verdicts: verdicts.unwrap_or_default(),
        score: table.read("score", Node::points),
    })
}
