//! What staff had said, from the old `batch.json` into the staff folder.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Deserialize;

use super::EarlierBatch;
use crate::class::entry::fingerprint;
use crate::class::people::{Person, Register, Subject};
use crate::class::staff::{
    Brought, COMMENT, FIXES, StaffFolder, Statement, Topic, UNCHECKED, adjustment_rows,
    adjustment_statement, commit_rows, extension_rows, mark_rows, read_fixes, team_rows,
    team_statement,
};
use crate::class::store::{Manifest, Store};
use crate::model::{Adjustment, CommandError, Marks, Points, Student, folded};
use crate::report::grades_csv::spreadsheet::guarded;
use crate::report::json;
use crate::sheet::Moment;

/// The maps are by student id.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EarlierSaid {
    roster: Vec<Enrolled>,
    teams: Vec<EarlierMember>,
    adjustments: BTreeMap<String, Vec<Adjustment>>,
    marks: BTreeMap<String, EarlierMarks>,
    /// Digests of marks.csv as it was `written`, and of the sheet that was last `read`.
    marks_sheet: BTreeMap<String, String>,
    terms: EarlierTerms,
    /// A digest of the work that each fix was made for.
    fixed: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Enrolled {
    /// As the first release had it, with the name first.
    Labels(Vec<String>),
    Person(Box<Student>),
}

#[derive(Deserialize)]
struct EarlierMember {
    student: String,
    name: Option<String>,
    team: String,
}

