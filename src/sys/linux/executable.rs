//! What kind of program a file is, and what its symbols show. All that is known of ELF is here.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::{Object, ObjectSymbol, ReadCache};

#[derive(Debug, PartialEq, Eq)]
pub enum Format {
    /// An executable for this machine, or a file that may only be run, not read.
    Native,
    /// The words of its `#!` line: the interpreter, then at most one argument.
    Script(Vec<String>),
    /// Completes "it is".
    Unusable(&'static str),
}

impl Format {
    /// What a source file, or a script with no `#!` line, is.
    pub const TEXT: Self = Self::Unusable("neither a Linux executable nor a script with a #! line");

    pub fn of(path: &Path) -> Self {
        let mut head = Vec::new();
        if File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_err() {
            return Self::Native;
        }
        match crate::model::without_mark(&head) {
            [b'#', b'!', rest @ ..] => {
                let text = String::from_utf8_lossy(rest);
                // Trimming also drops the CR of a script saved on Windows.
                let line = text.lines().next().unwrap_or_default().trim();
                Self::Script(line.splitn(2, [' ', '\t']).map(|word| word.trim().into()).collect())
            }
            head if is_native(head) => Self::of_elf(path),
            [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => Self::Unusable("a macOS program"),
            [b'M', b'Z', ..] => Self::Unusable("a Windows program"),
            [] => Self::Unusable("empty"),
            _ => Self::TEXT,
        }
    }

    fn of_elf(path: &Path) -> Self {
        use object::{Architecture, ObjectKind};
        let ours: &[Architecture] = match std::env::consts::ARCH {
            "x86_64" => &[Architecture::X86_64, Architecture::I386],
            "aarch64" => &[Architecture::Aarch64],
            _ => return Self::Native,
        };
        match inspect(path, |elf| (elf.kind(), elf.architecture())) {
            None => Self::Unusable("a damaged executable"),
            Some((ObjectKind::Relocatable | ObjectKind::Core, _)) => {
                Self::Unusable("an object file, not yet linked")
            }
            Some((_, architecture)) if ours.contains(&architecture) => Self::Native,
            Some(_) => Self::Unusable("built for another kind of processor"),
        }
    }
}

/// By the first bytes of a file, which may be an object or a library too.
pub fn is_native(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF")
}

fn inspect<T>(path: &Path, look: impl FnOnce(&object::File<&ReadCache<File>>) -> T) -> Option<T> {
    let cache = ReadCache::new(File::open(path).ok()?);
    object::File::parse(&cache).ok().as_ref().map(look)
}

/// The symbols taken from shared libraries. `None` for a static executable or a script.
pub fn imports(path: &Path) -> Option<Vec<String>> {
    let names = inspect(path, |elf| {
        let undefined = elf.dynamic_symbols().filter(ObjectSymbol::is_undefined);
        undefined
            .filter_map(|symbol| {
                symbol.name().ok().filter(|name| !name.is_empty()).map(String::from)
            })
            .collect::<Vec<_>>()
    });
    names.filter(|names| !names.is_empty())
}

/// Whether the program checks its own memory, with AddressSanitizer or LeakSanitizer.
pub fn is_sanitized(path: &Path) -> bool {
    let is_entry = |name: &str| matches!(name, "__asan_init" | "__lsan_init");
    inspect(path, |elf| elf.dynamic_symbols().any(|symbol| symbol.name().is_ok_and(is_entry)))
        .unwrap_or(false)
}

pub fn is_32_bit(path: &Path) -> bool {
    inspect(path, |elf| !elf.is_64()).unwrap_or(false)
}
