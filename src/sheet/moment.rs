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
/// With a year of two figures.
static SHORT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?s)^([0-9]{1,2})([-/. ])([0-9]{1,2}|[A-Za-z]+)[-/. ]([0-9]{2})([ ,T].*)?$")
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
    pub fn shown_by<'a>(cells: impl Iterator<Item = &'a str>, after: Option<&Moment>) -> Self {
        let mut shown = cells.filter_map(|cell| {
            let reads = |order| match after {
                Some(earlier) => Moment::parse_after(cell, earlier, order).is_ok(),
                None => Moment::parse(cell, &TimeZone::UTC, order).is_ok(),
            };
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
    /// A time with no others beside it, in the `local` zone unless it gives one.
    pub fn alone(text: &str, local: &TimeZone) -> Result<Self, String> {
        Self::parse(text, local, DateOrder::shown_by([text].into_iter(), None))
    }

    /// In the zone of `earlier`. A year may have two figures, if only one reading falls within a
    /// year of that.
    pub fn parse_after(text: &str, earlier: &Self, order: DateOrder) -> Result<Self, String> {
        const YEAR: i64 = 366 * 86_400;
        let zone = earlier.time_zone();
        let Some(parts) = SHORT.captures(text.trim()) else {
            return Self::parse(text, &zone, order);
        };
        let (first, second, third) = (&parts[1], &parts[3], &parts[4]);
        let mut dates = vec![format!("{first} {second} 20{third}")];
        if order != DateOrder::MonthFirst || &parts[2] == "." {
            dates.push(format!("20{third}-{second}-{first}"));
        }
        if order != DateOrder::DayFirst && &parts[2] != "." {
            dates.push(format!("20{third}-{first}-{second}"));
        }
        if order == DateOrder::Unknown {
            dates.push(format!("20{first}-{second}-{third}"));
        }
        let time = parts.get(5).map_or("", |rest| rest.as_str());
        let read = |date: &String| Self::parse(&format!("{date}{time}"), &zone, order).ok();
        let mut readings: Vec<Self> = dates.iter().filter_map(read).collect();
        readings.retain(|it| (0..YEAR).contains(&(it.second - earlier.second)));
        match &readings[..] {
            [] => Err(format!("is no date in the year after {earlier}; {HELP}")),
            [one, others @ ..] if others.iter().all(|other| other == one) => Ok(one.clone()),
            _ => Err(format!("could have the day or the month first; {HELP}")),
        }
    }

    /// Whether the text says 0:00 and no zone, as a spreadsheet does of a date with no time.
    pub fn is_bare_midnight(text: &str) -> bool {
        static MIDNIGHT: LazyLock<Regex> =
            LazyLock::new(|| fixed_pattern(r"(?i)[\sT](0?0:00(:00(\.0+)?)?|12:00(:00)?\s*am)$"));
        MIDNIGHT.is_match(text)
    }

    /// As `parse` reads it on any machine, and as someone can edit it without minding the offset.
    pub fn written(&self) -> String {
        let moment = Timestamp::from_second(self.second).unwrap_or_default();
        let zoned = moment.to_zoned_datetime(self.fixed_zone());
        let (civil, offset) = (zoned.strftime("%Y-%m-%d %H:%M:%S"), zoned.strftime("%:z"));
        match self.zone.as_deref() {
            Some("UTC" | "Etc/UTC") => format!("{civil} UTC"),
            None => format!("{civil} {offset}"),
            Some(zone) => match format!("{civil} [{zone}]") {
                short if Self::alone(&short, &TimeZone::UTC).as_ref() == Ok(self) => short,
                _ => format!("{civil} {offset} [{zone}]"),
            },
        }
    }

    /// How many days have begun this long afterwards. Each ends at this clock time in `zone`.
    pub fn days_begun(&self, seconds: u64, zone: &TimeZone) -> u64 {
        let start = Timestamp::from_second(self.second).unwrap_or_default();
        let start = start.to_zoned_datetime(zone.clone());
        let is_reached = |days: &u64| {
            let span = jiff::Span::new().try_days(i64::try_from(*days).unwrap_or(i64::MAX));
            let end = span.and_then(|span| start.checked_add(span));
            end.is_ok_and(|end| end.timestamp().as_second().abs_diff(self.second) >= seconds)
        };
        let roughly = seconds.div_ceil(86_400);
        (roughly.saturating_sub(1)..=roughly + 1).find(is_reached).unwrap_or(roughly)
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
        let order = DateOrder::shown_by([text].into_iter(), None);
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

    #[test]
    fn a_short_year_is_read_if_the_deadline_leaves_one_reading() {
        let deadline = Moment::alone("2026-10-01 12:00 UTC", &paris()).unwrap();
        let read = |text| Moment::parse_after(text, &deadline, DateOrder::Unknown);
        for text in ["10/14/26", "14/10/26", "14-Oct-26", "14.10.26 23:59:59", "26-10-14"] {
            assert_eq!(read(text).unwrap().written(), "2026-10-14 23:59:59 UTC", "{text}");
        }
        assert!(read("10/11/26").unwrap_err().contains("the day or the month"));
        assert!(read("14/10/25").unwrap_err().contains("no date in the year after"));
    }

    #[test]
    fn a_day_ends_at_the_same_clock_time_when_the_clocks_change() {
        for (due, hours_in_the_day) in [("2026-10-24 20:00", 25), ("2026-03-28 20:00", 23)] {
            let (due, day) = (Moment::alone(due, &paris()).unwrap(), hours_in_the_day * 3600);
            let days = [0, 1, day, day + 1].map(|seconds| due.days_begun(seconds, &paris()));
            assert_eq!(days, [0, 1, 1, 2]);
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
