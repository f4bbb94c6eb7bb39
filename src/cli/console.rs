//! Stdout and stderr.

use std::io::{self, Write};
use std::time::Duration;

use anstream::AutoStream;
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Failure, Outcome};
use crate::model::visible::escape_lines;
use crate::model::{CaseResult, Fault};
use crate::report::details::details;
use crate::report::{Appearance, Tone, github};

#[derive(Clone)]
pub struct Console {
    pub look: Appearance,
    error_look: Appearance,
    pub in_github_actions: bool,
}

impl Console {
    pub fn new(choice: ColorChoice, is_brief: bool) -> Self {
        let width = terminal_size::terminal_size_of(io::stdout())
            .map_or(80, |(width, _)| usize::from(width.0).clamp(40, 110));
        let look = |detected| Appearance {
            colour: match choice {
                ColorChoice::Always => true,
                ColorChoice::Auto => detected != anstream::ColorChoice::Never,
                ColorChoice::Never => false,
            },
            width,
            is_brief,
        };
        Self {
            look: look(AutoStream::choice(&io::stdout())),
            error_look: look(AutoStream::choice(&io::stderr())),
            in_github_actions: std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true"),
        }
    }

    /// A reader that has seen enough, as `head` has, is no error.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Fault::while_trying("write to stdout")(error).into())
            }
            _ => Ok(()),
        }
    }

    /// For text with a student's output in it.
    pub fn print_untrusted(&self, text: &str) -> Result<(), Failure> {
        if self.in_github_actions {
            self.print(&github::without_commands(text))
        } else {
            self.print(text)
        }
    }

    pub fn say(&self, tone: Tone, sentence: &str) -> Result<(), Failure> {
        self.print(&self.look.paragraph(tone, 0, &escape_lines(sentence)))
    }

    /// With a tick or a cross before it.
    pub fn conclude(&self, is_good: bool, sentence: &str) -> Result<(), Failure> {
        let (tone, mark) = if is_good { (Tone::Good, "✓") } else { (Tone::Bad, "✗") };
        let text = self.look.paragraph(Tone::Plain, 2, sentence);
        self.print_untrusted(&format!("{} {}", self.look.paint(tone, mark), text.trim_start()))
    }

    /// To stderr, where a failure to write has nowhere left to be told.
    pub fn remark(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    pub fn notify(&self, news: &str) {
        self.remark(&self.error_look.paragraph(Tone::Strong, 0, news));
    }

    pub fn warn(&self, message: &str) {
        self.remark(&format!(
            "{} {}\n",
            self.error_look.paint(Tone::Warning, "warning:"),
            defused(message)
        ));
    }

    pub fn fail(&self, failure: &Failure) -> Outcome {
        let label = self.error_look.paint(Tone::Bad, "error:");
        match failure {
            Failure::Refused(finding) => {
                let shown =
                    details(&CaseResult::unscored("", (**finding).clone()), "", self.error_look);
                self.remark(&format!(
                    "{label} {}\n{}",
                    finding.verdict,
                    github::without_old_commands(&shown)
                ));
            }
            _ => self.remark(&format!("{label} {}\n", defused(&failure.to_string()))),
        }
        failure.outcome()
    }

    /// Drawn on stderr if that is a terminal, and gone when dropped.
    pub fn progress(&self, total: usize, unit: &str) -> ProgressBar {
        let colour = if self.error_look.colour { ".cyan" } else { "" };
        let template = format!("{{bar:30{colour}}} {{pos}}/{{len}} {unit}, {{eta}} left {{msg}}");
        let style = ProgressStyle::with_template(&template).expect("a fixed template");
        let bar = ProgressBar::new(total as u64)
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        bar
    }
}

/// A message may quote a file name that a student chose.
fn defused(message: &str) -> String {
    github::without_old_commands(&escape_lines(message)).replace("\n::", "\n> ::")
}
