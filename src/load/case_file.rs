//! A case file: its `[group]`, its `[defaults]` and its cases.

use std::collections::HashMap;

use super::context::Context;
use super::needs::{self, Need};
use super::node::Node;
use super::shapes;
use super::table::Table;
use super::{
    Gaps, MOST_CASES, call, each, key, matcher, origins, project_check, results, rubric, trial,
    turns,
};
use crate::model::{Case, Group, Origin, Points, Suite, Task, Trial};

/// What the cases of one file share.
struct CaseReader<'a> {
    group_name: &'a str,
    group: Group,
    group_needs: Vec<Need>,
    defaults: Option<Table<'a>>,
    base: Trial,
    /// Each name in use, with where it was given and the file that it was made from.
    names: HashMap<String, (Node<'a>, Option<String>)>,
}

/// Adds the file's cases to the suite, and what each needs to `needs`.
pub fn read(context: &Context, path: &str, suite: &mut Suite, needs: &mut Vec<Vec<Need>>) {
    context.read_toml(path, |top| {
        let top = top.table(&shapes::CASE_FILE)?;
        let defaults = top.read("defaults", |node| node.table(&shapes::DEFAULTS));
        let limits = super::limits::read(top.get("limits"), suite.limits);
        let usual = defaults.and_then(|table| table.get(key::COMPARE));
        let base = Trial::new(limits, suite.clock, matcher::compare(usual, suite.leniency.clone()));
        let base = defaults.map(|it| trial::overlay(&base, &it, &base.leniency)).unwrap_or(base);
        suite.defaults.insert(path.into(), base.clone());
        let (group, group_needs) = top.read("group", group).unwrap_or_default();
        let group_name = path.strip_suffix(".toml").unwrap_or(path);
        suite.groups.insert(group_name.into(), group);
        let mut reader =
            CaseReader { group_name, group, group_needs, defaults, base, names: HashMap::new() };

        let list = top.get("case")?;
        let Some(count) = list.value().as_array().map(|cases| cases.len()) else {
            return list.refuse(
                "`case` must be a list",
                "start each case with [[case]], in double brackets",
            );
        };
        let first = suite.cases.len();
        check_count(&list, first + count)?;
        let mut index = 0;
        list.list(|item| {
            index += 1;
            for (case, own_needs) in
                reader.cases(item.table(&shapes::CASE)?, index - 1, suite.cases.len())?
            {
                suite.cases.push(case);
                needs.push(own_needs);
            }
            Some(())
        })?;
        if let Some(node) = top.get("group").and_then(|group| group.peek("shared_folder"))
            && node.flag()?
        {
            turns::assign(&node, &mut suite.cases[first..], first)?;
        }
        check_shares(&top.get("group").unwrap_or(list), group, &suite.cases[first..])
    });
}

fn check_count(node: &Node, count: usize) -> Option<()> {
    if count > MOST_CASES {
        return node.refuse(
            format!("the suite has more than {MOST_CASES} cases"),
            "split it into several suites",
        );
    }
    Some(())
}

fn group(node: &Node) -> Option<(Group, Vec<Need>)> {
    let table = node.table(&shapes::GROUP)?;
    let group = Group {
        points: table.read("points", Node::points),
        is_all_or_nothing: table
            .read("scoring", |node| node.choice(&[("sum", false), ("all", true)]))
            .unwrap_or(false),
        bonus: table.read("bonus", Node::flag).unwrap_or(false),
    };
    Some((group, table.read("needs", |node| needs::read(node, true)).unwrap_or_default()))
}

/// A share that rounds to nothing would let a failure cost nothing.
fn check_shares(node: &Node, group: Group, cases: &[Case]) -> Option<()> {
    if group.is_all_or_nothing || group.points == Some(Points::ZERO) {
        return Some(());
    }
    let sharing: Vec<&Case> = cases.iter().filter(|case| case.bonus == group.bonus).collect();
    let weights: Vec<Points> = sharing.iter().map(|case| case.points).collect();
    let shares = group.points.map_or(weights.clone(), |points| points.shared(&weights));
    let is_too_fine = |(case, share): &(&Case, Points)| {
        case.points > Points::ZERO && *share < Points::nearest(finest_parts(case) / 100.0)
    };
    let (case, _) = sharing.into_iter().zip(shares).find(is_too_fine)?;
    node.refuse(
        format!("shared out, the points leave {} or one of its tests less than 0.01", case.id),
        "give more `points`; `total` in suite.toml scales the score back",
    )
}

/// How many times the share of its lightest test goes into the case.
fn finest_parts(case: &Case) -> f64 {
    let counting =
        || case.weights().unwrap_or_default().iter().copied().filter(|&it| it > Points::ZERO);
    match counting().min() {
        Some(least) => (counting().sum::<Points>().value() / least.value()).ceil(),
        None => case.tests().len().max(1) as f64,
    }
}

