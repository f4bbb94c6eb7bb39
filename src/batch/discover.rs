//! Finds each student's submission in a folder or a download.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::BatchError;
use super::archive::{self, Allowance, Trouble, Unpacker};
use super::names::{composed, slug};
use super::site::{self, Upload};
use crate::exec::{Fault, Format, is_litter};
use crate::judge::visible::escape;
use crate::model::{Student, Suite};
use crate::sys::{Engine, Folder};

/// Files that lie beside submissions without being one.
const DOCUMENTS: &[&str] = &[
    "txt", "md", "csv", "tsv", "pdf", "html", "htm", "doc", "docx", "odt", "xls", "xlsx", "ods",
    "json", "toml", "yml", "yaml", "xml", "log", "png", "jpg", "jpeg",
];

/// Endings that are no part of a student's name, unlike that of `ana.lee`.
const CODE: &[&str] = &[
    "sh", "py", "js", "rb", "pl", "lua", "php", "jar", "java", "c", "cc", "cpp", "rs", "go", "out",
    "bin", "exe",
];

/// Folders of one project that often have a Makefile of their own.
const PROJECT_PARTS: &[&str] = &["src", "lib", "libmy", "test", "tests", "bonus", "doc", "docs"];

pub struct Entry {
    pub student: Student,
    /// Each file or folder, with the name it takes in the submission; none for a folder that is
    /// the submission. Empty for a student who handed in nothing.
    pub sources: Vec<(PathBuf, Option<String>)>,
    /// Why this student's part of the download could not be unpacked.
    pub damage: Option<String>,
    /// Whether a lone executable is graded as it is, even by a suite that builds.
    pub may_be_prebuilt: bool,
}

/// A class's files, unpacked if they came as one archive.
pub struct Download {
    root: PathBuf,
    bad_entries: Vec<(PathBuf, String)>,
    _unpacked: Option<Folder>,
}

fn name_of(path: &Path) -> String {
    composed(&path.file_name().unwrap_or_default().to_string_lossy())
}

impl Download {
    pub fn open(engine: &Engine, path: &Path) -> Result<Self, BatchError> {
        let unusable = |reason: &dyn std::fmt::Display| {
            BatchError::Unusable(format!("{} {reason}", path.display()))
        };
        let root =
            path.canonicalize().map_err(|error| unusable(&format!("cannot be opened: {error}")))?;
        if root.is_dir() {
            return Ok(Self { root, bad_entries: Vec::new(), _unpacked: None });
        }
        let folder = engine.folder().map_err(Fault::while_trying("make a scratch folder"))?;
        let mut unpacker = Unpacker::new(Allowance::CLASS);
        unpacker.bad_entries = Some(Vec::new());
        unpacker.unpack(&root, folder.path()).map_err(|trouble| match trouble {
            Trouble::Bad(reason) => {
                unusable(&format!("{reason}; give a folder or an archive of submissions"))
            }
            Trouble::Fault(fault) => fault.into(),
        })?;
        let bad_entries: Vec<_> = unpacker
            .bad_entries
            .into_iter()
            .flatten()
            .map(|(path, reason)| (folder.path().join(path), reason))
            .collect();
        // A student whose only file is damaged must still be found.
        for (path, _) in &bad_entries {
            let _ = crate::sys::files::create(path, false);
        }
        Ok(Self { root: folder.path().into(), bad_entries, _unpacked: Some(folder) })
    }

    /// The submissions by id, and a line for each thing that is not one. `suites` are those that
    /// the class may have been set; `skip` are the grader's own files, which may lie among them.
    pub fn entries(
        &self,
        suites: &[&Suite],
        skip: &[PathBuf],
    ) -> Result<(Vec<Entry>, Vec<String>), Fault> {
        let paths = class_folder(&self.root, suites, skip)?;
        let mut ignored = Vec::new();
        let mut entries = if paths.iter().any(|path| site::moodle(&name_of(path)).is_some()) {
            from_site(&paths, site::moodle, &mut ignored)
        } else if is_from_canvas(&paths) {
            from_site(&paths, site::canvas, &mut ignored)
        } else {
            from_folder(&paths, suites, &mut ignored)
        };
        for (path, reason) in &self.bad_entries {
            match entries
                .iter_mut()
                .find(|entry| entry.sources.iter().any(|(source, _)| path.starts_with(source)))
            {
                Some(entry) => entry.damage = Some(format!("The download {reason}.")),
                None => ignored.push(escape(format!("The download {reason}."))),
            }
        }
        // Where most of a class hands in one executable, that is what was asked for.
        if entries.iter().filter(|entry| super::staging::lone_program(entry).is_some()).count() * 2
            > entries.len()
        {
            entries.iter_mut().for_each(|entry| entry.may_be_prebuilt = true);
        }
        make_ids_unique(&mut entries);
        Ok((entries, ignored))
    }
}

