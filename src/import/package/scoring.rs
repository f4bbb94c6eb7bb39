//! Works out what each of a package's test groups is worth, and which others it needs.

use std::path::Path;

use super::case_file::{self, GroupWorth};
use super::groups::TestGroup;
use super::problem::Package;
use crate::import::draft::{Draft, files_below, refusal};
use crate::model::{CommandError, Points};

pub fn write_groups(package: &Package, draft: &mut Draft) -> Result<(), CommandError> {
    let data = package.top.join("data");
    let paths = if data.is_dir() { files_below(&data, package.top)? } else { Vec::new() };
    let root = TestGroup::read(&data, &data, &paths, &[], draft)?;
    let leaves = root.leaves();
    if leaves.is_empty() || !root.inputs.is_empty() {
        return Err(refusal(
            data.display(),
            "the tests should be NAME.in files in its folders sample and secret; put them there",
        ));
    }
    let mut writer = GroupWriter { package, draft };
    if !package.is_scored {
        // One group has all the points, and needs the others.
        for leaf in &leaves[..leaves.len() - 1] {
            writer.write(leaf, &GroupWorth::shared(Points::ZERO, false), &[])?;
        }
        writer.write(
            leaves[leaves.len() - 1],
            &GroupWorth::shared(Points::nearest(100.0), true),
            &root.leaf_names()[..leaves.len() - 1],
        )
    } else if paths.iter().any(|path| path.ends_with("test_group.yaml"))
        || package
            .problem
            .words("problem_format_version")
            .iter()
            .any(|version| version.as_str() >= "2025" && !version.starts_with("legacy"))
    {
        leaves.iter().try_for_each(|leaf| writer.write_by_maximum(leaf, &root))
    } else {
        writer.write_by_grader(&root, true, &[])
    }
}

struct GroupWriter<'a> {
    package: &'a Package<'a>,
    draft: &'a mut Draft,
}

impl GroupWriter<'_> {
    /// The older format: each test has a score, and each group's flags say how they add up.
    fn write_by_grader(
        &mut self,
        group: &TestGroup,
        counts: bool,
        needs: &[String],
    ) -> Result<(), CommandError> {
        let flags = group.words("grader_flags");
        let way = flags
            .iter()
            .rfind(|flag| ["sum", "avg", "min", "max"].contains(&flag.as_str()))
            .map_or("sum", String::as_str);
        let stops = group.words("on_reject") != ["continue"];
        let counted =
            |part: &&TestGroup| !(part.name == "sample" && group.has_flag("ignore_sample"));
        if group.words("grading") == ["custom"] {
            return Err(group.unsupported("grading"));
        } else if counts && group.points("reject_score")?.is_some_and(|score| score > Points::ZERO)
        {
            return Err(group.unsupported("reject_score"));
        } else if !group.inputs.is_empty() && !group.parts.is_empty() {
            return Err(refusal(
                self.package.top.join("data").join(&group.name).display(),
                "a scored group with both tests and groups cannot be carried over; move the tests into a group",
            ));
        } else if group.inputs.is_empty() {
            if way != "sum" && group.parts.iter().filter(counted).count() > 1 {
                return Err(group.unsupported("grader_flags"));
            }
            let mut needs = needs.to_vec();
            for (place, part) in group.parts.iter().enumerate() {
                self.write_by_grader(part, counts && counted(&part), &needs)?;
                let can_stop_the_rest =
                    stops && place + 1 < group.parts.len() && !part.has_flag("always_accept");
                if can_stop_the_rest && part.has_flag("accept_if_any_accepted") {
                    return Err(part.unsupported("grader_flags"));
                }
                if can_stop_the_rest {
                    needs.extend(part.leaf_names());
                }
            }
            return Ok(());
        }
        let mut score = if counts {
            group.points("accept_score")?.unwrap_or(Points::ONE)
        } else {
            Points::ZERO
        };
        let mut validator = String::new();
        if self.package.has_own_scores {
            // Only where the group's range is also each test's is it known what full marks are.
            let most = group
                .words("range")
                .get(1)
                .and_then(|most| Points::exactly(most.parse().ok()?))
                .filter(|&most| most > Points::ZERO);
            let is_each_tests = way == "avg" && !stops || group.inputs.len() == 1 || !counts;
            let most = match most {
                Some(most) if is_each_tests => most,
                _ => return Err(self.package.problem.unsupported("validation")),
            };
            (score, validator) =
                (if counts { most } else { Points::ZERO }, format!(", out_of = {most}"));
        }
        let worth = match way {
            _ if score == Points::ZERO || group.inputs.len() == 1 => {
                GroupWorth::shared(score, false)
            }
            "min" => GroupWorth::shared(score, true),
            "avg" if !stops => GroupWorth::shared(score, false),
            "sum" => GroupWorth {
                group: String::new(),
                each: Some(score),
                is_chained: stops,
                validator: String::new(),
            },
            _ => return Err(group.unsupported("grader_flags")),
        };
        self.write(group, &GroupWorth { validator, ..worth }, needs)
    }

    /// The newer format: each group has a maximum.
    fn write_by_maximum(
        &mut self,
        group: &TestGroup,
        root: &TestGroup,
    ) -> Result<(), CommandError> {
        let (own, is_whole) = (&group.files[0], group.name == "secret");
        if group.name.starts_with("sample") {
            return self.write(group, &GroupWorth::shared(Points::ZERO, false), &[]);
        } else if !group.parts.is_empty() || group.name.matches('/').count() > 1 {
            return Err(refusal(
                self.package.top.join("data").join(&group.name).display(),
                "groups within a scored group cannot be carried over; move them up",
            ));
        } else if let Some(above) = group.files.get(1).filter(|above| {
            !is_whole && !above.words("score_aggregation").iter().all(|way| way == "sum")
        }) {
            return Err(above.unsupported("score_aggregation"));
        }
        let usual = if is_whole { Some(100.0) } else { None };
        let most =
            own.number("max_score")?.or(usual).and_then(Points::exactly).ok_or_else(|| {
                own.refuse(
                    "max_score",
                    "this group needs a `max_score` with at most two decimals; add one",
                )
            })?;
        let is_all = match own.words("score_aggregation").first().map(String::as_str) {
            None => !is_whole,
            Some("pass-fail") => true,
            Some("min") if !self.package.has_validator => true,
            Some("sum") => false,
            Some(_) => return Err(own.unsupported("score_aggregation")),
        };
        let required: Vec<String> =
            group.files.iter().flat_map(|file| file.words("require_pass")).collect();
        let is_within = |name: &String, required: &String| Path::new(name).starts_with(required);
        let needs: Vec<String> = root
            .leaf_names()
            .into_iter()
            .filter(|name| required.iter().any(|required| is_within(name, required)))
            .collect();
        if required.iter().any(|required| {
            required != "sample" && !needs.iter().any(|name| is_within(name, required))
        }) {
            return Err(group.unsupported("require_pass"));
        }
        let each = Points::exactly(most.value() / group.inputs.len() as f64)
            .filter(|&each| !is_all && each > Points::ZERO);
        self.write(
            group,
            &GroupWorth {
                validator: each.map(|each| format!(", out_of = {each}")).unwrap_or_default(),
                ..GroupWorth::shared(most, is_all)
            },
            &needs,
        )
    }

    fn write(
        &mut self,
        group: &TestGroup,
        worth: &GroupWorth,
        needs: &[String],
    ) -> Result<(), CommandError> {
        case_file::write(self.package, group, worth, needs, self.draft)
    }
}
