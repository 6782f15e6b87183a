//! Follows `extends`, and puts the files in order.

use std::collections::HashSet;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::{File, Files, Layer, LayerKind, Layers};
use crate::read::{ManifestDir, read_file};
use crate::{Code, Diagnostic};

const MAX_DEPTH: usize = 16;

impl Layers {
    /// Reads a manifest's `text`, and the files that it extends. `path` names it in diagnostics,
    /// and the paths in `extends` start from its folder.
    ///
    /// A file that is reached twice counts once, at its first place. Whatever is wrong with the
    /// files is reported by [`resolve`](Self::resolve).
    pub fn load(path: &Utf8Path, text: &str, files: &mut dyn Files) -> Self {
        let folder = manifest_dir(path, files);
        load(path, text, folder, files)
    }
}

pub(super) fn load(
    path: &Utf8Path,
    text: &str,
    folder: ManifestDir,
    files: &mut dyn Files,
) -> Layers {
    let chain = vec![files.identify(&normalize(path))];
    let mut loader = Loader { files, chain, seen: HashSet::new(), layers: Vec::new() };
    loader.add(LayerKind::Manifest, File::new(path, text), folder);
    Layers(loader.layers)
}

fn manifest_dir(path: &Utf8Path, files: &mut dyn Files) -> ManifestDir {
    files.folder_of(path).map_or(ManifestDir::OutsideRepository, ManifestDir::Is)
}

struct Loader<'a> {
    files: &'a mut dyn Files,
    /// The files whose `extends` is being followed, the outermost first.
    chain: Vec<Utf8PathBuf>,
    seen: HashSet<Utf8PathBuf>,
    layers: Vec<Layer>,
}

impl Loader<'_> {
    /// Adds the file's bases, and then the file itself.
    fn add(&mut self, kind: LayerKind, file: File, folder: ManifestDir) {
        let (content, mut problems) = read_file(&file.text, &folder);
        for (offset, name) in &content.extends {
            let base = normalize(&file.path.with_file_name("").join(name));
            if let Err(error) = self.add_base(&base) {
                problems.push((*offset, error));
            }
        }
        self.layers.push(Layer { kind, file, folder, content, problems });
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
        let folder = manifest_dir(path, self.files);
        self.add(LayerKind::Base, File::new(path, &text), folder);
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
