//! Reads files in `/proc`. Opening one costs several times what reading it does, so those of a
//! running program are kept open.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::sys::shortage;

/// Enough for a program behind a shell. The rest of a larger tree is opened for each look.
const MOST_KEPT: usize = 12;

#[derive(Default)]
struct Kept {
    holders: usize,
    files: Vec<(String, File)>,
}

thread_local! {
    static KEPT: RefCell<Kept> = RefCell::default();
}

/// While a thread holds one, the files that it reads stay open.
pub struct KeptOpen(());

impl KeptOpen {
    pub fn begin() -> Self {
        KEPT.with_borrow_mut(|kept| kept.holders += 1);
        Self(())
    }
}

impl Drop for KeptOpen {
    fn drop(&mut self) {
        KEPT.with_borrow_mut(|kept| {
            kept.holders -= 1;
            kept.files.clear();
        });
    }
}

pub fn read(path: &str) -> io::Result<String> {
    KEPT.with_borrow_mut(|kept| {
        if let Some(at) = kept.files.iter().position(|(known, _)| known == path) {
            // The file of a process that has gone gives an error, and its id may be another's by now.
            match contents(&kept.files[at].1) {
                Ok(text) => return Ok(text),
                Err(_) => drop(kept.files.swap_remove(at)),
            }
        }
        let file = shortage::noting(File::open(path))?;
        let text = contents(&file)?;
        if kept.holders > 0 && kept.files.len() < MOST_KEPT {
            kept.files.push((path.into(), file));
        }
        Ok(text)
    })
}

/// Asks for no size, and reads a short file in one call.
fn contents(file: &File) -> io::Result<String> {
    let (mut text, mut buffer) = (Vec::new(), [0; 2048]);
    loop {
        let length = file.read_at(&mut buffer, text.len() as u64)?;
        text.extend_from_slice(&buffer[..length]);
        if length == 0 || length == text.len() && length < buffer.len() {
            return Ok(String::from_utf8_lossy(&text).into_owned());
        }
    }
}
