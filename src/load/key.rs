//! The keys of a case that say how a program is run and what it must do, for reading and writing.

pub const RUN: &str = "run";
pub const ARGS: &str = "args";
pub const CALL: &str = "call";
pub const IN_PROJECT: &str = "in_project";
pub const SETUP: &str = "setup";
pub const ENV: &str = "env";
pub const FILES: &str = "files";
pub const STDIN: &str = "stdin";
pub const TERMINAL: &str = "terminal";
pub const VPL_TERMINAL: &str = "vpl_terminal";
pub const LIMITS: &str = "limits";
pub const CLOCK: &str = "clock";
pub const RUNS: &str = "runs";
pub const SEED: &str = "seed";
pub const MEMORY_CHECK: &str = "memory_check";
pub const COMPARE: &str = "compare";

pub const STDOUT: &str = "stdout";
pub const STDERR: &str = "stderr";
pub const OUTPUT: &str = "output";
pub const OUTPUT_FILES: &str = "output_files";
pub const EXIT: &str = "exit";
pub const SESSION: &str = "session";
pub const REFEREE: &str = "referee";
pub const RESULTS: &str = "results";
pub const RETURNS: &str = "returns";
pub const RAISES: &str = "raises";

pub const EXPECT: &str = "expect";
pub const SCREEN: &str = "screen";
pub const SEND: &str = "send";
pub const EOF: &str = "eof";
pub const KEYS: &str = "keys";
pub const SIGNAL: &str = "signal";
