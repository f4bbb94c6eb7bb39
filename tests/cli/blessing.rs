//! `grader bless`.

use crate::lab::Lab;

fn with_puppet(cases: &str) -> Lab {
    let lab = Lab::new();
    lab.install("puppet", "solution").suite("reference = \"../solution\"", cases);
    lab
}

const BEFORE: &str = r#"# Top.
[defaults]
stderr = { equals = "", ignore = ["case"] }

[[case]]  # blank
name = "blank"
args = ["say:a \nb\t\"\n", "err:E", "exit:3"]

[[case]]
name = "stale"
args = ["say:new", "read", "save:out"]
stdin = "kept"
# Above.
stdout   =   "old"  # beside
output_files.out = { equals = "old", shown = "the input" }

[[case]]
name = "session"
args = ["say:? ", "read", "echo", "read"]
session = [
  { send = "x" },  # first
  {},
]

[[case]]
name = "pattern"
args = ["say:12"]
stdout.regex = '\d+'
"#;

const AFTER: &str = r#"# Top.
[defaults]
stderr = { equals = "", ignore = ["case"] }

[[case]]  # blank
name = "blank"
args = ["say:a \nb\t\"\n", "err:E", "exit:3"]
stdout = """
a\u0020
b\t\"
"""
stderr = { equals = "E", ignore = ["case"] }
exit = 3

[[case]]
name = "stale"
args = ["say:new", "read", "save:out"]
stdin = "kept"
# Above.
stdout   =   "new"  # beside
output_files.out = { equals = "kept", shown = "the input" }

[[case]]
name = "session"
args = ["say:? ", "read", "echo", "read"]
session = [
  { expect = "? ", send = "x" },  # first
  { expect = "x\n" },
]
exit = "waiting"

[[case]]
name = "pattern"
args = ["say:12"]
stdout.regex = '\d+'
"#;

#[test]
fn gaps_are_filled_and_exact_texts_updated_with_everything_else_kept() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (before, after) in [(BEFORE.into(), AFTER.into()), (windows(BEFORE), windows(AFTER))] {
        let lab = with_puppet(&before);
        lab.grader("bless --suite suite --check").exits(1).says("- old").says("+ new");
        assert_eq!(lab.read("suite/g.toml"), before);
        lab.grader("bless --suite suite").exits(0).says("g/stale: stdout");
        assert_eq!(lab.read("suite/g.toml"), after);
        lab.grader("bless --suite suite").exits(0).says("Up to date");
        lab.grade("solution").is("pass");
    }
}

#[test]
fn a_refusal_writes_nothing() {
    for (keys, words) in [
        ("args = [\"crash\"]", "crashed"),
        ("args = [\"flood:20\"]", "the limit is 8 MiB"),
        ("args = [\"say:new\"]\nstdout = \"old\"\npinned = true", "pinned"),
        ("args = [\"say:new\"]\nstdout.contains = \"old\"", "exact texts and codes only"),
        ("args = [\"env:HOME\"]", "g/bad"),
    ] {
        let cases = format!("[[case]]\nname = \"fine\"\n[[case]]\nname = \"bad\"\n{keys}\n");
        let lab = with_puppet(&cases);
        lab.grader("bless --suite suite").exits(1).says(words).says("nothing was written");
        assert_eq!(lab.read("suite/g.toml"), cases);
    }
    let lab = with_puppet("[[case]]\nname = \"c\"\n");
    lab.script("varies", "echo $$")
        .grader("bless --suite suite --reference varies")
        .exits(1)
        .says("Two runs of the reference differ");
}

#[test]
fn side_files_are_made_and_updated_unless_another_case_needs_them() {
    let case = |name: &str, text: &str| {
        format!(
            "[[case]]\nname = \"{name}\"\nargs = [\"say:{text}\"]\nstdout.file = \"{}.txt\"\n",
            &name[..1]
        )
    };
    let lab = with_puppet(&(case("a", "one") + &case("e", "")));
    lab.grader("bless --suite suite").exits(0);
    assert_eq!((lab.read("suite/a.txt"), lab.read("suite/e.txt")), ("one".into(), String::new()));
    lab.write("suite/g.toml", case("a", "one") + &case("a2", "two"))
        .grader("bless --suite suite")
        .exits(2)
        .says("g/a needs it");
    assert_eq!(lab.read("suite/a.txt"), "one");
}

#[test]
fn any_bytes_survive_bless_and_reload() {
    let pieces: [&[u8]; 20] = [
        b"a",
        b" ",
        b"\n",
        b" \n",
        b"\r",
        b"\r\n",
        b"\t",
        b"\0",
        b"\x1b",
        b"\x7f",
        b"\"",
        b"\"\"\"",
        b"'''",
        b"\\",
        b"\\\n",
        b"#",
        "é".as_bytes(),
        "\u{feff}".as_bytes(),
        "\u{2028}".as_bytes(),
        b"\xff",
    ];
    let mut state = 1_u64;
    let mut draw = |bound: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let lab = with_puppet("");
    let mut cases = String::new();
    for index in 0..300 {
        let length = draw(if index % 25 == 0 { 3000 } else { 12 });
        lab.write(
            &format!("suite/in/{index}"),
            (0..length).flat_map(|_| pieces[draw(pieces.len())]).copied().collect::<Vec<u8>>(),
        );
        let old =
            ["", "stdout = \"old\"", "stdout = { equals = \"old\" }", "stdout.equals = \"old\""]
                [index % 4];
        cases += &format!(
            "[[case]]\nname = \"{index}\"\nargs = [\"cat\"]\nstdin.file = \"in/{index}\"\n{old}\n"
        );
    }
    lab.write("suite/g.toml", cases).grader("bless --suite suite").exits(0);
    let blessed = lab.read("suite/g.toml");
    assert!(
        blessed.lines().all(|line| line == line.trim_end() && !line.contains(char::is_control))
            && blessed.contains("g.data/")
    );
    lab.write("suite/g.toml", blessed.replace('\n', "\r\n")).grade("solution").is("pass");
    lab.script("adds-a-byte", "cat; printf x").grade("adds-a-byte").is("wrong-output");
}
