//! The record for appeals.
