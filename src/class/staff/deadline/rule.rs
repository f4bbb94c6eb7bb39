//! What late work costs: `10%/day`, `1/hour`, or a flat `20%`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::model::visible::counted;
use crate::model::{Adjustment, Delay, Points};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LateRule {
    amount: Points,
    percent: bool,
    /// Empty for a flat penalty.
    each: Option<Period>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Period {
    Day,
    Hour,
}

impl Period {
    fn seconds(self) -> u64 {
        match self {
            Self::Day => 86_400,
            Self::Hour => 3600,
        }
    }
}

/// What is known of the delay leaves room for several penalties.
#[derive(Debug, PartialEq)]
pub struct Undecided;

impl FromStr for LateRule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HELP: &str = "write what late work loses: 10%/day, 1/hour, or a flat 20%";
        let text = text.replace(' ', "").to_lowercase();
        let (amount, each) = match text.split_once('/') {
            None => (&*text, None),
            Some((amount, period)) => (amount, Some(period.parse().map_err(|_| HELP)?)),
        };
        let (number, percent) = amount.strip_suffix('%').map_or((amount, false), |it| (it, true));
        let value: f64 = number.parse().map_err(|_| HELP)?;
        if value < 0.0 || percent && value > 100.0 {
            return Err(HELP);
        }
        let amount = Points::exactly(value).ok_or(HELP)?;
        Ok(Self { amount, percent, each })
    }
}

impl fmt::Display for LateRule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let unit = match (self.percent, self.amount) {
            (true, _) => "%",
            (false, Points::ONE) => " point",
            (false, _) => " points",
        };
        match self.each {
            Some(period) => write!(out, "{}{unit} for each {period} begun", self.amount),
            None => write!(out, "a flat {}{unit}", self.amount),
        }
    }
}

impl LateRule {
    pub fn penalty(self, delay: Delay) -> Result<Option<Adjustment>, Undecided> {
        let times = self.times(delay.least);
        if self.cost(times) != self.cost(self.times(delay.most.unwrap_or(u64::MAX))) {
            return Err(Undecided);
        }
        if times == 0 {
            return Ok(None);
        }
        let reason = match self.each {
            Some(period) => {
                format!("{self}, so for {}", counted(times as usize, &period.to_string()))
            }
            None => self.to_string(),
        };
        let points = -self.cost(times);
        Ok(Some(Adjustment { points, percent: self.percent, sets_score: false, reason }))
    }

    fn times(self, seconds: u64) -> u64 {
        self.each.map_or(seconds.min(1), |period| seconds.div_ceil(period.seconds()))
    }

    fn cost(self, times: u64) -> Points {
        let most = if self.percent { 100.0 } else { 1e6 };
        Points::nearest((self.amount.value() * times as f64).min(most))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cost(rule: &str, delay: Delay) -> Result<f64, Undecided> {
        let penalty = rule.parse::<LateRule>().unwrap().penalty(delay)?;
        Ok(penalty.map_or(0.0, |penalty| -penalty.points.value()))
    }

    #[test]
    fn each_period_begun_counts_and_an_unknown_length_decides_only_a_flat_rule() {
        let by_day = [0, 1, 86_400, 86_401, 20 * 86_400]
            .map(|seconds| cost("10%/day", Delay::exactly(seconds)).unwrap());
        assert_eq!(by_day, [0.0, 10.0, 10.0, 20.0, 100.0]);
        assert_eq!(cost("0.5/hour", Delay::exactly(7201)), Ok(1.5));
        assert_eq!(cost("20%", Delay::SOME), Ok(20.0));
        assert_eq!(cost("10%/day", Delay::SOME), Err(Undecided));
        assert_eq!(cost("20%", Delay::UNKNOWN), Err(Undecided));
        for text in ["", "-10%", "101%", "10%/week", "ten", "nan", "0.001/hour"] {
            assert!(text.parse::<LateRule>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]

        #[test]
        fn a_penalty_for_a_range_is_that_of_every_time_in_it(
            rule in "[1-9][0-9]?%?(/day|/hour)?",
            least in 0..900_000_u64,
            width in 0..9000_u64,
            share in 0.0..=1.0,
        ) {
            let within = Delay::exactly(least + (width as f64 * share) as u64);
            if let Ok(decided) = cost(&rule, Delay { least, most: Some(least + width) }) {
                prop_assert_eq!(cost(&rule, within), Ok(decided));
            }
        }
    }
}
