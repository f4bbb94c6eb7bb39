//! What lateness costs, and which commits are graded, as tables.

use jiff::tz::TimeZone;

use super::commits::pick;
use super::terms::{Extension, Terms};
use crate::model::{Delay, Standing, Student, Timing};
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
        let mut standing = Standing::new(student);
        let found = match terms(rule, extension).apply(&mut standing) {
            Some(_held) => None,
            None => Some(standing.timing.unwrap().penalty.map_or(0.0, |it| -it.points.value())),
        };
        assert_eq!(found, cost, "{row}");
    }
}

#[test]
fn the_last_commit_in_time_is_graded_and_the_newest_if_a_rule_lets_it_count() {
    // Each commit is named by its hour, the newest first.
    for (rule, extension, commits, first, late, is_in_doubt) in [
        ("", None, &[-1, -5][..], "-1", None, false),
        ("", None, &[3, 0, -5], "0", None, false),
        ("10%", None, &[7, 3, -5], "-5", Some("7"), false),
        ("10%", until(4), &[7, 3, -5], "3", Some("7"), false),
        ("10%", Some(Extension::Excused), &[7, -5], "7", None, false),
        ("10%", None, &[7, 3], "7", None, false),
        ("", None, &[7, 3], "7", None, true),
        // A commit that is dated in time, but follows a late one.
        ("", None, &[-1, 3, -5], "-1", None, true),
    ] {
        let dated = |&hours: &i64| Dated { id: hours.to_string(), second: second_at(hours) };
        let main_line = commits.iter().map(dated).collect();
        let log = Log { main_line, others: Vec::new(), is_shallow: false };
        let picked = pick(&terms(rule, extension), &[Student::default()], &log, None).ok().unwrap();
        let id = |timing: &Timing| timing.commit.clone().unwrap().id;
        assert_eq!(id(&picked.first), first, "{rule} {commits:?}");
        assert_eq!(picked.late.as_ref().map(id).as_deref(), late, "{rule} {commits:?}");
        assert_eq!(picked.first.doubt.is_some(), is_in_doubt, "{rule} {commits:?}");
    }
}
