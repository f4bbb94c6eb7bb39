//! Results, as reports show them and as a batch stores them.
//!
//! Every text here is safe to show: control characters were made visible when it was cut out.
//! These types are a stored format, so a new field needs a default and no field may go.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Adjustment, Case, Explanation, Lead, Points, Slip, Standing, Verdict, group_and_name};

/// The version of suites and of result files.
pub const FORMAT: u32 = 1;
/// Among a report's `guards`, the two that are no guard of the kernel's.
pub const PRIVATE_MACHINE: &str = "private machine";
pub const OTHER_USER: &str = "another user";
/// Either file marks a folder as a batch's output.
pub const BATCH_FILE: &str = "batch.json";
pub const ASSIGNMENT_FILE: &str = "staff/assignment.toml";

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub suite: String,
    /// Scaled, with any penalty and adjustments. Empty while staff must decide, and in a batch
    /// where the grader failed.
    pub score: Option<Points>,
    pub max_score: Points,
    /// What the cases' points were scaled to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<Points>,
    /// Whether what the cases lost was taken off `total`, in place of scaling.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deducts: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<FallbackUsed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// What staff changed in the submission before it was graded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fixes: Vec<FileChange>,
    pub target: String,
    /// The command that grades the target again; `--case` can be added to it.
    pub command: String,
    /// Why this suite was used.
    pub chosen: String,
    /// The confinement in force.
    pub guards: Vec<String>,
    /// The confinement not in force.
    pub missing_guards: Vec<String>,
    /// Why programs had no private machine, though they were confined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_machine: Option<String>,
    pub notes: Vec<String>,
    /// Errors in the program that passing cases have too, and that so explain no failure.
    #[serde(default, skip_serializing_if = "is_default")]
    pub asides: Vec<Explanation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub student: Option<Standing>,
    pub cases: Vec<CaseResult>,
}

/// The fallback that built the program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FallbackUsed {
    /// Its place among the suite's, from 0.
    pub index: usize,
    #[serde(flatten)]
    pub penalty: Adjustment,
}

/// Why there is no score until staff decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub reason: String,
    pub next_step: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub diff: Vec<DiffLine>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CaseResult {
    pub id: String,
    pub verdict: Verdict,
    pub score: Points,
    pub max_score: Points,
    /// What it can earn without adding to the maximum.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bonus: Points,
    /// The share of its points that it earns although it failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub credit: f64,
    /// What its failure costs the other cases of an all-or-nothing group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forfeits: Points,
    pub message: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hint: String,
    /// Students see it even if the case is hidden.
    #[serde(default, skip_serializing_if = "is_default")]
    pub public_hint: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub evidence: Evidence,
    /// True if the host hid whether the program was waiting for input.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input_guessed: bool,
    /// Not stored, so that grading twice writes the same files.
    #[serde(skip)]
    pub elapsed: Duration,
    /// Of the slowest run.
    #[serde(skip)]
    pub cpu: Duration,
}

/// A verdict and its grounds, before points come into it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    pub message: String,
    /// The share of the points that it earns although it is a failure.
    pub credit: f64,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Equal for failures that read alike.
    pub cause: String,
    /// Which of the student's programs a case's own command runs. Failures of two programs are two.
    #[serde(skip_serializing_if = "is_default")]
    pub programs: String,
    #[serde(skip_serializing_if = "is_default")]
    pub diff: Vec<DiffLine>,
    #[serde(skip_serializing_if = "is_default")]
    pub excerpts: Vec<Excerpt>,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    /// A shell command that gives the program the same input without the grader, if one can.
    #[serde(skip_serializing_if = "is_default")]
    pub replay: String,
    #[serde(flatten)]
    pub halt: Option<Halt>,
    #[serde(skip_serializing_if = "is_default")]
    pub explanation: Option<Explanation>,
    /// Whether a run of the program failed, which `grader debug` can repeat.
    #[serde(skip_serializing_if = "is_default")]
    pub has_run: bool,
    /// What a run that passed executed, where that is limited.
    #[serde(skip_serializing_if = "is_default")]
    pub instructions: Option<u64>,
    #[serde(skip)]
    pub lead: Option<Box<Lead>>,
    #[serde(skip)]
    pub slip: Option<Box<Slip>>,
}

/// What stands between a case and a verdict on the program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Halt {
    /// The grader cannot tell whose fault it is, and says what staff can do about that.
    Held { next_step: String },
    /// The case with this id has failed, and kept this one from running.
    Blocked { blocked_by: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffLine {
    pub kind: LineKind,
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineKind {
    Same,
    Expected,
    Actual,
    /// Stands for lines that were left out.
    Gap,
}

/// A titled piece of input or output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub title: String,
    pub lines: Vec<Vec<Span>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub text: String,
    /// In a diff, changed text. In a transcript, typed text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub marked: bool,
}

/// What happens while one program is graded.
pub enum Event<'a> {
    /// A case has ended. These come in any order.
    Progress,
    /// The next result in the suite's order has been added to this report.
    Graded(&'a Report),
}

impl Span {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), marked: false }
    }
}

impl Finding {
    /// Findings whose messages differ only in their numbers share a cause.
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        let message = message.into();
        let mut evidence = Evidence::default();
        if verdict.is_failure() {
            let words = message.split(|letter: char| letter.is_ascii_digit() || letter == '.');
            evidence.cause = words.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("#");
        }
        Self { verdict, message, credit: 0.0, evidence }
    }

    /// Neither a pass nor a zero.
    pub fn held(Review { reason, next_step }: Review) -> Self {
        let mut finding = Self::new(Verdict::GraderError, reason);
        finding.evidence.halt = Some(Halt::Held { next_step });
        finding
    }

    pub fn pass() -> Self {
        Self::new(Verdict::Pass, "")
    }

    pub fn showing(mut self, excerpts: impl IntoIterator<Item = Excerpt>) -> Self {
        self.evidence.excerpts.extend(excerpts);
        self
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.evidence.notes.extend(notes);
        self
    }
}

