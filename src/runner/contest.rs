//! Which of a submission's candidates counts. Where the evidence leaves a choice, each is graded.

use super::submission::Submission;
use super::{Agenda, Grader, grade_case, scheme};
use crate::build::MOST_CANDIDATES;
use crate::model::visible::escape;
use crate::model::{Case, Finding, Points, Report, Review, Verdict, some_of};
use crate::score::Tally;

pub struct Contender {
    /// Those with one name are the same sources, and the best of them counts.
    pub name: String,
    pub leads: bool,
    /// `None` for one that there were too many to try.
    pub submission: Option<Submission>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Earning {
    /// Nothing could earn more.
    Everything(Points),
    Exactly(Points),
    /// The grader could not judge some of it.
    AtMost(Points),
    Unknown,
}

impl Earning {
    fn most(self) -> Option<Points> {
        match self {
            Self::Everything(points) | Self::Exactly(points) | Self::AtMost(points) => Some(points),
            Self::Unknown => None,
        }
    }
}

/// Whether the first of the `leaders` counts: all of them earn the same, and no follower more.
pub(super) fn is_settled(leaders: &[Earning], followers: &[Earning]) -> bool {
    let is_no_better =
        |other: &Earning| other.most().is_some() && other.most() <= leaders[0].most();
    match leaders[0] {
        Earning::Unknown => false,
        // Its own grader error will show, and is neither a mark nor a zero.
        Earning::AtMost(_) => true,
        first if leaders.iter().any(|&other| other != first) => false,
        Earning::Everything(_) => true,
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
    let mut leaders = entrants(grader, leaders);
    let needs_no_more = matches!(leaders[..], [Entrant { earning: Earning::Everything(_), .. }]);
    let followers = if needs_no_more { Vec::new() } else { entrants(grader, followers) };
    let earnings = |all: &[Entrant]| all.iter().map(|one| one.earning).collect::<Vec<_>>();
    let is_settled = is_settled(&earnings(&leaders), &earnings(&followers));
    let others: Vec<String> = leaders[1..].iter().chain(&followers).map(described).collect();
    let first = leaders.swap_remove(0);
    let (own, others) = (described(&first), some_of(others.into_iter(), 2 * MOST_CANDIDATES));
    let mut chosen = match first.submission {
        Some(submission) if is_settled => submission,
        _ => {
            let held = Finding::held(question(grader, &format!("{own}, {others}")));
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

fn entrants(grader: &Grader, contenders: Vec<Contender>) -> Vec<Entrant> {
    let mut all: Vec<Entrant> = Vec::new();
    for Contender { name, submission, .. } in contenders {
        let twin = all.iter().position(|other| other.name == name);
        if twin.is_some_and(|at| matches!(all[at].earning, Earning::Everything(_))) {
            continue;
        }
        let earning = submission.as_ref().map_or(Earning::Unknown, |one| earning(grader, one));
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
fn earning(grader: &Grader, submission: &Submission) -> Earning {
    let cases: Vec<&Case> = grader.suite.cases.iter().collect();
    let mut agenda = Agenda::new(grader.suite, &cases, vec![None; cases.len()]);
    while let wave = agenda.next_wave()
        && !wave.is_empty()
    {
        for (place, blocker) in wave {
            agenda.results[place] = Some(grade_case(grader, submission, cases[place], blocker));
        }
    }
    let mut report = Report {
        cases: agenda.results.into_iter().flatten().flatten().collect(),
        fallback: submission.fallback.clone(),
        ..grader.report("", "", &cases)
    };
    let is_flawless =
        report.fallback.is_none() && !report.cases.iter().any(|case| case.verdict.is_failure());
    let is_unjudged = report.has(Verdict::GraderError);
    for case in report.cases.iter_mut().filter(|case| case.verdict == Verdict::GraderError) {
        case.verdict = Verdict::Pass;
    }
    scheme(grader.suite, &cases, submission.is_project).award(&mut report.cases);
    let points = Tally::of(&report).score;
    if is_unjudged {
        Earning::AtMost(points)
    } else if is_flawless {
        Earning::Everything(points)
    } else {
        Earning::Exactly(points)
    }
}

fn described(Entrant { name, earning, submission }: &Entrant) -> String {
    let is_built = submission.as_ref().is_some_and(|one| one.program.is_ok());
    let outcome = match earning {
        Earning::Unknown => format!("not tried, as the most is {MOST_CANDIDATES}"),
        Earning::AtMost(_) => "cannot be judged here".into(),
        _ if !is_built => "does not build".into(),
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
