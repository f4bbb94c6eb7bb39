//! The numbered tests of the OSTEP course's runner: `N.run` and what lies beside it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::draft::{ANY_LANGUAGE, Draft, at_line, files_below};
use crate::case_text::one_line;
use crate::model::{CommandError, Points};

const PREFACE: &str = "\
[group]
shared_folder = true

[defaults]
files.tests = { dir = \"tests\" }
files.tests-out = { dir = true }
";

pub fn holds_tests(folder: &Path) -> bool {
    folder.join("1.run").is_file()
}

/// The runner gives `eval` the file's words, so its lines and spaces become single spaces.
fn command(draft: &mut Draft, path: &Path) -> Result<Option<String>, CommandError> {
    let text = if path.is_file() { Some(draft.read_text(path)?) } else { None };
    Ok(text
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|text| !text.is_empty()))
}

/// The runner's shell is bash, which only matters past plain words, pipes and redirections.
fn as_toml(command: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " ./_-|<>;=,'".contains(letter);
    if command.chars().all(is_plain)
        && !command.contains("<<")
        && !command.contains("echo")
        && !command.contains("source")
    {
        one_line(command)
    } else {
        format!("[\"bash\", \"-c\", {}]", one_line(command))
    }
}

/// Safe to follow with more, even if it ends in a comment or an `&`.
fn evaluated(command: &str) -> String {
    if command.contains(['#', '&']) || command.ends_with(';') {
        format!("eval {}", shlex::try_quote(command).unwrap_or_default())
    } else {
        command.into()
    }
}

pub fn read(tests: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let (mut cases, mut programs, mut has_a_case) = (String::new(), BTreeSet::new(), false);
    let count = (1..).take_while(|number| tests.join(format!("{number}.run")).is_file()).count();
    for number in 1..=count {
        let test = NumberedTest::read(tests, number, draft)?;
        programs.extend(
            test.run
                .split([' ', ';', '|', '(', '&'])
                .filter_map(|word| word.strip_prefix("./"))
                .filter(|name| !name.contains('/'))
                .map(String::from),
        );
        match test.flaw() {
            None => {
                cases += &test.case(draft)?;
                has_a_case = true;
            }
            Some(reason) => {
                let place = at_line(&test.file("run"), 1);
                cases += &draft.by_hand(&place, &number.to_string(), Points::ONE, reason);
                cases += &test.unjudged_case();
            }
        }
    }
    for path in files_below(tests, tests)? {
        let is_a_command = path.extension().is_some_and(|ending| ending == "run");
        if is_a_command && !(1..=count).any(|number| path == tests.join(format!("{number}.run"))) {
            let stop = format!("the course's runner stops at the missing {}.run", count + 1);
            draft.note(at_line(&path, 1), format!("this is no test, since {stop}"));
        }
    }
    if !has_a_case {
        return Err(draft.nothing_left(tests));
    }
    draft.copy_folder(tests, tests, "tests")?;
    let build = match Vec::from_iter(programs)[..] {
        [ref only] => format!("binary = {}\n{ANY_LANGUAGE}", one_line(only)),
        _ => "\n[build]\ncommand = \"make\"\n".into(),
    };
    draft.settings = format!("exclude = [\"tests\"]\nlimits.time = \"10s\"\n{build}");
    draft.write("cases.toml", PREFACE.to_owned() + &cases);
    Ok(())
}

struct NumberedTest<'a> {
    tests: &'a Path,
    number: usize,
    run: String,
    pre: Option<String>,
    post: Option<String>,
    code: Option<u8>,
}

impl<'a> NumberedTest<'a> {
    fn read(tests: &'a Path, number: usize, draft: &mut Draft) -> Result<Self, CommandError> {
        let mut text = |ending: &str| command(draft, &tests.join(format!("{number}.{ending}")));
        let (run, pre, post) = (text("run")?.unwrap_or_default(), text("pre")?, text("post")?);
        let code = text("rc")?.and_then(|code| code.parse().ok());
        Ok(Self { tests, number, run, pre, post, code })
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.tests.join(format!("{}.{ending}", self.number))
    }

    fn is_rewritten(&self, ending: &str) -> bool {
        self.pre
            .as_ref()
            .is_some_and(|pre| pre.contains(&format!("tests/{}.{ending}", self.number)))
    }

