//! Staff's changes to submissions: a folder for each student, laid over the work that it was made for.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::decisions::Decisions;
use super::folder::{Options, StaffFolder, Topic};
use super::given::Brought;
use super::giving::{Giving, Offer};
use super::statement::{Statement, tabulated};
use crate::class::entry::{fingerprint, slug};
use crate::class::people::{Finder, Subject};
use crate::files::{LARGEST_COPY, MOST_FILES, is_document, is_litter, name_of};
use crate::model::{CommandError, Fault};
use crate::sheet::{Heading, Sheet, Table};
use crate::sys::files;

pub const FIXES: &str = "fixes";
/// How `work` starts where an earlier grader noted it, until the work is at hand to compare.
pub const UNCHECKED: &str = "earlier-";

/// One student's folder.
#[derive(Clone)]
pub struct FixFiles {
    folder: PathBuf,
    /// From there. A link counts as the file that it leads to.
    names: Vec<PathBuf>,
    pub digest: String,
}

#[derive(Clone)]
pub struct Fix {
    pub folder: PathBuf,
    pub digest: String,
    /// The versions that it was given for. Empty while they are not known.
    works: String,
}

impl Fix {
    pub fn is_for(&self, work: &str) -> bool {
        self.works.is_empty()
            || self.works.split(' ').any(|it| it == work || it.starts_with(UNCHECKED))
    }
}

impl FixFiles {
    pub fn read(folder: &Path) -> Result<Self, CommandError> {
        let unusable = |reason: &dyn std::fmt::Display| {
            CommandError::Unusable(format!("cannot read the fix in {}: {reason}", folder.display()))
        };
        let (mut names, mut sums, mut bytes) = (Vec::new(), Vec::new(), 0);
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| !is_litter(&it.file_name().to_string_lossy())) {
            let entry = entry
                .map_err(|error| unusable(&format!("{error}; is it a link that leads nowhere?")))?;
            if !entry.file_type().is_file() {
                continue;
            }
            let mut sum = blake3::Hasher::new();
            File::open(entry.path())
                .and_then(|file| sum.update_reader(file).map(drop))
                .map_err(|it| unusable(&it))?;
            bytes += sum.count();
            if names.len() == MOST_FILES || bytes > LARGEST_COPY {
                return Err(unusable(&"it is larger than a submission may be"));
            }
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            sums.push((name.to_string_lossy().into_owned(), sum.finalize().to_string()));
            names.push(name.into());
        }
        Ok(Self { folder: folder.into(), names, digest: fingerprint::of(sums) })
    }

    fn copy_to(&self, place: &Path) -> io::Result<()> {
        let draft = draft_of(place)?;
        fs::create_dir_all(&draft)?;
        for name in &self.names {
            let (from, to) = (self.folder.join(name), draft.join(name));
            io::copy(&mut File::open(&from)?, &mut files::create(&to, files::is_runnable(&from))?)?;
            files::sync(&to)?;
        }
        files::replace_folder(&draft, place)?;
        files::sync(place)
    }
}

fn draft_of(place: &Path) -> io::Result<PathBuf> {
    let draft = place.with_file_name(files::DRAFT_PREFIX);
    if draft.exists() {
        files::remove_folder(&draft)?;
    }
    Ok(draft)
}

/// By the name of each folder.
pub fn read_all(folder: &Path) -> Result<BTreeMap<String, FixFiles>, CommandError> {
    let listing = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let paths = listing.map_err(|error| {
        CommandError::Unusable(format!("cannot read the fixes in {}: {error}", folder.display()))
    })?;
    let mut all = BTreeMap::new();
    for path in paths.iter().filter(|it| !is_litter(&name_of(it)) && !name_of(it).starts_with('.'))
    {
        if path.is_dir() {
            all.insert(name_of(path), FixFiles::read(path)?);
        } else if !is_document(path) || path.ends_with("Makefile") {
            return Err(CommandError::Unusable(format!(
                "{} is not a folder; put each fix in a folder named by its student's id",
                path.display()
            )));
        }
    }
    Ok(all)
}

pub fn are_same(one: &BTreeMap<String, FixFiles>, other: &BTreeMap<String, FixFiles>) -> bool {
    one.iter()
        .map(|(name, it)| (name, &it.digest))
        .eq(other.iter().map(|(name, it)| (name, &it.digest)))
}

/// In one step, so that no half of a fix is ever read.
pub fn remove(place: &Path) -> io::Result<()> {
    let draft = draft_of(place)?;
    fs::rename(place, &draft)?;
    files::remove_folder(&draft)
}

pub fn save(
    folder: &Path,
    present: &BTreeMap<String, FixFiles>,
    wanted: &mut BTreeMap<String, FixFiles>,
) -> io::Result<()> {
    for (name, fix) in wanted {
        if present.get(name).is_none_or(|it| it.digest != fix.digest) {
            fix.copy_to(&folder.join(name))?;
        }
    }
    Ok(())
}

