//! Scores, kept in hundredths so that sums are exact.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// More than binary fractions are ever off by, and far less than a score ever differs.
const NOISE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Points(i64);

impl Points {
    pub const ZERO: Self = Self(0);
    pub const LEAST: Self = Self(1);
    pub const ONE: Self = Self(100);
    pub const HUNDRED: Self = Self(10_000);

    /// `None` for more than two decimals, or a size no course uses.
    pub fn exactly(value: f64) -> Option<Self> {
        let points = Self::nearest(value);
        if value.abs() <= 1e6 && (points.value() - value).abs() < 1e-9 {
            Some(points)
        } else {
            None
        }
    }

    pub fn nearest(value: f64) -> Self {
        Self((value * 100.0).round() as i64)
    }

    /// A score that was worked out with no rounding. Only all of `whole` reads as all of it.
    pub fn rounded(exact: f64, whole: Self) -> Self {
        let nearest = Self::nearest(exact + NOISE);
        if exact + NOISE < whole.value() { nearest.min(Self(whole.0 - 1)) } else { nearest }
    }

    /// Of a score before it was rounded, so that it is not rounded twice.
    pub fn percentage(exact: f64, whole: Self) -> Self {
        match Self::exactly(exact) {
            None if whole > Self::ZERO => {
                Self::rounded(exact * 100.0 / whole.value(), Self::HUNDRED)
            }
            _ => Self::nearest(exact).percent_of(whole),
        }
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / 100.0
    }

    /// This share of `whole`, as the same share of `other`. Only all of one is all of the other.
    pub fn rescaled(self, whole: Self, other: Self) -> Self {
        let doubled = 2 * i128::from(self.0) * i128::from(other.0) + i128::from(whole.0);
        let nearest = doubled.checked_div(2 * i128::from(whole.0)).unwrap_or(0) as i64;
        Self(if self < whole { nearest.min(other.0 - 1).max(0) } else { nearest })
    }

    /// Parts in proportion to `weights` that add up exactly: the hundredths that rounding down
    /// leaves over go to those that it cut most. Without any weight, the parts are equal.
    pub fn shared(self, weights: &[Self]) -> Vec<Self> {
        let whole = i128::from(weights.iter().copied().sum::<Self>().0);
        if whole == 0 && !weights.is_empty() {
            return self.shared(&vec![Self::ONE; weights.len()]);
        }
        let exact = |index: usize| i128::from(self.0) * i128::from(weights[index].0);
        let mut order: Vec<usize> = (0..weights.len()).collect();
        let mut parts: Vec<Self> =
            order.iter().map(|&index| Self((exact(index) / whole) as i64)).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(exact(index) % whole));
        let left_over = self.0 - parts.iter().copied().sum::<Self>().0;
        order.into_iter().take(left_over as usize).for_each(|index| parts[index].0 += 1);
        parts
    }

    /// Rounded down, so that only full marks read as 100.
    pub fn percent_of(self, whole: Self) -> Self {
        Self((i128::from(self.0) * 10_000).checked_div(whole.0.into()).unwrap_or(0) as i64)
    }
}

impl std::ops::Add for Points {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl std::ops::Sub for Points {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl std::ops::Neg for Points {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl std::iter::Sum for Points {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::ZERO, |sum, item| sum + item)
    }
}

impl fmt::Display for Points {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.value().fmt(out)
    }
}

impl Serialize for Points {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0 % 100 == 0 {
            out.serialize_i64(self.0 / 100)
        } else {
            out.serialize_f64(self.value())
        }
    }
}

impl<'de> Deserialize<'de> for Points {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        f64::deserialize(source).map(Self::nearest)
    }
}
