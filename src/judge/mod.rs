//! From what a program did to a verdict and its grounds. No input or output, and no clock.

mod call;
mod causes;
mod diff;
mod ending;
pub mod excerpt;
mod junit;
mod loose;
mod matching;
mod mismatch;
mod normalize;
mod passes;
pub mod project;
mod python_error;
mod reconcile;
mod replay;
mod results;
mod sanitizer;
mod screen;
mod search;
mod sentence;
mod session;
mod streams;
mod tap;
mod test_name;
mod tokens;
mod trial;
mod unit_tests;
mod values;

pub use causes::{Cause, causes};
pub use diff::{changes, diff};
pub use ending::{
    abnormal_end, accepts_end, denial_note, lacks_memory, missing_paths, path_denial_note,
};
pub use loose::is_only_numbers;
pub use matching::{digest, matches};
pub use normalize::without_control;
pub use replay::replay;
pub use results::{TestNames, count_unlisted, shared_names, unlisted_tests};
pub use screen::{Screen, screens};
pub use trial::judge;
pub use values::is_same_value;
