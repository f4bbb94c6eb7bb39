//! What staff wrote beside the source, place by place.

use crate::model::visible::escape;
use crate::model::{Annotation, Listing, Points, Report};

/// All that was said of one line, of one file, or of the whole submission.
pub struct Thread<'a> {
    /// Empty for the whole submission.
    pub place: String,
    pub listing: Option<&'a Listing>,
    pub remarks: Vec<&'a Annotation>,
}

/// Without what was said of other work.
pub fn threads(report: &Report) -> Vec<Thread<'_>> {
    let all = report.student.iter().flat_map(|standing| &standing.marks.annotations);
    let mut current = Vec::from_iter(all.filter(|it| !it.is_stale && has_words(it)));
    // Two markers may have said the same.
    current.dedup_by_key(|it| it.order());
    let places = current.chunk_by(|one, next| (&one.file, one.line) == (&next.file, next.line));
    let mut threads = Vec::new();
    for remarks in places {
        let (place, listing) = (escape(remarks[0].place()), remarks[0].listing.as_ref());
        threads.push(Thread { place, listing, remarks: remarks.into() });
    }
    threads
}

fn has_words(annotation: &Annotation) -> bool {
    annotation.rubric.is_some() || !annotation.text.is_empty()
}

/// Such as "-2" or "+0.5".
pub fn signed(points: &Points) -> String {
    if *points > Points::ZERO { format!("+{points}") } else { points.to_string() }
}

/// The item's case, and its points if they come in here. Empty for a comment alone.
pub fn worth(annotation: &Annotation) -> String {
    match &annotation.rubric {
        Some(item) if annotation.counts => {
            format!("{} in {}", signed(&item.points), escape(&annotation.case))
        }
        Some(_) => escape(&annotation.case),
        None => String::new(),
    }
}
