//! Which files make a whole with a start, from the names that each defines and needs.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::start::{Variant, folder_of, has_same_name};
use crate::build::outcome::{BuildFailure, MOST_CANDIDATES};
use crate::model::Recipe;

/// One source file.
#[derive(Default)]
pub struct Unit {
    pub path: String,
    /// No other file of a program may define these too.
    pub defines: BTreeSet<String>,
    /// Others may.
    pub offers: BTreeSet<String>,
    pub needs: BTreeSet<String>,
    /// The top of its project, if a program can start in it.
    pub home: Option<PathBuf>,
    /// It is known not to compile, and is taken only where it is needed.
    pub is_broken: bool,
    /// What a broken one seems to define, of all that others need.
    pub may_define: BTreeSet<String>,
    /// Equal for files that are the same to a program.
    pub digest: Option<blake3::Hash>,
}

/// A file with a slip in a name defines nothing that is asked for, and its backup would take its
/// place unasked. So one that is of no use, and has a near copy that is, becomes a rival to that.
pub fn keep_copies_from_standing_in(
    units: &mut [Unit],
    text_of: impl Fn(&str) -> String,
    home_of: impl Fn(&str) -> PathBuf,
) {
    let needs = |unit: &Unit| unit.needs.difference(&unit.defines).cloned().collect::<Vec<_>>();
    let needed: BTreeSet<String> = units.iter().flat_map(needs).collect();
    for index in 0..units.len() {
        let unit = &units[index];
        if unit.home.is_some() || !unit.defines.is_disjoint(&needed) {
            continue;
        }
        let is_a_copy = |other: &&Unit| {
            has_same_name(&other.path, &unit.path)
                && other.path != unit.path
                && is_much_alike(&text_of(&other.path), &text_of(&unit.path))
        };
        let copies: Vec<&Unit> = units.iter().filter(is_a_copy).collect();
        let is_start = |copy: &&Unit| copy.home.is_some();
        let home = if copies.iter().any(is_start) { Some(home_of(&unit.path)) } else { None };
        let lacking: Vec<String> =
            copies.iter().flat_map(|copy| copy.defines.intersection(&needed)).cloned().collect();
        units[index].home = home;
        units[index].offers.extend(lacking);
    }
}

pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    pieces.filter(|word| !word.is_empty())
}

/// Whether they share most of their pairs of letters, or most of the shorter one's words.
fn is_much_alike(one: &str, other: &str) -> bool {
    if strsim::sorensen_dice(one, other) > 0.5 {
        return true;
    }
    let [one, other] = [one, other].map(|text| words_of(text).collect::<BTreeSet<_>>());
    2 * one.intersection(&other).count() > one.len().min(other.len())
}

/// The files of one program, by their places among the units.
#[derive(Clone, Default)]
pub struct Lineup {
    /// The start first.
    pub needed: Vec<usize>,
    pub spares: Vec<usize>,
    /// Those of the needed that lie in another project.
    pub borrowed: Vec<usize>,
    choices: Vec<usize>,
    is_second_best: bool,
}

impl Lineup {
    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.needed.iter().chain(&self.spares).copied()
    }
}

pub struct Linker<'a> {
    units: &'a [Unit],
    providers: HashMap<&'a str, Vec<usize>>,
    /// For each unit, the innermost project that it lies in.
    owners: Vec<Option<&'a Path>>,
    /// Whether convention ties a unit to what the units already taken ask for, and where it would lie.
    is_expected: &'a dyn Fn(&Lineup, usize) -> Expectation,
}

/// What convention says of one of several files that define a name.
#[derive(Clone, Copy, Default)]
pub struct Expectation {
    pub by_name: bool,
    pub by_place: bool,
}

/// A lineup on its way.
#[derive(Clone, Default)]
struct Partial<'a> {
    lineup: Lineup,
    taken: BTreeSet<usize>,
    /// Those that lost a choice, and so are no spares either.
    passed_over: BTreeSet<usize>,
    defined: BTreeSet<&'a str>,
    wanted: Vec<&'a str>,
    /// The next unit to consider as a spare, once nothing more is needed.
    next_spare: usize,
}

