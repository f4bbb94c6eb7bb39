//! From verdicts to a score, as tables.

use super::*;
use crate::model::{FallbackUsed, Review, Standing, Student, Timing};

fn points(value: f64) -> Points {
    Points::nearest(value)
}

/// Such as `-10%`, `2` or `=7`.
fn adjustment(written: &str) -> Adjustment {
    Adjustment {
        points: points(written.trim_matches(['=', '%']).parse().unwrap()),
        percent: written.ends_with('%'),
        sets_score: written.starts_with('='),
        reason: String::new(),
    }
}

/// With 30 of its 40 points.
fn report() -> Report {
    let case = |verdict, score, max_score| CaseResult {
        verdict,
        score: points(score),
        max_score: points(max_score),
        ..CaseResult::default()
    };
    Report {
        cases: vec![case(Verdict::Pass, 30.0, 30.0), case(Verdict::Crash, 0.0, 10.0)],
        student: Some(Standing::new(Student::default())),
        ..Report::default()
    }
}

#[test]
fn a_total_scales_the_points_or_has_the_lost_ones_taken_off() {
    for (total, deducts, score, out_of) in [
        (None, false, 30.0, 40.0),
        (Some(100.0), false, 75.0, 100.0),
        (Some(1.0), false, 0.75, 1.0),
        (Some(100.0), true, 90.0, 100.0),
        (Some(6.0), true, 0.0, 6.0),
    ] {
        let tally = Tally::of(&Report { total: total.map(points), deducts, ..report() });
        assert_eq!((tally.score.value(), tally.out_of.value()), (score, out_of), "{total:?}");
    }
}

#[test]
fn each_percentage_is_of_the_scaled_score_and_nothing_goes_below_zero() {
    for (fallback, late, adjusted, score) in [
        (None, None, "-5%", 57.0),
        (Some("-10%"), None, "", 54.0),
        (Some("-10%"), Some("-10%"), "-5%", 45.0),
        (Some("-2"), Some("-1"), "4 0.5", 61.5),
        (None, None, "50", 110.0),
        (None, Some("-100%"), "-3", 0.0),
        // Points that penalties took beyond zero are still owed.
        (Some("-70"), None, "15", 5.0),
        (Some("-10%"), Some("-50%"), "3 =7", 7.0),
    ] {
        let mut report = Report { total: Some(points(80.0)), ..report() };
        report.fallback = fallback.map(|it| FallbackUsed { index: 0, penalty: adjustment(it) });
        let standing = report.student.as_mut().unwrap();
        standing.timing = Some(Timing { penalty: late.map(adjustment), ..Timing::default() });
        standing.adjustments = adjusted.split_whitespace().map(adjustment).collect();
        assert_eq!(Tally::of(&report).score.value(), score, "{fallback:?} {late:?} {adjusted}");
    }
}

#[test]
fn there_is_no_number_while_anything_is_in_doubt_unless_staff_set_it() {
    for (verdict, is_held, adjusted, score) in [
        (Verdict::Crash, false, None, Some(30.0)),
        (Verdict::Crash, true, None, None),
        (Verdict::Crash, true, Some("2"), None),
        (Verdict::GraderError, false, None, None),
        (Verdict::GraderError, true, Some("=12"), Some(12.0)),
    ] {
        let mut report = report();
        report.cases[1].verdict = verdict;
        if is_held {
            report.review = Some(Review { reason: "?".into(), next_step: "Look.".into() });
        }
        report.student.as_mut().unwrap().adjustments.extend(adjusted.map(adjustment));
        conclude(&mut report);
        assert_eq!(report.score.map(Points::value), score, "{verdict} {is_held} {adjusted:?}");
    }
}

#[test]
fn a_gradebook_gets_the_score_in_its_own_units_and_never_more_than_full_marks() {
    for (exact, maximum, sent) in
        [(30.0, 10.0, 7.5), (45.0, 10.0, 10.0), (33.75, 100.0, 84.38), (39.999, 10.0, 9.99)]
    {
        assert_eq!(for_gradebook(exact, points(40.0), points(maximum)).value(), sent);
    }
}
