//! One form for a name that systems spell in different ways.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// One spelling of each accent, whichever system wrote the file name.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

pub fn without_accents(name: &str) -> String {
    // Unicode does not take these letters apart, but systems that lack them write them so.
    const PLAIN: [(char, &str); 14] = [
        ('ı', "i"),
        ('ł', "l"),
        ('Ł', "L"),
        ('ø', "o"),
        ('Ø', "O"),
        ('đ', "d"),
        ('Đ', "D"),
        ('ð', "d"),
        ('ß', "ss"),
        ('æ', "ae"),
        ('Æ', "Ae"),
        ('œ', "oe"),
        ('Œ', "Oe"),
        ('þ', "th"),
    ];
    let bare: String = name.nfd().filter(|&letter| !is_combining_mark(letter)).nfc().collect();
    if bare.is_ascii() {
        bare
    } else {
        PLAIN.iter().fold(bare, |name, (letter, plain)| name.replace(*letter, plain))
    }
}

/// In lower case, without accents.
pub fn folded(text: &str) -> String {
    without_accents(text).to_lowercase()
}
