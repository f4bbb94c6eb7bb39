//! A class as its folder had it when it was last read, and what markers have saved since.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::suite::{SuiteChange, follow_the_suite};
use super::watch::Watch;
use crate::class::conclusion::Assessor;
use crate::class::downloads::Remembered;
use crate::class::entry::Entry;
use crate::class::identical;
use crate::class::people::{Finder, Subject};
use crate::class::plan::Plan;
use crate::class::rescoring::{Rescored, rescore};
use crate::class::staff::{Binder, Decisions, StaffFolder, Terms};
use crate::class::store::{History, Manifest, Store, record_of};
use crate::class::summary::Brief;
use crate::class::versions::{self, Logs};
use crate::model::{BuiltIn, CommandError, Status, Verdict};
use crate::report::html::names::names;

pub struct Papers {
    pub manifest: Manifest,
    pub entries: Vec<Entry>,
    pub finder: Finder,
    pub staff: StaffFolder,
    /// Those of the whole class, without anyone's extension or commit.
    pub terms: Terms,
    pub binder: Binder,
    pub history: History,
    /// In the order of the class page.
    pub briefs: Vec<Brief>,
    pub has_namesake: Vec<bool>,
    /// By student id, their places among the briefs and the entries.
    pub places: HashMap<String, [usize; 2]>,
    /// A remark by student id.
    pub copies: HashMap<String, String>,
    pub suite_change: Option<SuiteChange>,
    /// Whether the folder's pages and sheets show all this.
    pub is_published: bool,
}

impl Papers {
    pub fn read(
        (store, out): (&Store, &Path),
        built_ins: &[BuiltIn],
        watch: &mut Watch,
    ) -> Result<Self, CommandError> {
        let mut earlier = Remembered::read(store, out)?;
        let published_cases = earlier.manifest.suite.manual_cases.clone();
        if let Some(suite) = &earlier.assignment.suite {
            watch.add_suite(suite);
        }
        let suite_change = follow_the_suite(&mut earlier, built_ins);
        let plan =
            Plan::new(&earlier.inputs(Vec::new()), StaffFolder::read(out)?, &store.publication()?)?;
        let Plan { manifest, entries, said, staff, decisions, finder, .. } = plan;
        let assessor = Assessor { manifest: &manifest, said: &said };
        let in_brief = |(place, entry): (usize, &Entry)| {
            let one = |Rescored { brief, report, .. }| {
                (place, brief, report.as_ref().and_then(record_of).and_then(identical::contents_of))
            };
            Ok(rescore(assessor, store, entry)?.into_iter().map(one).collect())
        };
        let all: Result<Vec<Vec<_>>, CommandError> =
            entries.par_iter().enumerate().map(in_brief).collect();
        let mut all: Vec<(usize, Brief, Option<String>)> = all?.into_iter().flatten().collect();
        all.sort_by_cached_key(|(_, brief, _)| brief.row.student.id.to_lowercase());
        let (mut briefs, mut places, mut contents) = (Vec::new(), HashMap::new(), HashMap::new());
        for (entry, brief, digest) in all {
            let id = brief.row.student.id.clone();
            contents.extend(digest.map(|digest| (id.clone(), digest)));
            places.insert(id, [briefs.len(), entry]);
            briefs.push(brief);
        }
        let cases = &manifest.suite.manual_cases;
        let has_teams = manifest.students.iter().any(|student| student.team.is_some());
        let students = briefs.iter().map(|brief| &brief.row.student);
        Ok(Self {
            is_published: manifest.staff_digest == staff.digest() && *cases == published_cases,
            terms: earlier.assignment.terms,
            binder: Binder::new(decisions, cases, has_teams),
            history: History::read(store)?,
            has_namesake: names(students).iter().map(|name| name.has_namesake).collect(),
            copies: identical::copies(&entries, &contents),
            manifest,
            entries,
            finder,
            staff,
            briefs,
            places,
            suite_change,
        })
    }

    /// The student's team if they have one, and the student.
    pub fn subjects_of(&self, id: &str) -> [Subject; 2] {
        let own = Subject::Student(id.into());
        [self.finder.team_of(&own).unwrap_or(own.clone()), own]
    }

    /// The places of the entries that a row about this student or their team bears on.
    pub fn entries_around(&self, id: &str) -> BTreeSet<usize> {
        let members = self.subjects_of(id).map(|subject| self.finder.members(&subject)).concat();
        members.iter().filter_map(|id| Some(self.places.get(id)?[1])).collect()
    }

    pub fn said_around(&self, id: &str) -> Decisions {
        let students =
            self.entries_around(id).into_iter().flat_map(|at| &self.entries[at].students);
        let subjects: BTreeSet<Subject> =
            students.flat_map(|it| self.subjects_of(&it.id)).collect();
        self.binder.about(&Vec::from_iter(subjects))
    }

    /// For each of the entry's students. `decisions` need only have what bears on them.
    pub fn rescore(
        &self,
        store: &Store,
        entry: usize,
        decisions: &Decisions,
    ) -> Result<Vec<Rescored>, CommandError> {
        let said = decisions.said(&self.staff, &self.finder, &self.terms)?;
        // An extension or a named commit changes which commits could count.
        let mut entry = [self.entries[entry].clone()];
        versions::assign(
            &Logs { engine: None, store, in_shards: &HashMap::new() },
            &said.terms,
            &mut entry,
        )?;
        rescore(Assessor { manifest: &self.manifest, said: &said }, store, &entry[0])
    }

    /// With the entry that it is of.
    pub fn result_of(
        &self,
        store: &Store,
        id: &str,
    ) -> Result<Option<(Rescored, &Entry)>, CommandError> {
        let Some(&[_, entry]) = self.places.get(id) else { return Ok(None) };
        let mut all = self.rescore(store, entry, &self.said_around(id))?.into_iter();
        Ok(all.find(|it| it.brief.row.student.id == id).map(|it| (it, &self.entries[entry])))
    }

    /// The rows of those who still lack a mark. A team has one.
    pub fn unmarked(&self) -> Vec<usize> {
        let suite = &self.manifest.suite;
        let is_manual =
            |place: &usize| suite.manual_cases.iter().any(|it| it.id == suite.case_ids[*place]);
        let manual = Vec::from_iter((0..suite.case_ids.len()).filter(is_manual));
        let (mut rows, mut teams) = (Vec::new(), HashSet::new());
        for (place, Brief { row, .. }) in self.briefs.iter().enumerate() {
            let lacks = |&case: &usize| row.verdicts.get(case) == Some(&Some(Verdict::Skipped));
            if matches!(row.status, Status::NeedsReview | Status::GraderError)
                && manual.iter().any(lacks)
                && row.student.team.as_ref().is_none_or(|team| teams.insert(team))
            {
                rows.push(place);
            }
        }
        rows
    }
}
