//! The built-in suites are embedded, and the embedding macro does not notice new files by itself.

fn main() {
    println!("cargo::rerun-if-changed=cases");
}
