//! The autograder folder that a teacher commits to Classroom 50.

use std::io::{self, Cursor, ErrorKind};

use lzma_rust2::{XzOptions, XzWriter};
use serde_json::json;

use super::handout::Handout;
use super::launcher::Shipment;
use crate::author::AuthorError;
use crate::files::{Bundle, Packed};
use crate::model::{Case, Fault, Points, Suite};

const AUTOGRADER: &str = include_str!("autograder.py");

/// The platform fetches at most 10 MiB, which must also hold the script and its own packing.
const LARGEST_ARCHIVE: usize = (10 << 20) - (64 << 10);
/// The job has 15 minutes in all, and sets up its machine first.
const SECONDS: u32 = 12 * 60;

pub struct Autograder {
    pub files: Bundle,
    /// Whether scores are given in hundredths of a point.
    pub is_in_hundredths: bool,
}

/// Anyone can read the folder, so it holds only what students may have.
pub fn package(handout: Handout, shipment: &Shipment) -> Result<Autograder, AuthorError> {
    let is_in_hundredths = !has_only_whole_marks(&handout.suite);
    // In an archive, modes and links survive whatever git and the platform do to the folder.
    let mut packed = Bundle::default();
    packed.add_below("suite", handout.files);
    let command = shipment.pack(&mut packed, "suite")?;
    let archive = compress(&packed).map_err(|error| match error.kind() {
        ErrorKind::WriteZero => AuthorError::Unusable(
            "the grader and the suite pack to too much, as Classroom 50 takes 10 MiB; use a release \
             build of the grader, and `parts` or `sha256` in place of large files"
                .into(),
        ),
        _ => Fault::while_trying("pack the autograder")(error).into(),
    })?;
    let settings = json!({
        "command": command,
        "seconds": SECONDS,
        "units_per_point": if is_in_hundredths { 100 } else { 1 },
        "hidden_cases": handout.hidden_cases,
    });
    let mut files = Bundle::default();
    files.add("autograder.py", Packed::text(AUTOGRADER));
    files.add("settings.json", Packed::text(format!("{settings:#}\n")));
    files.add("grader.tar.xz", Packed::text(archive));
    Ok(Autograder { files, is_in_hundredths })
}

/// With gzip, the grader and its libraries alone are too large. It stops as soon as the room is full.
fn compress(packed: &Bundle) -> io::Result<Vec<u8>> {
    let mut room = vec![0; LARGEST_ARCHIVE];
    let writer = XzWriter::new(Cursor::new(&mut room[..]), XzOptions::with_preset(2))?;
    let length = packed.tar_into(writer)?.finish()?.position();
    room.truncate(length as usize);
    Ok(room)
}

/// Whether no submission can score a fraction. The platform takes whole numbers only, and
/// rounding would change a mark.
fn has_only_whole_marks(suite: &Suite) -> bool {
    let is_whole = |points: Points| points.value().fract() == 0.0;
    let earns_whole_points = |case: &Case| {
        let may_earn_a_share = case.trial().is_some_and(|trial| trial.referee().is_some());
        !may_earn_a_share && case.shares_of(case.points).into_iter().all(is_whole)
    };
    let mut fallbacks = suite.build.iter().flat_map(|build| &build.fallbacks);
    suite.cases.iter().all(earns_whole_points)
        && suite.total.is_none_or(|total| suite.deducts && is_whole(total))
        && suite.groups.values().all(|group| group.points.is_none())
        && fallbacks.all(|one| !one.penalty.percent && is_whole(one.penalty.points))
}
