//! Java. Javac's own parser says which classes each file has, which have `main`, and what it names.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::NEEDED_ONLY;
use super::linking::{Expectation, Lineup, Linker, Unit, keep_copies_from_standing_in};
use super::start::{Claim, EntryPoint, Variant, folder_of, home_of, is_conventional, stem_of};
use super::survey::{Survey, script, word, work_file};
use crate::build::WORK;
use crate::build::outcome::BuildFailure;
use crate::files::name_of;
use crate::model::{Fixture, Recipe, fixed_pattern};

const MANIFESTS: [&str; 5] =
    ["manifest.mf", "pom.xml", "build.gradle", "build.gradle.kts", "project.properties"];

/// What the parser found in one file.
#[derive(Default)]
struct Parsed {
    /// With a dot after it, unless it is empty.
    package: String,
    imports: Vec<String>,
    classes: Vec<String>,
    mains: Vec<String>,
    names: Vec<String>,
    is_broken: bool,
}

pub fn starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    // Programs run from the class path, where a module's declaration has no place.
    let sources: Vec<&str> =
        sources.iter().copied().filter(|path| stem_of(path) != "module-info").collect();
    let parsed = parse(survey, &sources)?;
    let roots: Vec<PathBuf> =
        sources.iter().zip(&parsed).map(|(path, file)| root_of(survey, path, file)).collect();
    let packages: BTreeSet<&str> = parsed.iter().map(|file| &*file.package).collect();
    let mut units: Vec<Unit> = (0..sources.len())
        .map(|at| unit(survey, sources[at], &parsed[at], &roots[at], &packages))
        .collect();
    let place = |path: &str| sources.iter().position(|it| *it == path).unwrap_or_default();
    let is_used = |at: usize| {
        let mut others = units.iter().filter(|other| other.defines.is_disjoint(&units[at].defines));
        others.any(|other| !other.needs.is_disjoint(&units[at].defines))
    };
    // One with the name of a start may have been meant as one, unless it is a part of another.
    let is_meant =
        |&at: &usize| is_conventional(sources[at]) && !units[at].defines.is_empty() && !is_used(at);
    for at in (0..sources.len()).filter(is_meant).collect::<Vec<_>>() {
        units[at].home = Some(home_of(&roots[at]));
    }
    let text_of = |path: &str| survey.text(path);
    keep_copies_from_standing_in(&mut units, text_of, |path| home_of(&roots[place(path)]));
    let stubs = stubs(&parsed, &packages);
    let has_its_name = |at: usize| parsed[at].classes.iter().any(|it| it == stem_of(sources[at]));
    let is_expected = |lineup: &Lineup, at: usize| Expectation {
        by_name: has_its_name(at),
        by_place: roots[at] == roots[lineup.needed[0]],
    };
    let (linker, named) = (Linker::new(&units, &is_expected), named_by_manifests(survey));
    let mut starts = Vec::new();
    for (index, (path, file)) in sources.iter().zip(&parsed).enumerate() {
        let Some(home) = &units[index].home else { continue };
        let only = [file.classes.first().cloned().unwrap_or(stem_of(path).into())];
        let mains = if file.mains.is_empty() { &only[..] } else { &file.mains };
        for main in mains {
            let class = format!("{}{main}", file.package);
            let variants = linker
                .variants(index, |it| recipe(survey, it, &sources, &stubs, &class, &roots[index]));
            let mut start =
                EntryPoint::new(path, variants.into_iter().map(|(_, variant)| variant).collect());
            let has_a_proper_file =
                |at: usize| has_its_name(at) && units[at].defines.contains(&class);
            if main != stem_of(path) && mains.iter().any(|other| other == stem_of(path))
                || !has_its_name(index) && (0..units.len()).any(has_a_proper_file)
            {
                start.claim = Claim::Aside;
            } else if named.contains(&class) {
                start.claim = Claim::Named;
            }
            start.detail = if mains.len() > 1 { format!(" (class {main})") } else { String::new() };
            starts.push(EntryPoint { home: home.clone(), ..start });
        }
    }
    if starts.is_empty() && !sources.is_empty() {
        let mut all = Lineup::default();
        all.needed.extend(0..sources.len());
        let variant = Variant::new(
            &sources,
            Ok(recipe(survey, &all, &sources, &stubs, stem_of(sources[0]), &roots[0])),
        );
        starts
            .push(EntryPoint { claim: Claim::None, ..EntryPoint::new(sources[0], vec![variant]) });
    }
    Ok(starts)
}

