//! Rust. Cargo lists a package's programs, and rustc the files that a loose source is made of.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use super::start::{Claim, EntryPoint, Variant, folder_of, is_conventional};
use super::survey::{Survey, script, word};
use crate::build::WORK;
use crate::build::outcome::BuildFailure;
use crate::model::Recipe;

const RUSTC: &str = "rustc --edition 2021 --crate-name program";
/// Rustc's code for a crate with no `main`.
const NO_MAIN: &str = "E0601";

#[derive(Default, Deserialize)]
struct Metadata {
    packages: Vec<CargoPackage>,
}

#[derive(Deserialize)]
struct CargoPackage {
    manifest_path: String,
    targets: Vec<CargoTarget>,
}

#[derive(Deserialize)]
struct CargoTarget {
    name: String,
    kind: Vec<String>,
    src_path: String,
}

pub fn starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    let manifests: Vec<&String> =
        survey.files.iter().filter(|path| Path::new(path).ends_with("Cargo.toml")).collect();
    let is_loose =
        |path: &&str| !manifests.iter().any(|it| Path::new(path).starts_with(folder_of(it)));
    let loose: Vec<&str> = sources.iter().copied().filter(is_loose).collect();
    let mut starts = loose_starts(survey, &loose)?;
    for manifest in manifests {
        starts.extend(package_starts(survey, manifest)?);
    }
    Ok(starts)
}

fn executable(survey: &Survey, label: &str, command: impl Fn(&str) -> String) -> Recipe {
    let product = survey.product();
    let lines = [format!("mkdir -p {}", word(folder_of(&product))), command(&word(&product))];
    Recipe { product, interpreter: Some(Vec::new()), ..script(label, &lines, [].into()) }
}

fn loose_starts(survey: &Survey, sources: &[&str]) -> Result<Vec<EntryPoint>, BuildFailure> {
    if !sources.is_empty() && survey.source_count() > 1 {
        let line = |(index, path): (usize, &&str)| {
            let own = format!("{WORK}/rust-{index}");
            format!(
                "{RUSTC} --emit dep-info={own}.d,metadata={own}.rmeta {} 2>{own}.log; :",
                word(path)
            )
        };
        survey.ask(script(
            "rustc",
            &sources.iter().enumerate().map(line).collect::<Vec<_>>(),
            [].into(),
        ))?;
    }
    let parts = |index: usize| {
        let mut parts = survey.dependencies(&format!("rust-{index}.d"));
        parts.retain(|part| part != sources[index]);
        parts
    };
    let modules: BTreeSet<String> = (0..sources.len()).flat_map(parts).collect();
    let start = |(index, path): (usize, &&str)| {
        let recipe = executable(survey, "rustc", |to| format!("{RUSTC} -O -o {to} {}", word(path)));
        let variant = Variant::new(&[parts(index), vec![(*path).into()]].concat(), Ok(recipe));
        let start = EntryPoint::new(path, vec![variant]);
        let has_no_main = survey.answer(&format!("rust-{index}.log")).contains(NO_MAIN);
        let is_meant = is_conventional(path) && !survey.text(path).trim().is_empty();
        if !is_meant && (has_no_main || modules.contains(*path)) {
            return EntryPoint { claim: Claim::None, ..start };
        }
        start
    };
    Ok(sources.iter().enumerate().map(start).collect())
}

fn package_starts(survey: &Survey, manifest: &str) -> Result<Vec<EntryPoint>, BuildFailure> {
    let cargo =
        |verb: &str| format!("cargo {verb} --quiet --offline --manifest-path {}", word(manifest));
    let question =
        format!("{} --no-deps --format-version 1 >{WORK}/cargo.json; :", cargo("metadata"));
    survey.ask(script("cargo", &[question], [].into()))?;
    let metadata: Metadata = serde_json::from_str(&survey.answer("cargo.json")).unwrap_or_default();
    let seen = survey.workshop.sandbox.engine().seen_as(&survey.project);
    let own =
        metadata.packages.iter().filter(|it| Path::new(&it.manifest_path) == seen.join(manifest));
    let programs = own.flat_map(|package| &package.targets).filter(|it| it.kind == ["bin"]);
    let folder = [folder_of(manifest).display().to_string()];
    let start = |target: &CargoTarget| {
        let (name, built) = (word(&target.name), word(format!("{WORK}/release/{}", target.name)));
        let build = format!("{} --release --target-dir {WORK} --bin {name}", cargo("build"));
        let recipe = executable(survey, "cargo", |to| format!("{build} && cp {built} {to}"));
        let path = Path::new(&target.src_path).strip_prefix(&seen).ok().and_then(Path::to_str);
        let start =
            EntryPoint::new(path.unwrap_or(manifest), vec![Variant::new(&folder, Ok(recipe))]);
        EntryPoint {
            claim: if is_conventional(&start.path) { Claim::Named } else { Claim::Plain },
            ..start
        }
    };
    let mut starts: Vec<EntryPoint> = programs.map(start).collect();
    if starts.is_empty() {
        let recipe =
            executable(survey, "cargo", |_| format!("{} --target-dir {WORK}", cargo("run")));
        let claim = if metadata.packages.is_empty() { Claim::Named } else { Claim::None };
        starts.push(EntryPoint {
            claim,
            ..EntryPoint::new(manifest, vec![Variant::new(&folder, Ok(recipe))])
        });
    }
    Ok(starts)
}
