//! Keeps the README and the docs true.

use std::fs;
use std::path::Path;

use crate::lab::{GRADER, HEADER, Lab, Output, REPOSITORY, accepting_the_risk};

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(REPOSITORY).join(name)).unwrap()
}

fn pages() -> Vec<String> {
    let names = fs::read_dir(Path::new(REPOSITORY).join("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md", "CHANGELOG.md"].map(Into::into))
        .collect()
}

/// Each fenced block's label and text.
fn blocks(name: &str) -> Vec<(String, String)> {
    let split = |block: &str| {
        block.split_once('\n').map(|(label, text)| (label.into(), format!("{text}\n"))).unwrap()
    };
    page(name).split("\n```").skip(1).step_by(2).map(split).collect()
}

/// Writes the page's `file=` blocks and runs its `sh` blocks, in order, in this folder of the lab.
fn follow(lab: &Lab, folder: &str, name: &str) -> usize {
    let path = format!(
        "{}:{REPOSITORY}/target/tools/python/bin:{}",
        Path::new(GRADER).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut commands = 0;
    for (label, text) in blocks(name) {
        if let Some((_, file)) = label.split_once(" file=") {
            lab.write(&format!("{folder}/{file}"), text);
        } else if label == "sh" || label == "sh exit=1" {
            // `.ci/run` runs the other Cargo commands; from here they would build or test again.
            for line in text
                .replace("cargo run --release --", "grader")
                .lines()
                .filter(|line| !line.starts_with("cargo "))
            {
                // What a search finds must not depend on how busy the machine is.
                let is_search = line.starts_with("grader hunt") || line.contains("--mutants");
                let line = if is_search { format!("{line} --seconds 3600") } else { line.into() };
                let mut command = lab.command("sh");
                command.args(["-c", &accepting_the_risk(&line)]).current_dir(lab.path(folder));
                Output::of(command.env("PATH", &path)).exits(i32::from(label != "sh"));
                commands += 1;
            }
        }
    }
    commands
}

#[test]
fn the_commands_in_the_readme_and_the_platform_page_work() {
    let lab = Lab::new();
    lab.copy(format!("{REPOSITORY}/examples"), "examples");
    assert_eq!(follow(&lab, ".", "README.md"), 4);
    // Only the Linux engine for x86-64 can pack itself for a platform.
    if cfg!(all(not(portable), target_arch = "x86_64")) {
        assert_eq!(follow(&lab, ".", "docs/ci.md"), 1);
    }
}

#[test]
#[ignore = "needs python3"]
fn the_teacher_s_walk_through_works_from_an_empty_folder() {
    assert_eq!(follow(&Lab::new(), "words", "docs/suites.md"), 8);
}

#[test]
fn every_toml_example_loads() {
    let examples: Vec<_> = pages()
        .iter()
        .flat_map(|name| blocks(name))
        .filter(|(label, _)| label.starts_with("toml"))
        .collect();
    assert!(examples.len() > 5);
    for (label, text) in examples {
        let lab = Lab::new();
        match label.as_str() {
            "toml suite" | "toml file=suite.toml" => lab
                .write("suite.toml", text)
                .write("driver.c", "")
                .write("g.toml", "[[case]]\nname = \"c\"\nexit = 0"),
            "toml cases" => {
                for name in ["fixtures/a", "tests/a.in", "tests/a.out", "test_lab.py"] {
                    lab.write(name, "");
                }
                lab.write("suite.toml", HEADER).write("g.toml", text)
            }
            // The walk-through's cases have gaps until they are blessed.
            "toml file=basics.toml" => lab
                .script("s", "read -r a; read -r b")
                .write("suite.toml", HEADER)
                .write("g.toml", text),
            _ => panic!("say what the block `{label}` is, so that it is checked"),
        };
        lab.grader(if label.ends_with("basics.toml") { "bless --reference s" } else { "list" })
            .exits(0);
    }
}

#[test]
fn every_link_leads_to_a_file_and_every_option_exists() {
    let lab = Lab::new();
    let help: String = [
        "run",
        "debug",
        "batch",
        "review",
        "bless",
        "hunt",
        "check",
        "record",
        "init",
        "export feedback",
        "export gradescope",
        "export classroom50",
    ]
    .map(|command| lab.grader(&format!("{command} --help")).stdout)
    .concat();
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || letter == '-';
    let options: Vec<&str> = help.split(|letter| !is_in_a_name(letter)).collect();
    for name in pages() {
        let text = page(&name);
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.is_empty())
        {
            assert!(
                Path::new(REPOSITORY).join(&name).with_file_name(link).exists(),
                "{name}: {link}"
            );
        }
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let Some((file, anchor)) = link.split_once('#') else { continue };
            let own = Path::new(&name);
            let target = if file.is_empty() { own.into() } else { own.with_file_name(file) };
            let is_there = page(target.to_str().unwrap()).lines().any(|line| {
                let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && title.replace(|it| !is_in_a_name(it) && it != '_', "") == anchor
            });
            assert!(is_there, "{name}: {link}");
        }
        for option in text
            .split("`--")
            .skip(1)
            .filter_map(|rest| rest.split(|letter| !is_in_a_name(letter)).next())
        {
            assert!(options.contains(&&*format!("--{option}")), "{name}: --{option}");
        }
    }
}

#[test]
fn each_spec_states_what_its_groups_are_worth() {
    for suite in ["card_game", "matchstick"] {
        let (spec, listing) = (
            page(&format!("reference/{suite}/SPEC.md")),
            Lab::new().grader(&format!("list --suite {suite}")).stdout,
        );
        let groups: Vec<Vec<&str>> = listing
            .lines()
            .skip(1)
            .filter(|line| line.contains(": "))
            .map(|line| line.split_whitespace().collect())
            .collect();
        assert_eq!(groups.len(), 9);
        for words in groups {
            assert!(
                spec.contains(&format!("| `{}` | {} ", words[0].trim_end_matches(':'), words[3])),
                "{words:?}"
            );
        }
    }
}
