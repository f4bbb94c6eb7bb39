//! A class's files: unpacked if they came as one archive, and sorted into submissions.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{ClassFolder, Known, Site};
use crate::class::entry::{Arrival, team_letters};
use crate::files::{is_document, is_litter, name_of};
use crate::model::visible::escape;
use crate::model::{CommandError, Fault, Language, Review, Suite};
use crate::submission::archive::{self, Allowance, ArchiveError, Unpacker};
use crate::submission::{Obstacle, git};
use crate::sys::{Engine, Folder, executable, files};

/// Folders of one project that often have a Makefile of their own.
const PROJECT_PARTS: &[&str] = &["src", "lib", "libmy", "test", "tests", "bonus", "doc", "docs"];

pub struct Download {
    /// As the user wrote it.
    pub path: PathBuf,
    root: PathBuf,
    bad_entries: Vec<(PathBuf, Obstacle)>,
    pub warnings: Vec<String>,
    _unpacked: Option<Folder>,
}

pub struct Contents {
    pub site: Site,
    /// By id.
    pub entries: Vec<Arrival>,
    /// A line for each thing that is not a submission.
    pub ignored: Vec<String>,
    /// What was dropped from the start of the names.
    pub prefix: String,
}

impl Download {
    pub fn open(engine: &Engine, path: &Path) -> Result<Self, CommandError> {
        let unusable =
            |reason: &str| CommandError::Unusable(format!("{} {reason}", path.display()));
        let root =
            path.canonicalize().map_err(|error| unusable(&format!("cannot be opened: {error}")))?;
        let mut download = Self {
            path: path.into(),
            root,
            bad_entries: Vec::new(),
            warnings: Vec::new(),
            _unpacked: None,
        };
        if download.root.is_dir() {
            return Ok(download);
        }
        let refuse = |error| match error {
            ArchiveError::Fault(fault) => fault.into(),
            ArchiveError::Refused(reason) => {
                unusable(&format!("{reason}; give a folder or an archive of submissions"))
            }
            ArchiveError::Damaged(reason) | ArchiveError::Unreadable(reason) => unusable(&format!(
                "{reason}; download it again, or unpack it yourself and give the folder"
            )),
        };
        let folder = engine.folder().map_err(Fault::while_trying("make a scratch folder"))?;
        let mut unpacker = Unpacker::new(Allowance::CLASS);
        unpacker.bad_entries = Some(Vec::new());
        unpacker.unpack(&download.root, folder.path()).map_err(refuse)?;
        let mut bad_entries = unpacker.bad_entries.unwrap_or_default();
        if unpacker.files_written == 0 && !bad_entries.is_empty() {
            return Err(refuse(bad_entries.swap_remove(0).1));
        }
        for (inner, error) in bad_entries {
            let path = folder.path().join(inner);
            // A student whose only file is damaged must still be found.
            let _ = files::create(&path, false);
            download.bad_entries.push((path, obstacle(error)?));
        }
        if let Some(encoding) = unpacker.names_encoding {
            download.warnings.push(format!(
                "the names in {} are not UTF-8, and were read in the encoding {encoding}; check \
                 them",
                path.display()
            ));
        }
        Ok(Self { root: folder.path().into(), _unpacked: Some(folder), ..download })
    }

    /// `suites` are those that the class may have been set; `skip` are the grader's own files,
    /// which may lie among the submissions.
    pub fn contents(
        &self,
        suites: &[&Suite],
        skip: &[PathBuf],
        known: &Known,
    ) -> Result<Contents, CommandError> {
        let paths = class_folder(&self.root, suites, skip, known)?;
        let (ignored, prefix) = Default::default();
        let mut class = ClassFolder { paths: &paths, suites, known, ignored, prefix };
        let (site, mut entries) = class.entries().map_err(|reason| {
            CommandError::Unusable(format!("{} {reason}", self.path.display()))
        })?;
        let sources = entries.iter().enumerate().flat_map(|(place, entry)| {
            entry
                .files
                .iter()
                .flat_map(|files| &files.sources)
                .map(move |(path, _)| (path.clone(), place))
        });
        let places: HashMap<PathBuf, usize> = sources.collect();
        for (path, obstacle) in &self.bad_entries {
            let (Obstacle::BadArchive(reason) | Obstacle::Held(Review { reason, .. })) = obstacle;
            match path
                .ancestors()
                .find_map(|above| places.get(above))
                .and_then(|&place| entries[place].files.as_mut())
            {
                Some(files) => files.obstacle = Some(obstacle.clone()),
                None => class.ignored.push(escape(reason)),
            }
        }
        for Arrival { origin, files, .. } in &mut entries {
            origin.file = files.iter().flat_map(|it| it.paths()).take(1).map(name_of).collect();
            origin.download =
                Some(files::resolve(&self.path).to_string_lossy().into_owned().into());
            origin.is_from_site = site != Site::Plain;
        }
        make_ids_unique(&mut entries);
        Ok(Contents { site, entries, ignored: class.ignored, prefix: class.prefix })
    }
}

