//! What a package's groups are worth, in the judge's points and in the suite's.

use super::groups::{PackageTest, TestGroup};
use crate::model::Points;

/// The tests in and below one folder, which become one case file.
pub struct ScoredGroup<'a> {
    pub name: &'a str,
    pub tests: Vec<&'a PackageTest>,
    pub earns: Earns,
    /// The groups whose tests must all pass first.
    pub needs: Vec<&'a str>,
    /// The validator's score that earns all of a test's points.
    pub out_of: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Earns {
    AllOrNothing(f64),
    EachTest(f64),
    /// The same, until the first failure.
    EachInTurn(f64),
}

impl Earns {
    pub fn points(self) -> f64 {
        let (Self::AllOrNothing(points) | Self::EachTest(points) | Self::EachInTurn(points)) = self;
        points
    }
}

impl<'a> ScoredGroup<'a> {
    pub fn new(group: &'a TestGroup, earns: Earns, needs: &[&'a str]) -> Self {
        Self {
            name: &group.name,
            tests: group.all_tests(),
            earns,
            needs: needs.into(),
            out_of: None,
        }
    }

    /// One that earns nothing, whatever score a validator gives it.
    pub fn unscored(group: &'a TestGroup, needs: &[&'a str]) -> Self {
        Self { out_of: Some(0.0), ..Self::new(group, Earns::EachTest(0.0), needs) }
    }

    pub fn most(&self) -> f64 {
        match self.earns {
            Earns::AllOrNothing(points) => points,
            Earns::EachTest(each) | Earns::EachInTurn(each) => each * self.tests.len() as f64,
        }
    }
}

/// A suite counts in hundredths, where a judge gives a test a third of a point. So all points are
/// multiplied until they are exact, and `total` scales the score back.
pub struct Scale {
    factor: f64,
    total: Points,
}

impl Scale {
    /// `None` if no suite can have so few or so many points.
    pub fn of(groups: &[ScoredGroup]) -> Option<Self> {
        const MOST_POINTS: f64 = 1e6;
        let total: f64 = groups.iter().map(ScoredGroup::most).sum();
        if !(0.01..=MOST_POINTS).contains(&total) {
            return None;
        }
        let largest = (MOST_POINTS / total).min(10_000.0) as u32;
        let is_exact = |factor: &f64| {
            groups.iter().all(|group| Points::exactly(group.earns.points() * factor).is_some())
        };
        let factor = (1..=largest).map(f64::from).find(is_exact).unwrap_or(largest.into());
        Some(Self { factor, total: Points::nearest(total) })
    }

    pub fn points(&self, earns: Earns) -> Points {
        Points::nearest(earns.points() * self.factor)
    }

    /// For `suite.toml`.
    pub fn total_line(&self) -> String {
        let Self { factor, total } = self;
        if *factor == 1.0 {
            return String::new();
        }
        format!(
            "total = {total}   # the cases have {factor} times the judge's points, to keep them exact\n"
        )
    }
}
