//! C and C++. Each source is compiled once; its symbols and its dependency list say the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::NEEDED_ONLY;
use super::linking::{Expectation, Lineup, Linker, Unit, keep_copies_from_standing_in, words_of};
use super::start::{
    Claim, EntryPoint, Variant, folder_of, has_same_name, home_of, is_conventional, stem_of,
};
use super::survey::{Survey, script, word, work_file};
use crate::build::WORK;
use crate::build::outcome::BuildFailure;
use crate::files::is_below;
use crate::model::{Fixture, Language, Recipe, fixed_pattern, is_header};
use crate::sys::executable::{self, Linkage};

const MOST_HEADER_FOLDERS: usize = 200;

struct Compiler<'a> {
    survey: &'a Survey<'a>,
    sources: &'a [&'a str],
    headers: Vec<&'a str>,
    /// The folders that have sources. Each has a file that says where its headers are looked for.
    folders: Vec<&'a Path>,
    search_lists: BTreeMap<String, Fixture>,
    is_all_cpp: bool,
}

pub fn starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    let mut compiler = Compiler::new(survey, sources);
    let (mut included, mut units) = compiler.look()?;
    // `g++ *.c *.cpp` takes them all for C++, and only then do their names fit together.
    let defined: BTreeSet<&String> =
        units.iter().flat_map(|it| it.defines.union(&it.offers)).collect();
    let lacking: Vec<&String> =
        units.iter().flat_map(|it| &it.needs).filter(|it| !defined.contains(it)).collect();
    let is_wanted = |name: &String| {
        let as_cpp = format!("_Z{}{name}", name.len());
        lacking.iter().any(|symbol| symbol.starts_with(&as_cpp))
    };
    let in_c = || units.iter().filter(|unit| !is_cpp(&unit.path));
    let is_below_cpp = |home: &Path| {
        let in_cpp = units.iter().filter(|unit| is_cpp(&unit.path));
        in_cpp.filter_map(|unit| unit.home.as_ref()).any(|above| is_below(home, above))
    };
    if in_c().any(|unit| unit.defines.iter().any(is_wanted))
        && in_c().all(|unit| unit.home.as_deref().is_none_or(is_below_cpp))
    {
        compiler.is_all_cpp = true;
        (included, units) = compiler.look()?;
    }
    // A header's functions are in the source of its name, which lies beside it or beside the start.
    let is_expected = |lineup: &Lineup, unit: usize| {
        let headers = lineup.all().flat_map(|taken| &included[taken]);
        let is_paired = |it: &&String| is_header(it) && stem_of(it) == stem_of(sources[unit]);
        let folders: Vec<&Path> = headers.filter(is_paired).map(|it| folder_of(it)).collect();
        let by_place = folders.contains(&folder_of(sources[unit]));
        Expectation { by_name: !folders.is_empty(), by_place }
    };
    let linker = Linker::new(&units, &is_expected);
    let mut starts = Vec::new();
    for index in (0..units.len()).filter(|&index| units[index].home.is_some()) {
        let mut variants = Vec::new();
        for (lineup, mut variant) in linker.variants(index, |it| compiler.recipe(it, &units, None))
        {
            variant.sources.extend(lineup.needed.iter().flat_map(|&unit| included[unit].clone()));
            let others = compiler.with_other_headers(&mut variant, &lineup, &units);
            variants.extend([variant].into_iter().chain(others));
        }
        let mut start = EntryPoint::new(sources[index], variants);
        if is_a_unit_test(&survey.text(sources[index])) {
            start.claim = Claim::Aside;
        }
        // Below a conventional program that builds, one that lacks a header from elsewhere is there to test it.
        let is_around = |other: &Unit| {
            let home = other.home.as_ref();
            !other.is_broken
                && (is_conventional(&other.path) || start.claim == Claim::Aside)
                && start.claim != Claim::Conventional
                && home.is_some_and(|it| start.home != *it && start.home.starts_with(it))
        };
        if !(compiler.lacks_a_header(index) && units.iter().any(is_around)) {
            starts.push(start);
        }
    }
    if starts.is_empty() {
        let mut all = Lineup::default();
        all.needed.extend(0..sources.len());
        let variant = Variant::new(sources, Ok(compiler.recipe(&all, &units, None)));
        starts
            .push(EntryPoint { claim: Claim::None, ..EntryPoint::new(sources[0], vec![variant]) });
    }
    Ok(starts)
}

