//! Moodle VPL's activities.

use super::{grade_script, import};
use crate::lab::Lab;

#[test]
fn vpl_s_four_kinds_of_output_pass_what_they_pass_there() {
    for (output, right, wrong) in [
        ("\"a b\"", "a b\r\n", "a b\n\n"),
        ("*\"end\"", "The end", "end."),
        ("/^b.$/im", "a\nB1\n", "b\n\n"),
        ("2 0.5", "x=2, y=.50001!", "2.0 0.5"),
        ("* 7", "1 then 7", "7 - done"),
        ("Hello, World", "say: hello\nworld!", "hello worlds"),
        ("one\r\nOUTPUT = two", "Two", "three"),
    ] {
        let lab = Lab::new();
        lab.write(
            "vpl_evaluate.cases",
            format!("Case = A test\r\ninput=1\r\nx = 2\r\nout put = {output}\r\n"),
        );
        import(&lab, "vpl_evaluate.cases").exits(0);
        let says = |text| {
            grade_script(
                &lab,
                &format!("[ \"$(cat)\" = '1\nx = 2' ] && printf '{text}' >&2; exit 9"),
            )
        };
        says(right).is("pass");
        says(wrong).is("wrong-output");
    }
}

#[test]
fn vpl_s_reductions_come_off_the_maximum() {
    let lab = Lab::new();
    let case = |name, more: &str| {
        format!("case = {name}\n{more}\nprogram arguments = '{name} x'\noutput = {name} x\n")
    };
    let cases = [
        case("a", "grade reduction = 70%"),
        case("b", "grade reduction = 4\nfail message = Mind b"),
        case("c", "expected exit code = 3"),
    ];
    lab.write("v/vpl_evaluate.cases", cases.concat());
    import(&lab, "v").exits(2).says("cases:5: the case \"b\" takes 4 off").says("--total 10");
    import(&lab, "v --total 10").exits(0);
    for (body, score) in [
        ("echo \"$1\"", "10/10"),
        ("echo \"$1\" | tr b y", "6/10"),
        ("echo \"$1\" | tr c y", "6.67/10"),
        ("echo \"$1\" | tr c y; exit 3", "10/10"),
        ("echo \"$1\" | tr ab y", "0/10"),
    ] {
        grade_script(&lab, body).output.says(&format!("Score: {score}"));
    }
}

#[test]
fn reductions_that_add_up_to_a_hundred_state_the_maximum() {
    let case = |points: u8| format!("case = a\ngrade reduction = {points}\noutput = {points}\n");
    let lab = activity(&(case(30) + &case(70)));
    import(&lab, "v").exits(0);
    grade_script(&lab, "echo 70").output.says("Score: 70/100");
}

#[test]
fn rounded_reductions_still_add_up_to_the_maximum() {
    let lab = activity(&"case = a\ngrade reduction = 6.25%\noutput = 1\n".repeat(16));
    import(&lab, "v --total 1").exits(0);
    grade_script(&lab, "echo 2").output.says("Score: 0/1");
}

fn activity(cases: &str) -> Lab {
    let lab = Lab::new();
    lab.write("v/vpl_evaluate.cases", cases);
    lab
}

#[test]
fn a_prompt_before_the_last_of_several_lines_is_overlooked_and_a_terminal_keeps_the_order() {
    let lab =
        activity("case = two\ninput = 1\n2\noutput = 3\ncase = one\ninput = 1 2\noutput = 3\n");
    import(&lab, "v").exits(0);
    let adder = |before: &str, after: &str| {
        let body = format!(
            "int a, b; {before} scanf(\"%d\", &a); {before} scanf(\"%d\", &b); {after} printf(\"%d\\n\", a + b);"
        );
        lab.write("work/main.c", format!("#include <stdio.h>\nint main(void) {{ {body} }}"))
            .grade("work")
    };
    adder("", "").is("pass");
    adder("printf(\"Number 1 or 2: \");", "").are(&["pass", "wrong-output"]);
    adder("", "printf(\"%d and %d: \", a, b);").is("wrong-output");

    let lab = activity("case = a\ninputend = END\ninput = ab END\noutput = \"1\n2\n4\"\n");
    import(&lab, "v").exits(0);
    let counter = "int n = 0; puts(\"1\"); fputs(\"2\\n\", stderr); while (getchar() > 0) n++; printf(\"%d\", n);";
    lab.write("work/main.c", format!("#include <stdio.h>\nint main(void) {{ {counter} }}"));
    lab.grade("work").is("pass");
}

#[test]
fn the_activity_s_files_are_supplied_and_its_cases_share_a_folder() {
    let lab = activity("case = reads\noutput = Ada Bo\ncase = again\noutput = Ada Bo Bo\n");
    lab.write("v/names.txt", "Ada\n")
        .write("v/data/more.toml", "Bo\n")
        .write("v/vpl_run.sh", "# none\n");
    import(lab.script("v/solution.sh", "echo Ada Bo"), "v")
        .exits(2)
        .says("name it with --reference");
    import(&lab, "v --reference v/solution.sh").exits(0).says("data/more.toml, names.txt");
    lab.write("work/names.txt", "Cy\n");
    grade_script(&lab, "cat data/more.toml >> names.txt; cat names.txt").is("pass");
}

#[test]
fn what_cannot_be_carried_over_stops_the_import() {
    for (more, script, said) in [
        ("output = /([0-9])\\1/", "", "cases:4: the case \"b\" cannot be carried over"),
        ("variation = x\noutput = 1", "", "it is for one variation"),
        ("program to run = /bin/cat\noutput = 1", "", "a program of the VPL server's"),
        ("input = 1", "", "it has no output"),
        ("output = 1", "#!/bin/sh\ngcc -Werror *.c", "vpl_run.sh:2: an activity's own script"),
    ] {
        let lab = activity(&format!("case = a\noutput = 1\ncase = b\n{more}\n"));
        import(lab.write("v/vpl_run.sh", script), "v").exits(2).says(said);
    }
}

#[test]
fn no_part_of_the_solution_is_supplied_and_one_source_is_a_reference() {
    let lab = activity("case = a\noutput = 7\n");
    lab.write("v/sol.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 3 + 4); }");
    lab.write("v/data.txt", "")
        .shell("cd v; cc sol.c; cp sol.c sol.c.bak; tar czf all.tgz sol.c")
        .exits(0);
    import(lab.write("v/f.h", ""), "v --reference v").exits(2).says("may be part of your solution");
    import(&lab, "v --reference v/sol.c").exits(0).says("can read, data.txt, f.h.");
    assert_eq!(lab.shell("ls suite/files").stdout, "data.txt\nf.h\n");
    lab.grader("check --suite suite --mutants").exits(0).says("catches 6 of 6");
}
