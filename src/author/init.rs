//! Starts a suite: from a template, from a built-in, or from another tool's tests.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use rayon::ThreadPool;

use super::{AuthorError, time_limit};
use crate::case_text::one_line;
use crate::files::save;
use crate::import::{Draft, DraftFile, ImportOptions, import};
use crate::load::{self, Gaps, SUITE_FILE, SchemaOf, Source, is_case_file};
use crate::model::{BuiltIn, Fault, Suite};
use crate::sys::{Engine, files};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/author/template");
/// For `init` by itself.
pub const USUAL_TEMPLATE: &str = "adder";
/// The others, for `--from`.
pub const LABS: [&str; 2] = ["python", "c"];

pub enum Start<'a> {
    Template(&'a str),
    Copy(&'a BuiltIn),
    Import { source: &'a Path, options: ImportOptions<'a> },
}

pub struct Started {
    /// What the teacher should know about the new suite.
    pub notes: Vec<String>,
    pub has_reference: bool,
}

pub fn init(
    folder: &Path,
    start: &Start,
    start_engine: &dyn Fn() -> Result<(Engine, ThreadPool), AuthorError>,
) -> Result<Started, AuthorError> {
    let absolute = files::resolve(folder);
    let name =
        one_line(&absolute.file_name().map_or("assignment".into(), |name| name.to_string_lossy()));
    let (mut draft, mut has_reference) = (Draft::default(), true);
    // An imported suite may hold data that is TOML too.
    let mut case_files = None;
    match start {
        Start::Template(template) => {
            let mut folders = Vec::from_iter(TEMPLATES.get_dir(template));
            while let Some(folder) = folders.pop() {
                folders.extend(folder.dirs());
                for file in folder.files() {
                    let path = file.path().strip_prefix(template).unwrap_or(file.path());
                    let text = String::from_utf8_lossy(file.contents());
                    let bytes = text.replace("\"NAME\"", &name).into();
                    let file = DraftFile { bytes, is_runnable: text.starts_with("#!") };
                    draft.files.insert(path.display().to_string(), file);
                }
            }
        }
        Start::Copy(built_in) => {
            built_in.files.iter().for_each(|&(path, bytes)| draft.write(path, bytes))
        }
        Start::Import { source, options } => {
            draft = import(source, options)?;
            let reference = match options.reference {
                Some(path) => Some(path_from(&absolute, path)?),
                None => draft.reference.take(),
            };
            has_reference = reference.is_some();
            let reference = match reference {
                Some(path) => format!("reference = {}", one_line(&path)),
                None => "# reference = \"solution\"   # for bless, check, hunt and record".into(),
            };
            let mut settings =
                format!("format = 1\nname = {name}\n{reference}\n{}", draft.settings);
            if let Some(rule) = draft.time_rule.take() {
                draft.write(SUITE_FILE, format!("{settings}time = \"{}\"\n", time_limit::PATIENCE));
                let (suite, _folder) = load_draft(&draft, source)?;
                let (seconds, note) = time_limit::measure(&start_engine()?, &suite, &rule)?;
                settings += &format!("time = \"{seconds}s\"\n");
                draft.notes.push(note);
            }
            draft.write(SUITE_FILE, settings);
            case_files = Some(load_draft(&draft, source)?.0.defaults);
        }
    }
    point_at_schemas(&mut draft, |path| {
        case_files.as_ref().map_or(is_case_file(path), |all| all.contains_key(path))
    });
    if let Some(path) = draft
        .files
        .keys()
        .map(|path| folder.join(path))
        .find(|path| path.symlink_metadata().is_ok())
    {
        return Err(AuthorError::Unusable(format!(
            "{} exists already; choose a new folder",
            path.display()
        )));
    }
    let is_new = !folder.exists();
    if let Err(fault) = write(&draft, folder) {
        // Half a suite would stand in the way of the next try.
        for path in draft.files.keys() {
            let _ = std::fs::remove_file(folder.join(path));
        }
        if is_new {
            let _ = files::remove_folder(folder);
        }
        return Err(fault.into());
    }
    Ok(Started { notes: draft.notes, has_reference })
}

/// In the first line, where editors look for it.
fn point_at_schemas(draft: &mut Draft, has_cases: impl Fn(&str) -> bool) {
    const OF_THE_SUITE: &str = "suite.schema.json";
    const OF_CASES: &str = "cases.schema.json";
    for (path, file) in &mut draft.files {
        if path == SUITE_FILE || has_cases(path) {
            let schema = if path == SUITE_FILE { OF_THE_SUITE } else { OF_CASES };
            let up = "../".repeat(path.matches('/').count());
            file.bytes = [format!("#:schema ./{up}{schema}\n").as_bytes(), &file.bytes].concat();
        }
    }
    draft.write(OF_THE_SUITE, load::schema(SchemaOf::Suite));
    draft.write(OF_CASES, load::schema(SchemaOf::Cases));
}

fn write(draft: &Draft, folder: &Path) -> Result<(), Fault> {
    for (name, DraftFile { bytes, is_runnable }) in &draft.files {
        save(&folder.join(name), bytes)?;
        if *is_runnable {
            files::make_runnable(&folder.join(name))
                .map_err(Fault::while_trying(format!("make {name} runnable")))?;
        }
    }
    Ok(())
}

/// A source may hold what no importer foresaw, such as a limit out of range.
fn load_draft(draft: &Draft, source: &Path) -> Result<(Suite, tempfile::TempDir), AuthorError> {
    let trial = tempfile::tempdir().map_err(Fault::while_trying("make a scratch folder"))?;
    write(draft, trial.path())?;
    let suite =
        load::load(&Source::Folder(trial.path().into()), Gaps::Refuse, &[]).map_err(|error| {
            let problems = error.to_string().replace(&format!("{}/", trial.path().display()), "");
            AuthorError::Unusable(format!(
                "{} makes no usable suite, so nothing was written: {problems}",
                source.display()
            ))
        })?;
    Ok((suite, trial))
}

/// `file`, written from the suite's folder, so that the two can be moved together.
fn path_from(folder: &Path, file: &Path) -> Result<String, AuthorError> {
    let file = file.canonicalize().map_err(|error| {
        AuthorError::Unusable(format!("cannot use the reference {}: {error}", file.display()))
    })?;
    let shared =
        folder.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let up: PathBuf = folder.components().skip(shared).map(|_| "..").collect();
    Ok(up.join(file.components().skip(shared).collect::<PathBuf>()).display().to_string())
}
