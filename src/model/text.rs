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