impl<'a> CaseReader<'a> {
    /// The table's one case, or one for each of its files. `earlier` is how many the suite has.
    fn cases(
        &mut self,
        table: Table<'a>,
        index: usize,
        earlier: usize,
    ) -> Option<Vec<(Case, Vec<Need>)>> {
        let Some(each) = table.get(each::KEY) else {
            let name = table
                .require("name", "\"adds-two-numbers\"")
                .and_then(|node| self.claim(node, node.text()?, None));
            let (case, needs) = self.case(name.unwrap_or_default(), index, &table)?;
            origins::note_case(&case, &table, self.defaults);
            return Some(vec![(case, needs)]);
        };
        let files = each::find(&table, &each)?;
        check_count(&each, earlier + files.len())?;
        let mut cases = Vec::new();
        for file in &files {
            let name = self.claim(each, &file.name, Some(&file.path))?;
            let filled = file.fill(table.node.spanned(), "");
            let filled = Table { node: table.node.holding(&filled), ..table };
            let (mut case, needs) = self.case(name, index, &filled)?;
            if let Task::Run(trial) = &mut case.task {
                file.supply(&table, trial);
            }
            case.origin.each_file = Some(file.path.clone());
            origins::note_case(&case, &filled, self.defaults);
            cases.push((case, needs));
        }
        Some(cases)
    }

    fn claim<'n>(&mut self, node: Node<'a>, name: &'n str, file: Option<&str>) -> Option<&'n str> {
        if name.trim().is_empty()
            || name.contains(|letter: char| letter == '/' || letter.is_control())
        {
            return node
                .mistyped("a name without `/` or control characters, such as \"empty-list\"");
        }
        match (self.names.insert(name.into(), (node, file.map(Into::into))), file) {
            (None, _) => Some(name),
            (Some((_, Some(other))), Some(file)) => node.refuse(
                format!("duplicate name: {other} and {file} both make a case named {name:?}"),
                "rename one, or leave it out with `!`",
            ),
            (Some((first, _)), _) => node.refuse(
                format!("duplicate name: line {} has a case named {name:?} too", first.line()),
                "rename one of them",
            ),
        }
    }

    fn case(&self, name: &str, index: usize, table: &Table) -> Option<(Case, Vec<Need>)> {
        let id = format!("{}/{name}", self.group_name);
        let label = |key| table.get(key).or_else(|| self.defaults?.get(key));
        let text =
            |key| label(key).and_then(|node| node.text()).unwrap_or_default().trim().to_owned();
        let flag = |key| label(key).and_then(|node| node.flag());
        let points = label("points").and_then(|node| node.points());
        let own_needs =
            label("needs").and_then(|node| needs::read(&node, table.get("needs").is_none()));
        let file = table.node.file;
        let is_shared = table.get(each::KEY).is_some();
        let manual = label("manual").filter(|node| node.flag() == Some(true));
        let has_expectation = manual.is_some()
            || shapes::names(&shapes::EXPECTATIONS)
                .chain(["check"])
                .any(|key| table.get(key).is_some());
        if !has_expectation && is_shared {
            return table.lacks(
                "the case states no expectation",
                "add stdout.file = \"{base}.out\", and run `grader bless` to write those files",
            );
        } else if !has_expectation && file.context.gaps == Gaps::Refuse {
            let keys = if table.get(key::CALL).is_some() {
                "`returns` or `raises`"
            } else {
                "`stdout` or `exit`"
            };
            let help =
                format!("run `grader bless` to fill it in from the reference, or write {keys}");
            table.lacks::<()>(format!("the case {id} states no expectation of its own"), help);
        }
        let mut case = Case {
            id,
            description: text("description"),
            hint: text("hint"),
            public_hint: text("public_hint"),
            points: Points::ONE,
            bonus: flag("bonus").unwrap_or(self.group.bonus),
            rubric: table
                .get("rubric")
                .map_or(Vec::new(), |node| rubric::read(&node, manual.is_some())),
            needs: Vec::new(),
            stage: 0,
            hidden: flag("hidden").unwrap_or(false),
            pinned: flag("pinned").unwrap_or(false),
            probe: flag("probe").unwrap_or(false),
            origin: Origin {
                file: file.path.into(),
                index,
                is_shared,
                each_file: None,
                has_expectation,
            },
            task: match manual {
                Some(node) => manual_task(&node, table, self.group)?,
                None => match table.get("check") {
                    Some(check) => Task::Project(project_check::read(&check, table)?),
                    None => Task::Run(self.trial(table).into()),
                },
            },
        };
        if let Task::Run(trial) = &mut case.task {
            trial.invocation.is_hidden = case.hidden;
        }
        // One point has only a hundred parts to share among tests.
        case.points = points.unwrap_or(Points::nearest((finest_parts(&case) / 100.0).ceil()));
        Some((case, [self.group_needs.clone(), own_needs.unwrap_or_default()].concat()))
    }

    fn trial(&self, table: &Table) -> Trial {
        let own = table.get(key::COMPARE);
        let leniency = matcher::compare(own, self.base.leniency.clone());
        // A case's `compare` reaches the matchers that it inherits too.
        let reread = own.and(self.defaults).map(|it| trial::overlay(&self.base, &it, &leniency));
        let mut trial = trial::overlay(reread.as_ref().unwrap_or(&self.base), table, &leniency);
        call::settle(&mut trial, table);
        results::settle(&mut trial);
        trial::validate(&trial, table);
        trial
    }
}

fn manual_task(manual: &Node, table: &Table, group: Group) -> Option<Task> {
    let unused = shapes::of_a_run().chain(["check", "needs"]);
    for other in unused.filter_map(|key| table.get(key)) {
        other.complain(
            format!("`{}` does nothing in a case that staff mark by hand", other.key),
            "remove it, or make it a case of its own",
        );
    }
    if group.is_all_or_nothing {
        return manual.refuse(
            "a case that staff mark by hand cannot be in an all-or-nothing group",
            "move it to another file",
        );
    }
    Some(Task::Manual)
}