impl<'a> Linker<'a> {
    pub fn new(units: &'a [Unit], is_expected: &'a dyn Fn(&Lineup, usize) -> Expectation) -> Self {
        let mut providers: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, unit) in units.iter().enumerate() {
            for name in unit.defines.union(&unit.offers) {
                providers.entry(name).or_default().push(index);
            }
        }
        // A part that does not compile may only seem to have a `main`, and makes no project.
        let sure = units
            .iter()
            .filter(|unit| !unit.is_broken || unit.offers.iter().all(|it| it == "main"));
        let homes: BTreeSet<&Path> = sure.filter_map(|unit| unit.home.as_deref()).collect();
        let owner =
            |unit: &'a Unit| Path::new(&unit.path).ancestors().find(|it| homes.contains(it));
        Self { units, providers, owners: units.iter().map(owner).collect(), is_expected }
    }

    /// The preferred ones first. Past the limit, one that is not tried stands for the rest.
    pub fn variants(
        &self,
        start: usize,
        recipe: impl Fn(&Lineup) -> Recipe,
    ) -> Vec<(Lineup, Variant)> {
        let mut first = Partial::default();
        self.take(&mut first, start, true);
        let (mut preferred, mut others, mut found) = (vec![first], Vec::new(), Vec::new());
        while found.len() <= MOST_CANDIDATES
            && let Some(mut partial) = preferred.pop().or_else(|| others.pop())
        {
            let Some((rivals, is_needed)) = self.advance(&mut partial) else {
                found.push(partial.lineup);
                continue;
            };
            for &unit in rivals.iter().rev() {
                let mut branch = partial.clone();
                let is_outranked = |&other: &usize| self.outranks(&partial.lineup, other, unit);
                branch.lineup.is_second_best |= rivals.iter().any(is_outranked);
                branch.lineup.choices.push(unit);
                branch.passed_over.extend(&rivals);
                self.take(&mut branch, unit, is_needed);
                if branch.lineup.is_second_best { &mut others } else { &mut preferred }
                    .push(branch);
            }
        }
        let paths = |list: &[usize]| list.iter().map(|&at| self.units[at].path.clone()).collect();
        let variant = |(index, lineup): (usize, Lineup)| {
            let variant = Variant {
                choices: paths(&lineup.choices),
                is_preferred: !lineup.is_second_best,
                sources: paths(&lineup.needed),
                spares: paths(&lineup.spares),
                recipe: if index < MOST_CANDIDATES {
                    Ok(recipe(&lineup))
                } else {
                    Err(BuildFailure::Untried)
                },
            };
            (lineup, variant)
        };
        found.into_iter().enumerate().map(variant).collect()
    }

    fn take(&self, partial: &mut Partial<'a>, index: usize, is_needed: bool) {
        let unit = &self.units[index];
        partial.taken.insert(index);
        partial.defined.extend(unit.defines.iter().map(String::as_str));
        if is_needed {
            partial.lineup.needed.push(index);
            if self.is_foreign(&partial.lineup, index) {
                partial.lineup.borrowed.push(index);
            }
            partial.wanted.extend(unit.needs.iter().map(String::as_str));
        } else {
            partial.lineup.spares.push(index);
        }
    }

    /// Takes units until there is a choice, and returns that, with whether one of them is needed.
    fn advance(&self, partial: &mut Partial<'a>) -> Option<(Vec<usize>, bool)> {
        loop {
            let (rivals, is_needed) = if let Some(name) = partial.wanted.pop() {
                let providers = self.providers.get(name).cloned().unwrap_or_default();
                let is_met = providers.iter().any(|unit| partial.taken.contains(unit));
                (if is_met { Vec::new() } else { providers }, true)
            } else if partial.next_spare < self.units.len() {
                partial.next_spare += 1;
                (self.spares_like(partial, partial.next_spare - 1), false)
            } else {
                return None;
            };
            match self.distinct(partial, rivals)[..] {
                [] => {}
                [only] => self.take(partial, only, is_needed),
                ref several => return Some((several.into(), is_needed)),
            }
        }
    }

    /// A unit that could be added unasked, with those that it excludes.
    fn spares_like(&self, partial: &Partial, index: usize) -> Vec<usize> {
        let is_spare = |other: &usize| {
            let unit = &self.units[*other];
            let is_free = !unit.is_broken
                && unit.home.is_none()
                && !partial.taken.contains(other)
                && !partial.passed_over.contains(other);
            is_free && !self.is_foreign(&partial.lineup, *other) && self.fits(partial, *other)
        };
        if !is_spare(&index) {
            return Vec::new();
        }
        let namesakes = self.units[index].defines.iter().flat_map(|name| &self.providers[&**name]);
        let mut all: BTreeSet<usize> = namesakes.copied().collect();
        all.insert(index);
        all.into_iter().filter(|other| *other >= index && is_spare(other)).collect()
    }

    fn fits(&self, partial: &Partial, index: usize) -> bool {
        !self.units[index].defines.iter().any(|name| partial.defined.contains(&**name))
    }

    /// Without those that clash, another project's own copy of a file, and exact copies.
    fn distinct(&self, partial: &Partial, mut rivals: Vec<usize>) -> Vec<usize> {
        let lineup = &partial.lineup;
        rivals.retain(|&unit| self.fits(partial, unit));
        let own: Vec<usize> =
            rivals.iter().copied().filter(|&unit| !self.is_foreign(lineup, unit)).collect();
        let is_namesake = |one: usize, other: usize| {
            has_same_name(&self.units[one].path, &self.units[other].path)
        };
        rivals.retain(|&unit| own.contains(&unit) || !own.iter().any(|&it| is_namesake(it, unit)));
        let all = rivals.clone();
        rivals.sort_by_key(|&unit| all.iter().any(|&other| self.outranks(lineup, other, unit)));
        let mut seen = BTreeSet::new();
        rivals.retain(|&unit| self.units[unit].digest.is_none_or(|it| seen.insert(*it.as_bytes())));
        rivals
    }

    fn is_foreign(&self, lineup: &Lineup, index: usize) -> bool {
        self.owners[index].is_some() && self.owners[index] != self.owners[lineup.needed[0]]
    }

    /// Whether something speaks for `one` against `other`, and nothing the other way.
    fn outranks(&self, lineup: &Lineup, one: usize, other: usize) -> bool {
        let (path, other_path) = (&self.units[one].path, &self.units[other].path);
        // Place tells only between a file and its copy: anything may lie beside a start.
        let is_a_copy = has_same_name(path, other_path);
        let merits = |unit: usize| {
            let Expectation { by_name, by_place } = (self.is_expected)(lineup, unit);
            let is_beside =
                folder_of(&self.units[unit].path) == folder_of(&self.units[lineup.needed[0]].path);
            [by_name, is_a_copy && (by_place || is_beside), !self.is_foreign(lineup, unit)]
        };
        let (ours, theirs) = (merits(one), merits(other));
        ours != theirs && ours.iter().zip(theirs).all(|(&ours, theirs)| ours >= theirs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each unit is `path:defined,names:needed,names`. The first is the start.
    fn variants(units: &str) -> String {
        let unit = |text: &str| {
            let parts: Vec<&str> = text.split(':').collect();
            let names = |at: usize| parts[at].split_terminator(',').map(String::from).collect();
            let home =
                if parts[1].contains("main") { Some(folder_of(parts[0]).into()) } else { None };
            Unit {
                path: parts[0].into(),
                defines: names(1),
                needs: names(2),
                home,
                ..Unit::default()
            }
        };
        let units: Vec<Unit> = units.split(' ').map(unit).collect();
        let is_expected = |_: &Lineup, at: usize| Expectation {
            by_name: units[at].path.ends_with("paired"),
            by_place: false,
        };
        let shown = |(_, variant): (Lineup, Variant)| {
            let mark = if variant.is_preferred { "" } else { "?" };
            format!("{mark}{}[{}]", variant.sources.join("+"), variant.spares.join("+"))
        };
        let variants = Linker::new(&units, &is_expected).variants(0, |_| Recipe::default());
        variants.into_iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn files_that_link_together_all_count_and_each_clash_is_a_choice() {
        for (units, expected) in [
            ("m:main:f a:f:g b:g: c:h:", "m+a+b[c]"),
            ("m:main:f a:f: b:f:", "m+a[] m+b[]"),
            ("m:main:f a:f: paired:f:", "m+paired[] ?m+a[]"),
            ("m:main:f a:f: old/a:f:", "m+a[] ?m+old/a[]"),
            ("m:main:f a:f: old/a:f: old/m:main:f", "m+a[]"),
            ("m:main:f lib/paired:f: lib/t:main:f a:f:", "m+lib/paired[] m+a[]"),
            ("m:main: a:f: b:f:", "m[a] m[b]"),
            ("m:main,f: a:f: t:main:f", "m[]"),
        ] {
            assert_eq!(variants(units), expected, "{units}");
        }
    }
}
