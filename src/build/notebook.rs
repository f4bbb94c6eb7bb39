//! Makes a script of a notebook's code, for a suite that asks for a notebook and calls its functions.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::outcome::BuildFailure;
use crate::files::{Inventory, is_notebook, names_in};
use crate::model::{Content, Fixture, Recipe, Suite, fixed_pattern, without_mark};

/// A line for Jupyter or for the shell, and not for Python. `%time` has a statement after it.
static MAGIC: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?m)^([ \t]*)([\w, ]+= *)?(?:%time +([^!%\s].*)|%%?[a-z].*|![^=\n].*)$")
});

/// Each changed line keeps its original. The script that runs calls puts back those that are Python.
fn as_python(cell: &str) -> String {
    let kind = cell.trim_start().strip_prefix("%%").and_then(|it| it.split_whitespace().next());
    // Any other, such as `%%writefile`, makes its cell text.
    if !matches!(kind, None | Some("time" | "capture")) {
        return String::new();
    }
    let cell = if kind.is_some() { cell.trim_start() } else { cell };
    let rewritten = |line: &Captures| {
        let target = line.get(2).map_or("", |it| it.as_str());
        let statement = line.get(3).map_or("pass".into(), |it| format!("{target}{}", it.as_str()));
        format!("{}{statement}  # Line as written: {}", &line[1], &line[0])
    };
    MAGIC.replace_all(&cell.replace("\r\n", "\n"), rewritten).into()
}

/// The name of the notebook that the suite asks for, if it does.
pub fn asked_for(suite: &Suite) -> Option<&str> {
    suite.binary.as_deref().filter(|name| name.ends_with(".ipynb") && suite.has_calls())
}

/// A lone notebook of another name is taken for it.
pub fn recipe(asked: &str, project: &Path) -> Result<Recipe, BuildFailure> {
    let mut notebooks = Inventory::of(project, &[]).files;
    notebooks.retain(|path| !path.is_symlink() && is_notebook(path));
    let path = match &notebooks[..] {
        all if all.contains(&project.join(asked)) => &project.join(asked),
        [only] => only,
        _ => return Err(BuildFailure::Lacks { name: asked.into(), found: names_in(project) }),
    };
    let label = path.strip_prefix(project).unwrap_or(path).display().to_string();
    let bytes = std::fs::read(path).unwrap_or_default();
    let notebook: Value = serde_json::from_slice(without_mark(&bytes)).unwrap_or_default();
    let Some(cells) = notebook["cells"].as_array() else {
        return Err(BuildFailure::Unusable(format!(
            "{label} is not a whole notebook. Save it again."
        )));
    };
    let mut script = String::new();
    for (cell, number) in cells.iter().zip(1..).filter(|(cell, _)| cell["cell_type"] == "code") {
        let source: String = match &cell["source"] {
            Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
            whole => whole.as_str().unwrap_or_default().into(),
        };
        script += &format!("# %% Cell {number}\n{}\n", as_python(&source));
    }
    let product = format!("{}_cells.py", asked.trim_end_matches(".ipynb"));
    let files = [(product.clone(), Fixture::file(Content::plain(script.into_bytes())))].into();
    Ok(Recipe { files, product, label, ..Recipe::default() })
}
