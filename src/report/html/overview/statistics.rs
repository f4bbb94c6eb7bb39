//! The class in figures: how the scores are spread, and how many pass each case.

use crate::model::{Class, Row, Verdict};

/// A case that fewer than this percentage pass, in a class of at least this size, is flagged.
const SUSPECT_PASS_RATE: usize = 20;
const SMALLEST_TELLING_CLASS: usize = 3;
const TALLEST_BAR_PIXELS: usize = 70;

pub struct Bar {
    pub from: usize,
    pub to: usize,
    pub count: usize,
    pub pixels: usize,
}

/// Empty if nobody has a score.
pub fn histogram(class: &Class) -> Vec<Bar> {
    let mut bins = [0_usize; 10];
    for percent in class.rows.iter().filter_map(Row::percent) {
        bins[((percent.value() / 10.0) as usize).min(9)] += 1;
    }
    let Some(tallest) = bins.into_iter().max().filter(|&count| count > 0) else {
        return Vec::new();
    };
    let bar = |(bin, count): (usize, usize)| Bar {
        from: bin * 10,
        to: if bin == 9 { 100 } else { bin * 10 + 9 },
        count,
        pixels: count * TALLEST_BAR_PIXELS / tallest,
    };
    bins.into_iter().enumerate().map(bar).collect()
}

pub struct PassRate<'a> {
    pub id: &'a str,
    pub passed: usize,
    pub ran: usize,
    pub percent: usize,
    pub is_suspect: bool,
}

/// Whether the student's program ran the case and failed it.
pub fn has_failed(verdict: Verdict) -> bool {
    verdict.is_failure()
        && !matches!(verdict, Verdict::BuildFailed | Verdict::GraderError | Verdict::Blocked)
}

pub fn verdicts_on(class: &Class, case: usize) -> impl Iterator<Item = Verdict> {
    class.rows.iter().filter_map(move |row| *row.verdicts.get(case)?)
}

/// The hardest first, of the students whose program ran the case: a failed build says nothing
/// about it.
pub fn pass_rates(class: &Class) -> Vec<PassRate<'_>> {
    let mut rates = Vec::new();
    for (case, id) in class.case_ids.iter().enumerate() {
        if class.marked_by_hand.contains(id) {
            continue;
        }
        let passed = verdicts_on(class, case).filter(|&verdict| verdict == Verdict::Pass).count();
        let ran = passed + verdicts_on(class, case).filter(|&verdict| has_failed(verdict)).count();
        let Some(percent) = (passed * 100).checked_div(ran) else { continue };
        let is_suspect = percent < SUSPECT_PASS_RATE && ran >= SMALLEST_TELLING_CLASS;
        rates.push(PassRate { id, passed, ran, percent, is_suspect });
    }
    rates.sort_by_key(|rate| rate.percent);
    rates
}
