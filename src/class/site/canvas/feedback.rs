//! Canvas's feedback zip: `name_USERID_FILEID_anything`, where FILEID is one of the student's own
//! files. They receive it under that file's name, so it must be of that file's kind.

use std::path::Path;

use crate::class::entry::Upload;
use crate::class::site::parcel::{Handed, Parcel, unpackable};
use crate::files::{Bundle, Packed};
use crate::model::visible::escape;
use crate::model::{CommandError, FEEDBACK_PAGE, Fault, Report, some_of};
use crate::report::{Appearance, html, terminal};
use crate::submission::archive;

/// Endings under which plain text would not open.
const NOT_TEXT: [&str; 16] = [
    "pdf", "doc", "docx", "odt", "rtf", "xls", "xlsx", "pptx", "png", "jpg", "jpeg", "gif", "jar",
    "class", "exe", "ipynb",
];

/// The one that shows the feedback best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wrapping {
    Page,
    Zip,
    Text,
    CompressedTar,
    Tar,
}

impl Wrapping {
    fn for_file(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        match name.rsplit_once('.').map_or("", |(_, ending)| ending) {
            "html" | "htm" => Some(Self::Page),
            "zip" => Some(Self::Zip),
            "tar" => Some(Self::Tar),
            "tgz" => Some(Self::CompressedTar),
            "gz" if name.ends_with(".tar.gz") => Some(Self::CompressedTar),
            ending if NOT_TEXT.contains(&ending) || archive::stem(&name).is_some() => None,
            _ => Some(Self::Text),
        }
    }

    fn wrap(self, report: &Report) -> Result<Vec<u8>, Fault> {
        let page = || html::feedback::render(report).into_bytes();
        let archive = || {
            let mut files = Bundle::default();
            files.add(FEEDBACK_PAGE, Packed::text(page()));
            files
        };
        match self {
            Self::Text => Ok(terminal::render(report, Appearance::PLAIN).into()),
            Self::Page => Ok(page()),
            Self::Zip => archive().zip().map_err(unpackable),
            Self::Tar => archive().tar_into(Vec::new()).map_err(unpackable),
            Self::CompressedTar => archive().tar_gz().map_err(unpackable),
        }
    }
}

/// Warns of the teammates whom only Canvas's own groups can reach.
pub fn pack(parcel: &mut Parcel) -> Result<(), CommandError> {
    let mut teammates = Vec::new();
    for handed in parcel.class.submissions {
        let uploads = &handed.origin.uploads;
        let usable = uploads.iter().filter_map(|it| Some((Wrapping::for_file(&it.name)?, it)));
        let Some((wrapping, upload)) = usable.min_by_key(|&(wrapping, _)| wrapping) else {
            let why = if uploads.is_empty() {
                "their files' numbers were not kept; run the batch on the download again"
            } else {
                "Canvas would give it the name of their upload, which is neither text, zip nor tar"
            };
            parcel.pass_over(&handed.students, why);
            continue;
        };
        let Some(report) = parcel.report_for(&handed.students)? else { continue };
        parcel.add(&name_for(handed, upload), wrapping.wrap(&report)?, handed.students.len());
        let others = handed.students.iter().filter(|it| it.number != handed.origin.student.number);
        teammates.extend(others.map(|student| escape(&student.id)));
    }
    if !teammates.is_empty() {
        parcel.warnings.push(format!(
            "a team's feedback goes to the member who handed in, and reaches these others only if \
             Canvas has them in the same group: {}",
            some_of(teammates.into_iter(), usize::MAX)
        ));
    }
    Ok(())
}

/// Canvas takes the first numbers in the name for the ids, so a group's name must lose its own.
fn name_for(handed: &Handed, upload: &Upload) -> String {
    let (owner, Upload { number, name }) = (&handed.origin.student, upload);
    // Canvas drops a file whose last part starts as that of a link or an online text does.
    let last = name.rsplit('_').next().unwrap_or(name);
    let name = if last.starts_with("link") || last.starts_with("text") {
        format!("feedback-{}", name.replace('_', "-"))
    } else {
        name.clone()
    };
    let Some(user) = &owner.number else { return format!("{}_{number}_{name}", owner.name) };
    let letters: String = owner.name.chars().filter(|letter| letter.is_alphabetic()).collect();
    let word = if matches!(&*letters, "" | "anon") { "student" } else { &letters };
    format!("{word}_{user}_{number}_{name}")
}

pub fn steps(gradebook: &Path, zip: &Path) -> Vec<String> {
    vec![
        format!("Under Grades, choose Import, and upload {}.", gradebook.display()),
        format!(
            "On the assignment's page, choose \"Re-Upload Submissions\", and upload {}. Each \
             student gets a comment with the feedback attached, under the name of one of their own \
             files.",
            zip.display()
        ),
    ]
}
