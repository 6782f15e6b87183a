//! Merges layers into one manifest.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::Layers;
use crate::{Diagnostic, InvalidManifest, Manifest};

/// A manifest with its layers merged, which knows the file that each server came from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Resolved {
    /// What the layers say together.
    pub manifest: Manifest,
    /// The warnings from reading them, less those that the manifest allows.
    pub diagnostics: Vec<Diagnostic>,
    /// The lowest layer first.
    paths: Vec<Utf8PathBuf>,
    /// Servers of the highest layer are left out, so that a manifest with no base pays nothing.
    inherited: HashMap<String, usize>,
}

impl Resolved {
    /// The file that defines the server of this name.
    pub fn file_of(&self, server: &str) -> Option<&Utf8Path> {
        match self.inherited.get(server) {
            Some(index) => self.paths.get(*index),
            None => self.paths.last(),
        }
        .map(Utf8PathBuf::as_path)
    }
}

impl Layers {
    /// Merges the layers. Servers, inputs and variables merge by name, and the higher layer wins.
    /// `targets`, `launcher` and `session` are inherited if they are not set; `allow` never is.
    ///
    /// # Errors
    /// If any of the files is missing or invalid, or they form a cycle or a chain longer than 16.
    pub fn resolve(self) -> Result<Resolved, InvalidManifest> {
        let Self { layers, mut diagnostics } = self;
        let count = layers.len();
        let mut manifest = Manifest::default();
        let mut paths = Vec::new();
        let mut inherited = HashMap::new();
        for (index, layer) in layers.into_iter().enumerate() {
            let own = layer.manifest;
            for server in &own.servers {
                if index + 1 < count {
                    inherited.insert(server.name.clone(), index);
                } else {
                    inherited.remove(&server.name);
                }
            }
            paths.push(layer.path);
            manifest.targets = own.targets.or(manifest.targets);
            manifest.launcher = own.launcher.or(manifest.launcher);
            manifest.session = own.session.or(manifest.session);
            manifest.allow = own.allow;
            manifest.variables.extend(own.variables);
            manifest.inputs.extend(own.inputs);
            manifest.servers.extend(own.servers);
        }
        if count > 1 {
            keep_last_of_each_name(&mut manifest.variables, |variable| &variable.name);
            keep_last_of_each_name(&mut manifest.inputs, |input| &input.id);
            keep_last_of_each_name(&mut manifest.servers, |server| &server.name);
        }
        if let Some(session) = &manifest.session {
            for server in &mut manifest.servers {
                server.session.get_or_insert_with(|| session.clone());
            }
        }
        manifest.drop_allowed(&mut diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(InvalidManifest(diagnostics));
        }
        Ok(Resolved { manifest, diagnostics, paths, inherited })
    }
}

fn keep_last_of_each_name<T>(items: &mut Vec<T>, name: impl Fn(&T) -> &String) {
    let mut seen = HashSet::new();
    items.reverse();
    items.retain(|item| seen.insert(name(item).clone()));
    items.reverse();
}
