//! A problem package's tree of test groups, as case files with the same scores.

use std::path::Path;

use super::draft::{Draft, below, files_below, refusal};
use super::package::Package;
use super::package_tests::TestGroup;
use crate::author::AuthorError;
use crate::author::literal::{list, one_line};
use crate::model::Points;

/// What a group of tests is worth.
struct Worth {
    group: String,
    /// Each test's points, if the group does not share its own.
    each: Option<Points>,
    /// Whether the first failure ends the group.
    is_chained: bool,
    /// More keys for a validator.
    validator: String,
}

impl Worth {
    fn shared(points: Points, is_all: bool) -> Self {
        let group = format!(
            "points = {points}\n{}",
            if is_all && points > Points::ZERO { "scoring = \"all\"\n" } else { "" }
        );
        Self { group, each: None, is_chained: false, validator: String::new() }
    }
}

pub fn write_groups(package: &Package, draft: &mut Draft) -> Result<(), AuthorError> {
    let data = package.top.join("data");
    let paths = if data.is_dir() { files_below(&data, package.top)? } else { Vec::new() };
    let root = TestGroup::read(&data, &data, &paths, &[], draft)?;
    let leaves = root.leaves();
    let Some(last) = leaves.last().filter(|_| root.inputs.is_empty()) else {
        return Err(refusal(
            data.display(),
            "the tests should be NAME.in files in its folders sample and secret; put them there",
        ));
    };
    let mut writer = Writer { package, draft };
    if !package.is_scored {
        // One group has all the points, and needs the others.
        for leaf in &leaves[..leaves.len() - 1] {
            writer.write(leaf, &Worth::shared(Points::ZERO, false), &[])?;
        }
        writer.write(
            last,
            &Worth::shared(Points::nearest(100.0), true),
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

struct Writer<'a> {
    package: &'a Package<'a>,
    draft: &'a mut Draft,
}

impl Writer<'_> {
    /// The older format: each test has a score, and each group's flags say how they add up.
    fn write_by_grader(
        &mut self,
        group: &TestGroup,
        counts: bool,
        needs: &[String],
    ) -> Result<(), AuthorError> {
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
                needs.extend(part.leaf_names().into_iter().filter(|_| can_stop_the_rest));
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
            let most = most
                .filter(|_| way == "avg" && !stops || group.inputs.len() == 1 || !counts)
                .ok_or_else(|| self.package.problem.unsupported("validation"))?;
            (score, validator) =
                (if counts { most } else { Points::ZERO }, format!(", out_of = {most}"));
        }
        let worth = match way {
            _ if score == Points::ZERO || group.inputs.len() == 1 => Worth::shared(score, false),
            "min" => Worth::shared(score, true),
            "avg" if !stops => Worth::shared(score, false),
            "sum" => Worth {
                group: String::new(),
                each: Some(score),
                is_chained: stops,
                validator: String::new(),
            },
            _ => return Err(group.unsupported("grader_flags")),
        };
        self.write(group, &Worth { validator, ..worth }, needs)
    }

    /// The newer format: each group has a maximum.
    fn write_by_maximum(&mut self, group: &TestGroup, root: &TestGroup) -> Result<(), AuthorError> {
        let (own, is_whole) = (&group.files[0], group.name == "secret");
        if group.name.starts_with("sample") {
            return self.write(group, &Worth::shared(Points::ZERO, false), &[]);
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
        let most = own
            .number("max_score")?
            .or(is_whole.then_some(100.0))
            .and_then(Points::exactly)
            .ok_or_else(|| {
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
            &Worth {
                validator: each.map(|each| format!(", out_of = {each}")).unwrap_or_default(),
                ..Worth::shared(most, is_all)
            },
            &needs,
        )
    }

    fn write(
        &mut self,
        group: &TestGroup,
        worth: &Worth,
        needs: &[String],
    ) -> Result<(), AuthorError> {
        // Case files lie side by side, so that each names the same paths.
        let file_name = |name: &String| name.replace('/', "-");
        let top = self.package.top;
        for input in &group.inputs {
            let (answer, name) = (input.with_extension("ans"), below(input, top));
            self.draft.copy(input, &name)?;
            match answer.is_file() {
                true => self.draft.copy(&answer, &below(&answer, top))?,
                false if self.package.is_interactive => self.draft.write(&below(&answer, top), ""),
                false => {
                    return Err(refusal(
                        input.display(),
                        "there is no .ans beside it; add one, or remove the test",
                    ));
                }
            }
        }
        let needs = if needs.is_empty() {
            String::new()
        } else {
            format!(
                "needs = {}\n",
                list(needs, |name| one_line(&globset::escape(&file_name(name))))
            )
        };
        let mut text = if worth.group.is_empty() && needs.is_empty() {
            String::new()
        } else {
            format!("[group]\n{}{needs}\n", worth.group)
        };
        let labels = format!(
            "{}{}",
            worth.each.map(|each| format!("points = {each}\n")).unwrap_or_default(),
            if group.name.starts_with("secret") { "hidden = true\n" } else { "" }
        );
        if worth.is_chained {
            text += "# The first failure ends the group.\n";
            let mut previous = String::new();
            for input in &group.inputs {
                let name = input.file_stem().unwrap_or_default().to_string_lossy();
                let checks = self.package.checks(
                    group,
                    &below(&input.with_extension("ans"), top),
                    &worth.validator,
                )?;
                text += &format!(
                    "\n[[case]]\nname = {}\n{previous}stdin.file = {}\n{checks}{labels}",
                    one_line(&name),
                    one_line(&below(input, top))
                );
                previous = format!(
                    "needs = [{}]\n",
                    one_line(&format!("{}/{name}", file_name(&group.name)))
                );
            }
        } else {
            let each = one_line(&format!("data/{}/*.in", globset::escape(&group.name)));
            text += &format!(
                "[[case]]\neach = {each}\nstdin.file = \"{{file}}\"\n{}{labels}",
                self.package.checks(group, "{base}.ans", &worth.validator)?
            );
        }
        let name = format!("{}.toml", file_name(&group.name));
        if self.draft.files.contains_key(&name) {
            return Err(refusal(
                top.join("data").join(&group.name).display(),
                format!("two groups would both be {name}; rename one"),
            ));
        }
        self.draft.write(&name, text);
        Ok(())
    }
}
