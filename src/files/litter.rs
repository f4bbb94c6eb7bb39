//! What lies in a submission without being the student's work.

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

/// Third-party code that a program may need. It counts towards no limit of the submission's: it is
/// kept where it fits a limit of its own, and left out where it does not.
pub fn is_dependency_folder(name: &str) -> bool {
    name == "node_modules"
}
