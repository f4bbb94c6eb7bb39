//! What kind of program a file is, and what its symbols show. All that is known of ELF is here.

use std::fs::File;
use std::path::Path;

use object::{Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache};

use super::{c_library, chance, trace};
use crate::model::without_mark;
use crate::sys::{FileKind, Symbols, files};

pub use c_library::{loader_complaint, may_stand_for};

pub fn kind(path: &Path) -> FileKind {
    let Ok(head) = files::head(path, 256) else { return FileKind::Native };
    match without_mark(&head) {
        [b'#', b'!', rest @ ..] => {
            let text = String::from_utf8_lossy(rest);
            // Trimming also drops the CR of a script saved on Windows.
            let line = text.lines().next().unwrap_or_default().trim();
            FileKind::Script(line.splitn(2, [' ', '\t']).map(|word| word.trim().into()).collect())
        }
        head if is_native(head) => kind_of_elf(path),
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => FileKind::Unusable("a macOS program"),
        [b'M', b'Z', ..] => FileKind::Unusable("a Windows program"),
        [] => FileKind::Unusable("empty"),
        _ => FileKind::Text,
    }
}

fn kind_of_elf(path: &Path) -> FileKind {
    let ours: &[Architecture] = match std::env::consts::ARCH {
        "x86_64" => &[Architecture::X86_64, Architecture::I386],
        "aarch64" => &[Architecture::Aarch64],
        _ => return FileKind::Native,
    };
    match inspect(path, |elf| (elf.kind(), elf.architecture())) {
        None => FileKind::Unusable("a damaged executable"),
        Some((ObjectKind::Relocatable | ObjectKind::Core, _)) => {
            FileKind::Unusable("an object file, not yet linked")
        }
        Some((_, architecture)) if ours.contains(&architecture) => FileKind::Native,
        Some(_) => FileKind::Unusable("built for another kind of processor"),
    }
}

/// By the first bytes of a file, which may be an object or a library too.
pub fn is_native(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF")
}

/// Whether a native file is a part for programs, an object or a library, and not one itself.
pub fn is_a_part(path: &Path) -> bool {
    let is_a_part = inspect(path, |elf| match elf.kind() {
        ObjectKind::Dynamic => elf.section_by_name(".interp").is_none(),
        kind => kind == ObjectKind::Relocatable,
    });
    is_a_part.unwrap_or(false)
}

fn inspect<T>(path: &Path, look: impl FnOnce(&object::File<&ReadCache<File>>) -> T) -> Option<T> {
    let cache = ReadCache::new(File::open(path).ok()?);
    object::File::parse(&cache).ok().as_ref().map(look)
}

/// The symbols taken from shared libraries. `None` for a static executable or a script.
fn imports(path: &Path) -> Option<Vec<String>> {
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
    let is_sanitized = inspect(path, |elf| {
        // A runtime that is linked in has no symbol left once it is stripped, but starts early.
        let holds_the_runtime = || {
            let texts = elf.section_by_name(".rodata").and_then(|section| section.data().ok());
            memchr::memmem::find(texts.unwrap_or_default(), b"LSAN_OPTIONS").is_some()
        };
        elf.dynamic_symbols().any(|symbol| symbol.name().is_ok_and(is_entry))
            || elf.section_by_name(".preinit_array").is_some() && holds_the_runtime()
    });
    is_sanitized.unwrap_or(false)
}

/// Only a compiler that is asked to records its options.
pub fn was_compiled_with(path: &Path, option: &str) -> bool {
    let is_recorded = inspect(path, |elf| {
        let options = elf.section_by_name(".GCC.command.line").and_then(|it| it.data().ok());
        memchr::memmem::find(options.unwrap_or_default(), option.as_bytes()).is_some()
    });
    is_recorded.unwrap_or(false)
}

/// The library functions that its source calls. `None` for a static executable or a script.
pub fn called_functions(path: &Path) -> Option<Vec<String>> {
    imports(path).as_deref().map(c_library::called_functions)
}

pub fn symbols(path: &Path) -> Symbols {
    let imports = imports(path);
    let does_import = |fits: fn(&str) -> bool| imports.iter().flatten().any(|name| fits(name));
    // A static executable does not say, and so may do anything.
    let may_import = |fits| imports.is_none() || does_import(fits);
    // The library of chance would not load into one.
    let is_32_bit = || inspect(path, |elf| !elf.is_64()).unwrap_or(false);
    Symbols {
        may_use_chance: may_import(c_library::may_depend_on_chance) && !is_32_bit(),
        may_find_itself: may_import(c_library::may_follow_a_path),
        seeds_itself: does_import(c_library::gives_a_seed),
        reads_unbuffered: does_import(c_library::reads_unbuffered),
        sends_signals: does_import(c_library::sends_a_signal),
    }
}

/// Whether a library, a header or a tool at this path is the machine's or the grader's own.
pub fn is_system_code(path: &str) -> bool {
    let folders = ["/lib", "/usr/lib", "/usr/include/", "/usr/bin/", "/usr/libexec/", "/bin/"];
    let own = [chance::LIBRARY_NAME, trace::LIBRARY_NAME];
    folders.iter().any(|folder| path.starts_with(folder))
        || own.iter().any(|name| path.ends_with(name))
}
