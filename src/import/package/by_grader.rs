//! The legacy version's default grader: each test has a score, and each group's flags say how its
//! parts add up and when it counts as accepted.

use super::groups::TestGroup;
use super::problem::Package;
use super::worth::{Earns, ScoredGroup};
use crate::import::draft::refusal;
use crate::import::yaml::Yaml;
use crate::model::CommandError;

const FLAGS: &str = "grader_flags";
pub const KEYS: [&str; 5] = [FLAGS, "on_reject", "accept_score", "reject_score", "range"];

/// Of flags that conflict, the last counts. The first of `modes` is the default.
fn mode(group: &TestGroup, modes: &[&'static str]) -> &'static str {
    let flags = group.file_with(FLAGS).words(FLAGS);
    let known = |flag: &String| modes.iter().copied().find(|mode| mode == flag);
    flags.iter().rev().find_map(known).unwrap_or(modes[0])
}

fn has_flag(group: &TestGroup, flag: &'static str) -> bool {
    mode(group, &["", flag]) == flag
}

fn adds_up_by(group: &TestGroup) -> &'static str {
    mode(group, &["sum", "avg", "min", "max"])
}

fn always_accepts(group: &TestGroup) -> bool {
    mode(group, &["worst_error", "no_errors", "first_error", "always_accept"]) == "always_accept"
}

fn accepts_any(group: &TestGroup) -> bool {
    has_flag(group, "accept_if_any_accepted") && group.tests.len() + group.parts.len() > 1
}

fn refuse_flags(group: &TestGroup) -> CommandError {
    group.file_with(FLAGS).unsupported(FLAGS)
}

/// For a group whose verdict must be that all of its tests pass.
fn insist_on_every_test(group: &TestGroup) -> Result<(), CommandError> {
    match group.all().into_iter().find(|group| always_accepts(group) || accepts_any(group)) {
        Some(lenient) => Err(refuse_flags(lenient)),
        None => Ok(()),
    }
}

/// A problem without scores, in any version.
pub fn pass_or_fail(root: &TestGroup) -> Result<Vec<ScoredGroup<'_>>, CommandError> {
    insist_on_every_test(root)?;
    let whole = Earns::AllOrNothing(100.0);
    let secret = root.secret();
    let Some(sample) = root.part("sample") else {
        return Ok(vec![ScoredGroup::new(secret, whole, &[])]);
    };
    let goes_on = root.files[0].words("on_reject") == ["continue"];
    let needs: &[&str] = if goes_on && has_flag(root, "ignore_sample") { &[] } else { &["sample"] };
    Ok(vec![
        ScoredGroup::new(sample, Earns::EachTest(0.0), &[]),
        ScoredGroup::new(secret, whole, needs),
    ])
}

pub fn score<'a>(
    package: &Package,
    root: &'a TestGroup,
) -> Result<Vec<ScoredGroup<'a>>, CommandError> {
    let mut scorer = GraderWalk { package, scored: Vec::new() };
    scorer.add(root, 1.0, &[])?;
    Ok(scorer.scored)
}

struct GraderWalk<'p, 'a> {
    package: &'p Package<'p>,
    scored: Vec<ScoredGroup<'a>>,
}

