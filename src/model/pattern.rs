//! Regular expressions that are part of the source.

/// Panics on a mistake in the pattern, which any test that comes by here then shows.
pub fn fixed_pattern<R: std::str::FromStr<Err = regex::Error>>(source: &str) -> R {
    source.parse().expect("a fixed pattern")
}
