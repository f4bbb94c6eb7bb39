//! Regular expressions that are part of the source, and the text that JavaScript's see.

/// Panics on a mistake in the pattern, which any test that comes by here then shows.
pub fn fixed_pattern<R: std::str::FromStr<Err = regex::Error>>(source: &str) -> R {
    source.parse().expect("a fixed pattern")
}

/// JavaScript's patterns match UTF-16 units, of which half an emoji is one, and no character. So
/// the units from the surrogates on are moved past them, which keeps every range in its order.
pub fn unit_as_char(unit: u16) -> char {
    const SURROGATES: std::ops::Range<u32> = 0xD800..0xE000;
    let unit = u32::from(unit);
    let moved = if unit < SURROGATES.start { unit } else { unit + SURROGATES.len() as u32 };
    char::from_u32(moved).expect("it is past the surrogates")
}

/// With a character for each of its UTF-16 units.
pub fn in_units(text: &str) -> String {
    text.encode_utf16().map(unit_as_char).collect()
}

/// As JavaScript trims: a byte-order mark goes too, and U+0085 stays.
pub fn trimmed_as_in_javascript(text: &str) -> &str {
    text.trim_matches(|letter: char| {
        letter == '\u{feff}' || letter.is_whitespace() && letter != '\u{85}'
    })
}
