//! Finds interpreters and compilers, and the folders they need, wherever they are installed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use parking_lot::Mutex;

use crate::files::name_of;
use crate::model::Fault;
use crate::sys::{FileKind, executable, files, host};

/// What an installation keeps beside its `bin`. The whole prefix is never granted, since it may
/// be the home folder or hold credentials.
const PREFIX_PARTS: &[&str] = &[
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "conf",
    "release",
    "pyvenv.cfg",
    "shims",
    "version",
    "versions",
    "plugins",
    "installs",
    "pyenv.d",
    "rbenv.d",
];

/// What a tool at this path reads: its installation and, if it is a script, its interpreter's.
pub fn folders_of(tool: &Path) -> Vec<PathBuf> {
    let named = match executable::kind(tool) {
        FileKind::Script(line) => interpreter(&line).ok().map(|words| PathBuf::from(&words[0])),
        _ => None,
    };
    // Where the path is long, the `#!` line of a virtual environment's tool names only a shell.
    let environments = Some(tool.with_file_name("python")).filter(|python| python.is_symlink());
    let interpreters = named.into_iter().chain(environments).filter(|path| !is_the_systems(path));
    let theirs = interpreters.flat_map(|path| [installation_of(&path), vec![path]].concat());
    installation_of(tool).into_iter().chain(theirs).collect()
}

pub fn is_in_an_environment(tool: &Path) -> bool {
    let top = tool.ancestors().nth(2).unwrap_or(tool);
    ["pyvenv.cfg", "conda-meta"].iter().any(|mark| top.join(mark).exists())
}

fn is_the_systems(tool: &Path) -> bool {
    host::SYSTEM_PATH.iter().any(|folder| tool.parent() == Some(folder.as_ref()))
        && tool
            .canonicalize()
            .is_ok_and(|real| real.starts_with("/usr") || real.starts_with("/bin"))
}

/// By the layout that installations share.
fn installation_of(tool: &Path) -> Vec<PathBuf> {
    let prefix = |tool: &Path| {
        let folder =
            tool.parent().filter(|folder| folder.ends_with("bin") || folder.ends_with("shims"))?;
        folder.parent().map(Path::to_owned)
    };
    let prefixes = [prefix(tool), tool.canonicalize().ok().as_deref().and_then(prefix)];
    let parts = prefixes
        .into_iter()
        .flatten()
        .flat_map(|prefix| PREFIX_PARTS.iter().map(move |part| prefix.join(part)));
    parts.filter(|part| part.exists()).chain(rustup_home(tool)).collect()
}

/// Where the real compiler lies, if this tool is only rustup's stand-in for it.
pub fn rustup_home(tool: &Path) -> Option<PathBuf> {
    let is_stand_in = (tool.ends_with("rustc") || tool.ends_with("cargo"))
        && tool.with_file_name("rustup").exists();
    if !is_stand_in {
        return None;
    }
    let home = match std::env::var_os("RUSTUP_HOME") {
        Some(named) => PathBuf::from(named),
        None => std::env::home_dir()?.join(".rustup"),
    };
    Some(home).filter(|home| home.is_dir())
}

/// A name is looked up on the caller's `PATH`; a relative path starts from `base`.
pub fn find(name: &str, base: &Path) -> Result<PathBuf, Fault> {
    let found = if name.contains('/') {
        Some(base.join(name)).filter(|path| path.is_file())
    } else {
        host::find_tool(name).map(past_a_shim)
    };
    found.ok_or_else(|| {
        Fault(format!("{name:?} was not found on this machine. Install it, or put it on the PATH."))
    })
}

/// A version manager's stand-in takes several times as long to start as the interpreter behind it,
/// so that is asked once where it is.
fn past_a_shim(tool: PathBuf) -> PathBuf {
    static KNOWN: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    let question = match name_of(&tool) {
        _ if !tool.with_file_name("").ends_with("shims") => return tool,
        name if name.starts_with("python") => ["-c", "import sys; print(sys.executable)"],
        name if name == "node" => ["-p", "process.execPath"],
        _ => return tool,
    };
    let ask = || {
        // Not in the current folder, which may be a student's, and may name a version of its own.
        let answer = Command::new(&tool).args(question).current_dir("/").output().ok()?;
        let real = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim_end());
        if real.is_absolute() && real.is_file() { Some(real) } else { None }
    };
    KNOWN.lock().entry(tool.clone()).or_insert_with(|| ask().unwrap_or(tool.clone())).clone()
}

/// The interpreter and its arguments, for the words of a `#!` line.
///
/// `env` is resolved here, since the program's own `PATH` is not the caller's.
pub fn interpreter(words: &[String]) -> Result<Vec<OsString>, Fault> {
    let mut words = words.to_vec();
    if let [launcher, rest] = &words[..]
        && launcher.ends_with("/env")
        && let Some(inner) = shlex::split(rest.strip_prefix("-S").unwrap_or(rest))
        && inner.first().is_some_and(|name| !name.starts_with('-') && !name.contains('='))
    {
        words = inner;
    }
    let Some((name, arguments)) = words.split_first() else {
        return Err(Fault("The #! line is empty.".into()));
    };
    // A script written elsewhere may name a place where this machine keeps nothing.
    let bare = name.rsplit('/').next().unwrap_or(name);
    let found = find(name, Path::new("/"))
        .or_else(|missing| find(bare, Path::new("/")).map_err(|_| missing))?;
    Ok([found.into()].into_iter().chain(arguments.iter().map(OsString::from)).collect())
}

/// A staff command as `execve` needs it, even if a script has lost its run bit.
pub fn staff_command(words: &[String], base: &Path) -> Result<Vec<OsString>, Fault> {
    let Some((name, arguments)) = words.split_first() else { return Ok(Vec::new()) };
    let path = find(name, base)?;
    let kind = executable::kind(&path);
    if let Some(flaw) = kind.flaw() {
        return Err(Fault(format!("{name} cannot be run: it is {flaw}.")));
    }
    let mut argv = match kind {
        FileKind::Script(line) if name.contains('/') || !files::is_runnable(&path) => {
            interpreter(&line)?
        }
        _ => Vec::new(),
    };
    argv.push(path.into());
    argv.extend(arguments.iter().map(OsString::from));
    Ok(argv)
}
