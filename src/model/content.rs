//! Input for a program: given outright, or described and made when a case runs.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::Random;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Content {
    Bytes {
        #[serde(serialize_with = "super::content::as_bytes")]
        bytes: Arc<[u8]>,
        runnable: bool,
    },
    Parts(Vec<Part>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Part {
    Repeat {
        text: String,
        times: u64,
    },
    /// Each number from one to the other, up or down, a line each.
    Count {
        from: i64,
        to: i64,
    },
    /// Numbers drawn from a range, a line each.
    Random {
        least: i64,
        most: i64,
        times: u64,
        seed: u64,
    },
}

/// Something that a case or a build finds in its folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Fixture {
    File { content: Content, mode: Option<u32> },
    Folder { mode: Option<u32> },
    Link(String),
}

impl Fixture {
    pub fn file(content: Content) -> Self {
        Self::File { content, mode: None }
    }

    pub fn content(&self) -> Option<&Content> {
        match self {
            Self::File { content, .. } => Some(content),
            _ => None,
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File { mode, .. } | Self::Folder { mode } => *mode,
            Self::Link(_) => None,
        }
    }

    pub fn is_locked(&self) -> bool {
        self.mode().is_some_and(|mode| shuts_out_owner(mode, self.content().is_none()))
    }
}

/// Whether a mode keeps even the owner from something.
pub fn shuts_out_owner(mode: u32, is_folder: bool) -> bool {
    let usual = if is_folder { 0o700 } else { 0o600 };
    mode & usual != usual
}

impl Content {
    pub fn plain(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::Bytes { bytes: bytes.into(), runnable: false }
    }

    pub fn is_runnable(&self) -> bool {
        matches!(self, Self::Bytes { runnable: true, .. })
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Bytes { bytes, .. } => Cow::Borrowed(bytes),
            Self::Parts(parts) => {
                parts.iter().map(Part::text).collect::<String>().into_bytes().into()
            }
        }
    }
}

impl Part {
    fn text(&self) -> String {
        let line = |number: i64| format!("{number}\n");
        match *self {
            Self::Repeat { ref text, times } => text.repeat(times as usize),
            Self::Count { from, to } if from <= to => (from..=to).map(line).collect(),
            Self::Count { from, to } => (to..=from).rev().map(line).collect(),
            Self::Random { least, most, times, seed } => {
                let mut random = Random::new(seed);
                (0..times).map(|_| line(random.between(least, most))).collect()
            }
        }
    }

    /// At least as many bytes as the part makes.
    pub fn size_bound(&self) -> u64 {
        let width =
            |one: i64, other: i64| one.to_string().len().max(other.to_string().len()) as u64 + 1;
        match *self {
            Self::Repeat { ref text, times } => times.saturating_mul(text.len() as u64),
            Self::Count { from, to } => {
                from.abs_diff(to).saturating_add(1).saturating_mul(width(from, to))
            }
            Self::Random { least, most, times, .. } => times.saturating_mul(width(least, most)),
        }
    }
}

/// In one piece, where serde would go a byte at a time.
pub(super) fn as_bytes<S: serde::Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(bytes)
}
