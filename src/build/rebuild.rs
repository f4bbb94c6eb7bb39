//! Builds a submission again in its own way, with compilers that add debugging information.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use regex::Regex;

use crate::exec::{Flavour, Program, Sandbox};
use crate::model::{Fault, Suite, fixed_pattern};
use crate::sys::{files, host};

const STAND_IN: &str = include_str!("compiler.sh");
/// What the stand-in prints when it meets `-O2` or its like.
const OPTIMISES: &str = "grader: the build optimises";

pub struct Rebuilt {
    pub program: Program,
    /// With the compiler's warnings.
    pub log: String,
}

impl Rebuilt {
    /// Whether the student's own flags ask for it.
    pub fn optimises(&self) -> bool {
        self.log.contains(OPTIMISES)
    }
}

impl Sandbox<'_> {
    /// `None` if the program did not come from sources, or they do not build this way.
    pub fn rebuild(&self, suite: &Suite, program: &Program, flavour: Flavour) -> Option<Rebuilt> {
        let (mut program, log) = self.build_again(suite, program.origin.as_ref()?, flavour)?;
        program.flavour = Some(flavour);
        Some(Rebuilt { program, log: String::from_utf8_lossy(&log).into() })
    }

    /// Puts the stand-ins first among `tools`, and returns the variables that they need.
    pub fn use_stand_ins(
        &self,
        flavour: Flavour,
        tools: &mut Vec<PathBuf>,
    ) -> Result<BTreeMap<String, String>, Fault> {
        let folder = self.engine.support_folder().join("compilers");
        write_stand_ins(&folder).map_err(Fault::while_trying("write to its scratch folder"))?;
        tools.insert(0, self.engine.seen_as(&folder).join("cc"));
        let own = match flavour {
            Flavour::Faithful => String::new(),
            Flavour::Unoptimised => "-O0".into(),
            // It goes on after an error, since the first may be one that passing cases have too.
            Flavour::Sanitized => format!(
                "-O0 -fno-omit-frame-pointer -U_FORTIFY_SOURCE -D_GLIBCXX_SANITIZE_VECTOR \
                 -fsanitize=address,bounds,signed-integer-overflow,shift-exponent,return \
                 -fsanitize-recover=address -fsanitize-coverage=trace-pc -Wl,{},--allow-shlib-undefined",
                self.engine.trace_library().display()
            ),
        };
        Ok(BTreeMap::from([
            ("GRADER_FLAGS".into(), format!("-g -Wall -Wextra {own}")),
            // A build may run what it has built.
            ("ASAN_OPTIONS".into(), "detect_leaks=0:halt_on_error=0".into()),
        ]))
    }
}

/// One for each compiler that this machine has, as a build may ask which those are.
fn write_stand_ins(folder: &Path) -> std::io::Result<()> {
    static WRITING: Mutex<()> = Mutex::new(());
    static VERSIONED: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"^(?:gcc|g\+\+|clang|clang\+\+)-\d+$"));
    let _alone = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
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
