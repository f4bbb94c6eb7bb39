//! Compiles the library that programs are given for their chance and their clock.

use std::path::PathBuf;

fn main() {
    const SOURCES: [&str; 3] =
        ["src/sys/preload/chance.c", "src/sys/preload/clock.c", "src/sys/preload/crash.c"];
    // The built-in suites are embedded, and the embedding macro does not notice new files by itself.
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=src/sys/preload");
    let library =
        PathBuf::from(std::env::var_os("OUT_DIR").expect("set by Cargo")).join("preload.so");
    // Only the compiler's name is taken: the flags of a static build would not make a library.
    // With no C library linked in, it loads into programs built against any version of one.
    let status = std::process::Command::new(cc::Build::new().get_compiler().path())
        .args([
            "-shared",
            "-fPIC",
            "-O2",
            "-s",
            "-nostdlib",
            "-fno-stack-protector",
            "-U_FORTIFY_SOURCE",
            "-fexceptions",
        ])
        .args(["-Wl,-z,noseparate-code", "-Wl,-z,norelro"])
        .args(SOURCES)
        .args(["-lgcc", "-o"])
        .arg(library)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cc could not compile {SOURCES:?}");
}
