//! What a problem package's groups earn, in each version of the format.

use super::{grade_script, import, package, score_of};
use crate::lab::Lab;

const NEWER: &str = "problem_format_version: 2025-09\ntype: scoring";

/// Test 1 is the sample, 2 and 3 are in the folder a, and 4 to 6 in b. Each must be echoed.
fn with_settings(problem: &str, file: &str, settings: &[(&str, &str)]) -> Lab {
    let tests = ["sample/1", "secret/a/2", "secret/a/3", "secret/b/4", "secret/b/5", "secret/b/6"]
        .map(|name| (name, &name[name.len() - 1..], &name[name.len() - 1..]));
    let lab = package(problem, &tests);
    for (folder, text) in settings {
        lab.write(&format!("p/data/{folder}/{file}"), text);
    }
    lab
}

/// Of programs that miss no test, test 1, test 3 and test 5.
fn scores(lab: &Lab) -> [f64; 4] {
    import(lab, "p").exits(0);
    [0, 1, 3, 5].map(|missed| score_of(lab, &format!("tr {missed} x")))
}

#[test]
fn a_legacy_package_earns_what_the_default_grader_gives() {
    let goes_on = (".", "on_reject: continue\ngrader_flags: ignore_sample");
    let least = ("secret/a", "accept_score: 40\ngrader_flags: min");
    for (problem, settings, earned) in [
        ("", &[][..], [6.0, 0.0, 2.0, 4.0]),
        (
            "",
            &[goes_on, least, ("secret/b", "accept_score: 20\non_reject: break")],
            [100.0, 100.0, 60.0, 60.0],
        ),
        (
            "",
            &[goes_on, ("secret", "grader_flags: avg\naccept_score: 100")],
            [100.0, 100.0, 75.0, 83.33],
        ),
        ("", &[goes_on, ("secret", "grader_flags: min\naccept_score: 7")], [7.0, 7.0, 0.0, 0.0]),
        ("", &[("secret/a", "grader_flags: always_accept")], [6.0, 0.0, 5.0, 4.0]),
        ("", &[("secret/a", "grader_flags: always_accept first_error")], [6.0, 0.0, 2.0, 4.0]),
        (
            "grading: { accept_score: 3, on_reject: grade }",
            &[("secret", "accept_score: 9")],
            [18.0, 15.0, 15.0, 15.0],
        ),
    ] {
        let lab = with_settings(&format!("type: scoring\n{problem}"), "testdata.yaml", settings);
        assert_eq!(scores(&lab), earned, "{problem} {settings:?}");
    }
    assert_eq!(scores(&with_settings("", "testdata.yaml", &[])), [100.0, 0.0, 0.0, 0.0]);
    assert_eq!(scores(&with_settings("", "testdata.yaml", &[goes_on])), [100.0, 100.0, 0.0, 0.0]);
}

#[test]
fn a_newer_package_shares_out_its_maximum() {
    let (a, b) = (("secret/a", "max_score: 40"), ("secret/b", "max_score: 60"));
    let after_a = ("secret/b", "max_score: 60\nscore_aggregation: sum\nrequire_pass: secret/a");
    let drafts = ("secret/b", "scoring: { score: 60, aggregation: min }");
    for (problem, settings, earned) in [
        (NEWER, &[][..], [100.0, 100.0, 80.0, 80.0]),
        (&NEWER.replace("2025-09", "2023-07-draft"), &[], [100.0, 100.0, 80.0, 80.0]),
        (NEWER, &[("secret", "max_score: 10\nrequire_pass: sample")], [10.0, 0.0, 8.0, 8.0]),
        (NEWER, &[a, after_a], [100.0, 100.0, 0.0, 80.0]),
        (NEWER, &[a, drafts], [100.0, 100.0, 60.0, 40.0]),
        (NEWER, &[a, b, ("secret", "score_aggregation: pass-fail")], [100.0, 100.0, 0.0, 0.0]),
    ] {
        let lab = with_settings(problem, "test_group.yaml", settings);
        assert_eq!(scores(&lab), earned, "{problem} {settings:?}");
    }
}

#[test]
fn a_score_that_would_be_another_is_refused() {
    let a = ("secret/a", "max_score: 40");
    for (problem, file, settings, said) in [
        (NEWER, "test_group.yaml", &[a][..], "secret/b: this lies beside groups"),
        (NEWER, "test_group.yaml", &[a, ("secret/b", "max_score: 50")], "add up to 90"),
        (NEWER, "test_group.yaml", &[a, ("secret/b", "")], "give this group a `max_score`"),
        (NEWER, "test_group.yaml", &[("sample", "max_score: 5")], "belongs in secret"),
        (NEWER, "test_group.yaml", &[("secret", "accept_score: 5")], "another version"),
        (
            NEWER,
            "test_group.yaml",
            &[("secret", "require_pass: secret/b")],
            "an earlier pass-fail group",
        ),
        (NEWER, "test_group.yaml", &[("secret/c", "max_score: 5")], "this group has no tests"),
        (NEWER, "testdata.yaml", &[("secret", "scoring: { score: 5 }")], "in some drafts"),
        ("type: scoring", "testdata.yaml", &[("secret", "max_score: 5")], "another version"),
        ("type: scoring", "testdata.yaml", &[("secret", "reject_score: 1")], "`reject_score: 1`"),
        (
            "type: scoring",
            "testdata.yaml",
            &[("secret/a", "grader_flags: avg")],
            "`grader_flags: avg`",
        ),
        (
            "type: scoring",
            "testdata.yaml",
            &[("secret/a", "grader_flags: accept_if_any_accepted")],
            "cannot",
        ),
    ] {
        import(&with_settings(problem, file, settings), "p").exits(2).says(said);
    }
    import(&package("", &[("sample/1", "", "")]), "p").exits(2).says("at least one in secret");
}

#[test]
fn a_validator_s_score_is_partial_credit() {
    let lab = package(
        "type: scoring\nvalidation: custom score",
        &[("secret/1", "40", ""), ("secret/2", "10", "")],
    );
    lab.script("p/output_validators/v.sh", "cat > \"$3/score.txt\"; exit 42")
        .write("p/data/testdata.yaml", "on_reject: continue\ngrader_flags: avg\nrange: 0 40");
    import(&lab, "p").exits(0);
    grade_script(&lab, "cat").are(&["pass", "goal-missed"]).says("25/40");
}

#[test]
fn a_sample_passes_with_any_score_and_a_third_of_the_points_is_exact() {
    let tests = [
        ("sample/1", "0", ""),
        ("secret/1", "10", ""),
        ("secret/2", "10", ""),
        ("secret/3", "0", ""),
    ];
    let lab = package(NEWER, &tests);
    lab.script("p/output_validator/v.sh", "cat > \"$3/score.txt\"; exit 42")
        .write("p/data/secret/test_group.yaml", "require_pass: sample");
    import(&lab, "p").exits(0);
    grade_script(&lab, "cat").output.says("Score: 20/100");
}
