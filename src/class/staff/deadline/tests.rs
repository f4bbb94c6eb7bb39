//! What lateness costs, and which commits are graded, as tables.

use jiff::tz::TimeZone;

use super::commits::pick;
use super::terms::{Extension, Terms};
use crate::model::{Delay, Points, Student, Timing};
use crate::sheet::Moment;
use crate::submission::git::{Dated, Log};

const HOUR: u64 = 3600;

/// Counted from the deadline.
fn second_at(hours: i64) -> i64 {
    1_800_000_000 + hours * HOUR as i64
}

fn until(hours: i64) -> Option<Extension> {
    Some(Extension::Until(Moment::at(second_at(hours), TimeZone::UTC)))
}

fn terms(rule: &str, extension: Option<Extension>) -> Terms {
    Terms {
        deadline: Some(Moment::at(second_at(0), TimeZone::UTC)),
        rule: rule.parse().ok(),
        extensions: extension.into_iter().map(|it| (String::new(), it)).collect(),
        ..Terms::default()
    }
}

/// In points, of 100 that were earned. `None` if the student is held.
fn cost_of(terms: &Terms, student: Student) -> Option<f64> {
    let (mut timing, earned) = (terms.by_the_site(&student).unwrap(), Points::HUNDRED);
    if terms.charge(&mut timing, &[student], earned).is_some() {
        return None;
    }
    Some(timing.penalty.map_or(0.0, |it| -crate::score::worth(&it, earned).value()))
}

#[test]
fn what_a_site_says_of_lateness_gives_one_penalty_or_none_at_all() {
    let hours = |hours| Delay::exactly(hours * HOUR);
    for (rule, delay, extension, has_site_extension, cost) in [
        ("10%/day", Delay::NONE, None, false, Some(0.0)),
        ("10%/day", hours(25), None, false, Some(20.0)),
        ("10%/day", hours(25), until(2), false, Some(10.0)),
        ("10%/day", hours(25), until(25), false, Some(0.0)),
        ("10%/day", hours(25), Some(Extension::Excused), false, Some(0.0)),
        ("10%/day", hours(25), None, true, Some(20.0)),
        // The site counted from its own extension, and staff gave another.
        ("10%/day", hours(25), until(2), true, None),
        ("10%/day", Delay { least: 23 * HOUR, most: Some(25 * HOUR) }, None, false, None),
        ("10%/day", Delay::SOME, None, false, None),
        ("20%", Delay::SOME, None, false, Some(20.0)),
        ("20%", Delay::SOME, until(2), false, None),
        ("20%", Delay::UNKNOWN, None, false, None),
    ] {
        let row = format!("{rule} {delay:?} {extension:?}");
        let student = Student { delay: Some(delay), has_site_extension, ..Student::default() };
        assert_eq!(cost_of(&terms(rule, extension), student), cost, "{row}");
    }
}

#[test]
fn grace_a_cap_and_a_cutoff_bound_what_lateness_costs() {
    for (rule, cap, extension, hours, cost) in [
        ("10%/day", "", None, 1, Some(0.0)),
        ("10%/day", "", None, 2, Some(10.0)),
        // Days count from the deadline, and not from the end of the grace.
        ("10%/day", "", None, 25, Some(20.0)),
        ("10%/day", "25%", None, 49, Some(25.0)),
        ("10%/day", "15", None, 25, Some(15.0)),
        ("1/hour", "50%", None, 30, Some(30.0)),
        ("10%/day", "25%", None, 73, Some(100.0)),
        ("10%/day", "", until(48), 73, Some(100.0)),
        ("10%/day", "", until(80), 81, Some(0.0)),
        ("10%/day", "", until(80), 82, Some(100.0)),
        ("10%/day", "", Some(Extension::Excused), 500, Some(0.0)),
        ("", "", None, 2, None),
        ("", "", None, 73, Some(100.0)),
    ] {
        let cutoff = Some(Moment::at(second_at(72), TimeZone::UTC));
        let terms = Terms { grace: HOUR, cap: cap.parse().ok(), cutoff, ..terms(rule, extension) };
        let student = Student { delay: Some(Delay::exactly(hours * HOUR)), ..Student::default() };
        assert_eq!(cost_of(&terms, student), cost, "{rule} {cap} {hours}");
    }
    for text in ["", "-10%", "101%", "10%/week", "ten", "nan", "0.001/hour"] {
        assert!(text.parse::<super::LateRule>().is_err(), "{text}");
    }
}

