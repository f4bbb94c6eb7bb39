//! A class through a whole term.
