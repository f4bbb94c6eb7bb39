//! Staff's changes to submissions: a folder for each student, laid over the work that it was made for.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::fix_files::{FixFiles, are_same, read_all};
use super::folder::{Options, StaffFolder, Topic};
use super::given::Brought;
use super::giving::{Giving, Offer};
use super::statement::{Statement, tabulated};
use crate::class::entry::{fingerprint, slug};
use crate::class::people::{Finder, Subject};
use crate::files::name_of;
use crate::model::{CommandError, Fault};
use crate::sheet::{HeadedSheet, Heading, Sheet};

/// How `work` starts where an earlier grader noted it, until the work is at hand to compare.
pub const UNCHECKED: &str = "earlier-";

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

/// The `place` of each is its folder. `rows` say what each was given for.
fn statements(
    folders: &BTreeMap<String, FixFiles>,
    rows: Option<Sheet>,
    finder: &Finder,
    has_our_ids: bool,
) -> Result<Vec<Statement>, CommandError> {
    let mut by_subject: HashMap<Subject, Statement> = HashMap::new();
    if let Some(sheet) = &rows {
        let table = HeadedSheet::new(sheet, &[])?;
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

/// Notes what each new fix is for. `works` gives that for a subject, if it is known, from what
/// an earlier grader noted or from nothing.
pub fn bind_fixes(
    fixes: &mut [Statement],
    staff: &mut StaffFolder,
    works: &dyn Fn(&Subject, Option<&str>) -> Option<String>,
) -> Result<(), Fault> {
    let mut has_changed = false;
    for fix in &mut *fixes {
        let earlier = fix.work().strip_prefix(UNCHECKED);
        if fix.work().is_empty() || earlier.is_some() {
            let work = works(&fix.subject, earlier).unwrap_or_else(|| fix.work().into());
            has_changed |= fix.work.replace(work) != fix.work;
        }
    }
    let subjects = fixes.iter().map(|fix| fix.subject.clone()).collect();
    if has_changed
        || staff.given.fix_rows != subjects
        || !are_same(&staff.fixes, &staff.fixes_on_disk)
    {
        let row = |fix: &Statement| fix.row(vec![("work".into(), fix.work().into())]);
        staff.put_rows(
            Topic::Fixes,
            tabulated(&["student", "work"], fixes.iter().map(row).collect()),
        )?;
    }
    staff.given.fix_rows = subjects;
    staff.given.note_bound(fixes);
    Ok(())
}
