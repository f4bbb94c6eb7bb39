//! From what a program did to a verdict and its grounds. No input or output, and no clock.

mod call;
mod causes;
mod diff;
mod ending;
pub mod excerpt;
mod loose;
mod matching;
mod mismatch;
mod normalize;
pub mod project;
mod python_error;
mod replay;
mod results;
mod screen;
mod search;
mod sentence;
mod session;
mod streams;
mod test_report;
mod trial;
mod values;

pub use causes::{Cause, causes};
pub use diff::{changes, diff};
pub use ending::{abnormal_end, denial_note, lacks_memory, missing_paths, path_denial_note};
pub use loose::is_only_numbers;
pub use matching::{digest, matches};
pub use replay::replay;
pub use results::test_names;
pub use screen::{Screen, screens};
pub use trial::{accepts_end, judge};
pub use values::is_same_value;
