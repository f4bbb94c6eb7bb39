//! Python, JavaScript and shell. Their own parsers say what each file does and imports.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::start::{
    Claim, EntryPoint, Variant, folder_of, has_same_name, home_of, is_conventional, stem_of,
};
use super::survey::{Survey, script, word, work_file};
use crate::build::WORK;
use crate::build::outcome::BuildFailure;
use crate::exec::toolchain;
use crate::model::{Fault, Recipe, fixed_pattern, shell};

/// Starts the file in its first argument as `python3 -m` would, from this many folders above it.
/// Its own folder is searched too, unless a file there would hide the package.
const AS_A_MODULE: &str = "import os,runpy,sys;del sys.argv[0];\
    p=os.path.realpath(sys.argv[0])[:-3].split('/');\
    sys.path[0]='/'.join(p[:-1-DEPTH]) or '/';d='/'.join(p[:-1]);\
    os.path.exists(d+'/'+p[-1-DEPTH]+'.py') or sys.path.append(d);\
    runpy.run_module('.'.join(p[-1-DEPTH:]),run_name='__main__',alter_sys=True)";

/// Starts it as a script, whose imports also look in that many folders above, as an IDE's do.
const WITH_FOLDERS_ABOVE: &str = "import os,runpy,sys;del sys.argv[0];\
    p=os.path.dirname(os.path.realpath(sys.argv[0]));sys.path[0]=p;\
    sys.path+=[os.path.normpath(p+'/..'*(n+1)) for n in range(DEPTH)];\
    runpy.run_path(sys.argv[0],run_name='__main__')";

/// What a file does when it is run, the least first.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
enum Effect {
    Nothing,
    Defines,
    /// It calls something for its value, as a module may.
    Computes,
    /// It does not parse.
    Fails,
    #[default]
    Acts,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Script {
    effect: Effect,
    /// By their places among the sources: all that running it loads.
    imports: BTreeSet<usize>,
    functions: BTreeSet<String>,
    /// It is written for a test runner, an installer or a browser.
    serves_a_tool: bool,
    /// How many folders above its own its imports start from.
    depth: usize,
    /// It works only as a part of its package.
    is_a_module: bool,
}

pub fn python_starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    let scripts = parse(survey, sources, "python3 -I", ("survey.py", include_str!("survey.py")))?;
    let interpreter = |script: &Script| {
        let starter = if script.is_a_module { AS_A_MODULE } else { WITH_FOLDERS_ABOVE };
        match script.depth {
            0 => vec!["python3".into()],
            depth => {
                vec!["python3".into(), "-c".into(), starter.replace("DEPTH", &depth.to_string())]
            }
        }
    };
    let mut starts = starts_among(sources, &scripts, &BTreeSet::new(), interpreter);
    for start in &mut starts {
        let is_a_package = |folder: &Path| survey.project.join(folder).join("__init__.py").exists();
        while is_a_package(&start.home) && start.home.pop() {}
        start.home = home_of(&start.home);
    }
    Ok(starts)
}

pub fn node_starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    let surveyor = ("survey.cjs", include_str!("survey.cjs"));
    let scripts = parse(survey, sources, "node --no-warnings --expose-internals", surveyor)?;
    Ok(starts_among(sources, &scripts, &named_by_manifests(survey), |_| vec!["node".into()]))
}

/// Bash prints each script without its comments, and with only its top level unindented. A script
/// that names another is taken to use it, which never rules out one that acts.
pub fn shell_starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    static DEFINITION: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"^(?:\s.*|\S+ \(\) |\{ |\}|\w+=[^\s(`]*|)$"));
    let print = |(index, path): (usize, &&str)| {
        format!(
            "bash --pretty-print {0} >{WORK}/shell-{index} || cp {0} {WORK}/shell-{index}",
            word(path)
        )
    };
    let lines: Vec<String> = sources.iter().enumerate().map(print).collect();
    survey.ask(script("bash", &lines, [].into()))?;
    let script = |(index, path): (usize, &&str)| {
        let text = survey.answer(&format!("shell-{index}"));
        let words: BTreeSet<&str> = shell::names(&text).collect();
        let is_named = |other: &&str| {
            let is_near = folder_of(other).starts_with(home_of(folder_of(path)));
            is_near
                && !has_same_name(other, path)
                && words.iter().any(|word| has_same_name(word, other))
        };
        let functions = text.lines().filter_map(|line| line.strip_suffix(" () "));
        Script {
            effect: if words.is_empty() {
                Effect::Nothing
            } else if text.lines().all(|line| DEFINITION.is_match(line)) {
                Effect::Defines
            } else {
                Effect::Acts
            },
            imports: (0..sources.len()).filter(|&at| is_named(&sources[at])).collect(),
            functions: functions.map(Into::into).collect(),
            // Beside sources in another language, it is there to build or to start them.
            serves_a_tool: survey.source_count() > sources.len() && !is_conventional(path),
            ..Script::default()
        }
    };
    let scripts: Vec<Script> = sources.iter().enumerate().map(script).collect();
    Ok(starts_among(sources, &scripts, &BTreeSet::new(), |_| vec!["bash".into()]))
}