/// The student did not pack the download, so its damage is not their fault.
fn obstacle(error: ArchiveError) -> Result<Obstacle, Fault> {
    match error {
        ArchiveError::Refused(reason) => {
            Ok(Obstacle::BadArchive(format!("The download {reason}.")))
        }
        ArchiveError::Damaged(reason) | ArchiveError::Unreadable(reason) => {
            Ok(Obstacle::Held(Review {
                reason: format!("This student's part of the download {reason}."),
                next_step: "Download it again, or unpack it yourself and grade the folder.".into(),
            }))
        }
        ArchiveError::Fault(fault) => Err(fault),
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

/// What the folder that holds the class holds. A lone folder is looked into, unless it is the one
/// student's project.
fn class_folder(
    root: &Path,
    suites: &[&Suite],
    skip: &[PathBuf],
    known: &Known,
) -> Result<Vec<PathBuf>, CommandError> {
    let is_known = |path: &PathBuf| {
        let name = name_of(path);
        let stem = archive::stem(&name).unwrap_or(&name);
        let stem = stem.strip_prefix(&known.prefix).unwrap_or(stem);
        known.plain_files.contains(&name) || known.labels.contains(&team_letters(stem))
    };
    let top = children(root, skip)?;
    let (mut inner, mut passed_over) = (top.clone(), Vec::new());
    while let [only] = inner.iter().filter(|path| !is_document(path)).collect::<Vec<_>>()[..]
        && only.is_dir()
        && !only.is_symlink()
        && !git::is_bare(only)
        && !is_known(only)
        && !super::is_upload(&name_of(only))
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
        super::is_upload(&name_of(path)) || super::canvas::is_upload(&name_of(path))
    };
    let stands_alone = |path: &&PathBuf| {
        path.is_dir()
            || archive::stem(&name_of(path)).is_some()
            || executable::kind(path).flaw().is_none()
    };
    let holds_a_project = |path: &&PathBuf| {
        !PROJECT_PARTS.contains(&&*name_of(path))
            && children(path, skip).is_ok_and(|inside| inside.iter().any(marks_a_project))
    };
    let is_surely_a_class = inner == top
        || inner.iter().any(|path| is_upload(path) || git::is_bare(path) || is_known(path))
        || inner.iter().filter(holds_a_project).count() > 1;
    let may_be_a_class =
        inner.iter().filter(stands_alone).count() > 1 && !inner.iter().any(marks_a_project);
    let is_source = |path: &&PathBuf| Language::of_file(path).is_some() && !stands_alone(path);
    if !is_surely_a_class
        && may_be_a_class
        && let Some(source) = inner.iter().find(is_source)
    {
        return Err(CommandError::Unusable(format!(
            "the folder {}, which holds {}, could be one student's or the whole class's; give a \
             --roster that names the students or, if it is the class, name that folder itself",
            escape(name_of(source.parent().unwrap_or(root))),
            escape(name_of(source))
        )));
    }
    let is_class = is_surely_a_class || may_be_a_class;
    Ok(if is_class { [passed_over, inner].concat() } else { top })
}

/// Twins get a mark made from their file's own name, which stays the same as the class grows.
fn make_ids_unique(entries: &mut [Arrival]) {
    let id_of = |entry: &Arrival| entry.origin.student.id.to_lowercase();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for entry in entries.iter() {
        *uses.entry(id_of(entry)).or_default() += 1;
    }
    for entry in entries.iter_mut().filter(|entry| uses[&id_of(entry)] > 1) {
        let mark = blake3::hash(entry.origin.file.as_bytes()).to_hex();
        entry.origin.student.id += &format!("-{}", &mark[..6]);
    }
    entries.sort_by_cached_key(id_of);
}