    /// Why no program could be judged by it. It completes "since".
    fn flaw(&self) -> Option<String> {
        let Self { tests, number, run, .. } = self;
        let lacks = |ending: &&str| !self.file(ending).is_file() && !self.is_rewritten(ending);
        let absent_input = run.split([' ', '<']).find(|word| {
            word.strip_prefix("tests/").is_some_and(|name| {
                name.starts_with(&format!("{number}."))
                    && !name.contains(['*', '?', ';'])
                    && !tests.join(name).exists()
            })
        });
        let may_make_it = self.pre.is_some()
            || tests.join("pre").is_file()
            || run.contains('>')
            || self.file("other").is_file();
        if run.is_empty() {
            Some("it has no command".into())
        } else if let Some(ending) = ["out", "err", "rc"].into_iter().find(lacks) {
            Some(format!("{number}.{ending} is missing"))
        } else if self.is_rewritten("rc") {
            Some(format!("{number}.pre rewrites {number}.rc"))
        } else if self.code.is_none() {
            Some(format!("{number}.rc holds no exit code"))
        } else if self.code == Some(0) && !may_make_it {
            absent_input.map(|input| format!("{input} is missing"))
        } else {
            None
        }
    }

    /// The runner pays no heed to how a preparation ends.
    fn setup_line(&self) -> String {
        let mut steps = Vec::from_iter(self.pre.as_deref().map(evaluated));
        if self.number == 1 && self.tests.join("pre").is_file() {
            steps.insert(0, ". tests/pre".into());
        }
        if steps.is_empty() {
            return String::new();
        }
        format!("setup = {}\n", as_toml(&format!("{}; true", steps.join("; "))))
    }

    /// With its output in the files where the runner puts it, and these steps after `N.post`.
    fn redirected_run(&self, last_steps: Vec<String>) -> String {
        let steps =
            Vec::from_iter(self.post.as_deref().map(evaluated).into_iter().chain(last_steps));
        let (run, number, steps) = (evaluated(&self.run), self.number, steps.join("; "));
        format!(
            "{{ {run}; }} >tests-out/{number}.out 2>tests-out/{number}.err; code=$?; {steps}; exit $code"
        )
    }

    /// It only leaves what later tests may need.
    fn unjudged_case(&self) -> String {
        let run = if self.run.is_empty() {
            "true".into()
        } else {
            self.redirected_run(vec!["true".into()])
        };
        let (number, setup, run) = (self.number, self.setup_line(), as_toml(&run));
        format!(
            "\n[[case]]\nname = \"{number}-run\"\n{setup}run = {run}\nexit = \"any\"\npoints = 0\n"
        )
    }

    fn case(&self, draft: &mut Draft) -> Result<String, CommandError> {
        let (number, mut steps, mut checks) = (self.number, Vec::new(), String::new());
        for (ending, key, descriptor) in [("out", "stdout", ""), ("err", "stderr", " >&2")] {
            let (expected, own) =
                (format!("tests/{number}.{ending}"), format!("tests-out/{number}.{ending}"));
            let is_rewritten = self.is_rewritten(ending);
            let tool = if is_rewritten { format!("diff {expected}") } else { "cat".into() };
            steps.push(format!("{tool} {own}{descriptor}"));
            checks += &if is_rewritten || draft.read(&self.file(ending))?.is_empty() {
                format!("{key} = \"\"\n")
            } else {
                format!("{key}.file = \"{expected}\"\n")
            };
        }
        if self.is_rewritten("other") {
            steps.push(format!("diff tests/{number}.other tests-out/{number}.other 2>&1"));
        } else if self.file("other").is_file() {
            checks += &format!(
                "output_files.\"tests-out/{number}.other\".file = \"tests/{number}.other\"\n"
            );
        }
        if let Some(code @ 1..) = self.code {
            checks += &format!("exit = {code}\n");
        }
        let is_plain =
            self.post.is_none() && !["out", "err", "other"].iter().any(|it| self.is_rewritten(it));
        let run = as_toml(&if is_plain { self.run.clone() } else { self.redirected_run(steps) });
        let description = command(draft, &self.file("desc"))?
            .map(|text| format!("description = {}\n", one_line(&text)))
            .unwrap_or_default();
        let setup = self.setup_line();
        Ok(format!("\n[[case]]\nname = \"{number}\"\n{description}{setup}run = {run}\n{checks}"))
    }
}
