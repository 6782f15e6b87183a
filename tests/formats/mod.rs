//! What earlier releases stored and printed, which every later one must still read and match.
//! The samples in this folder are never edited; a new format gets a sample of its own.

mod entries;
mod first_project;
mod interface;
#[cfg(unix)]
mod launchers;
// These samples name files as Linux and macOS do.
#[cfg(unix)]
mod stored;

use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::sandbox::Sandbox;

pub(crate) fn sample_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

/// The values in a sample that has one on each line.
fn sample_lines(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(sample_path(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The name of this machine's folder for a project depends on where the project is.
fn state_folder(sandbox: &Sandbox) -> String {
    let hash = Sha256::digest(sandbox.root.to_str().unwrap());
    let name: String = hash.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    format!("~/.local/state/mcpsync/projects/{name}")
}

/// A project and a home folder as the sample has them.
pub(crate) fn restore(sample: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let places = [
        ("project", sandbox.root.clone()),
        ("home", sandbox.home.clone()),
        ("state", sandbox.path(&state_folder(&sandbox))),
        ("exclude", sandbox.path(".git/info/exclude")),
    ];
    for (part, to) in places {
        copy(&sandbox, &sample_path(sample).join(part), &to);
    }
    sandbox
}

fn copy(sandbox: &Sandbox, from: &Path, to: &Path) {
    if from.is_dir() {
        for entry in std::fs::read_dir(from).unwrap().flatten() {
            copy(sandbox, &entry.path(), &to.join(entry.file_name()));
        }
    } else if from.is_file() {
        std::fs::create_dir_all(to.parent().unwrap()).unwrap();
        std::fs::write(to, with_folders(sandbox, &std::fs::read_to_string(from).unwrap())).unwrap();
    }
}

/// Puts the sandbox's folders where the sample's own stood.
fn with_folders(sandbox: &Sandbox, text: &str) -> String {
    text.replace("@ROOT@", sandbox.root.to_str().unwrap())
        .replace("@HOME@", sandbox.home.to_str().unwrap())
}
