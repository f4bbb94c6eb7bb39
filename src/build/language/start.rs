//! Where a program could start, and which of several such places the evidence puts first.

use std::path::{Path, PathBuf};

use super::survey::Survey;
use crate::build::outcome::BuildFailure;
use crate::files::is_below;
use crate::model::{Language, Recipe};

/// How much speaks for a start, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// Its language has no start at all. It is built only so that the tools can say why.
    None,
    /// It is there for a tool, or to try the program.
    Aside,
    Plain,
    /// It has the name that its language's programs start in.
    Conventional,
    /// By the suite, or by a manifest.
    Named,
}

/// Every path is from the project's folder.
pub struct EntryPoint {
    pub path: String,
    /// What tells it from other starts in that file.
    pub detail: String,
    /// The top of its own project.
    pub home: PathBuf,
    pub claim: Claim,
    /// Never none.
    pub variants: Vec<Variant>,
}

/// One program that begins at a start.
pub struct Variant {
    /// The files that were taken where others could have been.
    pub choices: Vec<String>,
    /// Whether no evidence speaks against any of those choices.
    pub is_preferred: bool,
    pub sources: Vec<String>,
    /// Built with it if they can be, though it does not need them.
    pub spares: Vec<String>,
    pub recipe: Result<Recipe, BuildFailure>,
}

impl Variant {
    pub fn new(sources: &[impl AsRef<str>], recipe: Result<Recipe, BuildFailure>) -> Self {
        let sources = sources.iter().map(|path| path.as_ref().into()).collect();
        Self { choices: Vec::new(), is_preferred: true, sources, spares: Vec::new(), recipe }
    }
}

pub fn folder_of(path: &str) -> &Path {
    Path::new(path).parent().unwrap_or(Path::new(""))
}

pub fn stem_of(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

pub fn has_same_name(one: &str, other: &str) -> bool {
    Path::new(one).file_name() == Path::new(other).file_name()
}

/// A project's sources lie at its top, or below `src`.
pub fn home_of(folder: &Path) -> PathBuf {
    let mut layouts = ["src/main/java", "src"].into_iter();
    let found = layouts.find(|layout| folder.ends_with(layout));
    let levels = found.map_or(0, |layout| layout.split('/').count());
    folder.ancestors().nth(levels).unwrap_or(folder).into()
}

pub fn is_conventional(path: &str) -> bool {
    let stem = stem_of(path).to_lowercase();
    match Language::of_file(path.as_ref()) {
        Some(Language::Python) => stem == "main" || stem == "__main__",
        Some(Language::JavaScript) => stem == "main" || stem == "index",
        _ => stem == "main",
    }
}

impl EntryPoint {
    pub fn new(path: &str, variants: Vec<Variant>) -> Self {
        let claim = if is_conventional(path) { Claim::Conventional } else { Claim::Plain };
        Self {
            path: path.into(),
            detail: String::new(),
            home: home_of(folder_of(path)),
            claim,
            variants,
        }
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    fn uses(&self, other: &Self) -> bool {
        self.path != other.path && self.variants[0].sources.contains(&other.path)
    }

    fn lies_within(&self, other: &Self) -> bool {
        let place = |start: &Self| -> PathBuf {
            start.folder().iter().filter(|part| *part != "src").collect()
        };
        is_below(&self.home, &other.home)
            || self.home == other.home && is_below(&place(self), &place(other))
    }

    fn comes_before(&self, other: &Self) -> bool {
        if self.claim != other.claim {
            // A `main` in a folder of its own says nothing against the project around it.
            let is_rival = other.claim > Claim::Aside || has_same_name(&self.path, &other.path);
            let is_nested = is_rival && is_below(&self.home, &other.home);
            return self.claim > other.claim && !is_nested;
        }
        let is_alike = self.claim > Claim::Plain || has_same_name(&self.path, &other.path);
        self.uses(other) && !other.uses(self) || is_alike && other.lies_within(self)
    }
}

/// The starts worth a try, each with its full claim.
pub fn contenders(mut starts: Vec<EntryPoint>, survey: &Survey) -> Vec<EntryPoint> {
    let binary = survey.workshop.suite.binary.as_deref().unwrap_or_default();
    let is_script =
        |path: &str| Language::of_file(path.as_ref()).is_some_and(Language::is_interpreted);
    for start in &mut starts {
        if start.claim > Claim::None && stem_of(&start.path) == stem_of(binary) {
            start.claim = Claim::Named;
        }
    }
    // Staff's scripts are for the cases' commands, unless they have the program's name.
    starts.retain(|start| {
        !(survey.is_staffs(&start.path) && is_script(&start.path) && start.claim <= Claim::Plain)
    });
    if starts.iter().any(|start| start.claim > Claim::Aside) {
        starts.retain(|start| start.claim > Claim::None);
    }
    for start in starts.iter_mut().filter(|start| start.claim == Claim::None) {
        start.claim = Claim::Plain;
    }
    starts
}

/// For each start, whether none comes before it.
pub fn leaders(starts: &[EntryPoint]) -> Vec<bool> {
    let leads = |start: &EntryPoint| !starts.iter().any(|other| other.comes_before(start));
    let found: Vec<bool> = starts.iter().map(leads).collect();
    if found.contains(&true) { found } else { vec![true; starts.len()] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn convention_nesting_and_use_put_a_start_first_and_the_order_of_names_never_does() {
        // `a>b` is a start that uses b.
        for (paths, leading) in [
            ("a.c main.c z.c", "main.c"),
            ("hw10/main.c hw9/main.c", "hw10/main.c hw9/main.c"),
            ("calc.c calc_old.c", "calc.c calc_old.c"),
            ("calc.c old/calc.c", "calc.c"),
            ("calc.c old/main.c", "calc.c old/main.c"),
            ("old/main.c src/main.c", "src/main.c"),
            ("main.c src/main.c", "main.c src/main.c"),
            ("one/calc.c two/main.c", "two/main.c"),
            ("calc.py>sum.py sum.py", "calc.py"),
            ("a.py>b.py b.py>a.py", "a.py b.py"),
            ("index.py main.py try.py>main.py", "main.py"),
        ] {
            let start = |text: &str| {
                let sources: Vec<&str> = text.split('>').collect();
                EntryPoint::new(sources[0], vec![Variant::new(&sources, Ok(Recipe::default()))])
            };
            let starts: Vec<EntryPoint> = paths.split(' ').map(start).collect();
            let found = starts.iter().zip(leaders(&starts)).filter(|(_, leads)| *leads);
            let found: Vec<&str> = found.map(|(start, _)| &*start.path).collect();
            assert_eq!(found.join(" "), leading, "{paths}");
        }
    }
}
