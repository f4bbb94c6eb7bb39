//! One part of a class that is split over several machines.

use serde::{Deserialize, Serialize};

use crate::model::{Random, Student};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u64,
    pub count: u64,
}

impl Shard {
    /// A team stays together.
    pub fn holds(self, student: &Student) -> bool {
        let key = student.team.as_ref().unwrap_or(&student.id);
        Random::seed_for(key, 0).checked_rem(self.count) == self.index.checked_sub(1)
    }
}
