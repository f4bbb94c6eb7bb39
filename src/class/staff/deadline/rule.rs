//! What late work costs: `10%/day`, `1/hour`, or a flat `20%`.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use strum::{Display, EnumString};

use crate::model::Points;

/// Points, or a percentage of the student's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    pub points: Points,
    pub percent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LateRule {
    amount: Amount,
    /// Empty for a flat penalty.
    pub(super) each: Option<Period>,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Period {
    Day,
    Hour,
}

/// In seconds.
pub fn grace(text: &str) -> Result<u64, &'static str> {
    const HELP: &str = "write a length of time with its unit, such as 15min or 2h";
    let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    let span: jiff::Span =
        if text == "0" { jiff::Span::new() } else { text.parse().map_err(|_| HELP)? };
    let length: SignedDuration = span.to_duration(days_are_24_hours).map_err(|_| HELP)?;
    length.as_secs().try_into().map_err(|_| HELP)
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HELP: &str = "write a percentage such as 50%, or points such as 20";
        let (number, percent) = text.strip_suffix('%').map_or((text, false), |it| (it, true));
        let value: f64 = number.trim().parse().map_err(|_| HELP)?;
        if value < 0.0 || percent && value > 100.0 {
            return Err(HELP);
        }
        Ok(Self { points: Points::exactly(value).ok_or(HELP)?, percent })
    }
}

impl FromStr for LateRule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HELP: &str = "write what late work loses: 10%/day, 1/hour, or a flat 20%";
        let text = text.replace(' ', "").to_lowercase();
        let (amount, each) = match text.split_once('/') {
            None => (&*text, None),
            Some((amount, period)) => (amount, Some(period.parse().map_err(|_| HELP)?)),
        };
        Ok(Self { amount: amount.parse().map_err(|_| HELP)?, each })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let unit = match (self.percent, self.points) {
            (true, _) => "%",
            (false, Points::ONE) => " point",
            (false, _) => " points",
        };
        write!(out, "{}{unit}", self.points)
    }
}

impl fmt::Display for LateRule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.each {
            Some(period) => write!(out, "{} for each {period} begun", self.amount),
            None => write!(out, "a flat {}", self.amount),
        }
    }
}

impl Amount {
    pub const EVERYTHING: Self = Self { points: Points::HUNDRED, percent: true };

    /// In points, for a student who has earned `scaled`.
    pub(super) fn of(self, scaled: Points) -> f64 {
        self.points.value() * if self.percent { scaled.value() / 100.0 } else { 1.0 }
    }
}

impl LateRule {
    pub(super) fn cost(self, times: u64) -> Amount {
        let most = if self.amount.percent { 100.0 } else { 1e6 };
        let points = Points::nearest((self.amount.points.value() * times as f64).min(most));
        Amount { points, ..self.amount }
    }
}
