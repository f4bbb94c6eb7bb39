//! Which of a submission's candidates counts. Where the evidence leaves a choice, each is graded.

use super::scope::skip;
use super::submission::Submission;
use super::{Agenda, Grader, grade_case, scheme};
use crate::build::MOST_CANDIDATES;
use crate::model::visible::escape;
use crate::model::{Case, CaseResult, Finding, Points, Report, Review, Verdict, some_of};
use crate::score::Tally;

pub struct Contender {
    /// Those with one name are the same sources, and the best of them counts.
    pub name: String,
    pub leads: bool,
    /// `None` for one that there were too many to try.
    pub submission: Option<Submission>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Earning {
    /// Nothing could earn more.
    Everything(Points),
    Exactly(Points),
    /// The grader could not judge some of it.
    AtMost(Points),
    /// It was given up, as it could no longer earn more than the leader.
    NoMore,
    Unknown,
}

impl Earning {
    fn most(self) -> Option<Points> {
        match self {
            Self::Everything(points) | Self::Exactly(points) | Self::AtMost(points) => Some(points),
            Self::NoMore => Some(Points::ZERO),
            Self::Unknown => None,
        }
    }
}

/// Whether the first of the `leaders` counts: all of them earn the same, and no follower more.
fn is_settled(leaders: &[Earning], followers: &[Earning]) -> bool {
    let is_no_better =
        |other: &Earning| other.most().is_some() && other.most() <= leaders[0].most();
    let is_judged = |one: &Earning| !matches!(one, Earning::AtMost(_));
    let is_alike = |other: &Earning| {
        (other.most(), is_judged(other)) == (leaders[0].most(), is_judged(&leaders[0]))
    };
    match leaders[0] {
        Earning::Unknown | Earning::NoMore => false,
        _ if !leaders.iter().all(is_alike) => false,
        // A grader error of its own will show, and is neither a mark nor a zero.
        Earning::Everything(_) | Earning::AtMost(_) => true,
        Earning::Exactly(_) => followers.iter().all(is_no_better),
    }
}

/// The best of the contenders with one name.
struct Entrant {
    name: String,
    earning: Earning,
    submission: Option<Submission>,
}

pub fn settle(grader: &Grader, contenders: Vec<Contender>) -> Submission {
    let (leaders, followers): (Vec<_>, Vec<_>) = contenders.into_iter().partition(|one| one.leads);
    let mut leaders = entrants(grader, leaders, None);
    let needs_no_more = matches!(leaders[..], [Entrant { earning: Earning::Everything(_), .. }]);
    let to_beat = leaders[0].earning.most();
    let followers = if needs_no_more { Vec::new() } else { entrants(grader, followers, to_beat) };
    let earnings = |all: &[Entrant]| all.iter().map(|one| one.earning).collect::<Vec<_>>();
    let is_settled = is_settled(&earnings(&leaders), &earnings(&followers));
    let others: Vec<String> = leaders[1..].iter().chain(&followers).map(described).collect();
    let has_untried = leaders.iter().chain(&followers).any(|one| one.submission.is_none());
    let first = leaders.swap_remove(0);
    let (own, others) = (described(&first), some_of(others.into_iter(), 2 * MOST_CANDIDATES));
    let mut chosen = match first.submission {
        Some(submission) if is_settled => submission,
        _ => {
            let limit = if has_untried {
                format!(". At most {MOST_CANDIDATES} are tried")
            } else {
                String::new()
            };
            let held = Finding::held(question(grader, &format!("{own}, {others}{limit}")));
            Submission::unbuilt(Err(held), grader.suite.build.is_some())
        }
    };
    if is_settled && !others.is_empty() {
        let choice = format!("The program is {own}. Also tried: {others}.");
        chosen.notes.insert(0, choice.clone());
        chosen.choices.insert(0, choice);
    }
    chosen.is_contested = true;
    chosen
}

fn entrants(grader: &Grader, contenders: Vec<Contender>, to_beat: Option<Points>) -> Vec<Entrant> {
    let mut all: Vec<Entrant> = Vec::new();
    for Contender { name, mut submission, .. } in contenders {
        let twin = all.iter().position(|other| other.name == name);
        if twin.is_some_and(|at| matches!(all[at].earning, Earning::Everything(_))) {
            continue;
        }
        let to_beat = to_beat.max(twin.and_then(|at| all[at].earning.most()));
        let earning =
            submission.as_mut().map_or(Earning::Unknown, |one| earning(grader, one, to_beat));
        let entrant = Entrant { name, earning, submission };
        match twin {
            Some(at) if earning.most() > all[at].earning.most() => all[at] = entrant,
            Some(_) => {}
            None => all.push(entrant),
        }
    }
    all
}

/// On the whole suite, whichever cases were picked, so that every command grades the same program.
/// The cases run one by one, as this may be one of many tasks on the pool.
fn earning(grader: &Grader, submission: &mut Submission, to_beat: Option<Points>) -> Earning {
    let cases: Vec<&Case> = grader.suite.cases.iter().collect();
    let mut agenda = Agenda::new(grader.suite, &cases, vec![None; cases.len()]);
    let mut failures = 0_u32;
    while let wave = agenda.next_wave()
        && !wave.is_empty()
    {
        for (place, blocker) in wave {
            let blocker = blocker.or_else(|| agenda.loss(place));
            let results = grade_case(grader, submission, cases[place], blocker);
            let has_failed = results.iter().any(|result| result.verdict.is_failure());
            agenda.record(place, results);
            failures += u32::from(has_failed);
            // Ever more rarely, since each look adds up the whole suite.
            if has_failed
                && failures.is_power_of_two()
                && to_beat >= Some(at_best(grader, submission, &cases, &agenda))
            {
                return Earning::NoMore;
            }
        }
    }
    let points = at_best(grader, submission, &cases, &agenda);
    let verdicts = || agenda.results.iter().flatten().flatten().map(|result| result.verdict);
    let earning = match verdicts().min() {
        Some(Verdict::GraderError) => Earning::AtMost(points),
        _ if failures == 0 && submission.fallback.is_none() => Earning::Everything(points),
        _ => Earning::Exactly(points),
    };
    for (case, results) in cases.iter().zip(agenda.results.into_iter().flatten()) {
        if results.iter().all(|result| result.verdict == Verdict::Pass) {
            submission.passed.insert(case.id.clone(), results);
        }
    }
    earning
}

/// The score if each case that is not yet run, or could not be judged, were to pass.
fn at_best(grader: &Grader, submission: &Submission, cases: &[&Case], agenda: &Agenda) -> Points {
    let mut report =
        Report { fallback: submission.fallback.clone(), ..grader.report("", "", cases) };
    for (case, results) in cases.iter().zip(&agenda.results) {
        let unrun = || {
            let skipped = skip(grader.suite, case, submission.is_project);
            CaseResult::for_all(case, &skipped.unwrap_or_else(Finding::pass))
        };
        report.cases.extend(results.clone().unwrap_or_else(unrun));
    }
    for case in report.cases.iter_mut().filter(|case| case.verdict == Verdict::GraderError) {
        case.verdict = Verdict::Pass;
    }
    scheme(grader.suite, cases, submission.is_project).award(&mut report.cases);
    Tally::of(&report).score
}

fn described(Entrant { name, earning, submission }: &Entrant) -> String {
    let is_built = submission.as_ref().is_some_and(|one| one.program.is_ok());
    let outcome = match earning {
        Earning::Unknown => "not tried".into(),
        Earning::AtMost(_) => "cannot be judged here".into(),
        _ if !is_built => "does not build".into(),
        Earning::NoMore => "earns no more".into(),
        Earning::Everything(points) | Earning::Exactly(points) => format!("earns {points}"),
    };
    format!("{} ({outcome})", escape(name))
}

fn question(grader: &Grader, candidates: &str) -> Review {
    let next_step = if grader.is_for_staff {
        "Say which one counts. For the whole class, set `build.folder` in suite.toml. For one \
         student, give --fixes an empty file in place of each that does not count, or set the \
         score with --adjust."
    } else {
        "Move all but your own program out of the folder that you hand in, and run this again."
    };
    Review {
        reason: format!(
            "It is unclear which is the program, and the mark depends on it: {candidates}."
        ),
        next_step: next_step.into(),
    }
}

#[cfg(test)]
mod tests {
    use Earning::{AtMost, Everything, Exactly, NoMore, Unknown};

    use super::*;

    #[test]
    fn leaders_must_earn_the_same_and_no_follower_more() {
        let [one, two] = [1.0, 2.0].map(Points::nearest);
        for (leaders, followers, counts) in [
            (&[Exactly(one)][..], &[Exactly(one), NoMore][..], true),
            (&[Exactly(one)], &[Exactly(two)], false),
            (&[Exactly(one)], &[AtMost(one)], true),
            (&[Exactly(one)], &[AtMost(two)], false),
            (&[Exactly(one)], &[Unknown], false),
            (&[Everything(two)], &[Unknown], true),
            (&[Exactly(one), Exactly(one)], &[], true),
            (&[Everything(two), Exactly(one)], &[], false),
            (&[Everything(two), AtMost(two)], &[], false),
            (&[Everything(two), Unknown], &[], false),
        ] {
            assert_eq!(is_settled(leaders, followers), counts, "{leaders:?} {followers:?}");
        }
    }
}
