//! SHA-256, which a student can check with `sha256sum`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::model::HashedFile;

pub fn of_bytes(name: &str, bytes: &[u8]) -> HashedFile {
    HashedFile { path: name.into(), bytes: bytes.len() as u64, sha256: hex(&Sha256::digest(bytes)) }
}

pub fn of_file(name: &str, path: &Path) -> io::Result<HashedFile> {
    let mut reader = BufReader::new(File::open(path)?);
    let (mut hasher, mut bytes) = (Sha256::new(), 0);
    loop {
        let piece = reader.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(HashedFile { path: name.into(), bytes, sha256: hex(&hasher.finalize()) });
        }
        hasher.update(piece);
        reader.consume(length);
        bytes += length as u64;
    }
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
