//! The grader as its users run it: real processes, on real terminals.
//!
//! Tests marked `ignore` need more than Rust, `cc` and `make`. `.ci/run` installs that and runs them.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]
#![cfg_attr(
    target_os = "macos",
    allow(dead_code, unused_imports, reason = "they serve the tests that need Linux")
)]

mod authoring;
mod batch_input;
mod batch_state;
mod beginners;
mod blessing;
mod bonus;
mod building;
mod calls;
mod candidates;
mod causes;
mod class_hunts;
mod commands;
#[cfg(not(portable))]
mod confinement;
mod cookbook;
mod course_sites;
mod deadlines;
mod debugging;
mod dice;
mod discretion;
mod efficiency;
#[cfg(not(portable))]
mod evidence;
mod explaining;
mod explaining_a_class;
mod fairness;
mod fallbacks;
mod families;
mod gradebooks;
mod groups;
mod handouts;
#[cfg(not(portable))]
mod hosts;
mod importing;
mod lab;
mod leniency;
mod lifetime;
mod limits;
#[cfg(target_os = "linux")]
mod machine;
mod manual;
mod marking;
mod marks;
mod mutants;
mod our_faults;
mod pages;
mod platforms;
#[cfg(portable)]
mod portable;
mod projects;
mod record;
mod referees;
mod references;
mod reports;
mod returning;
#[cfg(not(portable))]
mod reuse;
mod review;
mod rubrics;
mod screens;
mod server;
mod sessions;
mod settling;
mod snapshots;
mod staff_folder;
mod suites;
mod surviving;
mod term;
mod terms;
mod test_results;
mod toolchains;
mod turns;
mod verdicts;
mod workbooks;
