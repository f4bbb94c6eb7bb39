//! Suites that are safe to hand out.
