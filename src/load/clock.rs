//! The `clock` key.

use jiff::civil;
use jiff::tz::TimeZone;
use toml::de::DeValue;

use super::node::Node;
use crate::model::Clock;

/// The year 2200. The clock counts nanoseconds in 64 bits.
const LAST_START: i64 = 7_258_118_400;

pub fn read(node: &Node) -> Option<Clock> {
    let clock = match node.value() {
        DeValue::String(word) if word == "real" => Some(Clock::Real),
        DeValue::String(word) if word == "fixed" => Some(Clock::Fixed),
        DeValue::Datetime(moment) => seconds(&moment.to_string())
            .filter(|start| (0..=LAST_START).contains(start))
            .map(Clock::StartingAt),
        _ => None,
    };
    clock.or_else(|| {
        node.mistyped(
            "\"real\", \"fixed\", or a date and time from 1970 to 2200 \
             without quotes, such as 2030-01-31T09:00:00Z",
        )
    })
}

/// A moment with no offset is in UTC, which is every program's zone.
fn seconds(written: &str) -> Option<i64> {
    let in_utc = || TimeZone::UTC.to_timestamp(written.parse::<civil::DateTime>().ok()?).ok();
    written.parse().ok().or_else(in_utc).map(jiff::Timestamp::as_second)
}
