//! What a file is called, and whether that makes it a mere document.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use crate::model::composed;
use crate::sys::executable;

/// Files that lie beside submissions without being one.
const DOCUMENTS: &[&str] = &[
    "txt", "md", "csv", "tsv", "pdf", "html", "htm", "doc", "docx", "odt", "xls", "xlsx", "ods",
    "json", "toml", "yml", "yaml", "xml", "log", "png", "jpg", "jpeg",
];

pub fn name_of(path: &Path) -> String {
    composed(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub fn is_document(path: &Path) -> bool {
    let name = name_of(path);
    if name.starts_with('.') || name.eq_ignore_ascii_case("makefile") {
        return true;
    }
    !path.is_dir()
        && match path.extension() {
            Some(ending) => DOCUMENTS.contains(&&*ending.to_string_lossy().to_lowercase()),
            None => {
                name.bytes().all(|byte| byte.is_ascii_uppercase())
                    && executable::kind(path).flaw().is_some()
            }
        }
}

/// By its contents, as it may have been given a script's name.
pub fn is_notebook(path: &Path) -> bool {
    #[derive(serde::Deserialize)]
    struct Notebook {
        #[expect(dead_code, reason = "it only has to be there")]
        nbformat: u32,
    }
    let file = if path.is_file() { File::open(path).ok() } else { None };
    path.extension() == Some("ipynb".as_ref())
        || file.is_some_and(|it| serde_json::from_reader::<_, Notebook>(BufReader::new(it)).is_ok())
}
