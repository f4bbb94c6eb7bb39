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

/// The folders that a virtual environment makes beside its `pyvenv.cfg`.
pub const ENVIRONMENT_PARTS: [&str; 8] =
    ["bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share"];

/// Whether a folder is a virtual environment, whose parts work only where they were made. A
/// project may have a `lib` of its own there, so the name must say so as well.
pub fn may_be_environment(name: &str) -> bool {
    name.to_lowercase().contains("env")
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

/// What an editor or `patch` leaves beside a file.
pub fn is_backup(name: &str) -> bool {
    ["~", "#", ".bak", ".orig", ".rej", ".swp", ".swo"].iter().any(|ending| name.ends_with(ending))
}
