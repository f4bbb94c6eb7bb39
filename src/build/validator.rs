//! Builds a problem package's output validator, if it came as sources.

use std::collections::BTreeMap;
use std::path::Path;

use strum::VariantArray;

use super::outcome::{BuildFailure, BuildNotes};
use super::prepare::prepare;
use crate::exec::{Program, Sandbox, Target};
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
    let own = Suite {
        binary: if has_scripts { Some("run".into()) } else { None },
        interpreter: Vec::new(),
        build: Some(build),
        cases: Vec::new(),
        ..suite.clone()
    };
    let is_one_source = Language::of_file(&sources)
        .is_some_and(|language| !language.is_interpreted())
        && sources.is_file();
    let build_in = |folder: &Path| {
        prepare(sandbox, &own, &Target::Path(folder.into()), &mut BuildNotes::default(), None)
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
