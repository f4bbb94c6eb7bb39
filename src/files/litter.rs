//! What lies in a submission without being the student's work.

use std::path::Path;

/// What archivers, version control and Python leave around, and no build needs.
pub fn is_litter(name: &str) -> bool {
    const NAMES: [&str; 10] = [
        "__MACOSX",
        ".DS_Store",
        "Thumbs.db",
        "desktop.ini",
        ".git",
        ".hg",
        ".svn",
        "__pycache__",
        ".venv",
        "site-packages",
    ];
    name.starts_with("._") || NAMES.contains(&name)
}

/// Whether a folder is a virtual environment, which works only where it was made. A project's own
/// folder can be one too, so the name must say so as well. `holds` looks for a name in the folder.
pub fn is_environment(name: &str, holds: impl Fn(&str) -> bool) -> bool {
    name.to_lowercase().contains("env") && (holds("pyvenv.cfg") || holds("conda-meta"))
}

/// Whether a folder is an editor's, a build tool's or a package manager's. It is copied with the
/// rest, as a build may want it, but no project or source is looked for in it.
pub fn is_a_tools_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let holds = |mark: &str| folder.join(mark).exists();
    name.starts_with('.')
        || is_dependency_folder(&name)
        || name == "CMakeFiles"
        || holds("CACHEDIR.TAG")
        || holds("CMakeCache.txt") && !holds("CMakeLists.txt")
}

/// Third-party code that a program may need. It counts towards no limit of the submission's: it is
/// kept where it fits a limit of its own, and left out where it does not.
pub fn is_dependency_folder(name: &str) -> bool {
    name == "node_modules"
}
