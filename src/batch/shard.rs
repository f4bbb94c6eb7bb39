//! One part of a class that is split over several machines.

use serde::{Deserialize, Serialize};

use crate::model::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub fn holds(self, student_id: &str) -> bool {
        Random::seed_for(student_id, 0).checked_rem(self.count) == self.index.checked_sub(1)
    }
}
