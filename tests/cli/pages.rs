//! The pages that a batch writes.
