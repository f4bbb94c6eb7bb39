//! What goes back to students, and out to copy detectors.
