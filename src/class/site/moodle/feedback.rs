//! Moodle's feedback zip: `Name_44441_assignsubmission_file_/feedback.html`.
//!
//! Only the number decides who gets a file. In an assignment for teams it is the group's from 4.3
//! on, and a participant's before, and the wrong kind sends the file to somebody else.

use std::collections::HashSet;
use std::path::Path;
use std::str::FromStr;

use crate::class::site::Site;
use crate::class::site::parcel::{Handed, Parcel};
use crate::model::{CommandError, FEEDBACK_PAGE, Student};
use crate::report::html;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoodleVersion {
    major: u32,
    minor: u32,
}

const FIRST_BY_GROUP: MoodleVersion = MoodleVersion { major: 4, minor: 3 };

impl FromStr for MoodleVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut numbers = text.trim_end_matches('+').split('.').map(|part| part.parse().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(major), Some(minor)) => Ok(Self { major, minor }),
            _ => Err("write the site's version with its second number, such as 4.5"),
        }
    }
}

/// Warns if the download could be of teams without the grader's knowing.
pub fn pack(version: Option<MoodleVersion>, parcel: &mut Parcel) -> Result<(), CommandError> {
    let refuse = |message: &str| Err(CommandError::Unusable(message.into()));
    let (listing, submissions) = (parcel.class.listing, parcel.class.submissions);
    let has_worksheet = listing.site == Site::Moodle;
    let is_for_teams = if has_worksheet {
        listing.people.iter().any(|person| person.team.is_some())
    } else {
        submissions.iter().any(|handed| !handed.is_filed_under(handed.students[0]))
    };
    match version {
        None if is_for_teams => {
            return refuse(
                "this assignment is for teams, and Moodle changed in 4.3 how it finds a team's \
                 feedback; give your site's version, as in --moodle 4.5",
            );
        }
        Some(version) if version < FIRST_BY_GROUP && !has_worksheet => {
            return refuse(
                "before 4.3, Moodle finds each student by a number that only its worksheet has; \
                 run the batch again with --gradebook",
            );
        }
        Some(version) if version >= FIRST_BY_GROUP && is_for_teams => {
            for handed in submissions {
                send_to_group(handed, parcel)?;
            }
            return Ok(());
        }
        _ => {}
    }
    let listed = if has_worksheet { &listing.people[..] } else { &[] };
    let participants: HashSet<&String> =
        listed.iter().filter_map(|it| it.number.as_ref()).collect();
    for handed in submissions {
        for &student in &handed.students {
            // A team's folder that fits no team has stayed a student, with the group's number.
            let is_participant = match (&student.number, is_for_teams) {
                (None, _) => false,
                (Some(number), true) => student.team.is_some() && participants.contains(number),
                (Some(number), false) => {
                    handed.is_filed_under(student) || participants.contains(number)
                }
            };
            if is_participant {
                send(student, &[student], parcel)?;
            } else {
                parcel.pass_over(&[student], "no worksheet gives their participant number");
            }
        }
    }
    if !has_worksheet && version.is_none() {
        let warning = "without the worksheet the grader cannot tell a team from a student; if this assignment is \
         for teams, do not upload the zip, but run the batch with --gradebook first";
        parcel.warnings.push(warning.into());
    }
    Ok(())
}

fn send_to_group(handed: &Handed, parcel: &mut Parcel) -> Result<(), CommandError> {
    let group = &handed.origin.student;
    if group.number.is_none() {
        parcel.pass_over(&handed.students, "Moodle takes no feedback zip for students in no group");
        return Ok(());
    }
    send(group, &handed.students, parcel)
}

/// `addressee` has the name and the number that the folder gets.
fn send(
    addressee: &Student,
    readers: &[&Student],
    parcel: &mut Parcel,
) -> Result<(), CommandError> {
    let Some(report) = parcel.report_for(readers)? else { return Ok(()) };
    let name =
        addressee.name.replace(|letter: char| "_/\\".contains(letter) || letter.is_control(), " ");
    let number = addressee.number.as_deref().unwrap_or_default();
    let path =
        format!("{}_{number}_assignsubmission_file_/{FEEDBACK_PAGE}", name.trim_start_matches('.'));
    parcel.add(&path, html::feedback::render(&report), readers.len());
    Ok(())
}

pub fn steps(gradebook: &Path, zip: &Path) -> Vec<String> {
    vec![
        "In the assignment's settings, turn on the feedback types \"Offline grading worksheet\" \
         and \"Feedback files\"."
            .into(),
        format!(
            "Upload {} with \"Upload grading worksheet\". It goes first, since Moodle skips a row \
             that changed after the worksheet was downloaded, and feedback changes it. If you have \
             opened or graded anyone since, tick \"Allow updating records that have been modified \
             more recently\".",
            gradebook.display()
        ),
        format!("Upload {} with \"Upload multiple feedback files in a zip\".", zip.display()),
    ]
}
