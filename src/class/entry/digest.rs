//! A hash whose input is laid out here, byte for byte, so that no compiler or host can change it.
//!
//! Output folders keep digests of the work that a mark or a fix was given for. Like any stored
//! format, the layout never changes.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::Serialize;

use crate::files::source_files;
use crate::sys::files;

#[derive(Default)]
pub struct Digest(blake3::Hasher);

impl Digest {
    pub fn finish(&self) -> String {
        self.0.finalize().to_hex()[..24].into()
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn add_number(&mut self, number: u64) {
        self.add_bytes(&number.to_le_bytes());
    }

    /// Ended by a byte that UTF-8 never holds.
    pub fn add_text(&mut self, text: &str) {
        self.add_bytes(text.as_bytes());
        self.add_bytes(&[0xff]);
    }

    pub fn add_value(&mut self, value: impl Serialize) {
        postcard::to_io(&value, &mut self.0).expect("plain data, and a sink that cannot fail");
    }

    /// The names, then a number made from their lengths, which tells `a/bc` from `ab/c`.
    fn add_path(&mut self, path: &Path) {
        let mut lengths = 0_u64;
        for name in path.iter().map(|name| name.as_encoded_bytes()).filter(|&name| name != b"/") {
            self.add_bytes(name);
            lengths = lengths.wrapping_add(name.len() as u64).rotate_right(2);
        }
        self.add_number(lengths);
    }

    pub fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let file = File::open(path)?;
        let found = file.metadata()?;
        self.add_number(found.len());
        self.add_bytes(&[files::has_run_bit(&found).into()]);
        self.0.update_reader(file).map(drop)
    }

    pub fn add_tree(&mut self, root: &Path) -> io::Result<()> {
        if !root.is_dir() {
            return self.add_file(root);
        }
        for entry in source_files(root, &[]) {
            let entry = entry?;
            self.add_number(1);
            self.add_path(entry.path().strip_prefix(root).unwrap_or(entry.path()));
            if entry.file_type().is_symlink() {
                self.add_path(&fs::read_link(entry.path())?);
            } else if entry.file_type().is_file() {
                self.add_file(entry.path())?;
            }
        }
        Ok(())
    }
}