impl CaseResult {
    /// With no points yet. `id` is one of the case's result ids.
    pub fn new(case: &Case, id: &str, finding: Finding) -> Self {
        let is_at_fault = finding.verdict.is_failure() && finding.verdict != Verdict::Blocked;
        let if_failed = |text: &String| if is_at_fault { text.clone() } else { String::new() };
        Self {
            hidden: case.hidden,
            description: if_failed(&case.description),
            hint: if_failed(&case.hint),
            public_hint: if_failed(&case.public_hint),
            ..Self::unscored(id, finding)
        }
    }

    /// One finding for all the results of a case.
    pub fn for_all(case: &Case, finding: &Finding) -> Vec<Self> {
        case.result_ids().iter().map(|id| Self::new(case, id, finding.clone())).collect()
    }

    /// A finding that belongs to no case of a suite.
    pub fn unscored(id: &str, Finding { verdict, message, credit, evidence }: Finding) -> Self {
        Self { id: id.into(), verdict, message, credit, evidence, ..Self::default() }
    }

    pub fn finding(&self) -> Finding {
        let Self { verdict, message, credit, evidence, .. } = self.clone();
        Finding { verdict, message, credit, evidence }
    }

    /// The group and the name.
    pub fn place(&self) -> (&str, &str) {
        group_and_name(&self.id)
    }

    /// The explanation, if evidence ties it to this failure.
    pub fn traced_cause(&self) -> Option<&Explanation> {
        self.evidence.explanation.as_ref().filter(|explanation| !explanation.is_on_the_way)
    }

    /// An error in the failing run that may or may not be why it fails.
    pub fn side_finding(&self) -> Option<&Explanation> {
        self.evidence.explanation.as_ref().filter(|explanation| explanation.is_on_the_way)
    }

    /// A bonus, or a case worth nothing, is reported but fails nobody.
    pub fn costs_points(&self) -> bool {
        self.verdict.is_failure() && (self.score < self.max_score || self.forfeits > Points::ZERO)
    }

    pub fn review(&self) -> Option<Review> {
        match self.evidence.halt.clone()? {
            Halt::Held { next_step } if self.hidden && self.evidence.has_run => Some(Review {
                reason: "In a hidden case, the program needs a library that this machine lacks."
                    .into(),
                next_step,
            }),
            Halt::Held { next_step } => Some(Review { reason: self.message.clone(), next_step }),
            Halt::Blocked { .. } => None,
        }
    }

    /// Whether it never ran for want of another case. A test is also blocked if its run left no result.
    pub fn was_kept_back(&self) -> bool {
        self.verdict == Verdict::Blocked && !self.evidence.has_run
    }

    /// The id of the case that kept this one from running.
    pub fn blocker(&self) -> Option<&str> {
        match self.evidence.halt.as_ref()? {
            Halt::Blocked { blocked_by } => Some(blocked_by),
            Halt::Held { .. } => None,
        }
    }

    /// All that a student may see of this result. One that never ran tells nothing of the case.
    pub fn for_student(&self) -> Self {
        let mut shown = self.clone();
        if self.hidden {
            (shown.description, shown.hint) = Default::default();
            if self.verdict != Verdict::BuildFailed
                && !self.was_kept_back()
                && (self.review().is_none() || self.evidence.has_run)
            {
                (shown.message, shown.evidence) = Default::default();
            }
        }
        shown
    }
}

impl Report {
    pub fn add(&mut self, result: CaseResult) {
        const GUESSED: &str = "The grader could not see when the program was waiting for input, \
                               so it waited for the expected text, or for a short silence where \
                               there was none.";
        if result.input_guessed && !self.notes.iter().any(|note| note == GUESSED) {
            self.notes.push(GUESSED.into());
        }

        self.cases.push(result);
    }

    pub fn for_student(&self) -> Self {
        let mut shown = Self {
            cases: self.cases.iter().map(CaseResult::for_student).collect(),
            ..self.clone()
        };
        let hidden = self.cases.iter().filter(|case| case.hidden);
        let hidden: HashSet<&str> = hidden.map(|case| &*case.id).collect();
        let may_be_hidden = |id: &str| hidden.contains(id) || id.is_empty() && !hidden.is_empty();
        shown.asides.retain(|aside| !aside.is_hidden && !may_be_hidden(&aside.seen_in));
        if let Some(standing) = &mut shown.student {
            standing.marks.annotations.retain(|it| !it.is_hidden && !it.is_stale);
            standing.marks.annotations.iter_mut().for_each(|it| it.marker.clear());
            // The next step is for staff, and none is left once they have set the score.
            for case in shown.cases.iter_mut().filter(|case| case.review().is_some()) {
                let waiting = Halt::Held { next_step: String::new() };
                case.evidence.halt = if self.score.is_none() { Some(waiting) } else { None };
            }
        }
        shown
    }

    /// Why a case is held, if one is. A visible case may say more.
    pub fn review_of_cases(&self) -> Option<Review> {
        let visible = self.cases.iter().filter(|case| !case.hidden);
        visible.chain(&self.cases).find_map(CaseResult::review)
    }

    pub fn has(&self, verdict: Verdict) -> bool {
        self.cases.iter().any(|case| case.verdict == verdict)
    }

    /// The cases of each group, in order.
    pub fn groups(&self) -> impl Iterator<Item = &[CaseResult]> {
        self.cases.chunk_by(|one, next| one.place().0 == next.place().0)
    }
}
