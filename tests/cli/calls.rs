//! Cases that call a student's Python function.

use crate::lab::{Graded, Lab};

const SETTINGS: &str = "binary = \"lab.py\"\nreference = \"solution/lab.py\"";

/// Each case is given without its name.
fn suite(lab: &Lab, cases: &[&str]) {
    let named = |(index, case)| format!("[[case]]\nname = \"c{index}\"\n{case}\n");
    lab.suite(SETTINGS, &cases.iter().enumerate().map(named).collect::<String>());
}

fn graded(source: &str, cases: &[&str]) -> Graded {
    let lab = Lab::new();
    suite(&lab, cases);
    lab.write("work/lab.py", source).grade("work")
}

#[test]
#[ignore = "needs python3"]
fn each_mistake_is_named_as_a_teacher_would() {
    let source = "\
def printed(xs):
    print(sum(xs) / len(xs))
def text(): return '2.33'
def long(): return {'a': list(range(30)), 'b': 1}
def avrage(): pass
def broken(n):
    return 1 / n
def asks(): return input()
class Stack:
    def Pop(self): pass
def outer():
    def inner(): pass
rate = float(input())
def tax(): return rate
def lazy(): return range(2)
";
    let mut other: Vec<u32> = (0..30).collect();
    other[17] = 5;
    let long = format!("call = \"long()\"\nreturns = \"{{'a': {other:?}, 'b': 1}}\"");
    let table = [
        (
            "call = \"printed([1, 2, 4])\"\nreturns = \"2.33\"\ncompare.tolerance = 0.01",
            "`printed([1, 2, 4])` returned None, but should return 2.33. It printed that number: return it.",
        ),
        (
            "call = \"text()\"\nreturns = \"2.33\"",
            "returned the string '2.33', but should return the number 2.33.",
        ),
        (&long, "returned a dictionary whose ['a'][17] is 17, but should be 5."),
        (
            "call = \"average()\"\nraises = \"NameError\"",
            "does not define `average`, but has `avrage`.",
        ),
        (
            "call = \"broken(0)\"\nraises = \"ValueError\"",
            "ZeroDivisionError (division by zero) on line 7 of lab.py",
        ),
        (
            "call = \"broken(0); broken(1)\"\nraises = \"ArithmeticError\"",
            "`broken(0)` raised ZeroDivisionError",
        ),
        (
            "call = \"broken(1)\"\nraises = \"ValueError\"",
            "returned 1.0, but should raise ValueError.",
        ),
        ("call = \"asks()\"\nreturns = \"1\"", "`asks()` asked for input on line 8"),
        (
            "call = \"Stack().pop()\"\nreturns = \"1\"",
            "The class `Stack` has no `pop`, but has `Pop`.",
        ),
        ("call = \"inner()\"\nreturns = \"1\"", "the one on line 12 is inside something else"),
        ("call = \"tax()\"\nreturns = \"1\"", "`rate` is not set, because line 13 asks for input"),
        ("call = \"text(1)\"\nraises = \"TypeError\"", "takes 0 positional arguments"),
        ("call = \"Stack().push()\"\nraises = \"Exception\"", "has no `push`"),
        ("call = \"xs = [1]; xs\"\nreturns = \"[]\"", "`xs` is [1], but should be []."),
        ("call = \"lazy()\"\nreturns = \"[0, 1]\"", "returned an object of type `range`"),
        (
            "call = \"import os; os._exit(0)\"\nreturns = \"None\"",
            "`os._exit(0)` ended the program",
        ),
    ];
    let graded = graded(source, &table.map(|(case, _)| case));
    for (_, sentence) in table {
        graded.is("wrong-output").says(sentence);
    }
    graded.output.says("> 7 │ return 1 / n").never_says("ends the program with");
}

