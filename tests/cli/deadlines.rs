//! Deadlines, late work and extensions.
