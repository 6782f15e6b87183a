//! Gives the program a hash of its sources, so that it trusts no stamp of another build.
#![allow(clippy::print_stdout, reason = "this is how a build script talks to Cargo")]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for input in ["crates", "Cargo.lock", "Cargo.toml"]
        .map(Path::new)
        .into_iter()
        .filter(|input| input.exists())
    {
        println!("cargo::rerun-if-changed={}", input.display());
        hash_tree(input, &mut hasher)?;
    }
    println!("cargo::rustc-env=MCPSYNC_SOURCES={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        std::fs::read(path)?.hash(hasher);
    } else if path.is_dir() {
        let mut inner =
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        inner.sort();
        for path in inner {
            hash_tree(&path, hasher)?;
        }
    }
    Ok(())
}