#[test]
#[ignore = "needs python3"]
fn nothing_at_the_top_level_costs_a_function_its_points() {
    let cases = [
        "call = \"total('data.txt')\"\nfiles.\"data.txt\" = \"1 2\"\nreturns = \"3\"\nstdout = \"\"\nstderr = \"\"\nlimits.time = \"1s\"",
    ];
    let function =
        "def total(path):\n    return START + sum(map(int, open(path).read().split()))\n";
    for top_level in [
        "print('hello'); exit(3)",
        "while input('Choice: ') != 'q': pass",
        "while True:\n    try: n = int(input())\n    except: print('Again')",
        "import sys\nfor line in sys.stdin: pass\nsys.stdout = None",
        "1 / 0",
        "while True: pass",
        "import os; os._exit(1)",
        "import time; time.sleep(100)",
        "open('data.txt', 'w').close()",
        "sum = 0; total = 5",
    ] {
        let source = format!("START = 0\n{function}{top_level}\nLAST = 1\n");
        graded(&source, &cases).is("pass");
    }
    graded(&format!("{function}if __name__ == '__main__':\n    START = 0\n    input()"), &cases)
        .is("pass");
    let counter = "class Account:\n    count = 0\n    def __init__(self): Account.count += 1\naccount = Account()\n";
    graded(counter, &["call = \"account = Account(); account.count\"\nreturns = \"1\""]).is("pass");
    let lab = Lab::new();
    suite(&lab, &["call = \"one()\"\nreturns = \"1\""]);
    lab.write("work/lab.py", "from menu import *")
        .write("work/menu.py", "def one(): return 1\ninput()");
    lab.grade("work").is("pass");
    let spoilt = "stock = [1]\ndef add(xs): return xs + [2]\nadd = 0\n";
    graded(spoilt, &["call = \"stock = add(stock); stock\"\nreturns = \"[1, 2]\""]).is("pass");
    // What stands after a menu still runs, even if it sets no name.
    let table = "ROWS = []\nwhile True:\n    try: input()\n    except: pass\nROWS.append(1)\n";
    graded(table, &["call = \"ROWS\"\nreturns = \"[1]\""]).is("pass");
}

#[test]
#[ignore = "needs python3"]
fn input_output_files_and_limits_are_about_the_call() {
    let source = "\
import os
from sys import stdin
input('Top: ')
def ask(): return int(input('Age: ')) + 1
def read(): return stdin.read()
def save(): globals().update(file=open('out.txt', 'w')); file.write('x')
def spin():
    while True: pass
";
    graded(
        source,
        &[
            "call = \"ask()\"\nsession = [{ expect = \"Age: \", send = \"4\" }]\nreturns = \"5\"",
            "call = \"read()\"\nstdin = \"a\"\nreturns = \"'a'\"",
            "call = \"save()\"\noutput_files.\"out.txt\" = \"x\"",
            "call = \"os.listdir()\"\nreturns = \"[]\"",
            "call = \"ask() + ask()\"\nsession = [{ expect.any = true, send = \"4\" }]\nreturns = \"5\"\nexit = \"any\"",
            "call = \"spin()\"\nreturns = \"5\"\nlimits.time = \"1s\"",
            "call = \"'a' * 200_000\"\nreturns = \"''\"\nlimits.output = \"1KiB\"",
            "call = \"x = 1\"\nreturns = \"1\"",
        ],
    )
    .are(&["pass", "pass", "pass", "pass", "needs-input", "timeout", "output-limit", "grader-error"])
    .says("call │ spin()")
    .says("its last statement is not an expression");
}

#[test]
#[ignore = "needs python3"]
fn a_syntax_error_is_told_once_for_calls_and_dialogues() {
    let cases = [
        "call = \"f()\"\nreturns = \"1\"",
        "call = \"g()\"\nraises = \"SyntaxError\"",
        "stdout = \"1\"",
    ];
    let graded = graded("def f():\n    return 1\ndef g()\n    pass\n", &cases);
    graded.is("wrong-output").says("Line 3 of lab.py has a syntax error").says("in 2 more cases");
    assert_eq!(graded.output.stdout.to_lowercase().matches("syntax").count(), 1);
}

#[test]
#[ignore = "needs python3"]
fn the_expected_value_reaches_neither_the_process_nor_a_students_report() {
    let lab = Lab::new();
    let spy = "\
import gc, os, sys
def f(n):
    files = [os.path.join(d, n) for top in ['.', sys.path[0]] for d, _, ns in os.walk(top) for n in ns]
    seen = repr([gc.get_objects(), os.environ, [open(it, 'rb').read() for it in files]])
    return 'found' if 'otter'.upper() + '7' in seen else n
";
    let hidden = "call = \"f('walrus')\"\nreturns = \"'OTTER7'\"\nhidden = true\nhint = \"seal\"\npublic_hint = \"Think.\"";
    suite(&lab, &[hidden, "call = \"f(1)\"\nreturns = \"1\""]);
    lab.write("work/lab.py", spy).write("suite/solution/lab.py", "def f(n): return n");
    lab.grade("work --show-hidden").are(&["wrong-output", "pass"]).says("returned 'walrus'");
    let brief = lab.grader("run work --suite suite --report html=page.html");
    brief.says("Hint: Think.");
    assert!(lab.read("page.html").contains("Think."));
    lab.grader("export student --suite suite --out copy").exits(0);
    for text in [brief.text(), lab.read("page.html"), lab.read("copy/g.toml")] {
        assert!(["walrus", "OTTER", "seal"].iter().all(|secret| !text.contains(secret)), "{text}");
    }
    lab.grader("run work --suite copy").exits(0);
}

