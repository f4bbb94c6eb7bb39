//! From a failure to its line of source.
