//! Every key of a suite. A table is loaded only through its set here, and `grader schema` prints the same.

use strum::VariantArray;

use super::key;
use super::shape::Shape::{
    self, BuiltIn, Either, Flag, Keys, List, Named, Number, Signed, Text, Variant, Whole, Word,
};
use super::shape::{KeySet, KeySpec as K};
use crate::model::{Ignore, Language, Verdict};

fn words<T: VariantArray + ToString>() -> Vec<String> {
    T::VARIANTS.iter().map(T::to_string).collect()
}

const fn set(name: &'static str, parts: &'static [&'static [K]]) -> KeySet {
    KeySet { name, parts, required: &[] }
}

const TEXTS: Shape = List(&Text);
const COMMAND: Shape = Either(&[Text, TEXTS]);
const LANGUAGE: Shape = Variant(words::<Language>);
const LANGUAGES: Shape = Either(&[Word(&["auto"]), LANGUAGE, List(&LANGUAGE)]);
const VERDICT: Shape = Variant(words::<Verdict>);
const ABOUT_CLOCK: &str = "\"real\", \"fixed\", or a date and time to start at";

#[rustfmt::skip]
pub static SUITE: KeySet = KeySet { name: "suite", required: &["format", "name"], parts: &[&[
    K("format", Whole, "The version of the suite's format: 1"),
    K("name", Text, "The assignment's name"),
    K("total", Number, "Scale the score to this"),
    K("scoring", Word(&["sum", "deduct"]), "\"deduct\" takes each failed case's points off `total`"),
    K("clock", Text, ABOUT_CLOCK),
    K("compare", Keys(&COMPARE), "Options for every matcher"),
    K("binary", Text, "What the build makes, or the script to run"),
    K("interpreter", TEXTS, "Runs whatever is not an executable"),
    K("reference", Either(&[Text, Keys(&BUILT_IN)]), "Your solution: a program, or a folder of sources"),
    K("exclude", TEXTS, "Globs of files that are no part of the suite"),
    K("memory_check", Flag, "As if --memory-check were always given"),
    K("limits", Keys(&LIMITS), "The limits of every case"),
    K("build", Keys(&BUILD), "How sources become a program"),
    K("isolation", Keys(&ISOLATION), "What programs may reach beyond the defaults"),
    K("hunt", Keys(&HUNT), "How `grader hunt` makes inputs"),
    K("right", TEXTS, "Other sound solutions, which must get full marks in `grader check`"),
    K("wrong", List(&Either(&[Text, Keys(&WRONG)])), "Solutions that must lose points in `grader check`"),
]] };

#[rustfmt::skip]
const RESOURCES: &[K] = &[
    K("time", Text, "CPU time, such as \"2s\""),
    K("wall", Text, "CPU time plus time asleep, such as \"10s\""),
    K("memory", Text, "Such as \"512MiB\""),
    K("output", Text, "Stdout and stderr together, and each output file"),
    K("disk", Text, "What it may add to its folder"),
    K("processes", Whole, "Alive at once"),
    K("stack", Text, "By default a quarter of `memory`"),
];
pub static BUILD_LIMITS: KeySet = set("build-limits", &[RESOURCES]);
pub static LIMITS: KeySet = set(
    "limits",
    &[
        RESOURCES,
        &[K("instructions", Whole, "More than this, counted by cachegrind, is a timeout")],
    ],
);

#[rustfmt::skip]
const METHOD: &[K] = &[
    K("command", COMMAND, "For sh, in the project's folder"),
    K("language", LANGUAGES, "Let the grader build it, in place of `command`"),
];

#[rustfmt::skip]
pub static BUILD: KeySet = set("build", &[METHOD, &[
    K("folder", Text, "Which project, where a submission holds several"),
    K("require", TEXTS, "Files that the project must have"),
    K("files", Named(&Either(&[Text, Keys(&FIXTURE)])), "Laid over the student's copy"),
    K("env", Named(&Text), "Environment variables"),
    K("limits", Keys(&BUILD_LIMITS), "The build's limits"),
    K("fallback", List(&Keys(&FALLBACK)), "Tried in order when the build fails"),
]]);

#[rustfmt::skip]
pub static FALLBACK: KeySet = set("fallback", &[METHOD, &[
    K("penalty", Either(&[Number, Text]), "Points, or a share such as \"5%\""),
    K("reason", Text, "What the student is told"),
]]);

#[rustfmt::skip]
pub static ISOLATION: KeySet = set("isolation", &[&[
    K("read", TEXTS, "More folders to read"),
    K("write", TEXTS, "More folders to write, shared by every submission"),
    K("pass_env", TEXTS, "The caller's variables that submissions see"),
    K("chmod", Flag, "Has no effect"),
    K("network", Word(&["none", "loopback"]), "\"loopback\" gives each run a loopback of its own"),
]]);

#[rustfmt::skip]
pub static HUNT: KeySet = set("hunt", &[&[
    K("generator", Keys(&HELPER), "Gets a seed and a size, and prints one input"),
    K("like", Text, "The id of the case to model inputs on"),
    K("input", Text, "\"stdin\", \"args\", or a file's name"),
    K("max_size", Whole, "The largest size that the generator is given"),
]]);

#[rustfmt::skip]
pub static WRONG: KeySet = set("wrong", &[&[
    K("program", Text, "A program, or a folder of sources"),
    K("verdict", Either(&[VERDICT, List(&VERDICT)]), "Some case must give it one of these"),
    K("score", Number, "Just what it must get"),
]]);

const BUILT_IN_NAME: &[K] = &[K("builtin", Text, "One of the grader's own")];
pub static BUILT_IN: KeySet = set("built-in", &[BUILT_IN_NAME]);
pub static HELPER: KeySet = set(
    "helper",
    &[&[K("command", TEXTS, "A program of yours, and its arguments")], BUILT_IN_NAME],
);

#[rustfmt::skip]
pub static VALIDATOR: KeySet = set("validator", &[&[
    K("kattis", TEXTS, "A problem package's output validator, and its flags"),
    K("answer", Either(&[Text, Keys(&CONTENT)]), "The file of the judges' answer"),
    K("interactive", Flag, "Whether it talks with the program"),
    K("out_of", Number, "The score that earns all the points"),
]]);

#[rustfmt::skip]
pub static CASE_FILE: KeySet = set("cases", &[&[
    K("group", Keys(&GROUP), "This file's cases together"),
    K("defaults", Keys(&DEFAULTS), "What each case of this file starts from"),
    K("limits", Keys(&LIMITS), "The limits of this file's cases"),
    K("case", List(&Keys(&CASE)), "The cases"),
]]);

#[rustfmt::skip]
pub static GROUP: KeySet = set("group", &[&[
    K("points", Number, "Shared among the cases, in proportion to their own"),
    K("scoring", Word(&["sum", "all"]), "\"all\" is all or nothing"),
    K("needs", TEXTS, "Groups or cases that must pass first"),
    K("bonus", Flag, "Earns points, and adds none to the maximum"),
    K("shared_folder", Flag, "Each case finds the files that those before it left"),
]]);

#[rustfmt::skip]
const LABELS: &[K] = &[
    K("description", Text, "Shown with a failure"),
    K("hint", Text, "Shown with a failure"),
    K("public_hint", Text, "Shown with a failure, even if the case is hidden"),
    K("points", Number, "1 by default"),
    K("bonus", Flag, "Earns points, and adds none to the maximum"),
    K("needs", TEXTS, "Groups or cases that must pass first"),
    K("hidden", Flag, "Students see only its id, verdict and points"),
    K("pinned", Flag, "`grader bless` never rewrites it"),
    K("probe", Flag, "Tried when the grader guesses a program's suite"),
    K("manual", Flag, "Staff mark it by hand"),
];

/// How the program is run.
#[rustfmt::skip]
pub static INVOCATION: [K; 16] = [
    K(key::RUN, COMMAND, "A command to start in the project, in place of the program"),
    K(key::ARGS, TEXTS, "The program's arguments"),
    K(key::CALL, Text, "Python to run among the names of `binary`, ending with an expression"),
    K(key::IN_PROJECT, Flag, "Start in a copy of the built project"),
    K(key::SETUP, COMMAND, "A command of yours that runs first"),
    K(key::ENV, Named(&Text), "Environment variables"),
    K(key::FILES, Named(&Either(&[Text, Keys(&FIXTURE)])), "What the working folder holds"),
    K(key::STDIN, Either(&[Text, Keys(&CONTENT)]), "All the input, at once"),
    K(key::TERMINAL, Flag, "false runs a session over pipes"),
    K(key::VPL_TERMINAL, Flag, "Type `stdin` a line at a time, and read the output as Moodle's VPL does"),
    K(key::LIMITS, Keys(&LIMITS), "The case's limits"),
    K(key::CLOCK, Text, ABOUT_CLOCK),
    K(key::RUNS, Whole, "Fresh runs, all of which must pass"),
    K(key::SEED, Whole, "The first run's seed"),
    K(key::MEMORY_CHECK, Flag, "Run under a memory checker, with --memory-check"),
    K(key::COMPARE, Keys(&COMPARE), "Options for the case's matchers"),
];

static MATCHED: Shape = Either(&[Text, Keys(&MATCHER)]);

/// What it must do.
#[rustfmt::skip]
pub static EXPECTATIONS: [K; 10] = [
    K(key::STDOUT, Either(&[Text, Keys(&MATCHER)]), "What it must print"),
    K(key::STDERR, Either(&[Text, Keys(&MATCHER)]), "What it must print on stderr"),
    K(key::OUTPUT, Either(&[Text, Keys(&MATCHER)]), "Stdout followed by stderr"),
    K(key::OUTPUT_FILES, Named(&MATCHED), "The files that it must leave"),
    K(key::EXIT, Either(&[Whole, List(&Whole), Word(&["nonzero", "waiting", "any"])]), "0 by default"),
    K(key::SESSION, List(&Keys(&STEP)), "A dialogue, a step for each input"),
    K(key::REFEREE, Either(&[Keys(&HELPER), Keys(&VALIDATOR), BuiltIn]), "Judges what no fixed text can"),
    K(key::RESULTS, Keys(&RESULTS), "A result for each test of a test runner"),
    K(key::RETURNS, Text, "What the call must return, as a Python literal"),
    K(key::RAISES, Text, "The exception that the call must raise"),
];

pub static DEFAULTS: KeySet = set("defaults", &[LABELS, &INVOCATION, &EXPECTATIONS]);

#[rustfmt::skip]
pub static CASE: KeySet = set("case", &[LABELS, &INVOCATION, &EXPECTATIONS, &[
    K("name", Text, "Unique in its file"),
    K("check", Keys(&PROJECT_CHECK), "A check on the project, in place of a run"),
    K("each", COMMAND, "Globs: a case for every file that they find"),
    K("rubric", Named(&Keys(&RUBRIC_ITEM)), "What staff can give in a manual case, by name"),
]]);

#[rustfmt::skip]
pub static RUBRIC_ITEM: KeySet = KeySet { name: "rubric-item", required: &["points", "text"], parts: &[&[
    K("points", Signed, "What it adds, or takes off if negative"),
    K("text", Text, "What the student reads"),
]] };

#[rustfmt::skip]
pub static PROJECT_CHECK: KeySet = set("check", &[&[
    K("make", Text, "re, clean, fclean or no-relink; with `removes`, any target"),
    K("allowed_functions", TEXTS, "The only library functions that it may call"),
    K("product", Text, "The file that the rule is about, if not `binary`"),
    K("removes", TEXTS, "Globs of the files that the target must remove"),
]]);

#[rustfmt::skip]
pub static STEP: KeySet = set("step", &[&[
    K(key::EXPECT, Either(&[Text, Keys(&MATCHER)]), "All that it printed since the last input"),
    K(key::SCREEN, Either(&[Text, Keys(&MATCHER)]), "What the terminal shows"),
    K(key::SEND, Text, "A line to type"),
    K(key::EOF, Flag, "End the input"),
    K(key::KEYS, Text, "Keys to press, such as \"<Down><Enter>\""),
    K(key::SIGNAL, Text, "A signal to send, such as \"INT\""),
]]);

#[rustfmt::skip]
pub static RESULTS: KeySet = set("results", &[&[
    K("junit", Text, "The report's file, or a glob"),
    K("tap", Text, "\"stdout\", \"stderr\" or a file's name"),
    K("passes", Text, "What a test that passes prints, with {test} for its name"),
    K("tests", Either(&[TEXTS, Named(&Number)]), "The tests that count: a list, or a table of weights"),
    K("alone", COMMAND, "Runs one test, with {test} for its name"),
]]);

#[rustfmt::skip]
const OPTIONS: &[K] = &[
    K("tolerance", Number, "How far each number may be from the expected one"),
    K("relative_tolerance", Number, "The same, as a share of the expected number"),
    K("ignore", List(&Variant(words::<Ignore>)), "Differences that do not count"),
    K("drop_lines", Text, "A pattern for lines that do not count"),
];
pub static COMPARE: KeySet = set("compare", &[OPTIONS]);

/// A matcher has one of these.
#[rustfmt::skip]
pub static RULES: [K; 16] = [
    K("equals", Text, "Exactly this"),
    K("file", Text, "Exactly this file's bytes"),
    K("starts_with", Text, "Starts with this"),
    K("ends_with", Text, "Ends with this"),
    K("contains", Text, "Has this somewhere"),
    K("regex", Text, "Matches this pattern as a whole"),
    K("search", Text, "Matches this pattern somewhere"),
    K("one_of", List(&MATCHED), "Passes any of these"),
    K("all_of", List(&MATCHED), "Passes all of these"),
    K("not", Either(&[Text, Keys(&MATCHER)]), "Fails this"),
    K("sha256", Text, "Has this digest"),
    K("last_words", Text, "Ends with these words"),
    K("vpl_numbers", Text, "Holds these numbers, as Moodle's VPL reads them"),
    K("classroom_regex", Text, "Matches this JavaScript pattern somewhere, as in GitHub Classroom"),
    K("absent", Flag, "There is no such file"),
    K("any", Flag, "Is anything"),
];
#[rustfmt::skip]
pub static MATCHER: KeySet = set("matcher", &[&RULES, OPTIONS, &[
    K("shown", Text, "What a student is told in place of the rule"),
    K("kattis", TEXTS, "Compare as a problem package's default validator does with these flags"),
]]);

#[rustfmt::skip]
static MADE_OF: [K; 2] = [
    K("file", Text, "A file of the suite's"),
    K("parts", List(&Either(&[Text, Keys(&PART)])), "Joined when the case runs"),
];
pub static CONTENT: KeySet = set("content", &[&MADE_OF]);

#[rustfmt::skip]
pub static FIXTURE: KeySet = set("fixture", &[&[K("text", Text, "The file's text")], &MADE_OF, &[
    K("dir", Either(&[Text, Flag]), "A folder of the suite's, or true for an empty one"),
    K("link", Text, "Where the link leads"),
    K("mode", Text, "Such as \"644\""),
]]);

const REPEAT: &[K] = &[K("repeat", Text, "A text to repeat")];
const TIMES: &[K] = &[K("times", Whole, "How many")];
const RANGE: &[K] = &[K("from", Whole, "The first number"), K("to", Whole, "The last number")];
const RANDOM: &[K] = &[
    K("random", List(&Whole), "The least and the greatest number"),
    K("seed", Whole, "Fixes the numbers"),
];
pub static PART: KeySet = set("part", &[REPEAT, RANDOM, RANGE, TIMES]);
pub static REPEATED_PART: KeySet = set("repeated", &[REPEAT, TIMES]);
pub static COUNTED_PART: KeySet = set("counted", &[RANGE]);
pub static RANDOM_PART: KeySet = set("random", &[RANDOM, TIMES]);

pub fn names(specs: &'static [K]) -> impl Iterator<Item = &'static str> {
    specs.iter().map(|K(name, ..)| *name)
}

/// The keys that say how a program is run and what it must do.
pub fn of_a_run() -> impl Iterator<Item = &'static str> {
    names(&INVOCATION).chain(names(&EXPECTATIONS))
}
