//! What kind of program a file is, and what its symbols show. All that is known of ELF and
//! Mach-O is here.

use std::fs::File;
use std::path::Path;

use object::{
    Architecture, BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache,
};

use super::{FileKind, Symbols, c_library, files};
use crate::model::without_mark;

pub use c_library::{loader_complaint, may_stand_for};

/// The libraries that an engine may preload into programs.
pub const CHANCE_LIBRARY: &str = "chance.so";
pub const TRACE_LIBRARY: &str = "trace.so";

const IS_MACOS: bool = cfg!(target_os = "macos");

pub fn kind(path: &Path) -> FileKind {
    let Ok(head) = files::head(path, 256) else { return FileKind::Native };
    match without_mark(&head) {
        [b'#', b'!', rest @ ..] => {
            let text = String::from_utf8_lossy(rest);
            // Trimming also drops the CR of a script saved on Windows.
            let line = text.lines().next().unwrap_or_default().trim();
            FileKind::Script(line.splitn(2, [' ', '\t']).map(|word| word.trim().into()).collect())
        }
        head if is_elf(head) && IS_MACOS => FileKind::Unusable("a Linux program"),
        head if is_elf(head) => kind_of_elf(path),
        head if is_mach_o(head) && !IS_MACOS => FileKind::Unusable("a macOS program"),
        head if is_mach_o(head) && is_a_part(path) => FileKind::Unusable("not a whole program"),
        head if is_mach_o(head) => FileKind::Native,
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

fn is_elf(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF")
}

fn is_mach_o(head: &[u8]) -> bool {
    // One for several processors starts as a Java class does, with a count where that has a version.
    matches!(
        head,
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, ..20, ..]
    )
}

/// By the first bytes of a file, which may be an object or a library too. A program that was
/// built on Linux is known for one on macOS too.
pub fn is_native(head: &[u8]) -> bool {
    is_elf(head) || IS_MACOS && is_mach_o(head)
}

/// Whether a native file is a part for programs, an object or a library, and not one itself.
pub fn is_a_part(path: &Path) -> bool {
    let is_a_part = inspect(path, |file| match file.kind() {
        ObjectKind::Dynamic => file.section_by_name(".interp").is_none(),
        kind => kind == ObjectKind::Relocatable,
    });
    is_a_part.unwrap_or(false)
}

/// Of all that decides what a native file does, and so not of the names and lines of its source.
pub fn code_digest(path: &Path) -> Option<blake3::Hash> {
    const FOR_TOOLS: [&str; 5] = ["debug", ".note", ".comment", ".symtab", ".strtab"];
    inspect(path, |file| {
        let mut hasher = blake3::Hasher::new();
        for section in file.sections() {
            let name = section.name().unwrap_or_default();
            if !FOR_TOOLS.iter().any(|part| name.contains(part)) {
                hasher.update(&section.size().to_le_bytes());
                hasher.update(section.data().unwrap_or_default());
            }
        }
        hasher.finalize()
    })
}

/// What an object file means by one of its global names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Needs,
    Defines,
    /// Other files may define it too.
    Offers,
}

/// As the source spells them, mangled if it is C++. Empty for what is no object file.
pub fn global_names(object: &Path) -> Vec<(String, Linkage)> {
    inspect(object, globals_of).unwrap_or_default()
}

fn globals_of<'a>(file: &object::File<'a, &'a ReadCache<File>>) -> Vec<(String, Linkage)> {
    let named = |symbol: object::Symbol<'a, '_, &'a ReadCache<File>>| {
        let is_unique = matches!(
            symbol.flags(),
            object::SymbolFlags::Elf { st_info, .. } if st_info.st_bind() == object::elf::STB_GNU_UNIQUE
        );
        // Mach-O writes a common symbol as an undefined one that has a size in place of its address.
        let is_common = symbol.is_common() || symbol.is_undefined() && symbol.address() > 0;
        let linkage = if is_common {
            Linkage::Offers
        } else if symbol.is_undefined() && symbol.is_weak() {
            return None;
        } else if symbol.is_undefined() {
            Linkage::Needs
        } else if symbol.is_weak() || is_unique {
            Linkage::Offers
        } else {
            Linkage::Defines
        };
        Some((name_of(&symbol, file.format())?, linkage))
    };
    file.symbols().filter(ObjectSymbol::is_global).filter_map(named).collect()
}

/// Mach-O puts an underscore before every name.
fn name_of<'a>(symbol: &impl ObjectSymbol<'a>, format: BinaryFormat) -> Option<String> {
    let name = symbol.name().ok().filter(|name| !name.is_empty())?;
    Some(if format == BinaryFormat::MachO { name.strip_prefix('_')? } else { name }.into())
}

fn inspect<T>(
    path: &Path,
    look: impl for<'a> FnOnce(&object::File<'a, &'a ReadCache<File>>) -> T,
) -> Option<T> {
    let cache = ReadCache::new(File::open(path).ok()?);
    object::File::parse(&cache).ok().as_ref().map(look)
}

/// Those that the loader sees, which Mach-O keeps among the rest.
fn shared_symbols<'data, 'file>(
    file: &'file object::File<'data, &'data ReadCache<File>>,
) -> object::SymbolIterator<'data, 'file, &'data ReadCache<File>> {
    if file.format() == BinaryFormat::Elf { file.dynamic_symbols() } else { file.symbols() }
}

/// The symbols taken from shared libraries. `None` for a static executable or a script.
fn imports(path: &Path) -> Option<Vec<String>> {
    let names = inspect(path, |file| {
        let undefined = shared_symbols(file).filter(ObjectSymbol::is_undefined);
        undefined.filter_map(|symbol| name_of(&symbol, file.format())).collect::<Vec<_>>()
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
        shared_symbols(elf)
            .filter_map(|symbol| name_of(&symbol, elf.format()))
            .any(|name| is_entry(&name))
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
    Symbols {
        may_use_chance: may_import(c_library::may_depend_on_chance),
        may_find_itself: may_import(c_library::may_follow_a_path),
        seeds_itself: does_import(c_library::gives_a_seed),
        reads_unbuffered: does_import(c_library::reads_unbuffered),
        sends_signals: does_import(c_library::sends_a_signal),
    }
}

/// Whether this holds the loader's complaint about the library of chance. Where one
/// process `is_seeded`, the library's name may as well be from a listing of its variables.
pub fn refuses_chance(output: &[u8], is_seeded: bool) -> bool {
    let Some(at) =
        memchr::memmem::find(&output[..output.len().min(1 << 16)], CHANCE_LIBRARY.as_bytes())
    else {
        return false;
    };
    !is_seeded || output[at + CHANCE_LIBRARY.len()..].starts_with(b"' from LD_PRELOAD cannot be")
}

/// Whether a library, a header or a tool at this path is the machine's or the grader's own.
pub fn is_system_code(path: &str) -> bool {
    let folders = ["/lib", "/usr/lib", "/usr/include/", "/usr/bin/", "/usr/libexec/", "/bin/"];
    let apples = ["/Library/Developer/", "/Applications/Xcode", "/System/"];
    let own = [CHANCE_LIBRARY, TRACE_LIBRARY];
    folders.iter().chain(&apples).any(|folder| path.starts_with(folder))
        || own.iter().any(|name| path.ends_with(name))
}
