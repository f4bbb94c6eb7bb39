//! How a program was built, and the other ways in which it can be.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::Regex;

use crate::files::Products;
use crate::model::{Fault, Recipe, fixed_pattern};
use crate::sys::{Engine, files, host};

const STAND_IN: &str = include_str!("compiler.sh");

/// What it takes to build a program again as it was built.
#[derive(Clone, Debug)]
pub struct Provenance {
    pub site: BuildSite,
    pub recipe: Recipe,
    pub is_fallback: bool,
    /// Whether its copy differs from the student's folder in a way that their own build would feel.
    pub is_altered: bool,
}

/// Where a build happens, and how the copy for it is made.
#[derive(Clone, Debug)]
pub struct BuildSite {
    /// The submission.
    pub sources: PathBuf,
    /// From there.
    pub project: PathBuf,
    pub products: Products,
    /// Whether sources in an encoding that must be guessed are turned into UTF-8.
    pub recodes: bool,
    /// Whether headers are also found as Windows spells them, and a build's source under another name.
    pub respells: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    /// The same code as was graded.
    Faithful,
    Unoptimised,
    /// Sources that mean the same mostly give the same code this way.
    Optimised,
    Sanitized,
    /// It can say which loop it is in, as a sanitized one can, but its memory lies as usual.
    Traced,
    /// It calls just the functions that its source does.
    Literal,
}

/// Puts the stand-ins first among `tools`, and returns the variables that they need.
pub fn use_stand_ins(
    engine: &Engine,
    flavour: Flavour,
    tools: &mut Vec<PathBuf>,
) -> Result<BTreeMap<String, String>, Fault> {
    let folder = engine.support_folder().join("compilers");
    write_stand_ins(&folder).map_err(Fault::while_trying("write to its scratch folder"))?;
    tools.insert(0, engine.seen_as(&folder).join("cc"));
    let tracing = engine.trace_library().map_or(String::new(), |library| {
        let library = library.display();
        format!("-fsanitize-coverage=trace-pc -Wl,{library},--allow-shlib-undefined")
    });
    let own = match flavour {
        Flavour::Faithful => String::new(),
        Flavour::Unoptimised => "-O0".into(),
        Flavour::Optimised => "-O2 -g0".into(),
        Flavour::Literal => "-O0 -fno-builtin -U_FORTIFY_SOURCE -frecord-gcc-switches".into(),
        Flavour::Traced => format!("-O0 {tracing}"),
        // It goes on after an error, since the first may be one that passing cases have too.
        Flavour::Sanitized => format!(
            "-O0 -fno-omit-frame-pointer -U_FORTIFY_SOURCE -D_GLIBCXX_SANITIZE_VECTOR \
             -fsanitize=address,bounds,signed-integer-overflow,shift-exponent,return \
             -fsanitize-recover=address {tracing}"
        ),
    };
    // Lines are quicker to write down than variables, which only a debugger reads.
    let level = if matches!(flavour, Flavour::Sanitized | Flavour::Traced) { "1" } else { "" };
    Ok(BTreeMap::from([
        ("GRADER_FLAGS".into(), format!("-g{level} -Wall -Wextra {own}")),
        // A build may run what it has built.
        ("ASAN_OPTIONS".into(), "detect_leaks=0:halt_on_error=0".into()),
    ]))
}

/// One for each compiler that this machine has, as a build may ask which those are.
fn write_stand_ins(folder: &Path) -> std::io::Result<()> {
    static WRITING: Mutex<()> = Mutex::new(());
    static VERSIONED: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"^(?:gcc|g\+\+|clang|clang\+\+)-\d+$"));
    let _alone = WRITING.lock();
    if folder.exists() {
        return Ok(());
    }
    fs::create_dir(folder)?;
    let plain = ["cc", "c++", "gcc", "g++", "clang", "clang++", "strip"].map(String::from);
    let installed = host::SYSTEM_PATH.iter().flat_map(fs::read_dir).flatten().flatten();
    let versioned = installed
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| VERSIONED.is_match(name));
    for name in plain.into_iter().filter(|name| host::find_tool(name).is_some()).chain(versioned) {
        let path = folder.join(name);
        fs::write(&path, STAND_IN)?;
        files::make_runnable(&path)?;
    }
    Ok(())
}
