//! `compare`: the matchers' options, said once.

use crate::lab::Lab;

const LENIENT: &str = "compare = { ignore = [\"case\", \"trailing-space\"], tolerance = 0.1 }";

#[test]
fn it_reaches_every_kind_of_text_and_the_nearest_option_counts() {
    let lab = Lab::new();
    lab.script("p", "printf 'choice:'; read -r a; echo 'total 1.05'; echo OK > f");
    let whole = "\"Choice:Total 1\\n\"";
    let cases = [
        ("session = [{ expect = \"Choice: \", send = \"\" }, { expect = \"Total 1\" }]", "pass"),
        ("output_files.f = \"ok\"", "pass"),
        ("stdout.regex = 'CHOICE:total 1.05\\n'", "pass"),
        ("stdout.one_of = [\"x\", { contains = \"Total 1\" }]", "pass"),
        (&format!("stdout = {{ equals = {whole}, ignore = [] }}"), "wrong-output"),
        ("stdout = \"choice:total 1\\n\"\ncompare.ignore = []", "wrong-output"),
        ("stdout.not.contains = \"e:t o\"\ncompare.ignore = [\"all-space\"]", "pass"),
        ("stdout.not.contains = \"TOTAL\"", "wrong-output"),
        (&format!("stdout = {{ equals = {whole}, ignore = [\"case\"] }}"), "pass"),
        (&format!("stdout = {whole}\ncompare.tolerance = 0.01"), "wrong-output"),
        (&format!("stdout = {whole}\ncompare.tolerance = 0.06"), "pass"),
        ("stdout.contains = \"error\"\ncompare.ignore = [\"non-numbers\"]", "wrong-output"),
        ("stdout.contains = \"|\"\ncompare.ignore = [\"punctuation\"]", "wrong-output"),
        ("stdout.contains = \"total\"\ncompare.ignore = [\"line-order\"]", "pass"),
    ];
    let named = |(index, (case, _))| format!("[[case]]\nname = \"c{index}\"\n{case}\n");
    lab.suite(LENIENT, &cases.into_iter().enumerate().map(named).collect::<String>());
    lab.grade("p").are(&cases.map(|(_, verdict)| verdict));
}

#[test]
fn a_cases_own_reaches_what_it_inherits_and_the_students_copy_keeps_it() {
    let lab = Lab::new();
    lab.script("p", "echo hi");
    let cases = "[defaults]\nstdout = \"HI\"\ncompare.ignore = [\"trailing-space\"]\ncompare.tolerance = 1\n\
                 [[case]]\nname = \"a\"\nexit = 0\n\
                 [[case]]\nname = \"b\"\nexit = 0\ncompare.ignore = [\"case\", \"all-space\"]\n";
    lab.suite(LENIENT, cases).grade("p").are(&["wrong-output", "pass"]);
    lab.grader("export student --suite suite --out copy").exits(0);
    lab.graded(&mut lab.grader_command("run p --suite copy")).are(&["wrong-output", "pass"]);
}

#[test]
fn a_recording_takes_its_data_files_and_does_not_repeat_the_options() {
    let lab = Lab::new();
    lab.script("p", "cat rain.txt more/a.txt \"$1\"; printf 'Go: '; read -r a; echo bye");
    lab.write("data/rain.txt", "Mon 2\n")
        .write("more/a.txt", "a\n")
        .write("data/big", "x\n".repeat(50));
    lab.suite(LENIENT, "case = [\n  { name = \"first\", exit = \"any\" },\n]\n");
    let record = "echo y | $GRADER record g/one --suite suite --reference p";
    lab.shell(&format!("{record} --file nowhere.txt")).exits(2).says("--file nowhere.txt");
    lab.shell(&format!("{record} --file data/rain.txt --file more --file data/big -- data/big"))
        .exits(0);
    let saved = lab.read("suite/g.toml");
    assert!(saved.contains("\"rain.txt\" = \"Mon 2\\n\"") && !saved.contains("ignore"), "{saved}");
    lab.shell("rm -r data more").exits(0);
    lab.script("p", "cat rain.txt more/a.txt \"$1\"; printf 'go:'; read -r a; echo Bye")
        .grade("p")
        .is("pass");
}
