//! The one place where a file of unknown encoding becomes text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

pub struct Text {
    /// With the byte-order mark, if there was one.
    pub content: String,
    pub encoding: &'static Encoding,
    /// Whether some bytes mean nothing in that encoding.
    pub is_damaged: bool,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Self {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        let (content, encoding, is_damaged) =
            detector.guess(None, Utf8Detection::Allow).decode(bytes);
        let mark = if Encoding::for_bom(bytes).is_some() { BYTE_ORDER_MARK } else { "" };
        Self { content: format!("{mark}{content}"), encoding, is_damaged }
    }

    /// A file's text alone, to show.
    pub fn of_file(bytes: &[u8]) -> String {
        Self::decode(bytes).content.trim_start_matches(BYTE_ORDER_MARK).into()
    }

    pub fn encode(content: &str, encoding: &'static Encoding) -> Vec<u8> {
        // encoding_rs reads UTF-16, but by design never writes it.
        if encoding == UTF_16LE {
            content.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            content.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            encoding.encode(content).0.into()
        }
    }
}

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(bytes)
}

/// Whether it has lines, and each ends in CR LF.
pub fn is_windows_text(bytes: &[u8]) -> bool {
    let mut ends = memchr::memchr_iter(b'\n', bytes).peekable();
    ends.peek().is_some() && ends.all(|at| bytes[..at].ends_with(b"\r")) && !bytes.contains(&0)
}

pub fn with_plain_line_ends(text: &[u8]) -> Vec<u8> {
    let is_kept = |&(at, byte): &(usize, &u8)| (*byte, text.get(at + 1)) != (b'\r', Some(&b'\n'));
    text.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}
