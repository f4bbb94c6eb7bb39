//! Builds a problem package's output validator, if it came as sources.

use std::collections::BTreeMap;
use std::path::Path;

use strum::VariantArray;

use super::outcome::BuildFailure;
use super::prepare::prepare;
use crate::exec::{Program, Sandbox, Target};
use crate::files::name_of;
use crate::model::{Build, Language, Limits, Method, Suite};

/// `None` if `name` is a program already, and not a folder of sources.
pub fn build_validator(
    sandbox: &Sandbox,
    suite: &Suite,
    name: &str,
) -> Option<Result<Program, BuildFailure>> {
    let sources = suite.folder.as_ref()?.join(name);
    let has_scripts = ["build", "run"].iter().any(|script| sources.join(script).is_file());
    let method = if has_scripts {
        Method::Command("[ ! -f build ] || { chmod +x build && ./build; }".into())
    } else {
        Method::Languages(Language::VARIANTS.into())
    };
    let env = ["CFLAGS", "CXXFLAGS"].map(|name| (name.into(), "-O2".into())).into();
    let require = if sources.join("run").is_file() { vec!["run".into()] } else { Vec::new() };
    let build = Build {
        method,
        require,
        files: BTreeMap::new(),
        env,
        limits: Limits::BUILD,
        fallbacks: Vec::new(),
    };
    let is_one_source = Language::of_file(&sources)
        .is_some_and(|language| !language.is_interpreted())
        && sources.is_file();
    let source_name = if is_one_source { Some(name_of(&sources)) } else { None };
    let own = Suite {
        binary: if has_scripts { Some("run".into()) } else { source_name },
        project_folder: None,
        interpreter: Vec::new(),
        build: Some(build),
        cases: Vec::new(),
        ..suite.clone()
    };
    let build_in = |folder: &Path| {
        let mut leaders = prepare(sandbox, &own, &Target::Path(folder.into()));
        leaders.retain(|candidate| candidate.leads);
        if let Some(other) = leaders.iter().find(|other| other.name != leaders[0].name) {
            let (one, other) = (&leaders[0].name, &other.name);
            let reason = format!("It could be {one} or {other}; remove one, or name its file.");
            return Err(BuildFailure::Unusable(reason));
        }
        leaders.swap_remove(0).program
    };
    if is_one_source {
        // With the headers beside it.
        sources.parent().map(build_in)
    } else if name.contains('/') && sources.is_dir() {
        Some(build_in(&sources))
    } else {
        None
    }
}
