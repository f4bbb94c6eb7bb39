//! From the numbers and the rubric items that a student was given to the marks of their manual cases.

use std::collections::{BTreeMap, HashMap};

use super::COMMENT;
use crate::class::people::Subject;
use crate::class::staff::statement::{MARKER, Statement};
use crate::model::visible::escape;
use crate::model::{
    Annotation, CaseResult, Finding, ManualCase, ManualMark, Marks, Points, Review, RubricItem,
    Verdict, some_of,
};
use crate::score;

const TO_MARK: &str = "Mark it on their page in `grader review`, or in marks.csv.";
const TO_CONFIRM: &str = "Change or confirm it in `grader review`. Or do so in marks.csv or \
                          staff/comments.csv, where emptying a row's `work` cell confirms it.";

#[derive(Clone)]
struct Awarded<T> {
    what: T,
    /// A digest of the work that it was for. Empty until that has been graded.
    work: String,
    /// Whether it was given to the student, and not to their team.
    is_own: bool,
}

#[derive(Clone, Default)]
pub struct GivenMarks {
    /// By case.
    numbers: BTreeMap<String, Awarded<ManualMark>>,
    comment: String,
    annotations: Vec<Awarded<Annotation>>,
}

impl<T> Awarded<T> {
    fn by(statement: &Statement, what: T) -> Self {
        let is_own = matches!(statement.subject, Subject::Student(_));
        Self { what, work: statement.work().into(), is_own }
    }

    fn is_stale(&self, work: Option<&str>) -> bool {
        !self.work.is_empty() && work.is_some_and(|it| it != self.work)
    }
}

/// From the marks and the comments. A member's own number counts over their team's.
pub fn by_student<'a>(
    statements: impl Iterator<Item = &'a Statement>,
    members: &dyn Fn(&Subject) -> Vec<String>,
) -> HashMap<String, GivenMarks> {
    let mut in_turn: Vec<&Statement> = statements.collect();
    in_turn.sort_by_key(|statement| matches!(statement.subject, Subject::Student(_)));
    let mut all: HashMap<String, GivenMarks> = HashMap::new();
    for statement @ Statement { subject, about, value, out_of, annotation, .. } in in_turn {
        for id in members(subject) {
            let given = all.entry(id).or_default();
            if let Some(annotation) = annotation.as_deref() {
                let signed =
                    Annotation { marker: statement.cell(MARKER).into(), ..annotation.clone() };
                given.annotations.push(Awarded::by(statement, signed));
            } else if about == COMMENT {
                given.comment.clone_from(value);
            } else if let (Ok(points), &Some(out_of)) = (value.parse(), out_of) {
                let mark = ManualMark { points: Points::nearest(points), out_of, is_summed: false };
                given.numbers.insert(about.clone(), Awarded::by(statement, mark));
            }
        }
    }
    for given in all.values_mut() {
        given.annotations.sort_by(|one, other| one.what.order().cmp(&other.what.order()));
    }
    all
}

impl GivenMarks {
    /// The error says why no mark can be told. `shown` go by `self.annotations`, and those whose
    /// points come in are noted.
    fn mark(
        &self,
        case: &ManualCase,
        work: Option<&str>,
        shown: &mut [Annotation],
    ) -> Result<Option<ManualMark>, String> {
        let (id, number) = (escape(&case.id), self.numbers.get(&case.id));
        let stale = || format!("{id} was marked for other work than is graded now");
        if let Some(Awarded { what: ManualMark { out_of, .. }, .. }) = number
            && *out_of != case.points
        {
            return Err(format!("{id} was marked out of {out_of}, but now out of {}", case.points));
        } else if number.is_some_and(|number| number.is_stale(work)) {
            return Err(stale());
        }
        let (mut mark, mut counted) = (number.map(|number| number.what), Vec::new());
        // A number replaces the items beside it. A member's own items count on from their team's mark.
        for is_own in [false, true] {
            if number.is_some_and(|number| number.is_own || !is_own) {
                continue;
            }
            let mut items: Vec<&RubricItem> = Vec::new();
            for (place, row) in self.annotations.iter().enumerate() {
                if row.what.case != case.id || row.what.item.is_empty() || row.is_own != is_own {
                    continue;
                }
                let gone = || format!("{id} was marked with an item that its rubric has lost");
                let item = case.item(&row.what.item).ok_or_else(gone)?;
                if row.is_stale(work) {
                    return Err(stale());
                } else if counted.iter().all(|&(_, other)| other != item) {
                    items.push(item);
                    counted.push((place, item));
                }
            }
            if !items.is_empty() {
                let start = mark.map_or(score::rubric_start(case), |mark| mark.points);
                mark = Some(score::by_rubric(case, start, &items));
            }
        }
        counted.into_iter().for_each(|(place, _)| shown[place].counts = true);
        Ok(mark)
    }
}