/// The `place` of each is its folder. `rows` say what each was given for.
fn statements(
    folders: &BTreeMap<String, FixFiles>,
    rows: Option<Sheet>,
    finder: &Finder,
    has_our_ids: bool,
) -> Result<Vec<Statement>, CommandError> {
    let mut by_subject: HashMap<Subject, Statement> = HashMap::new();
    if let Some(sheet) = &rows {
        let table = Table::new(sheet, &[])?;
        let work = table.required(Heading::Work, "student,work")?;
        for row in &table.rows {
            let subject = finder
                .of_row(&table.whom(row), true)
                .map_err(|it| sheet.complain(Some(row), it))?;
            let row = Statement {
                work: Some(row.cell(work).into()),
                ..Statement::new(subject.clone(), "", String::new())
            }
            .at(&table, row, &table.other_columns(&[work]));
            by_subject.insert(subject, row);
        }
    }
    let mut all: Vec<Statement> = Vec::new();
    for (name, fix) in folders {
        let place = fix.folder.display().to_string();
        let subject = finder.by_label(name, has_our_ids);
        let subject = subject.map_err(|why| CommandError::Unusable(format!("{place}: {why}")))?;
        let row = by_subject
            .remove(&subject)
            .unwrap_or_else(|| Statement::new(subject, "", String::new()));
        all.push(Statement { value: fix.digest.clone(), place, ..row });
    }
    Ok(all)
}

impl StaffFolder {
    pub(super) fn consult_fixes(
        &mut self,
        given: &[Options],
        finder: &Finder,
    ) -> Result<Vec<Statement>, CommandError> {
        let mut ours = statements(&self.fixes, self.sheet(Topic::Fixes)?, finder, true)?;
        if let Some(fix) =
            ours.iter().find(|it| it.work.is_none() && self.given.fix_rows.contains(&it.subject))
        {
            return Err(CommandError::Unusable(format!(
                "{} has no row for {}; delete that folder to withdraw the fix, or add a row with an \
                 empty `work` to confirm it",
                self.path(Topic::Fixes).display(),
                fix.place
            )));
        }
        let mut folders: HashMap<String, FixFiles> = HashMap::new();
        let names: HashMap<Subject, String> =
            ours.iter().map(|it| (it.subject.clone(), name_of(it.place.as_ref()))).collect();
        folders.extend(self.fixes.values().map(|it| (it.digest.clone(), it.clone())));
        for (options, folder) in given.iter().filter_map(|it| Some((it, it.fixes.as_ref()?))) {
            let is_absent = options.is_from_shards && !folder.exists();
            let theirs = if is_absent { BTreeMap::new() } else { read_all(folder)? };
            let rows = options.sheets(Topic::Fixes).pop();
            let digests = Vec::from_iter(theirs.iter().map(|(name, fix)| (name, &fix.digest)));
            let (source, digest) =
                (self.source(options, folder), fingerprint::of((digests, rows.map(|it| &it.text))));
            if !self.given.is_new(Topic::Fixes.file(), &source, &digest) {
                continue;
            }
            let statements = statements(&theirs, rows.cloned(), finder, options.is_from_shards)?;
            folders.extend(theirs.into_values().map(|it| (it.digest.clone(), it)));
            let mut offer = Offer::default();
            self.offer(
                Topic::Fixes,
                (source, Brought { digest, statements }),
                &|it| finder.renewed(it),
                &mut offer,
            );
            if options.is_from_shards && offer.now.is_empty() && offer.before.is_empty() {
                continue;
            }
            let giving = Giving { members: &|_| Vec::new(), is_stale: &|_| false };
            self.accept((Topic::Fixes, "fix"), folder, (&giving, &mut ours, offer))?;
        }
        self.fixes.clear();
        for fix in &mut ours {
            let name = match &fix.subject {
                subject if names.contains_key(subject) => names[subject].clone(),
                Subject::Student(id) => id.clone(),
                Subject::Team(name) => slug(name),
            };
            let place = self.fixes_path().join(&name).display().to_string();
            if self.fixes.insert(name, folders[&fix.value].clone()).is_some() {
                return Err(twice(&fix.place, &place));
            }
            fix.place = place;
        }
        Ok(ours)
    }

    pub(super) fn fixes_by_student(
        &self,
        statements: &[Statement],
        members: &dyn Fn(&Subject) -> Vec<String>,
    ) -> Result<HashMap<String, Fix>, CommandError> {
        let mut all = HashMap::new();
        for statement in statements {
            let (digest, works) = (statement.value.clone(), statement.work().into());
            let fix = Fix { folder: statement.place.clone().into(), digest, works };
            for id in members(&statement.subject) {
                if let Some(other) = all.insert(id, fix.clone()) {
                    return Err(twice(&statement.place, &other.folder.display().to_string()));
                }
            }
        }
        Ok(all)
    }
}

fn twice(one: &str, other: &str) -> CommandError {
    CommandError::Unusable(format!("{one} is for the same submission as {other}; join the two"))
}

impl Decisions {
    /// Notes what each new fix is for. `works` gives that for a subject, if it is known, from what
    /// an earlier grader noted or from nothing.
    pub fn bind_fixes(
        &mut self,
        staff: &mut StaffFolder,
        works: &dyn Fn(&Subject, Option<&str>) -> Option<String>,
    ) -> Result<(), Fault> {
        let mut has_changed = false;
        for fix in &mut self.fixes {
            let earlier = fix.work().strip_prefix(UNCHECKED);
            if fix.work().is_empty() || earlier.is_some() {
                let work = works(&fix.subject, earlier).unwrap_or_else(|| fix.work().into());
                has_changed |= fix.work.replace(work) != fix.work;
            }
        }
        let subjects = self.fixes.iter().map(|fix| fix.subject.clone()).collect();
        if has_changed
            || staff.given.fix_rows != subjects
            || !are_same(&staff.fixes, &staff.fixes_on_disk)
        {
            let row = |fix: &Statement| fix.row(vec![("work".into(), fix.work().into())]);
            staff.put_rows(
                Topic::Fixes,
                tabulated(&["student", "work"], self.fixes.iter().map(row).collect()),
            )?;
        }
        staff.given.fix_rows = subjects;
        Ok(())
    }
}
