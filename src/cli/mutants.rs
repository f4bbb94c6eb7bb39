//! `grader check --mutants`.

use std::sync::OnceLock;
use std::time::Duration;

use rayon::ThreadPool;
use unicode_width::UnicodeWidthStr;

use super::args::CheckArgs;
use super::progress::ProgressLog;
use super::{App, Failure, found_cases};
use crate::author::Budget;
use crate::author::mutants::{MutantReport, MutantRun, Survivor};
use crate::model::Case;
use crate::model::visible::{clipped, counted, escape, quoted};
use crate::report::{Appearance, Tone};
use crate::runner::{Grader, Submission};

/// Of each kind of survivor, unless all are asked for.
const MOST_SHOWN: usize = 30;
/// Of the bytes on each side of a mistake.
const CONTEXT: usize = 80;

/// Whether it has proved a gap.
pub fn try_all(
    app: &App,
    args: &CheckArgs,
    (grader, threads): (&Grader, &ThreadPool),
    reference: &Submission,
    cases: &[&Case],
) -> Result<bool, Failure> {
    let console = &app.console;
    let budget =
        &Budget { seed: args.seed, tries: args.tries, time: Duration::from_secs(args.seconds) };
    let run = MutantRun { grader, reference, cases, budget, wants_cover: args.save.is_some() };
    console.remark("Making small mistakes in the reference, one at a time…\n");
    let progress = OnceLock::new();
    let step = |total| progress.get_or_init(|| ProgressLog::new(console, total, "mistakes")).step();
    let report = threads.install(|| run.run(&step));
    drop(progress);
    let report = report?;

    let (proved, others): (Vec<&Survivor>, Vec<_>) =
        report.survivors.iter().partition(|survivor| survivor.proof.is_some());
    let tried = report.caught + report.survivors.len();
    let caught = format!(
        "The suite catches {} of {} in the reference.",
        report.caught,
        counted(tried, "small mistake")
    );
    if !proved.is_empty() {
        console.conclude(
            false,
            &format!("{caught} An input proves {} of the others wrong:", proved.len()),
        )?;
        console.print_untrusted(&listing(&report, &proved, console.look))?;
    } else if tried > 0 {
        console.conclude(true, &caught)?;
    }
    if !others.is_empty() {
        let doubt = match &report.pool {
            Some(pool) => format!("None of {} shows a difference. Each may be harmless, or need an input that the generator does not make:", counted(pool.inputs.len(), "generated input")),
            None => "Some may be harmless; a generator under [hunt] in suite.toml would prove which are not:".into(),
        };
        let more = if proved.is_empty() { "" } else { " more" };
        console.say(Tone::Plain, &format!("It misses {}{more}. {doubt}", others.len()))?;
        console.print_untrusted(&listing(&report, &others, console.look))?;
    }
    tell_of_the_rest(app, &report, args.seconds)?;
    match (&args.save, &report.pool) {
        _ if proved.is_empty() => {}
        (Some(path), Some(pool)) => {
            let trials = report.cover.iter().filter_map(|&place| pool.inputs[place].case.trial());
            let found = trials.map(|trial| (trial, "Found by `grader check --mutants`.".into()));
            found_cases::save(app, grader.suite, path, &Vec::from_iter(found))?;
        }
        _ => console
            .say(Tone::Faint, "--save FILE writes a few cases that catch the proved ones.")?,
    }
    match report.unjudged.first() {
        Some(reason) if tried == 0 => Err(crate::model::Fault(reason.clone()).into()),
        _ => Ok(!proved.is_empty()),
    }
}

fn tell_of_the_rest(app: &App, report: &MutantReport, seconds: u64) -> Result<(), Failure> {
    let mut left_out = Vec::new();
    if report.unbuilt > 0 {
        left_out.push(format!("{} that did not build", report.unbuilt));
    }
    if report.same_code > 0 {
        left_out.push(format!("{} that built to the same code", report.same_code));
    }
    if !left_out.is_empty() {
        app.console.say(Tone::Faint, &format!("Left out: {}.", left_out.join(", and ")))?;
    }
    if let Some(pool) = &report.pool {
        found_cases::warn_of_unused_inputs(app, pool);
    }
    if let Some(reason) = report.unjudged.first() {
        let count = counted(report.unjudged.len(), "mistake");
        app.console.warn(&format!("{count} could not be judged. {reason}"));
    }
    if report.untried > 0 {
        let count = counted(report.untried, "mistake");
        let advice = format!("The {seconds} s ran out with {count} still to try; raise --seconds.");
        app.console.say(Tone::Warning, &advice)?;
    }
    Ok(())
}

/// Each line of source once, with what it was changed to below it.
fn listing(report: &MutantReport, survivors: &[&Survivor], look: Appearance) -> String {
    let most = if look.is_brief { MOST_SHOWN } else { usize::MAX };
    let (mut text, mut last_place, gutter) = (String::new(), None, look.paint(Tone::Faint, "  │ "));
    for Survivor { place: (index, mistake), proof } in survivors.iter().take(most) {
        let source = &report.sources[*index];
        let mistake = &source.mistakes[*mistake];
        let (before, rest) = source.bytes.split_at(mistake.range.start);
        let (old, after) = rest.split_at(mistake.range.len());
        let number = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let (start, end) = (last_line(before), first_line(after));
        if last_place.replace((index, number)) != Some((index, number)) {
            let line =
                clipped([last_line(before), first_line(rest)].concat().trim_ascii(), 3 * CONTEXT);
            text += &format!(
                "\n  {}\n",
                look.paint(Tone::Strong, &format!("{}:{number}", escape(&source.name)))
            );
            text += &format!("{gutter}{}\n", look.paint(Tone::Good, &format!("- {line}")));
        }
        let (start, mut pointer) = (escape(start), String::new());
        let changed = if mistake.drops_a_statement && start.is_empty() {
            look.paint(Tone::Bad, "(without this statement)")
        } else if mistake.drops_a_statement {
            look.paint(Tone::Bad, &format!("(without {})", clipped(first_line(old), CONTEXT)))
        } else {
            if !look.colour {
                pointer = " ".repeat(start.width()) + &"^".repeat(mistake.replacement.len().max(1));
            }
            let new = look.paint(Tone::ChangedBad, &escape(&mistake.replacement));
            look.paint(Tone::Bad, &start) + &new + &look.paint(Tone::Bad, &escape(end))
        };
        text += &format!("{gutter}{}{changed}\n", look.paint(Tone::Bad, "+ "));
        if let Some((place, pool)) = proof.zip(report.pool.as_ref()) {
            pointer += &format!("  wrong on {}", quoted(&pool.inputs[place].bytes));
        }
        if !pointer.is_empty() {
            text += &format!("{gutter}  {}\n", look.paint(Tone::Faint, &pointer));
        }
    }
    if survivors.len() > most {
        let more = format!("… and {} more, which --all shows.", survivors.len() - most);
        text += &format!("\n  {}\n", look.paint(Tone::Faint, &more));
    }
    text + "\n"
}

/// Without its indentation.
fn last_line(text: &[u8]) -> &[u8] {
    let line = text.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    line[line.len().saturating_sub(CONTEXT)..].trim_ascii_start()
}

fn first_line(text: &[u8]) -> &[u8] {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    line[..line.len().min(CONTEXT)].trim_ascii_end()
}
