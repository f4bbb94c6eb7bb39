//! Manual marks.
