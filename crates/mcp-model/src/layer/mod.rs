//! A manifest and the files that it extends, each as one layer.
//!
//! [`Layers::load`] reads the files, and [`Layers::resolve`] merges them into one [`Manifest`].

mod load;
mod resolve;

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

pub use resolve::Resolved;

use crate::{Diagnostic, InvalidManifest, Manifest};

/// Where the files that a manifest extends come from.
pub trait Files {
    /// The text of the file at `path`.
    ///
    /// # Errors
    /// If it cannot be read.
    fn read(&mut self, path: &Utf8Path) -> io::Result<String>;

    /// One name for all the paths that lead to the same file, such as its path with every link followed.
    fn identify(&mut self, path: &Utf8Path) -> Utf8PathBuf {
        path.to_owned()
    }
}

/// What one file says by itself.
#[derive(Debug, Clone)]
struct Layer {
    path: Utf8PathBuf,
    manifest: Manifest,
}

/// The files that make up a manifest, from the lowest to the highest.
#[derive(Debug, Clone)]
pub struct Layers {
    layers: Vec<Layer>,
    diagnostics: Vec<Diagnostic>,
}

impl Manifest {
    /// Reads a manifest that extends nothing. `path` names it in diagnostics.
    ///
    /// # Errors
    /// If the text is no valid manifest, or has an `extends`.
    pub fn parse(path: &Utf8Path, text: &str) -> Result<(Self, Vec<Diagnostic>), InvalidManifest> {
        Self::load(path, text, &mut |_| Err(io::ErrorKind::Unsupported.into()))
    }

    /// Reads a manifest, and calls `read` for the text of each file that it extends.
    /// It is [`Layers::load`] and [`Layers::resolve`] in one call.
    ///
    /// # Errors
    /// If any of the files is missing or invalid, or they form a cycle or a chain longer than 16.
    pub fn load(
        path: &Utf8Path,
        text: &str,
        read: &mut dyn FnMut(&Utf8Path) -> io::Result<String>,
    ) -> Result<(Self, Vec<Diagnostic>), InvalidManifest> {
        let resolved = Layers::load(path, text, &mut ReadWith(read)).resolve()?;
        Ok((resolved.manifest, resolved.diagnostics))
    }
}

struct ReadWith<'a>(&'a mut dyn FnMut(&Utf8Path) -> io::Result<String>);

impl Files for ReadWith<'_> {
    fn read(&mut self, path: &Utf8Path) -> io::Result<String> {
        (self.0)(path)
    }
}
