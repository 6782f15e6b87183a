//! Traces a value of a merged manifest back to the file and the place where it is written.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};

use crate::diagnostic::position::Cursor;
use crate::read::{Outline, Problem};
use crate::secret::Masking;
use crate::{Diagnostic, Position};

/// The file of one layer.
#[derive(Debug, Clone)]
pub(super) struct File {
    pub(super) path: Utf8PathBuf,
    pub(super) text: Arc<str>,
    /// Most runs never ask where a value stands, so this is built on first use.
    outline: OnceLock<Outline>,
}

impl File {
    pub(super) fn new(path: &Utf8Path, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self { path: path.to_owned(), text: text.into(), outline: OnceLock::new() }
    }

    /// The offset of the value, if this file has it.
    pub(super) fn offset_of(&self, value: &ValuePath) -> Option<usize> {
        Some(self.outline_of(value)?.offset)
    }

    /// Whether this file has the value, and it is `null`.
    pub(super) fn has_null(&self, value: &ValuePath) -> bool {
        self.outline_of(value).is_some_and(|outline| outline.is_null)
    }

    fn outline_of(&self, value: &ValuePath) -> Option<&Outline> {
        let top = self.outline.get_or_init(|| Outline::of_file(&self.text));
        let start = match &value.server {
            Some(name) => top.server(name)?,
            None => top,
        };
        start.find(&value.keys)
    }

    /// Gives each problem this file and its position, in the order of the text.
    pub(super) fn diagnostics(&self, mut problems: Vec<Problem>) -> Vec<Diagnostic> {
        problems.sort_by_key(|(offset, _)| *offset);
        let mut cursor = Cursor::new(&self.text);
        let mut diagnostics = Vec::with_capacity(problems.len());
        for (offset, diagnostic) in problems {
            let position = cursor.position(offset, Masking::Secrets);
            diagnostics.push(diagnostic.with_file(&self.path).with_position(position));
        }
        diagnostics
    }
}

/// Names one value of a manifest by the keys that lead to it, as the file spells them.
/// The key of an item in a list is its index, and that of an input is its `id`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValuePath {
    server: Option<String>,
    keys: Vec<String>,
}

impl ValuePath {
    /// A setting, such as `["targets", "0"]`.
    pub fn at_top(keys: &[&str]) -> Self {
        Self { server: None, keys: keys.iter().map(|key| (*key).to_owned()).collect() }
    }

    /// A value in a server, such as `["env", "TOKEN"]`. With no keys it is the server's entry.
    pub fn in_server(server: &str, keys: &[&str]) -> Self {
        Self { server: Some(server.to_owned()), ..Self::at_top(keys) }
    }
}

/// Where a value is written.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The file, as diagnostics name it.
    pub file: Utf8PathBuf,
    /// The place of the value's key, or of the value itself if it is in a list.
    pub position: Position,
}

/// Knows where each value of a merged manifest is written. See the [module](super) for an example.
///
/// A file is parsed a second time when the first value is looked for in it.
#[derive(Debug, Clone, Default)]
pub struct Origins {
    /// The lowest layer first.
    pub(super) files: Vec<File>,
    /// For each server, the layer that defines it and then each that patches it. It is empty
    /// if there is only one layer, so that a manifest with no base pays nothing.
    pub(super) layers_by_server: HashMap<String, Vec<usize>>,
}

impl Origins {
    /// The file that defines one of the manifest's servers, then each file that patches it.
    pub fn files_of(&self, server: &str) -> Vec<&Utf8Path> {
        self.layers_of(server).iter().map(|layer| self.files[*layer].path.as_path()).collect()
    }

    /// The highest file that has the value; `None` if none has.
    pub fn file_of(&self, value: &ValuePath) -> Option<&Utf8Path> {
        let (layer, _) = self.find(value)?;
        Some(&self.files[layer].path)
    }

    /// The origin of each of `values`, in their order. Ask about all of them in one call, since
    /// each call counts a file's lines once.
    pub fn locate(&self, values: &[ValuePath]) -> Vec<Option<Origin>> {
        let mut places = Vec::new();
        for (index, value) in values.iter().enumerate() {
            if let Some((layer, offset)) = self.find(value) {
                places.push((layer, offset, index));
            }
        }
        places.sort_unstable();
        let mut cursors: Vec<_> = self.files.iter().map(|file| Cursor::new(&file.text)).collect();
        let mut origins = vec![None; values.len()];
        for (layer, offset, index) in places {
            let position = cursors[layer].position(offset, Masking::Secrets);
            origins[index] = Some(Origin { file: self.files[layer].path.clone(), position });
        }
        origins
    }

    fn layers_of(&self, server: &str) -> &[usize] {
        if self.files.len() == 1 {
            return &[0];
        }
        self.layers_by_server.get(server).map_or(&[], Vec::as_slice)
    }

    /// The highest layer that has the value, and its offset there.
    fn find(&self, value: &ValuePath) -> Option<(usize, usize)> {
        let look_in = |layer: usize| Some((layer, self.files[layer].offset_of(value)?));
        match &value.server {
            Some(server) => self.layers_of(server).iter().copied().rev().find_map(look_in),
            None => (0..self.files.len()).rev().find_map(look_in),
        }
    }
}
