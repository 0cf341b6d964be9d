//! Finds the standard theories, which `src/library.rs` embeds.

use std::path::Path;

fn main() {
    // `cargo package` copies what the link `theories` leads to. A checkout may have no links.
    let folder = if Path::new("theories").is_dir() { "../theories" } else { "../../theories" };
    println!("cargo::rustc-env=THEORIES_FOLDER={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