fn children(folder: &Path, skip: &[PathBuf]) -> Result<Vec<PathBuf>, Fault> {
    let listing = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = listing.map_err(Fault::while_trying(format!("list {}", folder.display())))?;
    paths.retain(|path| !is_litter(&name_of(path)) && !skip.contains(path));
    paths.sort();
    Ok(paths)
}

fn is_document(path: &Path) -> bool {
    let ending = path.extension().map(|ending| ending.to_string_lossy().to_lowercase());
    name_of(path).starts_with('.')
        || name_of(path).eq_ignore_ascii_case("makefile")
        || !path.is_dir()
            && match ending {
                Some(ending) => DOCUMENTS.contains(&&*ending),
                None => {
                    name_of(path).bytes().all(|byte| byte.is_ascii_uppercase())
                        && matches!(Format::of(path), Format::Unusable(_))
                }
            }
}

/// Names with a date in them have Canvas's shape too, but there one number is one person.
fn is_from_canvas(paths: &[PathBuf]) -> bool {
    let upload = |path: &PathBuf| site::canvas(&name_of(path)).filter(|_| path.is_file());
    let uploads: Vec<Upload> = paths.iter().filter_map(upload).collect();
    let others = paths.iter().filter(|path| upload(path).is_none() && !is_document(path)).count();
    let names: HashMap<&String, &String> =
        uploads.iter().map(|upload| (&upload.number, &upload.student)).collect();
    uploads.len() > others && uploads.iter().all(|upload| *names[&upload.number] == upload.student)
}

/// What the folder that holds the class holds. A lone folder is looked into, unless it is the one
/// student's project.
fn class_folder(root: &Path, suites: &[&Suite], skip: &[PathBuf]) -> Result<Vec<PathBuf>, Fault> {
    let top = children(root, skip)?;
    let (mut inner, mut passed_over) = (top.clone(), Vec::new());
    while let [only] = inner.iter().filter(|path| !is_document(path)).collect::<Vec<_>>()[..]
        && only.is_dir()
        && !only.is_symlink()
        && site::moodle(&name_of(only)).is_none()
    {
        let below = children(only, skip)?;
        passed_over.extend(
            std::mem::replace(&mut inner, below).into_iter().filter(|path| is_document(path)),
        );
    }
    let marks_a_project = |path: &PathBuf| {
        let name = name_of(path);
        let is_required = |suite: &&Suite| {
            suite.binary.as_ref() == Some(&name)
                || suite.build.iter().any(|build| build.require.contains(&name))
        };
        name.eq_ignore_ascii_case("makefile") || name == "src" || suites.iter().any(is_required)
    };
    let is_upload = |path: &PathBuf| {
        site::moodle(&name_of(path)).or_else(|| site::canvas(&name_of(path))).is_some()
    };
    let stands_alone = |path: &&PathBuf| {
        path.is_dir()
            || archive::stem(&name_of(path)).is_some()
            || !matches!(Format::of(path), Format::Unusable(_))
    };
    let holds_a_project = |path: &&PathBuf| {
        !PROJECT_PARTS.contains(&&*name_of(path))
            && children(path, skip).is_ok_and(|inside| inside.iter().any(marks_a_project))
    };
    let is_class = inner.iter().any(is_upload)
        || inner.iter().filter(holds_a_project).count() > 1
        || inner.iter().filter(stands_alone).count() > 1 && !inner.iter().any(marks_a_project);
    Ok(if is_class { [passed_over, inner].concat() } else { top })
}

fn ignore(ignored: &mut Vec<String>, path: &Path, reason: &str) {
    ignored.push(format!("{}: {reason}", escape(name_of(path))));
}

