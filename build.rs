//! Chooses the engine, and compiles the libraries that the Linux one preloads into programs.

use std::path::PathBuf;

fn main() {
    // The built-in suites are embedded, and the embedding macro does not notice new files by itself.
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=src/author/template");
    println!("cargo::rerun-if-changed=src/review/scripts");
    println!("cargo::rerun-if-changed=src/sys/linux/preload");
    println!("cargo::rustc-check-cfg=cfg(portable)");
    let is_linux = std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    if !is_linux || std::env::var_os("CARGO_FEATURE_PORTABLE").is_some() {
        println!("cargo::rustc-cfg=portable");
        return;
    }
    compile("chance.so", &["chance.c", "clock.c", "crash.c", "next.c"]);
    compile("trace.so", &["trace.c"]);
}

fn compile(library: &str, sources: &[&str]) {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("set by Cargo"));
    // Only the compiler's name is taken: the flags of a static build would not make a library.
    // With no C library linked in, it loads into programs built against any version of one.
    let status = std::process::Command::new(cc::Build::new().get_compiler().path())
        .args(["-shared", "-fPIC", "-O2", "-s", "-nostdlib", "-fexceptions"])
        .args(["-fno-stack-protector", "-U_FORTIFY_SOURCE"])
        .args(["-Wl,-z,noseparate-code", "-Wl,-z,norelro"])
        .args(sources.iter().map(|name| format!("src/sys/linux/preload/{name}")))
        .args(["-lgcc", "-o"])
        .arg(out.join(library))
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cc could not compile {sources:?}");
}
