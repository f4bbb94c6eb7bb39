//! The keys of a case that say how a program is run and what it must do, for reading and writing.

macro_rules! keys {
    ($($list:ident: $($constant:ident = $name:literal),*;)*) => {$(
        $(pub const $constant: &str = $name;)*
        pub const $list: &[&str] = &[$($constant),*];
    )*};
}

keys! {
    INVOCATION:
        RUN = "run", ARGS = "args", CALL = "call", IN_PROJECT = "in_project", SETUP = "setup",
        ENV = "env", FILES = "files", STDIN = "stdin", TERMINAL = "terminal", LIMITS = "limits",
        CLOCK = "clock", RUNS = "runs", SEED = "seed", MEMORY_CHECK = "memory_check",
        COMPARE = "compare";
    EXPECTATIONS:
        STDOUT = "stdout", STDERR = "stderr", OUTPUT = "output", OUTPUT_FILES = "output_files",
        EXIT = "exit", SESSION = "session", REFEREE = "referee", RESULTS = "results",
        RETURNS = "returns", RAISES = "raises";
    STEP:
        EXPECT = "expect", SCREEN = "screen", SEND = "send", EOF = "eof", KEYS = "keys",
        SIGNAL = "signal";
}
