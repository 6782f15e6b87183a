//! Follows `extends`, and puts the files in order.

use std::collections::HashSet;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::{Files, Layer, Layers};
use crate::read::{Origin, read_file};
use crate::{Code, Diagnostic};

const MAX_DEPTH: usize = 16;

impl Layers {
    /// Reads a manifest's `text`, and the files that it extends. `path` names it in diagnostics,
    /// and the paths in `extends` start from its folder.
    ///
    /// A file that is reached twice counts once, at its first place. Whatever is wrong with the
    /// files is reported by [`resolve`](Self::resolve).
    pub fn load(path: &Utf8Path, text: &str, files: &mut dyn Files) -> Self {
        let chain = vec![files.identify(&normalize(path))];
        let loaded = Self { layers: Vec::new(), diagnostics: Vec::new() };
        let mut loader = Loader { files, chain, seen: HashSet::new(), loaded };
        loader.add(path, text, Origin::User);
        loader.loaded
    }
}

struct Loader<'a> {
    files: &'a mut dyn Files,
    /// The files whose `extends` is being followed, the outermost first.
    chain: Vec<Utf8PathBuf>,
    seen: HashSet<Utf8PathBuf>,
    loaded: Layers,
}

impl Loader<'_> {
    /// Adds the file's bases, and then the file itself.
    fn add(&mut self, path: &Utf8Path, text: &str, origin: Origin) {
        let file = read_file(path, text, origin, &mut self.loaded.diagnostics);
        for (name, position) in file.extends {
            let base = normalize(&path.with_file_name("").join(name));
            if let Err(error) = self.add_base(&base) {
                self.loaded.diagnostics.push(error.with_file(path).with_position(position));
            }
        }
        self.loaded.layers.push(Layer { path: path.to_owned(), manifest: file.manifest });
    }

    fn add_base(&mut self, path: &Utf8Path) -> Result<(), Diagnostic> {
        let refuse =
            |message: String, hint: &str| Diagnostic::error(Code::EXTENDS, message).with_hint(hint);
        let identity = self.files.identify(path);
        if self.chain.contains(&identity) {
            let message = format!("`extends` forms a cycle through {path}");
            return Err(refuse(message, "remove this item"));
        }
        if self.chain.len() > MAX_DEPTH {
            let message = format!("`extends` is deeper than the limit of {MAX_DEPTH}");
            return Err(refuse(message, "merge some of the files"));
        }
        if !self.seen.insert(identity.clone()) {
            return Ok(());
        }
        let text = self.files.read(path).map_err(|error| {
            refuse(format!("cannot read {path}: {error}"), "the path is relative to this file")
        })?;
        self.chain.push(identity);
        self.add(path, &text, Origin::Extended);
        self.chain.pop();
        Ok(())
    }
}

/// Takes `.` and `..` out of a path without asking the disk.
fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut normal = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}
