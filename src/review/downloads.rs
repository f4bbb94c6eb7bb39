//! The files that staff take from the class page, each made from all that has been saved.

use std::fs;

use serde::{Deserialize, Serialize};

use crate::class::{
    ClassDesk, Feedback, GRADEBOOK, GRADES, Graded, MoodleVersion, Setback, SuiteChange, export,
};
use crate::model::visible::counted;
use crate::model::{CommandError, Fault, Status};

const FEEDBACK_ZIP: &str = "feedback.zip";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    file: String,
    /// The site's version, or empty.
    #[serde(default)]
    moodle: String,
}

/// What staff should read before they pass the file on.
#[derive(Serialize)]
struct Cover {
    warnings: Vec<String>,
    steps: Vec<String>,
}

/// A line of JSON, and then the file.
pub fn download(desk: &ClassDesk, Wanted { file, moodle }: &Wanted) -> Result<Vec<u8>, Setback> {
    let version = match moodle.trim() {
        "" => None,
        written => {
            Some(written.parse::<MoodleVersion>().map_err(|why| Setback::Refused(why.into()))?)
        }
    };
    let (change, has_lost_rows) = desk.pages(|it| Ok((it.suite_change(), it.has_lost_rows())))?;
    if let Some(change @ (SuiteChange::HidesMore | SuiteChange::Unreadable)) = change
        && file == FEEDBACK_ZIP
    {
        return Err(Setback::Refused(change.sentence().into()));
    }
    let (mut cover, bytes) = desk.publish(|graded| match &**file {
        GRADES => sheet(desk, GRADES, without_a_score(graded)),
        GRADEBOOK if graded.filled.is_some() => {
            sheet(desk, GRADEBOOK, graded.about_the_gradebook.clone())
        }
        FEEDBACK_ZIP => {
            let Feedback { zip, unreached, warnings, steps, .. } =
                export::feedback_for_any_class(desk.folder(), version, FEEDBACK_ZIP.as_ref())?;
            let unreached = unreached.into_iter().map(|who| format!("It does not reach {who}"));
            Ok((Cover { warnings: warnings.into_iter().chain(unreached).collect(), steps }, zip))
        }
        _ => Err(CommandError::Unusable("This class has no such file.".into())),
    })?;
    cover.warnings.splice(..0, change.map(|it| it.sentence().into()));
    if has_lost_rows {
        cover.warnings.insert(
            0,
            "It lacks what an edit by hand has taken away; see the top of the page.".into(),
        );
    }
    Ok([serde_json::to_vec(&cover).expect("plain data"), vec![b'\n'], bytes].concat())
}

fn sheet(
    desk: &ClassDesk,
    name: &str,
    warnings: Vec<String>,
) -> Result<(Cover, Vec<u8>), CommandError> {
    let bytes =
        fs::read(desk.folder().join(name)).map_err(Fault::while_trying(format!("read {name}")))?;
    Ok((Cover { warnings, steps: Vec::new() }, bytes))
}

fn without_a_score(graded: &Graded) -> Vec<String> {
    let rows = graded.class.rows.iter().filter(|row| row.status != Status::Missing);
    match rows.filter(|row| row.score.is_none() || row.status == Status::Outdated).count() {
        0 => Vec::new(),
        count => vec![format!("It has no final score for {}.", counted(count, "student"))],
    }
}
