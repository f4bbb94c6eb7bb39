//! Times as staff write them, and as reports repeat them.

use std::fmt;
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ZonedDateTime};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::fixed_pattern;

/// A date in figures or with an English month, then perhaps a time, an offset and a zone.
static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?xi)^
        (?: (?<first>[0-9]{1,4}) (?<mark>[-/.]) (?<second>[0-9]{1,2}) [-/.] (?<third>[0-9]{1,4})
          | (?:[a-z]+,\s*)?
            (?<words>[0-9]{1,2}[\s-][a-z]+[\s-][0-9]{4} | [a-z]+\s[0-9]{1,2},?\s[0-9]{4}) )
        (?: (?:T|,?\s+) (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2})
            (?: : (?<seconds>[0-9]{2}) (?:\.[0-9]+)? )?
            \s* (?<half>[ap]m)? \s* (?<offset>Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)? )?
        \s* (?: \[ (?<zone>[^\]]+) \] )? $",
    )
});
const HELP: &str = "write it as 2026-10-01 23:59, or with its zone as 2026-10-01T23:59:00+02:00";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// Since 1970.
    pub second: i64,
    /// Seconds east of UTC.
    offset: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    zone: Option<String>,
}

/// Which comes first in `01/02/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    Unknown,
}

impl DateOrder {
    /// That of the dates that can be read in one way only, if they agree.
    pub fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut shown = cells.filter_map(|cell| {
            let reads = |order| Moment::parse(cell, &TimeZone::UTC, order).is_ok();
            match (reads(Self::DayFirst), reads(Self::MonthFirst)) {
                (true, false) => Some(Self::DayFirst),
                (false, true) => Some(Self::MonthFirst),
                _ => None,
            }
        });
        shown.next().filter(|first| shown.all(|other| other == *first)).unwrap_or(Self::Unknown)
    }
}

impl Moment {
    /// In this machine's zone, unless the text gives one.
    pub fn from_argument(text: &str) -> Result<Self, String> {
        Self::parse(text, &TimeZone::system(), DateOrder::shown_by([text].into_iter()))
            .map_err(|why| format!("it {why}"))
    }

    /// A date alone means the end of that day. The error follows the text.
    pub fn parse(text: &str, local: &TimeZone, order: DateOrder) -> Result<Self, String> {
        let not_one = || format!("is not a date and time; {HELP}");
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let parts = WRITTEN.captures(&text).ok_or_else(not_one)?;
        let date = match parts.name("words") {
            Some(words) => date_in_words(words.as_str()),
            None => date_in_figures(&parts, order)?,
        };
        let civil =
            DateTime::from_parts(date.ok_or_else(not_one)?, time(&parts).ok_or_else(not_one)?);
        let named = parts.name("zone").map(|name| TimeZone::get(name.as_str())).transpose();
        let named = named.map_err(|_| {
            "has a zone that this machine does not know; write one such as [Europe/Paris], or an \
             offset such as +02:00"
        })?;
        let zone = match parts.name("offset") {
            Some(written) => offset(written.as_str()).ok_or_else(not_one)?.to_time_zone(),
            None => named.clone().unwrap_or_else(|| local.clone()),
        };
        let zoned = zone.to_ambiguous_zoned_datetime(civil).unambiguous().map_err(
            |_| "comes twice or never, as the clocks change then; add its offset, such as +02:00",
        )?;
        Ok(Self::of(&zoned.with_time_zone(named.unwrap_or(zone))))
    }

    fn of(zoned: &ZonedDateTime) -> Self {
        Self {
            second: zoned.timestamp().as_second(),
            offset: zoned.offset().seconds(),
            zone: zoned.time_zone().iana_name().map(Into::into),
        }
    }

    /// A time outside the calendar, which only a forged commit has, is put at its edge.
    pub fn at(second: i64, zone: TimeZone) -> Self {
        let second = second.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
        Self::of(&Timestamp::from_second(second).unwrap_or_default().to_zoned_datetime(zone))
    }

    pub fn time_zone(&self) -> TimeZone {
        let named = self.zone.as_ref().and_then(|name| TimeZone::get(name).ok());
        named.unwrap_or_else(|| self.fixed_zone())
    }

