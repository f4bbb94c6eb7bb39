//! Keeps each visible case worth what it is worth in the whole suite.

use std::collections::HashMap;

use toml::{Table, Value};

use super::cases::tables_in;
use crate::model::{Case, Points, Suite, group_and_name};
use crate::score::{Scheme, offered};

pub struct Worth<'a> {
    suite: &'a Suite,
    /// What the visible cases that run add to the maximum. A student's run leaves out the manual ones.
    at_stake: Points,
    /// What all cases do.
    whole: Points,
    /// Whether no visible case that runs earns a point, as with a contest's samples. Left so, no
    /// failure would fail a student's run.
    has_no_stakes: bool,
    /// For each group that has hidden or manual cases, the share of its points that the others have.
    shares: HashMap<&'a str, Points>,
}

impl<'a> Worth<'a> {
    pub fn of(suite: &'a Suite, warnings: &mut Vec<String>) -> Self {
        let applies = |case: &Case| {
            suite.memory_check || !case.trial().is_some_and(|trial| trial.invocation.memory_check)
        };
        let all: Vec<&Case> = suite.cases.iter().collect();
        let shown: Vec<&Case> = suite.cases.iter().filter(|case| !case.hidden).collect();
        let (unrun, run): (Vec<&Case>, Vec<&Case>) =
            all.iter().partition(|case| case.hidden || case.is_manual());
        let scheme = Scheme::new(suite, &run, &applies);
        let mut shares: HashMap<&str, Points> =
            unrun.iter().map(|case| (case.group(), Points::ZERO)).collect();
        for line in scheme.lines() {
            let group = group_and_name(&line.id).0;
            // A bonus case in an ordinary group is worth its own points, on top of the group's.
            let takes_part = suite.groups.get(group).is_some_and(|own| own.bonus == line.is_bonus);
            if takes_part && let Some(share) = shares.get_mut(group) {
                *share = *share + line.points;
            }
        }
        let (at_stake, _) = offered(scheme.lines());
        let (whole, _) = offered(Scheme::new(suite, &all, &applies).lines());
        let (visible, _) = offered(Scheme::new(suite, &shown, &applies).lines());
        let has_no_stakes = at_stake == Points::ZERO && whole > visible;
        if has_no_stakes {
            warnings.push(
                "only hidden cases earn points, so each visible case that runs is worth 1 in this copy".into(),
            );
        }
        Self { suite, at_stake, whole, has_no_stakes, shares }
    }

    pub fn restate_total(&self, header: &mut Table) {
        if self.has_no_stakes {
            header.remove("total");
            header.remove("scoring");
        } else if let Some(total) = self.suite.total
            && !self.suite.deducts
            && self.at_stake != self.whole
        {
            let least = Points::nearest(0.01);
            header.insert(
                "total".into(),
                number(self.at_stake.rescaled(self.whole, total).max(least)),
            );
        }
    }

    /// `shown` are the file's visible cases.
    pub fn restate_group(&self, file: &mut Table, shown: &[&Case]) {
        if shown.iter().all(|case| case.is_manual()) {
            return;
        }
        if self.has_no_stakes {
            for table in tables_in(file) {
                if table.get("manual") != Some(&Value::Boolean(true)) {
                    table.remove("points");
                }
            }
        } else if let Some(&share) = self.shares.get(shown[0].group())
            && let Some(points) = file.get_mut("group").and_then(|table| table.get_mut("points"))
        {
            *points = number(share);
        }
    }
}

fn number(points: Points) -> Value {
    let value = points.value();
    if value.fract() == 0.0 { Value::Integer(value as i64) } else { Value::Float(value) }
}