/// Gives the manual cases' results their marks. `work` is the digest of what was graded, or `None`
/// to take every mark as given for it. Returns too what staff have still to do.
pub fn apply(
    cases: &[ManualCase],
    given: &GivenMarks,
    work: Option<&str>,
    results: &mut [CaseResult],
) -> (Marks, Option<Review>) {
    let by_id: HashMap<&String, &ManualCase> = cases.iter().map(|case| (&case.id, case)).collect();
    let shown = |row @ Awarded { what, .. }: &Awarded<Annotation>| Annotation {
        rubric: by_id.get(&what.case).and_then(|case| case.item(&what.item)).cloned(),
        is_stale: row.is_stale(work),
        is_hidden: !what.case.is_empty()
            && !results.iter().any(|it| it.id == what.case && !it.hidden),
        ..what.clone()
    };
    let mut marks = Marks {
        cases: given.numbers.iter().map(|(id, number)| (id.clone(), number.what)).collect(),
        comment: given.comment.clone(),
        annotations: given.annotations.iter().map(shown).collect(),
    };
    let (mut unmarked, mut doubted) = (Vec::new(), Vec::new());
    for result in results {
        let Some(case) = by_id.get(&result.id) else { continue };
        let mut mark = None;
        match given.mark(case, work, &mut marks.annotations) {
            Ok(None) => unmarked.push(format!("{} (out of {})", escape(&case.id), case.points)),
            Ok(given) => mark = given,
            Err(doubt) => doubted.push(doubt),
        }
        marks.cases.extend(mark.map(|mark| (case.id.clone(), mark)));
        award(result, mark);
    }
    if marks.annotations.iter().any(|it| !it.item.is_empty() && !by_id.contains_key(&it.case)) {
        doubted.push("A rubric item was given in a case that staff no longer mark by hand".into());
    }
    let review = if !doubted.is_empty() {
        Some((format!("{}.", some_of(doubted.into_iter(), 4)), TO_CONFIRM))
    } else if !unmarked.is_empty() {
        Some((format!("Not marked yet: {}.", some_of(unmarked.into_iter(), 4)), TO_MARK))
    } else {
        None
    };
    (marks, review.map(|(reason, next_step)| Review { reason, next_step: next_step.into() }))
}

fn award(result: &mut CaseResult, mark: Option<ManualMark>) {
    let finding = match mark {
        None => Finding::new(Verdict::Skipped, "Staff have not marked this yet."),
        Some(mark) if mark.points == mark.out_of => Finding::pass(),
        Some(ManualMark { points, out_of, .. }) => Finding::new(
            Verdict::GoalMissed,
            format!("Staff marked this by hand, and gave {points} of {out_of}."),
        ),
    };
    (result.verdict, result.message) = (finding.verdict, finding.message);
    result.evidence = finding.evidence;
    score::award_by_hand(result, mark);
}

/// Whether `apply` made it, and so will make it again for as long as it holds.
pub fn is_about_marks(review: &Review) -> bool {
    review.next_step == TO_MARK || asks_to_confirm(review)
}

pub fn asks_to_confirm(review: &Review) -> bool {
    review.next_step == TO_CONFIRM
}