impl<'a> GraderWalk<'_, 'a> {
    /// A package may still give a key under `grading` in problem.yaml, and that replaces every group's.
    fn setting<'g>(&'g self, group: &'g TestGroup, key: &str) -> (&'g Yaml, String) {
        let for_all = format!("grading/{key}");
        match self.package.problem.get(&for_all) {
            Some(_) => (&self.package.problem, for_all),
            None => (group.file_with(key), key.into()),
        }
    }

    fn stops(&self, group: &TestGroup) -> bool {
        match &*self.package.problem.words("grading/on_reject").concat() {
            "first_error" => true,
            "grade" => false,
            _ => group.file_with("on_reject").words("on_reject") != ["continue"],
        }
    }

    /// `weight` is what one point of the group adds to the submission's score.
    fn add(
        &mut self,
        group: &'a TestGroup,
        weight: f64,
        needs: &[&'a str],
    ) -> Result<(), CommandError> {
        let scored = if weight == 0.0 {
            ScoredGroup::unscored(group, needs)
        } else if !group.name.is_empty()
            && let Some(points) = self.all_or_nothing(group)?
        {
            ScoredGroup::new(group, Earns::AllOrNothing(points * weight), needs)
        } else if group.parts.is_empty() {
            self.test_by_test(group, weight, needs)?
        } else if group.tests.is_empty() {
            return self.add_parts(group, weight, needs);
        } else {
            let reason = "a scored group with both tests and groups cannot be carried over; move the tests into a group";
            return Err(refusal(group.folder.display(), reason));
        };
        self.scored.push(scored);
        Ok(())
    }

    fn add_parts(
        &mut self,
        group: &'a TestGroup,
        weight: f64,
        needs: &[&'a str],
    ) -> Result<(), CommandError> {
        let counts =
            |part: &TestGroup| !(part.name == "sample" && has_flag(group, "ignore_sample"));
        let (count, stops) =
            (group.parts.iter().filter(|it| counts(it)).count(), self.stops(group));
        let weight = match adds_up_by(group) {
            way if way == "sum" || count < 2 => weight,
            "avg" if !stops => weight / count as f64,
            _ => return Err(refuse_flags(group)),
        };
        let mut needs = needs.to_vec();
        for (place, part) in group.parts.iter().enumerate() {
            self.add(part, if counts(part) { weight } else { 0.0 }, &needs)?;
            if stops && place + 1 < group.parts.len() {
                needs.extend(self.to_be_accepted(part)?);
            }
        }
        Ok(())
    }

    /// The case files that must pass for the group's verdict to be accepted.
    fn to_be_accepted(&self, group: &'a TestGroup) -> Result<Vec<&'a str>, CommandError> {
        if always_accepts(group) {
            return Ok(Vec::new());
        } else if accepts_any(group) {
            return Err(refuse_flags(group));
        }
        match self.scored.iter().find(|scored| scored.name == group.name) {
            // The judge accepts a test that gets part of its score, but `needs` would not.
            Some(scored) if scored.out_of > Some(0.0) => Err(self.refuse_own_scores()),
            Some(scored) => insist_on_every_test(group).map(|()| vec![scored.name]),
            None => {
                let parts = group.parts.iter().map(|part| self.to_be_accepted(part));
                Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
            }
        }
    }

    fn test_score(&self, group: &TestGroup) -> Result<f64, CommandError> {
        let (file, key) = self.setting(group, "reject_score");
        if file.number(&key)?.is_some_and(|score| score != 0.0) {
            return Err(file.unsupported(&key));
        }
        let (file, key) = self.setting(group, "accept_score");
        Ok(file.number(&key)?.unwrap_or(1.0))
    }

    /// Its score, if any failure in it makes that 0.
    fn all_or_nothing(&self, group: &TestGroup) -> Result<Option<f64>, CommandError> {
        if adds_up_by(group) != "min" || self.package.has_own_scores {
            return Ok(None);
        }
        let mut least =
            if group.tests.is_empty() { f64::INFINITY } else { self.test_score(group)? };
        for part in &group.parts {
            let Some(points) = self.all_or_nothing(part)? else { return Ok(None) };
            least = least.min(points);
        }
        Ok(Some(least))
    }

    fn test_by_test(
        &self,
        group: &'a TestGroup,
        weight: f64,
        needs: &[&'a str],
    ) -> Result<ScoredGroup<'a>, CommandError> {
        let (way, stops, count) = (adds_up_by(group), self.stops(group), group.tests.len());
        let is_an_average = count == 1 || way == "avg" && !stops;
        let (mut score, mut out_of) = (self.test_score(group)?, None);
        if self.package.has_own_scores {
            // Only where the group's range is also each test's is it known what full marks are.
            let (file, key) = self.setting(group, "range");
            score = match file.words(&key).get(1).map(|most| most.parse::<f64>()) {
                Some(Ok(0.0)) => 0.0,
                Some(Ok(most)) if is_an_average && most.is_finite() && most > 0.0 => most,
                _ => return Err(self.refuse_own_scores()),
            };
            out_of = Some(score);
        }
        let earns = match way {
            _ if is_an_average || score == 0.0 => Earns::EachTest(score * weight / count as f64),
            "sum" if stops => Earns::EachInTurn(score * weight),
            "sum" => Earns::EachTest(score * weight),
            _ => return Err(refuse_flags(group)),
        };
        Ok(ScoredGroup { out_of, ..ScoredGroup::new(group, earns, needs) })
    }

    fn refuse_own_scores(&self) -> CommandError {
        let reason = "a validator's own scores carry over only with `grader_flags: avg`, `on_reject: continue` and a `range` that ends at full marks; write this suite by hand";
        self.package.problem.refuse("validation", reason)
    }
}