fn from_folder(paths: &[PathBuf], suites: &[&Suite], ignored: &mut Vec<String>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for path in paths {
        if is_document(path) || !(path.is_dir() || path.is_file()) {
            ignore(ignored, path, "not a folder, an archive or a program");
            continue;
        }
        let file = name_of(path);
        let script_stem =
            file.rsplit_once('.').filter(|(_, ending)| path.is_file() && CODE.contains(ending));
        let name = archive::stem(&file).or(script_stem.map(|(stem, _)| stem)).unwrap_or(&file);
        let unprefixed = |suite: &&Suite| {
            name.strip_prefix(&suite.name)?.strip_prefix(['-', '_']).filter(|rest| !rest.is_empty())
        };
        let name = suites.iter().find_map(unprefixed).unwrap_or(name);
        entries.push(Entry {
            student: Student { id: slug(name), name: name.into(), number: None, late: false },
            sources: vec![(path.clone(), path.is_file().then(|| file.clone()))],
            damage: None,
            may_be_prebuilt: path.is_file() && archive::stem(&file).is_none(),
        });
    }
    entries
}

fn from_site(
    paths: &[PathBuf],
    parse: fn(&str) -> Option<Upload>,
    ignored: &mut Vec<String>,
) -> Vec<Entry> {
    let mut by_student: BTreeMap<String, Vec<(Upload, &PathBuf)>> = BTreeMap::new();
    for path in paths {
        match parse(&name_of(path)) {
            Some(upload) if upload.is_work => {
                by_student.entry(upload.number.clone()).or_default().push((upload, path))
            }
            Some(_) => ignore(ignored, path, "online text or a comment, not files"),
            None => ignore(ignored, path, "not named as the course site names a submission"),
        }
    }
    let entry = |(number, mut uploads): (String, Vec<(Upload, &PathBuf)>)| {
        uploads.sort_by_key(|(upload, _)| std::cmp::Reverse(upload.sequence));
        let mut sources: Vec<(PathBuf, Option<String>)> = Vec::new();
        for (upload, path) in &uploads {
            let name = (!path.is_dir() || !upload.file.is_empty())
                .then(|| original_name(upload, &uploads));
            if name.is_some() && sources.iter().any(|(_, taken)| *taken == name) {
                ignore(ignored, path, "replaced by a later upload");
            } else {
                sources.push(((*path).clone(), name));
            }
        }
        // Of several projects the last in name order is graded, and that should be the latest.
        let mut archives: Vec<&mut String> = sources
            .iter_mut()
            .filter_map(|(_, name)| name.as_mut())
            .filter(|name| archive::stem(name).is_some())
            .collect();
        if archives.len() > 1 && uploads[0].0.sequence > 0 {
            for (order, name) in (1..).zip(archives.iter_mut().rev()) {
                name.insert_str(0, &format!("upload{order:02}-"));
            }
        }
        let (name, late) =
            (uploads[0].0.student.clone(), uploads.iter().any(|(upload, _)| upload.late));
        let student =
            Student { id: format!("{}-{number}", slug(&name)), name, number: Some(number), late };
        Entry { student, sources, damage: None, may_be_prebuilt: false }
    };
    by_student.into_iter().map(entry).collect()
}

/// Undoes Canvas's renaming, unless the student's other files use the name as it is.
fn original_name(upload: &Upload, all: &[(Upload, &PathBuf)]) -> String {
    let stem = upload.file.split('.').next().unwrap_or_default();
    let mentions = |path: &Path| {
        fs::metadata(path).is_ok_and(|found| found.len() < 1 << 20)
            && fs::read(path)
                .is_ok_and(|text| memchr::memmem::find(&text, stem.as_bytes()).is_some())
    };
    let is_meant = || {
        all.iter().any(|(other, path)| {
            other.file != upload.file && archive::stem(&other.file).is_none() && mentions(path)
        })
    };
    let name = site::before_resubmission(&upload.file)
        .filter(|_| upload.sequence > 0 && !is_meant())
        .unwrap_or_else(|| upload.file.clone());
    if matches!(&*name, "" | "." | "..") { "submission".into() } else { name }
}

/// Twins get a mark made from their file's own name, which stays the same as the class grows.
fn make_ids_unique(entries: &mut [Entry]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for entry in entries.iter() {
        *uses.entry(entry.student.id.to_lowercase()).or_default() += 1;
    }
    for entry in entries.iter_mut().filter(|entry| uses[&entry.student.id.to_lowercase()] > 1) {
        let own_name = entry.sources[0].0.file_name().unwrap_or_default();
        entry.student.id +=
            &format!("-{}", &blake3::hash(own_name.as_encoded_bytes()).to_hex()[..6]);
    }
    entries.sort_by_cached_key(|entry| entry.student.id.to_lowercase());
}
