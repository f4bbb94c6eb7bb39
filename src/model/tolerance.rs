//! How far a number may be from the expected one.

use serde::Serialize;

/// A number passes if it is within either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tolerance {
    pub absolute: Option<f64>,
    /// As a share of the expected number.
    pub relative: Option<f64>,
}

impl Tolerance {
    pub fn is_given(self) -> bool {
        self != Self::default()
    }

    pub fn allows(self, expected: f64, found: f64) -> bool {
        let allowed = self.around(expected);
        // 1.1 - 1.0 is a little more than 0.1 in binary.
        let rounding = 2.0 * f64::EPSILON * expected.abs().max(found.abs()).max(allowed);
        rounding.is_finite() && (expected - found).abs() <= allowed + rounding
    }

    pub fn around(self, expected: f64) -> f64 {
        let size = if expected.is_finite() { expected.abs() } else { 0.0 };
        self.absolute.unwrap_or(0.0).max(self.relative.unwrap_or(0.0) * size)
    }
}
