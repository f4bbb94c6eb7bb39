//! The class's common mistakes, each under one case that shows it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::class::store::Store;
use crate::model::{CaseResult, CommandError, Mistake, Points, Report, Row, Toll, Verdict, Way};
use crate::report::priority::{Ranked, ranked};

/// Each example is read back from its student's result, so only so many get one.
const MISTAKES_IN_FULL: usize = 12;
const WAYS_IN_FULL: usize = 4;

/// One student's mistake, without its evidence.
#[derive(Clone)]
pub struct Lapse {
    /// The case that the student's page shows for it.
    case: usize,
    is_build: bool,
    /// The same for all who went wrong in this way.
    way: blake3::Hash,
    cost: Points,
}

/// Crashes all read alike, so their explanations tell them apart. A wrong result speaks for itself.
fn kind(case: &CaseResult) -> &str {
    match case.traced_cause() {
        Some(explanation) if case.verdict <= Verdict::MemoryError => &explanation.kind,
        _ => "",
    }
}

/// A mistake is charged with the cases that it blocked too, or a gate worth nothing would seem free.
pub fn slips(report: &Report, case_ids: &[String]) -> Vec<Lapse> {
    let is_marked_by_hand = |case: &CaseResult| {
        report.student.as_ref().is_some_and(|standing| standing.marks.cases.contains_key(&case.id))
    };
    let places: HashMap<&String, usize> = case_ids.iter().zip(0..).collect();
    let mut slips = Vec::new();
    for Ranked { cause, stake: cost, .. } in ranked(report) {
        let example = cause.example;
        let is_a_mistake = cost > Points::ZERO
            && !matches!(example.verdict, Verdict::GraderError | Verdict::Blocked)
            && !is_marked_by_hand(example);
        if !is_a_mistake {
            continue;
        }
        let Some(&case) = places.get(&example.id) else { continue };
        let what = if kind(example).is_empty() { &example.evidence.cause } else { kind(example) };
        let way = blake3::hash(format!("{} {what}", example.verdict).as_bytes());
        slips.push(Lapse { case, is_build: example.verdict == Verdict::BuildFailed, way, cost });
    }
    slips
}

/// A slip, and the row of the student who made it.
#[derive(Clone, Copy)]
struct Sighting<'a> {
    row: usize,
    slip: &'a Lapse,
}

fn rows_of(sightings: &[Sighting]) -> Vec<usize> {
    let mut rows: Vec<usize> = sightings.iter().map(|sighting| sighting.row).collect();
    rows.dedup();
    rows
}

/// The costliest mistakes in full, and what each of the others costs. `slips` goes by `rows`.
pub fn gather(
    rows: &[Row],
    slips: &[Vec<Lapse>],
    case_ids: &[String],
    store: &Store,
) -> Result<(Vec<Mistake>, Vec<Toll>), CommandError> {
    let mut by_case: BTreeMap<Option<usize>, Vec<Sighting>> = BTreeMap::new();
    for (row, own) in slips.iter().enumerate() {
        for slip in own {
            let case = if slip.is_build { None } else { Some(slip.case) };
            by_case.entry(case).or_default().push(Sighting { row, slip });
        }
    }
    let mut ranked = Vec::new();
    for (case, sightings) in by_case {
        let cost = sightings.iter().map(|sighting| sighting.slip.cost).sum();
        ranked.push((Toll { case, students: rows_of(&sightings).len(), cost }, sightings));
    }
    ranked.sort_by_key(|(toll, _)| Reverse((toll.cost, toll.students)));

    let read_back = |Sighting { row, slip }| -> Result<Option<CaseResult>, CommandError> {
        let Some(report) = store.result(&rows[row].student.id)? else { return Ok(None) };
        Ok(report.cases.into_iter().find(|case| case.id == case_ids[slip.case]))
    };
    let (mut mistakes, mut lesser) = (Vec::new(), Vec::new());
    for (toll, sightings) in ranked {
        if mistakes.len() == MISTAKES_IN_FULL {
            lesser.push(toll);
            continue;
        }
        let (mut example, mut ways) = (None, Vec::new());
        for alike in by_way(&sightings).into_iter().take(WAYS_IN_FULL) {
            let Some(case) = read_back(alike[0])? else { continue };
            ways.push(Way {
                verdict: case.verdict,
                message: case.message.clone(),
                kind: kind(&case).into(),
                made_by: rows_of(&alike),
            });
            example.get_or_insert(case);
        }
        match example {
            Some(example) => {
                mistakes.push(Mistake { example, made_by: rows_of(&sightings), ways, toll });
            }
            None => lesser.push(toll),
        }
    }
    Ok((mistakes, lesser))
}

/// The most common way first.
fn by_way<'a>(sightings: &[Sighting<'a>]) -> Vec<Vec<Sighting<'a>>> {
    let mut ways: HashMap<blake3::Hash, Vec<Sighting>> = HashMap::new();
    for &sighting in sightings {
        ways.entry(sighting.slip.way).or_default().push(sighting);
    }
    let mut ways: Vec<_> = ways.into_values().collect();
    ways.sort_by_key(|alike| (Reverse(alike.len()), alike[0].row, alike[0].slip.case));
    ways
}