fn parse(survey: &Survey, sources: &[&str]) -> Result<Vec<Parsed>, BuildFailure> {
    /// No file of a student's has a part in compiling it.
    static CLASS: OnceLock<Vec<u8>> = OnceLock::new();
    let (file, mut lines) = match CLASS.get() {
        Some(class) => (work_file("survey/Survey.class", class.clone()), Vec::new()),
        None => (
            work_file("survey/Survey.java", include_str!("Survey.java")),
            vec![format!("javac -proc:none -cp {WORK}/survey {WORK}/survey/Survey.java || exit")],
        ),
    };
    let paths: Vec<String> = sources.iter().map(word).collect();
    let java = "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss16m";
    lines.push(format!("{java} -cp {WORK}/survey Survey {} >{WORK}/facts", paths.join(" ")));
    survey.ask(script("javac", &lines, [file].into()))?;
    CLASS.get_or_init(|| survey.bytes(&format!("{WORK}/survey/Survey.class")));

    let mut parsed: Vec<Parsed> = sources.iter().map(|_| Parsed::default()).collect();
    for line in survey.answer("facts").lines() {
        let [place, kind, name] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let Some(file) = place.parse().ok().and_then(|at: usize| parsed.get_mut(at)) else {
            continue;
        };
        match kind {
            "package" => file.package = format!("{name}."),
            "import" => file.imports.push(name.into()),
            "class" => file.classes.push(name.into()),
            "main" => file.mains.push(name.into()),
            "name" => file.names.push(name.into()),
            _ => file.is_broken = true,
        }
    }
    Ok(parsed)
}

/// The folder that the file's package starts from, which may be above the project's.
fn root_of(survey: &Survey, path: &str, file: &Parsed) -> PathBuf {
    let (folder, package) = (folder_of(path), file.package.replace('.', "/"));
    let is_in_place = survey.workshop.site.project.join(folder).ends_with(&package);
    let up = "../".repeat(if is_in_place { package.matches('/').count() } else { 0 });
    let root = path_clean::clean(folder.join(up));
    if root == Path::new(".") { PathBuf::new() } else { root }
}

fn unit(
    survey: &Survey,
    path: &str,
    file: &Parsed,
    root: &Path,
    packages: &BTreeSet<&str>,
) -> Unit {
    let whole_packages = file.imports.iter().filter_map(|import| import.strip_suffix('*'));
    let scopes: Vec<&str> = whole_packages.chain([&*file.package]).collect();
    let meanings = |name: &String| -> Vec<String> {
        if name.contains('.') {
            vec![name.clone()]
        } else {
            scopes.iter().map(|it| format!("{it}{name}")).collect()
        }
    };
    let is_at_hand = |import: &String| {
        import.starts_with("java")
            || import.match_indices('.').any(|(at, _)| packages.contains(&import[..=at]))
    };
    let text = survey.bytes(path);
    // An error can hide `main` from the parser.
    let may_start = file.is_broken && memchr::memmem::find(&text, b" main").is_some();
    let is_a_test = |import: &String| {
        ["org.junit.", "junit.", "org.testng."].iter().any(|it| import.starts_with(it))
    };
    let may_start = (may_start || !file.mains.is_empty()) && !file.imports.iter().any(is_a_test);
    Unit {
        path: path.into(),
        defines: file.classes.iter().map(|class| format!("{}{class}", file.package)).collect(),
        needs: file.names.iter().flat_map(meanings).collect(),
        home: if may_start { Some(home_of(root)) } else { None },
        is_broken: file.is_broken || !file.imports.iter().all(is_at_hand),
        digest: Some(blake3::hash(&text)),
        ..Unit::default()
    }
}

/// A class for each of the student's packages that is imported whole. Javac wants such a package to
/// have one, even where the program needs none of it.
fn stubs(parsed: &[Parsed], packages: &BTreeSet<&str>) -> BTreeMap<String, Fixture> {
    let imported =
        parsed.iter().flat_map(|file| &file.imports).filter_map(|it| it.strip_suffix('*'));
    let stub = |package: &str| {
        let name = package.trim_end_matches('.');
        work_file(&format!("{package}stub.java"), format!("package {name}; class $Stub {{}}"))
    };
    imported.filter(|package| packages.contains(package)).map(stub).collect()
}