#[test]
#[ignore = "needs python3"]
fn bless_fills_in_and_updates_what_a_call_gives() {
    let lab = Lab::new();
    let solution =
        "def f(n): return {'a': [1 / n, None], 2: (\"it's\",)}\ndef show(): print('hi')\n";
    lab.write("suite/solution/lab.py", solution);
    suite(
        &lab,
        &[
            "call = \"f(2)\"\nreturns = \"\" # kept",
            "call = \"f(0)\"",
            "call = \"show()\"",
            "call = \"f(3)\"",
        ],
    );
    lab.grader("list --suite suite").exits(2).says("`returns` is still empty");
    lab.grader("bless --suite suite").exits(0);
    let blessed = lab.read("suite/g.toml");
    assert!(
        blessed.contains(r#"returns = "{'a': [0.5, None], 2: (\"it's\",)}" # kept"#),
        "{blessed}"
    );
    assert!(
        blessed.contains("raises = \"ZeroDivisionError\"")
            && blessed.contains("stdout = \"hi\\n\"")
    );
    assert_eq!(blessed.matches("stdout").count(), 1);
    lab.grader("check --suite suite")
        .exits(0)
        .says("g/c3 wants 0.3333333333333333 to the last digit");
    lab.write("suite/solution/lab.py", solution.replace("1 / n", "2 / n"));
    lab.grader("bless --suite suite").exits(0).says("Wrote 2 expectations");

    for (case, reason) in [
        ("call = \"range(2)\"", "no literal can stand for"),
        ("call = \"g()\"", "does not define `g`"),
    ] {
        suite(&lab, &[case]);
        lab.grader("bless --suite suite").exits(1).says(reason);
    }
    suite(&lab, &["call = \"abs(-1)\"\nreturns = \"1\""]);
    lab.grader("check --suite suite").says("g/c0 is passed by a program that prints nothing");
}

#[test]
#[ignore = "needs python3"]
fn by_hand_and_debug_repeat_the_call() {
    let lab = Lab::new();
    suite(&lab, &["call = \"s = 'a'; twice(s)\"\nreturns = \"'a'\""]);
    let function = "def twice(s): return s * 2\n";
    for target in ["work", "work/lab.py"] {
        let graded = lab.write("work/lab.py", function).grade(target);
        lab.shell(graded.cases()[0]["evidence"]["replay"].as_str().unwrap()).exits(0).says("'aa'");
    }
    // An import would run into the menu.
    lab.write("work/lab.py", format!("{function}input()"))
        .grade("work")
        .output
        .says("By hand: grader debug");
    lab.grader("debug work --suite suite --case c0")
        .exits(1)
        .says(">>> s = 'a'; twice(s) [returned] 'aa'");
}

#[test]
fn a_call_that_is_badly_written_is_refused_with_its_line() {
    for (case, reason) in [
        ("call = \"f()\"\nreturns = 3", "a Python literal in a string"),
        ("call = \"f()\"\nreturns = \"yes\"", "it goes wrong at \"yes\""),
        ("call = \"f()\"\nreturns = \"1\"\nraises = \"X\"", "cannot go with `returns`"),
        ("call = \"f()\"\nraises = \"ValueError('x')\"", "the class of an exception"),
        ("call = \"f()\"\nargs = []\nreturns = \"1\"", "`args` cannot go with `call`"),
        ("call = \"f()\"\nexit = 1", "a call has no exit code"),
        ("returns = \"1\"", "`returns` needs a `call`"),
    ] {
        let lab = Lab::new();
        suite(&lab, &[case]);
        lab.grader("list --suite suite").exits(2).says("g.toml:").says(reason);
    }
}
