//! Whole reports, as their readers see them.
