//! What the names that a program imports mean, and what the loader says. All that is known of
//! the C library is here.

/// What compilers and linkers add by themselves.
const TOOLCHAIN_SYMBOLS: &[&str] = &[
    "__libc_start_main",
    "__gmon_start__",
    "__cxa_finalize",
    "__stack_chk_fail",
    "__stack_chk_guard",
    "__errno_location",
    "strlen",
    "memset",
    "memcpy",
    "memmove",
    "stdin",
    "stdout",
    "stderr",
];
const TOOLCHAIN_PREFIXES: &[&str] = &["_ITM_", "__asan_", "__ubsan_", "__sanitizer_"];

/// The function that the student called, for a symbol that a header put in its place.
fn as_written(symbol: &str) -> &str {
    let fortified = symbol.strip_prefix("__").and_then(|rest| rest.strip_suffix("_chk"));
    let versioned =
        ["__isoc99_", "__isoc23_"].iter().find_map(|prefix| symbol.strip_prefix(prefix));
    match symbol {
        "__getdelim" => "getline",
        _ => fortified.or(versioned).unwrap_or(symbol),
    }
}

/// The functions that a program's source calls, from the symbols that it imports.
pub fn called_functions(imports: &[String]) -> Vec<String> {
    let is_the_toolchains = |name: &str| {
        // The C library's start-up code calls it on this architecture.
        let is_start_ups = name == "abort" && cfg!(target_arch = "aarch64");
        is_start_ups
            || TOOLCHAIN_SYMBOLS.contains(&name)
            || TOOLCHAIN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    imports
        .iter()
        .map(|symbol| as_written(symbol))
        .filter(|name| !is_the_toolchains(name))
        .map(Into::into)
        .collect()
}

/// The functions whose calls a compiler or a header may turn into a use of this symbol.
pub fn may_stand_for(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "puts" => &["printf", "vprintf"],
        "putchar" => &["printf", "vprintf", "puts"],
        "putc" | "_IO_putc" => &["putchar", "printf", "vprintf", "puts"],
        "getc" | "_IO_getc" => &["getchar"],
        "fwrite" | "fputc" | "fputs" => &["fprintf", "vfprintf", "fputs", "fwrite"],
        "vfprintf" => &["vprintf"],
        "strcpy" | "stpcpy" => &["sprintf", "snprintf", "strcpy", "strcat", "strncat", "stpcpy"],
        "strcat" => &["strncat"],
        "strchr" => &["strstr", "strpbrk", "strrchr", "index"],
        "memchr" => &["strchr"],
        "strcmp" | "memcmp" | "bcmp" => &["strncmp", "strcmp", "memcmp"],
        "strtol" | "strtoll" | "strtod" => &["atoi", "atol", "atoll", "atof"],
        "malloc" => &["realloc"],
        "sincos" | "sincosf" => &["sin", "cos", "sinf", "cosf"],
        "exp2" | "ldexp" | "sqrt" => &["pow"],
        "open64" | "__open_2" | "__open64_2" => &["open"],
        "fopen64" => &["fopen"],
        "__xstat" | "stat64" => &["stat"],
        "__fxstat" | "fstat64" => &["fstat"],
        "__lxstat" | "lstat64" => &["lstat"],
        "__sysv_signal" => &["signal"],
        "_setjmp" => &["setjmp"],
        "__assert_fail" => &["assert"],
        "__ctype_tolower_loc" => &["tolower"],
        "__ctype_toupper_loc" => &["toupper"],
        "__ctype_b_loc" => &[
            "isalnum", "isalpha", "isblank", "iscntrl", "isdigit", "isgraph", "islower", "isprint",
            "ispunct", "isspace", "isupper", "isxdigit",
        ],
        _ => &[],
    }
}

/// Whether a program that imports this can reach chance or the clock through it. Anything that is
/// not known to be harmless can.
pub fn may_depend_on_chance(symbol: &str) -> bool {
    const HARMLESS_STARTS: [&str; 9] = [
        "_ITM_",
        "__cxa_finalize",
        "__gmon_start__",
        "__libc_start_main",
        "__stack_chk_",
        "__errno_location",
        "__ctype_",
        "str",
        "mem",
    ];
    const HARMLESS_PARTS: [&str; 8] =
        ["printf", "scanf", "puts", "putc", "gets", "getc", "write", "flush"];
    const HARMLESS: [&str; 9] =
        ["stdin", "stdout", "stderr", "exit", "_exit", "abort", "atoi", "atol", "abs"];
    !(HARMLESS.contains(&symbol)
        || HARMLESS_STARTS.iter().any(|start| symbol.starts_with(start))
        || HARMLESS_PARTS.iter().any(|part| symbol.contains(part)))
        || symbol.starts_with("_Z")
}

/// Whether a program can get from `argv[0]` to its own file with it.
pub fn may_follow_a_path(symbol: &str) -> bool {
    const FINDERS: [&str; 9] = [
        "exec",
        "posix_spawn",
        "system",
        "popen",
        "realpath",
        "dirname",
        "strrchr",
        "_ZNSt10filesystem",
        "__realpath",
    ];
    FINDERS.iter().any(|finder| symbol.starts_with(finder))
}

pub fn gives_a_seed(symbol: &str) -> bool {
    ["time", "clock", "getpid", "getrandom", "arc4random", "random_device"]
        .iter()
        .any(|part| symbol.contains(part))
}

pub fn reads_unbuffered(symbol: &str) -> bool {
    as_written(symbol) == "read"
}

pub fn sends_a_signal(symbol: &str) -> bool {
    symbol.contains("kill") || symbol == "sigqueue"
}

/// Why the loader could not start a program, if that is what its stderr starts with.
pub fn loader_complaint(stderr: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(&stderr[..stderr.len().min(600)]);
    let (speaker, complaint) = text.lines().next()?.split_once(": ")?;
    if cfg!(target_os = "macos") && speaker.starts_with("dyld") {
        return Some(complaint.into());
    }
    let lacks_a_version = complaint.contains(": version `") && complaint.contains("' not found");
    match complaint.split_once("error while loading shared libraries: ") {
        Some((_, reason)) => Some(reason.into()),
        None if lacks_a_version => Some(complaint.into()),
        None => None,
    }
}