fn parse(
    survey: &Survey,
    sources: &[&str],
    command: &str,
    (name, surveyor): (&str, &str),
) -> Result<Vec<Script>, BuildFailure> {
    if survey.source_count() == 1 {
        return Ok(vec![Script::default()]);
    }
    let tool = command.split(' ').next().unwrap_or_default();
    toolchain::find(tool, &survey.project)?;
    let levels = survey.workshop.site.project.iter().count();
    let question = serde_json::json!({ "paths": sources, "levels_above": levels }).to_string();
    survey.ask(Recipe {
        files: [work_file(name, surveyor), work_file("question.json", question)].into(),
        command: format!("{command} {WORK}/{name} <{WORK}/question.json >{WORK}/scripts.json"),
        label: tool.into(),
        ..Recipe::default()
    })?;
    let scripts: Vec<Script> =
        serde_json::from_str(&survey.answer("scripts.json")).unwrap_or_default();
    if scripts.len() != sources.len() {
        return Err(Fault(format!("{tool} did not say what the sources import.")).into());
    }
    Ok(scripts)
}

fn starts_among(
    sources: &[&str],
    scripts: &[Script],
    named: &BTreeSet<String>,
    interpreter: impl Fn(&Script) -> Vec<String>,
) -> Vec<EntryPoint> {
    let own = scripts.iter().filter(|script| !script.serves_a_tool);
    let imported: BTreeSet<usize> = own.flat_map(|script| script.imports.iter().copied()).collect();
    let could_start = |index: usize| {
        let is_meant = is_conventional(sources[index]) || named.contains(sources[index]);
        match scripts[index].effect {
            Effect::Nothing => false,
            Effect::Defines => is_meant && !imported.contains(&index),
            // An `index.js` that is imported gathers a folder's modules.
            Effect::Computes | Effect::Fails => {
                is_meant && stem_of(sources[index]) != "index" || !imported.contains(&index)
            }
            Effect::Acts => true,
        }
    };
    // One with the functions of a start, that calls none, may be the unfinished program itself.
    let is_unfinished = |index: usize| {
        let is_alike = |other: usize| {
            could_start(other) && !scripts[other].functions.is_disjoint(&scripts[index].functions)
        };
        !imported.contains(&index) && (0..scripts.len()).any(is_alike)
    };
    let start = |index: usize| {
        let (path, script) = (sources[index], &scripts[index]);
        let parts = script.imports.iter().filter_map(|&at| sources.get(at).copied()).chain([path]);
        let recipe = Recipe {
            product: path.into(),
            interpreter: Some(interpreter(script)),
            ..Recipe::default()
        };
        let mut start =
            EntryPoint::new(path, vec![Variant::new(&parts.collect::<Vec<_>>(), Ok(recipe))]);
        if !could_start(index) && !is_unfinished(index) {
            start.claim = Claim::None;
        } else if script.serves_a_tool {
            start.claim = Claim::Aside;
        } else if named.contains(path) {
            start.claim = Claim::Named;
        }
        start
    };
    (0..sources.len()).map(start).collect()
}

/// The files that `npm start`, or an installed package's command, would run.
fn named_by_manifests(survey: &Survey) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    for path in survey.files.iter().filter(|path| Path::new(path).ends_with("package.json")) {
        let manifest: serde_json::Value =
            serde_json::from_str(&survey.text(path)).unwrap_or_default();
        let commands = manifest["bin"].as_object().into_iter().flat_map(|table| table.values());
        let entries = [&manifest["scripts"]["start"], &manifest["bin"]].into_iter().chain(commands);
        let own_file = |word: &str| {
            let file = path_clean::clean(folder_of(path).join(word)).display().to_string();
            [format!("{file}.js"), file].into_iter().find(|file| survey.files.contains(file))
        };
        let words = entries.filter_map(|entry| entry.as_str()).flat_map(shell::names);
        let started: Vec<String> = words.filter_map(own_file).collect();
        // `main` is what others import, and so the start only where nothing else is.
        let main = manifest["main"].as_str().and_then(own_file);
        named.extend(if started.is_empty() { Vec::from_iter(main) } else { started });
    }
    named
}
