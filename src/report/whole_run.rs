//! All that one run printed, for `grader debug --no-gdb`.

use super::{Appearance, Tone};
use crate::judge::screens;
use crate::model::visible::escape;
use crate::model::{CallOutcome, End, Observation, Reply, Trial};

/// Each line as text that does nothing.
fn visible(output: &[u8]) -> String {
    let lines = output
        .split(|&byte| byte == b'\n')
        .map(|line| line.split(|&byte| byte == b'\t').map(escape).collect::<Vec<_>>().join("\t"));
    // CI runners take a line that starts with `::` for a command.
    lines
        .map(|line| if line.trim_start().starts_with("::") { format!("> {line}") } else { line })
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn render(trial: &Trial, seen: &Observation, look: Appearance) -> String {
    let screens = if trial.has_screen() { Some(screens(seen)) } else { None };
    let mut text = String::new();
    for line in trial.invocation.call.iter().flat_map(|call| call.text.lines()) {
        text += &format!("{} {}\n", look.paint(Tone::Faint, ">>>"), escape(line));
    }
    for index in 0..=seen.exchanges.len() {
        let printed = screens
            .as_ref()
            .map_or(seen.segment(index), |screens| screens.get(index).map(Vec::as_slice));
        text += &visible(printed.unwrap_or_default());
        let Some(exchange) = seen.exchanges.get(index) else { break };
        let typed = match &exchange.reply {
            Reply::Line(line) => escape(line),
            Reply::EndOfInput => "Ctrl-D".into(),
            Reply::Keys(keys) => escape(&keys.source),
            Reply::Signal(signal) => signal.to_string(),
        };
        text += &format!("{}\n", look.paint(Tone::Typed, &format!("‹{typed}›")));
    }
    let ended =
        |text: String| if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" };
    let mut text = ended(text);
    if !seen.stderr.is_empty() {
        text +=
            &format!("{}\n{}", look.paint(Tone::Faint, "[stderr]"), ended(visible(&seen.stderr)));
    }
    match seen.call_outcome() {
        Some(CallOutcome::Returned(value)) => {
            let label = look.paint(Tone::Faint, "[returned]");
            return format!("{text}{label} {}\n", escape(value.to_string()));
        }
        Some(CallOutcome::Raised(raised)) => return text + &visible(raised.traceback().as_bytes()),
        Some(CallOutcome::Invalid(_)) | None => {}
    }
    let end = match seen.end {
        End::Exited(code) => format!("[exited with {code}]"),
        End::Crashed(signal) => format!("[died of {signal}]"),
        End::Waiting => "[stopped while it waited for input]".into(),
        End::Exceeded(_) => "[stopped at a limit]".into(),
    };
    format!("{text}{}\n", look.paint(Tone::Faint, &end))
}