/// The classes that Maven, Gradle, NetBeans or a jar would start.
fn named_by_manifests(survey: &Survey) -> BTreeSet<String> {
    static MAIN_CLASS: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"(?i)main[.-]?class\w*\W+(?:set\W+)?([\w.$]+)"));
    let is_manifest = |path: &&String| MANIFESTS.contains(&&*name_of(path.as_ref()).to_lowercase());
    let mut named = BTreeSet::new();
    for text in survey.files.iter().filter(is_manifest).map(|path| survey.text(path)) {
        named.extend(MAIN_CLASS.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    named
}

/// The program is a jar that holds only a manifest. Its class path has the classes, the folders in
/// which an IDE finds resources, and the submission's own libraries.
fn recipe(
    survey: &Survey,
    lineup: &Lineup,
    sources: &[&str],
    stubs: &BTreeMap<String, Fixture>,
    class: &str,
    root: &Path,
) -> Recipe {
    let home = home_of(root);
    let resources = [root.join("../resources"), home.join("resources"), home.join("res")];
    let resources =
        resources.iter().map(path_clean::clean).filter(|it| survey.project.join(it).is_dir());
    let folders = [root.to_owned()].into_iter().chain(resources).map(|folder| (folder, "/"));
    let jars = survey.files.iter().filter(|path| path.ends_with(".jar"));
    let jars = jars.filter(|jar| !holds_class(survey, jar, class));
    let (mut files, mut class_path) = (stubs.clone(), Vec::new());
    for (index, (path, ending)) in folders.chain(jars.map(|jar| (jar.into(), ""))).enumerate() {
        let target = Path::new("..").join(path).display().to_string();
        files.insert(format!("{WORK}/path-{index}"), Fixture::Link(target));
        class_path.push(format!("path-{index}{ending}"));
    }
    let continued: String = class_path.iter().map(|entry| format!("\n  {entry}")).collect();
    let manifest =
        format!("Manifest-Version: 1.0\nMain-Class: {class}\nClass-Path: classes/{continued}\n");
    files.extend([work_file("program.jar", jar_of(&manifest).unwrap_or_default())]);

    let class_path: Vec<String> =
        class_path.iter().map(|entry| format!("{WORK}/{entry}")).collect();
    let compile = |units: &mut dyn Iterator<Item = usize>| {
        let paths: Vec<String> = units
            .map(|index| sources[index])
            .chain(stubs.keys().map(AsRef::as_ref))
            .map(word)
            .collect();
        format!(
            "javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -proc:none -sourcepath {WORK}/classes -cp {} -d {WORK}/classes {}",
            class_path.join(":"),
            paths.join(" ")
        )
    };
    let mut lines = vec![format!("mkdir -p {WORK}/classes")];
    if !lineup.spares.is_empty() {
        lines.push(compile(&mut lineup.all()) + " >/dev/null 2>&1 && exit");
        lines.push(format!(": >{WORK}/{NEEDED_ONLY}"));
    }
    lines.push(compile(&mut lineup.needed.iter().copied()));
    Recipe {
        product: format!("{WORK}/program.jar"),
        interpreter: Some(vec!["java".into(), "-jar".into()]),
        ..script("javac", &lines, files)
    }
}

/// Such a jar is an earlier build of the program, and no library.
fn holds_class(survey: &Survey, jar: &str, class: &str) -> bool {
    let archive = zip::ZipArchive::new(Cursor::new(survey.bytes(jar)));
    archive.is_ok_and(|it| it.index_for_name(&(class.replace('.', "/") + ".class")).is_some())
}

fn jar_of(manifest: &str) -> zip::result::ZipResult<Vec<u8>> {
    let mut jar = ZipWriter::new(Cursor::new(Vec::new()));
    jar.start_file("META-INF/MANIFEST.MF", SimpleFileOptions::default())?;
    jar.write_all(manifest.as_bytes())?;
    Ok(jar.finish()?.into_inner())
}
