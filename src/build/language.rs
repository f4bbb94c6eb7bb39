//! Works out how to build and start sources that come with no build of their own.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::outcome::BuildFailure;
use crate::files::{is_named_as_a_spare, listing, names_in, own_files};
use crate::model::{Language, Review, fixed_pattern, is_header};
use crate::sys::files;

const LARGEST_SOURCE_READ: u64 = 1 << 20;
/// Where a build puts what is not the program.
const WORK: &str = ".grader-build";

static C_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r#"(?s)"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/"#));
static C_MAIN: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?m)(?:\b(?:int|void|auto|signed|int32_t|fn)\s+|^)main\s*\([^;{]*\{")
});
static JAVA_PACKAGE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\bpackage\s+([\w.]+)\s*;"));
static JAVA_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"\b(?:class|enum|record|interface)\s+(\w+)|\bvoid\s+main\s*\(|[{}]")
});

pub struct Recipe {
    /// For the shell, in the project's folder.
    pub command: String,
    /// What messages call the command.
    pub label: String,
    /// The file to run afterwards, from the project's folder.
    pub product: String,
    /// The words to put before that file, in place of the suite's interpreter.
    pub interpreter: Option<Vec<String>>,
}

struct Candidate {
    /// From the project's folder.
    path: String,
    language: Language,
    /// Without comments and strings, where the language has C's.
    text: String,
}

impl Candidate {
    fn read(file: &Path, path: String) -> Option<Self> {
        let language = Language::of_file(file)?;
        let bytes = files::head(file, LARGEST_SOURCE_READ).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let text = if !language.is_interpreted() {
            C_COMMENT.replace_all(&text, " ")
        } else {
            text.as_ref().into()
        };
        Some(Self { path, language, text: text.into() })
    }

    fn stem(&self) -> &str {
        Path::new(&self.path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    fn can_start(&self) -> bool {
        self.language.is_interpreted() || C_MAIN.is_match(&self.text)
    }

    fn is_extra(&self) -> bool {
        let lower = self.path.to_lowercase();
        let mut words = lower.split(|letter: char| !letter.is_alphabetic());
        is_named_as_a_spare(&self.path)
            || words
                .any(|word| ["test", "tests", "example", "examples", "cmakefiles"].contains(&word))
    }

    fn is_imported_by(&self, other: &Self) -> bool {
        let names_it = |line: &str| {
            line.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
                .any(|word| word == self.stem())
        };
        let imports = |line: &&str| {
            ["import", "require", "source "].iter().any(|word| line.contains(word))
                || line.starts_with(". ")
        };
        self.language.is_interpreted()
            && self.path != other.path
            && other.text.lines().filter(imports).any(names_it)
    }
}

/// Whether a source file could be a whole program. `None` for a file in no known language.
pub fn starts_a_program(path: &Path) -> Option<bool> {
    Candidate::read(path, String::new()).map(|source| source.can_start())
}

/// `binary` is empty if the suite names none.
pub fn recipe(allowed: &[Language], project: &Path, binary: &str) -> Result<Recipe, BuildFailure> {
    let files = own_files(project).filter(|entry| entry.file_type().is_file());
    let paths: Vec<String> = files
        .filter_map(|entry| Some(entry.path().strip_prefix(project).ok()?.to_str()?.into()))
        .collect();
    let is_wanted = |language: Language| {
        allowed.contains(&language) || language == Language::C && allowed.contains(&Language::Cpp)
    };
    let sources: Vec<Candidate> = paths
        .iter()
        .filter(|path| Language::of_file(Path::new(path)).is_some_and(is_wanted))
        .filter_map(|path| Candidate::read(&project.join(path), path.clone()))
        .collect();
    if sources.is_empty() {
        let names: Vec<String> = allowed.iter().map(Language::to_string).collect();
        return Err(BuildFailure::Lacks {
            name: format!("sources in {}", names.join(" or ")),
            found: names_in(project),
        });
    }
    let main = entry_point(&sources, binary)?;
    let output =
        if binary.is_empty() || project.join(binary).exists() { ".grader-program" } else { binary };
    let compiled = |command: String, label: &str| Recipe {
        command,
        label: label.into(),
        product: output.into(),
        interpreter: Some(Vec::new()),
    };
    let script = |interpreter: &str| Recipe {
        command: ":".into(),
        label: interpreter.into(),
        product: main.path.clone(),
        interpreter: Some(vec![interpreter.into()]),
    };
    let (target, main_file) = (word(output), word(&main.path));
    Ok(match main.language {
        Language::C | Language::Cpp => {
            let (command, linker) = c_command(&sources, main, &paths, &target);
            compiled(command, linker)
        }
        Language::Rust if project.join("Cargo.toml").exists() => compiled(
            format!(
                "cargo install --quiet --offline --path . --root {WORK} --target-dir {WORK} && cp {WORK}/bin/* {target}"
            ),
            "cargo",
        ),
        Language::Rust => compiled(
            format!("rustc --edition 2021 -O --crate-name program -o {target} {main_file}"),
            "rustc",
        ),
        Language::Java => Recipe {
            command: java_command(&sources, main),
            label: "javac".into(),
            product: format!("{WORK}/program.jar"),
            interpreter: Some(vec!["java".into(), "-jar".into()]),
        },
        Language::Python => script("python3"),
        Language::JavaScript => script("node"),
        Language::Shell => script("bash"),
    })
}

/// A path as one word that no tool takes for an option.
fn word(path: &str) -> String {
    let path = if path.starts_with(['-', '@']) { format!("./{path}") } else { path.into() };
    shlex::try_quote(&path).unwrap_or_default().into()
}

/// The file where the program starts. With no `main` at all, the compiler is left to say so.
fn entry_point<'a>(sources: &'a [Candidate], binary: &str) -> Result<&'a Candidate, BuildFailure> {
    /// Past this many scripts, which imports which is not looked into.
    const MOST_COMPARED: usize = 200;
    let named = Path::new(binary).file_stem().and_then(|stem| stem.to_str());
    let rank = |source: &Candidate| {
        let is_imported = sources.len() <= MOST_COMPARED
            && sources.iter().any(|other| source.is_imported_by(other) && !other.is_extra());
        let is_main = ["main", "__main__", "index"].contains(&&*source.stem().to_lowercase());
        (
            source.is_extra(),
            // A script beside a program is usually there to build or try it.
            source.language == Language::Shell && Some(source.stem()) != named,
            !source.can_start(),
            is_imported,
            Some(source.stem()) != named,
            !is_main,
            source.language.is_interpreted(),
            source.path.matches('/').count(),
        )
    };
    let ranks: Vec<_> = sources.iter().map(rank).collect();
    let best = ranks.iter().min();
    let equals: Vec<&Candidate> = sources
        .iter()
        .zip(&ranks)
        .filter(|&(_, rank)| Some(rank) == best)
        .map(|(source, _)| source)
        .collect();
    if equals.len() == 1 || !equals[0].can_start() {
        return Ok(equals[0]);
    }
    let names: Vec<String> = equals.iter().map(|source| source.path.clone()).collect();
    let review = Review {
        reason: format!("The program could start in any of {}.", listing(&names)),
        next_step:
            "Name the file that starts it main, or remove the others; staff can do so with --fixes."
                .into(),
    };
    Err(BuildFailure::Doubtful(review, None))
}

