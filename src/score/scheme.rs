//! What each result is worth, and what it earns.

use std::collections::HashSet;

use crate::model::{Case, CaseResult, Group, Points, Suite, Verdict};

/// A line for each result that some cases will give, in their order.
pub struct Scheme(Vec<Stake>);

pub struct Stake {
    pub id: String,
    /// Nothing for a case that does not apply.
    pub points: Points,
    pub is_bonus: bool,
    pub applies: bool,
    /// The place in the suite of its group, if that is all or nothing.
    bundle: Option<usize>,
}

impl Stake {
    pub fn max_score(&self) -> Points {
        if self.is_bonus { Points::ZERO } else { self.points }
    }
}

/// Each case's points. A bonus case in an ordinary group is worth its own, on top of the group's.
fn shares(group: Group, cases: &[Case], applies: &dyn Fn(&Case) -> bool) -> Vec<Points> {
    let takes_part = |case: &Case| applies(case) && case.bonus == group.bonus;
    let weights: Vec<Points> =
        cases.iter().filter(|case| takes_part(case)).map(|case| case.points).collect();
    let mut shares =
        group.points.map(|points| points.shared(&weights)).unwrap_or(weights).into_iter();
    let of = |case: &Case| {
        if takes_part(case) {
            shares.next().unwrap_or_default()
        } else if applies(case) {
            case.points
        } else {
            Points::ZERO
        }
    };
    cases.iter().map(of).collect()
}

impl Scheme {
    /// A case is worth the same whichever others are selected.
    pub fn new(suite: &Suite, selected: &[&Case], applies: &dyn Fn(&Case) -> bool) -> Self {
        let selected: HashSet<&String> = selected.iter().map(|case| &case.id).collect();
        let mut lines = Vec::new();
        for (place, cases) in
            suite.cases.chunk_by(|one, next| one.group() == next.group()).enumerate()
        {
            let group = suite.groups.get(cases[0].group()).copied().unwrap_or_default();
            let shared = cases.iter().zip(shares(group, cases, applies));
            for (case, points) in shared.filter(|(case, _)| selected.contains(&case.id)) {
                let ids = case.result_ids();
                let parts = case.shares_of(points);
                let bundle = if suite.is_all_or_nothing(case) { Some(place) } else { None };
                let line = |(id, points)| Stake {
                    id,
                    points,
                    is_bonus: case.bonus,
                    applies: applies(case),
                    bundle,
                };
                lines.extend(ids.into_iter().zip(parts).map(line));
            }
        }
        Self(lines)
    }

    pub fn lines(&self) -> &[Stake] {
        &self.0
    }

    /// Gives each result its points. They may be only the first few, and then an all-or-nothing
    /// group that is not complete has earned nothing yet.
    pub fn award(&self, results: &mut [CaseResult]) {
        let unreached = self.0[results.len()..].iter().filter(|line| line.applies);
        let mut lost: HashSet<usize> = unreached.filter_map(|line| line.bundle).collect();
        let mut culprits = Vec::new();
        for (place, (line, result)) in self.0.iter().zip(&mut *results).enumerate() {
            result.score = match result.verdict {
                Verdict::Pass => line.points,
                _ => part_of(line.points, result.credit),
            };
            (result.max_score, result.forfeits) = (line.max_score(), Points::ZERO);
            result.bonus = if line.is_bonus { line.points } else { Points::ZERO };
            if line.bundle.is_some_and(|bundle| result.verdict.is_failure() && lost.insert(bundle))
            {
                culprits.push((line.bundle, place));
            }
        }
        for (place, line) in self.0[..results.len()].iter().enumerate() {
            if line.bundle.is_some_and(|bundle| lost.contains(&bundle)) {
                let earned = std::mem::take(&mut results[place].score);
                let culprit = culprits.binary_search_by_key(&line.bundle, |&(bundle, _)| bundle);
                if results[place].verdict == Verdict::Pass
                    && !line.is_bonus
                    && let Ok(at) = culprit
                {
                    let forfeits = &mut results[culprits[at].1].forfeits;
                    *forfeits = *forfeits + earned;
                }
            }
        }
    }
}

/// Only full credit earns all the points.
fn part_of(points: Points, credit: f64) -> Points {
    const FINENESS: f64 = 1e7;
    Points::nearest(credit * FINENESS).rescaled(Points::nearest(FINENESS), points)
}

/// What the lines add to the maximum, and what they offer as a bonus.
pub fn offered<'a>(lines: impl IntoIterator<Item = &'a Stake>) -> (Points, Points) {
    lines.into_iter().fold(Default::default(), |(usual, bonus), line| {
        if line.is_bonus { (usual, bonus + line.points) } else { (usual + line.points, bonus) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn shares_add_up_exactly_and_none_is_off_by_a_hundredth() {
        let mut random = Random::new(5);
        for _ in 0..3000 {
            let mut points = |most| Points::nearest(random.below(most) as f64 / 100.0);
            let (whole, count) = (points(100_000), 1 + (points(40).value() * 100.0) as usize);
            let weights: Vec<Points> = (0..count).map(|_| points(500)).collect();
            let parts = whole.shared(&weights);
            assert_eq!(parts.iter().copied().sum::<Points>(), whole);
            let sum = weights.iter().copied().sum::<Points>().value();
            for (part, weight) in parts.iter().zip(&weights) {
                let share = whole.value() * weight.value() / sum;
                assert!(sum == 0.0 || (part.value() - share).abs() < 0.01);
            }
        }
    }

    #[test]
    fn nearly_full_credit_is_never_full_points() {
        assert_eq!(
            [0.0, 0.8, 0.9999, 1.0].map(|credit| part_of(Points::ONE, credit).value()),
            [0.0, 0.8, 0.99, 1.0]
        );
    }
}