#[test]
fn a_site_s_date_counts_where_it_has_no_late_mark_and_must_agree_with_one() {
    for (marked, hours, cost) in [
        (Delay::UNKNOWN, -1, Some(0.0)),
        (Delay::UNKNOWN, 25, Some(20.0)),
        (Delay::exactly(25 * HOUR), 25, Some(20.0)),
        (Delay::exactly(25 * HOUR), 27, Some(20.0)),
        (Delay::exactly(25 * HOUR), -1, None),
        (Delay::NONE, 25, None),
    ] {
        let site_time = Some(Moment::at(second_at(hours), TimeZone::UTC).written());
        let student = Student { delay: Some(marked), site_time, ..Student::default() };
        assert_eq!(cost_of(&terms("10%/day", None), student), cost, "{marked:?} {hours}");
    }
}

/// Each commit is named by its hour, and each line has the newest first. The first is the default.
fn log_of(lines: &[&[i64]]) -> Log {
    let mut log = Log { head: Some(lines[0][0].to_string()), ..Log::default() };
    for line in lines {
        for (place, &hours) in line.iter().enumerate() {
            let (id, parents) = (hours.to_string(), line.get(place + 1).map(i64::to_string));
            let dated = Dated {
                id: id.clone(),
                second: second_at(hours),
                parents: Vec::from_iter(parents),
            };
            log.commits.entry(id).or_insert(dated);
        }
    }
    let last = lines[lines.len() - 1][0].to_string();
    log.names = ["refs/heads/side", "refs/tags/v1"].map(|name| (name.into(), last.clone())).into();
    log
}

#[test]
fn the_last_commit_in_time_and_of_each_step_could_count_and_so_could_what_they_lack() {
    for (rule, extension, lines, named, picked, is_in_doubt) in [
        ("", None, &[&[-1, -5][..]][..], None, "-1", false),
        ("", None, &[&[3, 0, -5]], None, "0", false),
        ("10%", None, &[&[30, 3, -5]], None, "-5 30", false),
        ("10%/day", None, &[&[99, 30, 7, 3, -5]], None, "-5 7 30 99", false),
        ("10%", until(4), &[&[7, 3, -5]], None, "3 7", false),
        ("10%", Some(Extension::Excused), &[&[7, -5]], None, "7", false),
        ("10%", None, &[&[7, 3]], None, "7", false),
        ("", None, &[&[7, 3]], None, "7", true),
        // A commit that is dated in time, but follows a late one.
        ("", None, &[&[-1, 3, -5]], None, "-1", true),
        ("", None, &[&[-1, -9], &[5, -2, -3, -9]], None, "-1 -2", false),
        ("", None, &[&[-1, -9], &[5, -2, -9]], Some("side"), "-2", false),
        ("", None, &[&[-1, -9], &[-2, -9]], Some("v1"), "-2", false),
    ] {
        let found =
            pick(&terms(rule, extension), &[Student::default()], &log_of(lines), named).unwrap();
        let id = |timing: &Timing| timing.commit.clone().unwrap().id;
        assert_eq!(Vec::from_iter(found.iter().map(id)).join(" "), picked, "{rule} {lines:?}");
        assert_eq!(found[0].doubt.is_some(), is_in_doubt, "{rule} {lines:?}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::model::property_tests())]

    #[test]
    fn a_penalty_for_a_range_is_that_of_every_time_in_it(
        rule in "[1-9][0-9]?%?(/day|/hour)?",
        least in 0..900_000_u64,
        width in 0..9000_u64,
        share in 0.0..=1.0,
    ) {
        let cost = |delay| cost_of(&terms(&rule, None), Student { delay: Some(delay), ..Student::default() });
        if let Some(decided) = cost(Delay { least, most: Some(least + width) }) {
            let within = Delay::exactly(least + (width as f64 * share) as u64);
            proptest::prop_assert_eq!(cost(within), Some(decided));
        }
    }
}