/// The command, and the compiler that links. The other sources go through an archive, so that a
/// spare copy or a file that nothing uses does no harm, as it did none in the student's own build.
fn c_command(
    sources: &[Candidate],
    main: &Candidate,
    paths: &[String],
    target: &str,
) -> (String, &'static str) {
    let headers = paths.iter().filter(|path| is_header(Path::new(path)));
    let folders: BTreeSet<&str> =
        headers.map(|path| path.rsplit_once('/').map_or(".", |(folder, _)| folder)).collect();
    let includes: String =
        folders.iter().map(|folder| format!(" -iquote {0} -idirafter {0}", word(folder))).collect();
    let mut others: Vec<&Candidate> = sources
        .iter()
        .filter(|source| {
            matches!(source.language, Language::C | Language::Cpp)
                && !source.can_start()
                && source.path != main.path
        })
        .collect();
    others.sort_by_key(|source| source.is_extra());
    let is_cpp = |source: &&Candidate| source.language == Language::Cpp;
    let linker = if is_cpp(&main) || others.iter().any(is_cpp) { "c++" } else { "cc" };
    let compile = |source: &Candidate, object: &str| {
        let function = if is_cpp(&source) { "in_cpp" } else { "in_c" };
        format!("{function} {} {WORK}/{object}.o", word(&source.path))
    };
    let mut lines = vec![
        format!("mkdir {WORK} || exit"),
        format!("in_c() {{ cc $CFLAGS -fcommon{includes} -c \"$1\" -o \"$2\"; }}"),
        format!("in_cpp() {{ c++ $CXXFLAGS{includes} -c \"$1\" -o \"$2\"; }}"),
        compile(main, "main") + " || exit",
    ];
    lines.extend(
        others
            .iter()
            .enumerate()
            .map(|(index, source)| compile(source, &format!("part{index:05}"))),
    );
    let libraries: String = paths
        .iter()
        .filter(|path| path.ends_with(".a"))
        .map(|path| format!(" {}", word(path)))
        .collect();
    // A committed library may not be position-independent.
    let position = if libraries.is_empty() { "" } else { " -no-pie" };
    let parts = if others.is_empty() { String::new() } else { format!(" {WORK}/parts.a") };
    if !others.is_empty() {
        lines.push(format!("ar rcs{parts} {WORK}/part*.o"));
    }
    lines.push(format!(
        "{linker}{position} -o {target} {WORK}/main.o{parts}{libraries} $LDFLAGS -lm -pthread"
    ));
    (lines.join("\n"), linker)
}

fn java_command(sources: &[Candidate], main: &Candidate) -> String {
    let is_part = |source: &&Candidate| {
        source.language == Language::Java && (source.path == main.path || !source.is_extra())
    };
    let files: Vec<String> =
        sources.iter().filter(is_part).map(|source| word(&source.path)).collect();
    let package = JAVA_PACKAGE
        .captures(&main.text)
        .map(|found| format!("{}.", &found[1]))
        .unwrap_or_default();
    let class = word(&(package + main_class(main)));
    format!(
        "javac -encoding UTF-8 -d {WORK}/classes {} && jar cfe {WORK}/program.jar {class} -C {WORK}/classes .",
        files.join(" ")
    )
}

/// The outermost class around `main`, which need not be named after its file.
fn main_class(main: &Candidate) -> &str {
    let (mut depth, mut class) = (0, main.stem());
    for found in JAVA_CLASS.captures_iter(&main.text) {
        match (&found[0], found.get(1)) {
            ("{", _) => depth += 1,
            ("}", _) => depth -= 1,
            (_, Some(name)) if depth == 0 => class = name.as_str(),
            (_, Some(_)) => {}
            (_, None) => break,
        }
    }
    class
}