fn is_a_unit_test(text: &str) -> bool {
    static FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r#"(?m)^\s*#\s*include\s*(?:<check\.h|["<](?:[^">]*/)?(?:(?:gtest|gmock|criterion|catch2|CUnit|cppunit|boost/test)/|(?:unity|doctest|catch|cmocka)\.h))"#,
        )
    });
    FRAMEWORK.is_match(text)
}

fn is_cpp(path: &str) -> bool {
    Language::of_file(path.as_ref()) == Some(Language::Cpp)
}

/// How well a folder of headers goes with a source's.
fn nearness(headers: &Path, sources: &Path) -> (usize, bool) {
    let shared = headers.iter().zip(sources).take_while(|(one, other)| one == other).count();
    (shared, headers == home_of(sources).join("include"))
}

impl<'a> Compiler<'a> {
    fn new(survey: &'a Survey, sources: &'a [&'a str]) -> Self {
        let headers: Vec<&str> =
            survey.files.iter().map(AsRef::as_ref).filter(|path| is_header(path)).collect();
        let above = headers.iter().flat_map(|header| folder_of(header).ancestors());
        let header_folders: BTreeSet<&Path> = above.collect();
        let folders: BTreeSet<&Path> = sources.iter().map(|source| folder_of(source)).collect();
        let list = |(index, own): (usize, &&Path)| {
            let mut in_order = Vec::from_iter(&header_folders);
            in_order.sort_by_cached_key(|folder| std::cmp::Reverse(nearness(folder, own)));
            let nearest = in_order.into_iter().take(MOST_HEADER_FOLDERS).map(word);
            let options: String =
                nearest.map(|it| format!("-iquote {it} -idirafter {it}\n")).collect();
            work_file(&format!("headers-{index}"), options)
        };
        let search_lists = folders.iter().enumerate().map(list).collect();
        Self {
            survey,
            sources,
            headers,
            folders: folders.into_iter().collect(),
            search_lists,
            is_all_cpp: false,
        }
    }

    /// `first` is a folder of headers to look in before any other.
    fn command(&self, index: usize, object: &str, first: Option<&Path>) -> String {
        let source = self.sources[index];
        let compiler =
            if self.is_all_cpp || is_cpp(source) { "c++ $CXXFLAGS" } else { "cc $CFLAGS -fcommon" };
        let first = first
            .map(|folder| format!(" -iquote {0} -idirafter {0}", word(folder)))
            .unwrap_or_default();
        let list = self.folders.binary_search(&folder_of(source)).unwrap_or_default();
        let kind = if self.is_all_cpp || is_cpp(source) { "c++" } else { "c" };
        format!(
            "{compiler}{first} @{WORK}/headers-{list} -fno-lto -c -x {kind} {} -o {object}",
            word(source)
        )
    }

    /// The project's files that each source includes, and its names.
    fn look(&self) -> Result<(Vec<Vec<String>>, Vec<Unit>), BuildFailure> {
        self.compile_all()?;
        let list = |index: usize| self.survey.dependencies(&format!("{index}.d"));
        let included: Vec<Vec<String>> = (0..self.sources.len()).map(list).collect();
        let units = self.units(&included);
        Ok((included, units))
    }

    fn compile_all(&self) -> Result<(), BuildFailure> {
        let line = |index: usize| {
            let own = format!("{WORK}/{index}");
            let compile = self.command(index, &format!("{own}.o"), None);
            format!("{compile} -MD -MF {own}.d 2>{own}.log")
        };
        let mut lines = vec![format!("rm -f {WORK}/*.o")];
        lines.extend((0..self.sources.len()).map(line));
        lines.push("true".into());
        let label = if self.sources.iter().any(|source| is_cpp(source)) { "c++" } else { "cc" };
        self.survey.ask(script(label, &lines, self.search_lists.clone()))
    }

    fn units(&self, included: &[Vec<String>]) -> Vec<Unit> {
        let mut units: Vec<Unit> = (0..self.sources.len()).map(|index| self.unit(index)).collect();
        let defined: BTreeSet<String> =
            units.iter().flat_map(|unit| unit.defines.clone()).collect();
        let needed: BTreeSet<String> = units.iter().flat_map(|unit| unit.needs.clone()).collect();
        let by_others = included.iter().zip(self.sources);
        let fragments: BTreeSet<&String> =
            by_others.flat_map(|(list, own)| list.iter().filter(move |it| it != own)).collect();
        let headers = fragments.iter().filter(|path| is_header(path));
        let header_stems: BTreeSet<&str> = headers.map(|path| stem_of(path)).collect();
        for unit in &mut units {
            let is_whole = !fragments.contains(&unit.path);
            let mut may_start = unit.defines.contains("main");
            if unit.is_broken && is_whole {
                let text = self.survey.text(&unit.path);
                let functions = seems_to_define(&text, header_stems.contains(stem_of(&unit.path)));
                let is_one =
                    |symbol: &&String| functions.iter().any(|name| is_symbol_of(symbol, name));
                unit.offers = defined.iter().filter(is_one).cloned().collect();
                unit.may_define = needed.iter().filter(is_one).cloned().collect();
                may_start = words_of(&text).any(|word| word == "main") && !is_a_unit_test(&text);
            }
            // One with the name of a start may have been meant as one, unless it is a part of another.
            may_start |= is_conventional(&unit.path)
                && is_whole
                && unit.defines.is_disjoint(&needed)
                && (!unit.defines.is_empty() || unit.is_broken);
            if may_start {
                unit.home = Some(home_of(folder_of(&unit.path)));
            }
        }
        let text_of = |path: &str| self.survey.text(path);
        keep_copies_from_standing_in(&mut units, text_of, |path| home_of(folder_of(path)));
        units
    }

    fn unit(&self, index: usize) -> Unit {
        let name = format!("{WORK}/{index}.o");
        let object = self.survey.bytes(&name);
        let is_broken = object.is_empty();
        let digest = if is_broken { None } else { Some(blake3::hash(&object)) };
        let mut unit =
            Unit { path: self.sources[index].into(), is_broken, digest, ..Unit::default() };
        for (name, linkage) in
            self.survey.file(&name).iter().flat_map(|it| executable::global_names(it))
        {
            match linkage {
                Linkage::Needs => unit.needs.insert(name),
                Linkage::Offers => unit.offers.insert(name),
                Linkage::Defines => unit.defines.insert(name),
            };
        }
        unit
    }

    fn lacks_a_header(&self, index: usize) -> bool {
        self.survey.answer(&format!("{index}.log")).contains("fatal error")
    }

    fn recipe(&self, lineup: &Lineup, units: &[Unit], first: Option<&Path>) -> Recipe {
        let suffix = if first.is_some() { "-again" } else { "" };
        let object = |index: &usize| format!("{WORK}/{index}{suffix}.o");
        let compile = |index: &usize| {
            format!("[ -f {0} ] || {1}", object(index), self.command(*index, &object(index), first))
        };
        let mut lines: Vec<String> =
            lineup.needed.iter().map(|it| compile(it) + " || exit").collect();
        lines.extend(lineup.spares.iter().map(|index| compile(index) + " 2>/dev/null"));
        let has_cpp = lineup.all().any(|index| is_cpp(self.sources[index]));
        let (linker, flags) =
            if has_cpp { ("c++", "$CFLAGS $CXXFLAGS") } else { ("cc", "$CFLAGS") };
        let product = self.survey.product();
        let archives = self.survey.files.iter().filter(|path| self.is_archive(path));
        let libraries: String = archives.map(|path| format!(" {}", word(path))).collect();
        // A committed library may not be position-independent.
        let position = if libraries.is_empty() { "" } else { " -no-pie" };
        let link = |objects: Vec<String>| {
            let (target, objects) = (word(&product), objects.join(" "));
            format!(
                "{linker} {flags}{position} -o {target} {objects}{libraries} $LDFLAGS -lm -pthread"
            )
        };
        lines.push(format!("mkdir -p {}", word(folder_of(&product))));
        if !lineup.borrowed.is_empty() {
            // Another project's function must not replace the C library's of that name.
            let own = lineup.all().filter(|unit| !lineup.borrowed.contains(unit));
            lines.push(link(own.map(|it| object(&it)).collect()) + " 2>/dev/null && exit");
        }
        if !lineup.spares.is_empty() {
            lines.push(link(lineup.all().map(|it| object(&it)).collect()) + " 2>/dev/null && exit");
            lines.push(format!(": >{WORK}/{NEEDED_ONLY}"));
        }
        let needed = link(lineup.needed.iter().map(object).collect());
        lines.push(format!("{needed} 2>{WORK}/link.log && exit"));
        // What is missing most likely lies in a source that did not compile.
        let wanted: BTreeSet<&String> =
            lineup.needed.iter().flat_map(|&it| &units[it].needs).collect();
        let is_suspect = |&index: &usize| {
            units[index].may_define.iter().any(|symbol| wanted.contains(symbol))
                || !self.lacks_a_header(index)
        };
        let broken = (0..units.len()).filter(|&index| units[index].is_broken).filter(is_suspect);
        lines.extend(broken.map(|index| self.command(index, "/dev/null", None)));
        lines.push(format!("cat {WORK}/link.log; exit 1"));
        Recipe {
            product,
            interpreter: Some(Vec::new()),
            ..script(linker, &lines, self.search_lists.clone())
        }
    }

    fn is_archive(&self, path: &String) -> bool {
        let from_top = self.survey.workshop.site.project.join(path);
        path.ends_with(".a")
            && (self.survey.is_staffs(path)
                || self.survey.workshop.copied.objects.iter().any(|it| from_top == Path::new(it)))
    }

    /// A header that was searched for may have a namesake elsewhere, which gives another program.
    fn with_other_headers(
        &self,
        variant: &mut Variant,
        lineup: &Lineup,
        units: &[Unit],
    ) -> Vec<Variant> {
        let own = folder_of(self.sources[lineup.needed[0]]);
        let is_beside = |header: &str| {
            lineup.needed.iter().any(|&it| folder_of(self.sources[it]) == folder_of(header))
        };
        let is_anothers = |header: &str| {
            let homes = units.iter().filter_map(|unit| unit.home.as_ref());
            homes
                .filter(|home| !own.starts_with(home))
                .any(|home| Path::new(header).starts_with(home))
        };
        let used =
            self.headers.iter().filter(|it| variant.sources.iter().any(|source| source == *it));
        let (mut others, mut taken) = (Vec::new(), BTreeSet::new());
        for &header in used.filter(|header| !is_beside(header)) {
            let is_rival = |it: &&&str| {
                has_same_name(it, header)
                    && !is_anothers(it)
                    && !variant.sources.iter().any(|source| source == **it)
                    && self.survey.bytes(it) != self.survey.bytes(header)
            };
            for &rival in self.headers.iter().filter(is_rival) {
                let is_as_near =
                    nearness(folder_of(rival), own) >= nearness(folder_of(header), own);
                taken.insert(header.to_owned());
                others.push(Variant {
                    choices: [&variant.choices[..], &[rival.into()]].concat(),
                    is_preferred: variant.is_preferred && is_as_near,
                    ..Variant::new(
                        &variant.sources,
                        Ok(self.recipe(lineup, units, Some(folder_of(rival)))),
                    )
                });
            }
        }
        variant.choices.extend(taken);
        others
    }
}

/// A source that does not compile has no symbols. What its text seems to define never picks a
/// file: it only keeps a copy from standing in for this one unasked.
fn seems_to_define(text: &str, has_a_header: bool) -> BTreeSet<String> {
    static HEAD: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"(?m)(?:^|[\w*&>][\s*&]+|::~?)(\w+)\s*\("));
    if has_a_header {
        return words_of(text).map(Into::into).collect();
    }
    let has_a_body = |rest: &str| {
        let mut ahead = rest.chars().take(1000);
        let head: String = ahead.by_ref().take_while(|&letter| letter != ';').collect();
        head.contains('{') || head.contains("return")
    };
    let heads = HEAD.captures_iter(text).filter_map(|found| found.get(1));
    heads.filter(|name| has_a_body(&text[name.end()..])).map(|name| name.as_str().into()).collect()
}

fn is_symbol_of(symbol: &str, function: &str) -> bool {
    symbol == function
        || symbol.starts_with("_Z") && symbol.contains(&format!("{}{function}", function.len()))
}
