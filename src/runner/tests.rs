//! What comes of a suite's cases, as tables: their verdicts, their order and their points.

use std::time::Duration;

use super::{Agenda, scheme};
use crate::judge::judge;
use crate::load::suite_of;
use crate::model::{
    Breach, Case, CaseResult, End, Finding, Observation, Ruling, Signal, Suite, Verdict,
};

const TOO_SLOW: End = End::Exceeded(Breach::Time { used: Duration::MAX, limit: Duration::ZERO });
const CRASH: End = End::Crashed(Signal::Segmentation);

fn verdicts(case: &str, seen: &Observation) -> String {
    let suite = suite_of("", &[("g", &format!("[[case]]\nname = 'c'\n{case}"))]);
    let findings = judge(suite.cases[0].trial().unwrap(), seen);
    Vec::from_iter(findings.iter().map(|finding| finding.verdict.to_string())).join(" ")
}

#[test]
fn the_gravest_fault_gives_the_verdict() {
    let tests = "results = { tap = 'stdout', tests = ['a', 'b'] }";
    for (case, stdout, end, verdict) in [
        ("stdout = '1'", "1", End::Exited(0), "pass"),
        ("stdout = '1'", "2", End::Exited(0), "wrong-output"),
        ("stdout = '1'", "1", End::Exited(3), "wrong-exit"),
        ("stdout = '1'", "2", End::Exited(3), "wrong-output"),
        ("stdout = '1'", "1", CRASH, "crash"),
        ("stdout = '1'", "2", TOO_SLOW, "timeout"),
        ("exit = 'nonzero'", "", End::Exited(84), "pass"),
        ("exit = 'any'", "", CRASH, "crash"),
        ("session = [{ expect = '> ' }]", "> ", End::Waiting, "needs-input"),
        ("session = [{ expect = '> ' }]\nexit = 'waiting'", "> ", End::Waiting, "pass"),
        ("session = [{ expect = '> ' }]\nexit = 'waiting'", "? ", End::Waiting, "wrong-output"),
        (tests, "ok 1 - a\nnot ok 2 - b\n", End::Exited(1), "pass wrong-output"),
        (tests, "ok 1 - a\n", CRASH, "pass blocked"),
    ] {
        assert_eq!(
            verdicts(case, &Observation::of(stdout, end)),
            verdict,
            "{case} {stdout} {end:?}"
        );
    }
}

#[test]
fn a_ruling_stands_against_a_crash_only_if_it_came_first() {
    for (ruled, came_first, end, verdict) in [
        (Verdict::Pass, false, End::Exited(2), "pass"),
        (Verdict::GoalMissed, false, End::Exited(0), "goal-missed"),
        (Verdict::RuleBroken, false, CRASH, "crash"),
        (Verdict::WrongOutput, true, CRASH, "wrong-output"),
    ] {
        let ruling = Some(Ruling { came_first, ..Ruling::new(ruled, "Why.".into()) });
        let seen = Observation { ruling, ..Observation::of("", end) };
        assert_eq!(verdicts("referee.command = ['true']", &seen), verdict, "{ruled} {end:?}");
    }
}

/// Each wave's names, and every result. A case that runs gets the verdict that its place has.
fn run_through(suite: &Suite, given: &[Verdict]) -> (String, Vec<CaseResult>) {
    let cases: Vec<&Case> = suite.cases.iter().collect();
    let (mut agenda, mut waves) = (Agenda::new(suite, &cases, vec![None; cases.len()]), Vec::new());
    while let wave = agenda.next_wave()
        && !wave.is_empty()
    {
        waves.push(wave.iter().map(|&(place, _)| cases[place].name()).collect::<String>());
        for (place, blocker) in wave {
            let blocker = blocker.or_else(|| agenda.loss(place));
            let finding = blocker.unwrap_or_else(|| Finding::new(given[place], "It happened."));
            agenda.record(place, CaseResult::for_all(cases[place], &finding));
        }
    }
    let mut results: Vec<CaseResult> = agenda.results.into_iter().flatten().flatten().collect();
    scheme(suite, &cases, false).award(&mut results);
    (waves.join(" "), results)
}

#[test]
fn a_case_waits_for_those_it_needs_and_shares_their_fate() {
    use Verdict::{Blocked, Crash, GraderError, Pass, Skipped};
    let cases = "case = [{ name = 'c', needs = ['b'] }, { name = 'b', needs = ['a'] }, { name = 'a' }, { name = 'd' }]";
    let suite = suite_of("", &[("g", cases)]);
    for (of_a, of_the_others, blocker) in [
        (Pass, Pass, None),
        (Skipped, Pass, None),
        (Crash, Blocked, Some("g/a")),
        // A fault of the grader's must not turn into a zero further on.
        (GraderError, GraderError, None),
    ] {
        let (waves, results) = run_through(&suite, &[Pass, Pass, of_a, Pass]);
        assert_eq!(waves, "ad b c");
        let found = Vec::from_iter(results.iter().map(|result| result.verdict));
        assert_eq!(found, [of_the_others, of_the_others, of_a, Pass]);
        assert_eq!(results[0].blocker(), blocker);
    }
}

#[test]
fn a_group_decides_what_each_of_its_cases_earns() {
    let cases = "case = [{ name = 'a', points = 3 }, { name = 'b' }, { name = 'c', bonus = true }]";
    for (group, earned, out_of) in [
        ("", [3.0, 0.0, 1.0], 4.0),
        ("group.points = 10", [7.5, 0.0, 1.0], 10.0),
        ("group.scoring = 'all'", [0.0, 0.0, 1.0], 4.0),
        ("group.bonus = true", [3.0, 0.0, 1.0], 0.0),
        ("group.points = 0", [0.0, 0.0, 1.0], 0.0),
    ] {
        let suite = suite_of("", &[("g", &format!("{cases}\n{group}"))]);
        let (_, results) = run_through(&suite, &[Verdict::Pass, Verdict::Crash, Verdict::Pass]);
        assert_eq!(Vec::from_iter(results.iter().map(|it| it.score.value())), earned, "{group}");
        assert_eq!(crate::score::subtotal(&results).1.value(), out_of, "{group}");
    }
}