    fn fixed_zone(&self) -> TimeZone {
        Offset::from_seconds(self.offset).unwrap_or(Offset::UTC).to_time_zone()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let moment = Timestamp::from_second(self.second).unwrap_or_default();
        let zoned = moment.to_zoned_datetime(self.fixed_zone());
        write!(out, "{} ", zoned.strftime("%Y-%m-%d %H:%M:%S"))?;
        match self.zone.as_deref() {
            Some("UTC" | "Etc/UTC") => write!(out, "UTC"),
            Some(zone) => write!(out, "{} ({zone})", zoned.strftime("%:z")),
            None => write!(out, "{}", zoned.strftime("%:z")),
        }
    }
}

fn date_in_words(words: &str) -> Option<Date> {
    let plain = words.replace('-', " ").replace(',', "");
    let formats = ["%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"];
    formats.into_iter().find_map(|format| Date::strptime(format, &plain).ok())
}

/// The inner `None` is for figures that make no date.
fn date_in_figures(parts: &regex::Captures, order: DateOrder) -> Result<Option<Date>, String> {
    let (first, second, third) = (&parts["first"], &parts["second"], &parts["third"]);
    let (year, month, day) = if first.len() == 4 {
        (first, second, third)
    } else if &parts["mark"] == "." || order == DateOrder::DayFirst || first == second {
        (third, second, first)
    } else if order == DateOrder::MonthFirst {
        (third, first, second)
    } else {
        return Err(format!("could have the day or the month first; {HELP}"));
    };
    if year.len() != 4 {
        return Err(format!("needs a year of four figures; {HELP}"));
    }
    let date = || Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok();
    Ok(date())
}

fn time(parts: &regex::Captures) -> Option<Time> {
    let number = |name| parts.name(name).and_then(|figures| figures.as_str().parse::<i8>().ok());
    let Some(mut hour) = number("hour") else { return Time::new(23, 59, 59, 0).ok() };
    if let Some(half) = parts.name("half") {
        if !(1..=12).contains(&hour) {
            return None;
        }
        hour = hour % 12 + if half.as_str().eq_ignore_ascii_case("pm") { 12 } else { 0 };
    }
    Time::new(hour, number("minute")?, number("seconds").unwrap_or(0), 0).ok()
}

fn offset(written: &str) -> Option<Offset> {
    let Some(figures) = written.strip_prefix(['+', '-']) else { return Some(Offset::UTC) };
    let figures = format!("{:0<4}", figures.replace(':', ""));
    let (hours, minutes): (i32, i32) = (figures[..2].parse().ok()?, figures[2..].parse().ok()?);
    let seconds = hours * 3600 + minutes * 60;
    let signed = if written.starts_with('-') { -seconds } else { seconds };
    if minutes < 60 { Offset::from_seconds(signed).ok() } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn paris() -> TimeZone {
        TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap()
    }

    fn read(text: &str) -> Result<String, String> {
        let order = DateOrder::shown_by([text].into_iter());
        Moment::parse(text, &paris(), order).map(|moment| moment.to_string())
    }

    #[test]
    fn a_time_is_read_as_it_was_meant_or_refused() {
        let evening = [
            "2026-10-13 23:59",
            "2026-10-13T23:59:00.5+02:00",
            "13/10/2026 23:59",
            "10/13/2026 11:59 PM",
            "13.10.2026 23:59:00",
            "Tuesday, 13 October 2026, 11:59 PM",
            "Oct 13, 2026 23:59 +0200",
        ];
        for text in evening {
            assert_eq!(read(text).as_deref(), Ok("2026-10-13 23:59:00 +02:00"), "{text}");
        }
        assert_eq!(read("2026-12-01").unwrap(), "2026-12-01 23:59:59 +01:00");
        assert_eq!(read("2026-12-01 12:05 am Z").unwrap(), "2026-12-01 00:05:00 UTC");
        assert!(read("01/02/2026").unwrap_err().contains("the day or the month"));
        assert!(read("2026-10-25 02:30").unwrap_err().contains("the clocks change"));
        for text in ["", "friday", "2026-02-30", "2026-10-01 24:00", "13/10/26", "46308"] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]

        #[test]
        fn what_a_report_writes_reads_as_the_same_moment(
            second in 0..4_000_000_000_i64,
            quarter in -48..56,
        ) {
            let zone = Offset::from_seconds(quarter * 900).unwrap().to_time_zone();
            let written = Moment::at(second, zone).to_string();
            let read = Moment::parse(&written, &paris(), DateOrder::Unknown).unwrap();
            prop_assert_eq!(read.second, second);
        }

        #[test]
        fn no_text_panics(
            text in "[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}( [0-9]{2}:[0-9]{2}[-+Z0-9:]{0,6})?",
        ) {
            let _ = read(&text);
        }
    }
}