#[derive(Deserialize)]
struct EarlierMarks {
    #[serde(flatten)]
    marks: Marks,
    #[serde(default)]
    made_for: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EarlierTerms {
    deadline: Option<Moment>,
    rule: Option<EarlierRule>,
    extensions: BTreeMap<String, EarlierExtension>,
    commits: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct EarlierRule {
    amount: Points,
    percent: bool,
    each: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum EarlierExtension {
    Until(Moment),
    Excused,
}

fn own(id: &str, about: &str, value: String) -> Statement {
    Statement::new(Subject::Student(id.into()), about, value)
}

impl EarlierSaid {
    fn roster_rows(&self) -> Vec<Vec<String>> {
        let labels = |one: &Enrolled| match one {
            Enrolled::Labels(labels) => labels.clone(),
            Enrolled::Person(it) => {
                let number = it.number.iter().filter(|number| !it.aliases.contains(number));
                [&it.name].into_iter().chain(number).chain(&it.aliases).cloned().collect()
            }
        };
        let mut rows: Vec<Vec<String>> =
            self.roster.iter().map(labels).filter(|row| !row.is_empty()).collect();
        let width = rows.iter().map(Vec::len).max().unwrap_or(1);
        for row in &mut rows {
            *row = (0..width)
                .map(|at| row.get(at).map(|it| guarded(it)).unwrap_or_default())
                .collect();
        }
        let header =
            ["name"].into_iter().chain(std::iter::repeat("id")).take(width).map(String::from);
        [header.collect()].into_iter().chain(rows).collect()
    }

    /// Rows that were repeated counted twice, and go on doing so under reasons of their own.
    fn adjustments(&self) -> Vec<Statement> {
        let mut all = Vec::new();
        for (id, adjustments) in &self.adjustments {
            let mut reasons = HashSet::new();
            for adjustment in adjustments {
                let mut reason = adjustment
                    .reason
                    .replace(['\n', '\r'], " ")
                    .trim_matches([' ', ','])
                    .to_owned();
                if reason.bytes().all(|byte| byte.is_ascii_digit()) {
                    reason = format!("adjustment {reason}").trim().into();
                }
                let numbered = (2..).map(|count| format!("{reason} ({count})"));
                let reason = [reason.clone()]
                    .into_iter()
                    .chain(numbered)
                    .find(|it| reasons.insert(folded(it)));
                let adjustment =
                    Adjustment { reason: reason.unwrap_or_default(), ..adjustment.clone() };
                all.push((
                    adjustment.sets_score,
                    adjustment_statement(Subject::Student(id.clone()), &adjustment, true),
                ));
            }
        }
        all.sort_by_key(|(sets_score, _)| *sets_score);
        all.into_iter().map(|(_, statement)| statement).collect()
    }

    fn marks(&self) -> Vec<Statement> {
        let mut all = Vec::new();
        for (id, EarlierMarks { marks, made_for }) in &self.marks {
            for (case, mark) in &marks.cases {
                let (work, out_of) = (Some(made_for.clone()), Some(mark.out_of));
                all.push(Statement { work, out_of, ..own(id, case, mark.points.to_string()) });
            }
            if !marks.comment.is_empty() {
                all.push(own(id, COMMENT, marks.comment.clone()));
            }
        }
        all
    }
}

/// A team's marks were stored for each member, and are the team's again.
fn for_teams(statements: Vec<Statement>, students: &[Student]) -> Vec<Statement> {
    let team_of: HashMap<&str, &String> =
        students.iter().filter_map(|it| Some((&*it.id, it.team.as_ref()?))).collect();
    let mut sizes: HashMap<&String, usize> = HashMap::new();
    team_of.values().for_each(|team| *sizes.entry(team).or_default() += 1);
    let key = |it: &Statement| {
        Some((
            *team_of.get(it.subject.label())?,
            it.about.clone(),
            it.value.clone(),
            it.work.clone(),
        ))
    };
    let mut counts: HashMap<_, usize> = HashMap::new();
    statements.iter().filter_map(key).for_each(|key| *counts.entry(key).or_default() += 1);
    let mut done = HashSet::new();
    let one = |statement: Statement| match key(&statement) {
        Some(key) if counts[&key] == sizes[key.0] && counts[&key] > 1 => {
            let subject = Subject::Team(key.0.clone());
            if done.insert(key) { Some(Statement { subject, ..statement }) } else { None }
        }
        _ => Some(statement),
    };
    statements.into_iter().filter_map(one).collect()
}

fn register(earlier: &EarlierBatch) -> Register {
    let listed: BTreeSet<&String> =
        earlier.listing.people.iter().map(|person| &person.id).collect();
    let mut register = Register::default();
    for one in &earlier.students {
        let mut student = one.student.clone();
        student.aliases.extend(one.former_id.clone().filter(|_| student.team.is_none()));
        // A roster's numbers need not be the site's.
        let is_from_roster = student.number.as_ref().is_some_and(|it| student.aliases.contains(it));
        if is_from_roster && earlier.missing.contains(&student.id) && !listed.contains(&student.id)
            || earlier.doubts.contains_key(&student.id)
        {
            student.number = None;
        }
        register.people.push(Person::of(&student));
    }
    register
}

/// Returns, by student id, a digest of each fix.
pub fn migrate(
    earlier: &EarlierBatch,
    manifest: &Manifest,
    from: &Store,
    to: &Store,
) -> Result<HashMap<String, String>, CommandError> {
    let (said, mut staff) = (&earlier.said, StaffFolder::read(&to.folder)?);
    let terms = &said.terms;
    let rule = terms.rule.as_ref().map(|EarlierRule { amount, percent, each }| {
        let each = each.as_ref().map(|period| format!("/{period}")).unwrap_or_default();
        format!("{amount}{}{each}", if *percent { "%" } else { "" }).into()
    });
    if staff.bytes(Topic::Assignment).is_none() {
        staff.set(&[
            ("deadline", terms.deadline.as_ref().map(|it| it.written().into())),
            ("late", rule),
        ])?;
    }
    let old_fixes = from.folder.join(FIXES);
    if old_fixes.is_dir() && staff.bytes(Topic::Given).is_none() {
        read_fixes(&old_fixes)?.into_iter().for_each(|(name, fix)| staff.add_fix(name, fix));
    }
    let people = register(earlier);
    let (directory, mut fixes) = (people.directory(), HashMap::new());
    let mut fix_rows = vec![vec!["student".to_owned(), "work".into()]];
    for (name, digest) in staff.fix_digests() {
        let of_team =
            manifest.submissions.iter().find(|it| it.student.id == name).map(|it| &it.shared_by[0]);
        let id = directory
            .find(&name)
            .first()
            .map(|&at| &people.people[at].id)
            .or(of_team)
            .unwrap_or(&name)
            .clone();
        let work = said.fixed.get(&id).map(|digest| format!("{UNCHECKED}{digest}"));
        fix_rows.push(vec![guarded(&name), work.unwrap_or_default()]);
        staff.given.ids.insert(name);
        fixes.insert(id, digest);
    }

    let extension = |(id, extension): (&String, &EarlierExtension)| match extension {
        EarlierExtension::Until(until) => own(id, "", until.written()),
        EarlierExtension::Excused => own(id, "", "excused".into()),
    };
    let member = |it: &EarlierMember| {
        team_statement(
            Subject::Student(it.student.clone()),
            &it.student,
            it.name.clone(),
            it.team.clone(),
        )
    };
    let commits = terms.commits.iter().map(|(id, commit)| own(id, "", commit.clone()));
    let marks = for_teams(said.marks(), &manifest.students);
    for (topic, rows) in [
        (Topic::People, people.rows()),
        (Topic::Roster, said.roster_rows()),
        (Topic::Teams, team_rows(&Vec::from_iter(said.teams.iter().map(member)))),
        (Topic::Adjustments, adjustment_rows(&said.adjustments())),
        (Topic::Marks, mark_rows(&marks)),
        (
            Topic::Extensions,
            extension_rows(&Vec::from_iter(terms.extensions.iter().map(extension))),
        ),
        (Topic::Commits, commit_rows(&Vec::from_iter(commits))),
        (Topic::Fixes, fix_rows),
    ] {
        if staff.bytes(topic).is_none() {
            staff.put_rows(topic, rows)?;
        }
    }
    if !earlier.listing.people.is_empty() && staff.bytes(Topic::Gradebook).is_none() {
        staff.put(Topic::Listing, json::render(&earlier.listing));
    }
    let ids = said
        .adjustments
        .keys()
        .chain(said.marks.keys())
        .chain(terms.extensions.keys())
        .chain(terms.commits.keys());
    staff.given.ids.extend(ids.cloned());
    if let Some(digest) = staff.bytes(Topic::OwnSheet).map(fingerprint::of_sheet)
        && staff.given.own_sheet.is_none()
        && said.marks_sheet.values().any(|known| *known == digest)
    {
        staff.given.is_own_sheet_edited = said.marks_sheet.get("written") != Some(&digest);
        if staff.given.is_own_sheet_edited {
            staff.given.typed = marks.iter().map(Statement::key).collect();
        }
        let statements = marks.into_iter().map(|mark| Statement { work: None, ..mark }).collect();
        staff.given.own_sheet = Some(Brought { digest, statements });
    }
    if !staff.save(|_| Ok(()))? {
        return Err(CommandError::Unusable(
            "the staff folder changed while it was made; run again".into(),
        ));
    }
    Ok(fixes)
}
