//! A manifest, the files that it extends and a person's own file, each as one layer.
//!
//! [`Layers::load`] reads the files and puts them in order. [`Layers::resolve`] merges them into
//! one [`Manifest`], and returns the [`Origins`] that trace each value to its file.
//!
//! ```
//! use camino::Utf8Path;
//! use mcp_model::layer::{Files, Layers, ValuePath};
//!
//! struct OneBase;
//!
//! impl Files for OneBase {
//!     fn read(&mut self, _: &Utf8Path) -> std::io::Result<String> {
//!         Ok(r#"{ "mcpServers": { "db": { "command": "db" } } }"#.to_owned())
//!     }
//! }
//!
//! let text = r#"{ "extends": "team.jsonc", "mcpServers": { "db": { "enabled": false } } }"#;
//! let resolved = Layers::load("mcpsync.jsonc".into(), text, &mut OneBase).resolve()?;
//!
//! assert!(!resolved.manifest.servers[0].enabled);
//! assert_eq!(resolved.origins.files_of("db"), ["team.jsonc", "mcpsync.jsonc"]);
//! let command = ValuePath::in_server("db", &["command"]);
//! assert_eq!(resolved.origins.file_of(&command).unwrap(), "team.jsonc");
//! # Ok::<(), mcp_model::InvalidManifest>(())
//! ```

mod inherit;
mod load;
mod origin;
mod resolve;

use std::io;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use mcp_env_translate::{Part, Template};

use origin::File;
pub use origin::{Origin, Origins, ValuePath};
pub use resolve::Resolved;

use crate::read::{Content, Problem, Rules};
use crate::{Code, Diagnostic, GitBase, InvalidManifest, Manifest};

/// Where the files that a manifest extends come from.
pub trait Files {
    /// The folder for which `~` and `${userHome}` stand at the start of a path in `extends`.
    fn home(&self) -> Option<&Utf8Path> {
        None
    }

    /// The text of the file at `path`.
    ///
    /// # Errors
    /// If it cannot be read.
    fn read(&mut self, path: &Utf8Path) -> io::Result<String>;

    /// Vouches for the copy of a base from git, which is then read from its
    /// [folder](GitBase::folder).
    ///
    /// # Errors
    /// If there is no sound copy, which by default there never is.
    fn require_copy(&mut self, base: &GitBase) -> Result<(), Diagnostic> {
        Err(Diagnostic::error(Code::FETCH, format!("there is no copy of {}", base.url())))
    }

    /// One name for all the paths that lead to the same file, such as its path with every link
    /// followed.
    fn identify(&mut self, path: &Utf8Path) -> Utf8PathBuf {
        path.to_owned()
    }

    /// What `${manifest:dir}` becomes in the file at `path`; `None` if that is outside the
    /// repository.
    ///
    /// By default `path` is taken to start at the project root, and to be outside the repository
    /// if it is absolute or has a `..`.
    fn folder_of(&mut self, path: &Utf8Path) -> Option<Template> {
        let mut folder = Template::from(Part::WorkspaceFolder);
        for component in path.parent()?.components() {
            match component {
                Utf8Component::CurDir => {}
                Utf8Component::Normal(name) => folder.extend([Part::Literal(format!("/{name}"))]),
                _ => return None,
            }
        }
        Some(folder)
    }
}

/// The part that a file plays. It decides what the file may set, and only `resolve.rs` asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LayerKind {
    /// A file that is pulled in by `extends`.
    Base,
    /// The manifest of a project or a user.
    Manifest,
    /// A file that only the personal layer extends.
    PersonalBase,
    /// One person's additions and changes, above the manifest.
    Personal,
}

/// One file, and what it says by itself.
#[derive(Debug, Clone)]
struct Layer {
    kind: LayerKind,
    file: File,
    rules: Rules,
    content: Content,
    problems: Vec<Problem>,
}

/// The files that make up a manifest, from the lowest to the highest.
#[derive(Debug, Clone)]
pub struct Layers(Vec<Layer>);

impl Manifest {
    /// Reads a manifest that extends nothing. `path` only names it in diagnostics, so
    /// `${manifest:dir}` stays as it is written. It suits pasted text: an unknown key is only
    /// warned of, where [`Layers::load`] refuses it.
    ///
    /// # Errors
    /// If the text is no valid manifest, or has an `extends`.
    pub fn parse(path: &Utf8Path, text: &str) -> Result<(Self, Vec<Diagnostic>), InvalidManifest> {
        let resolved = load::load(path, text, Rules::LENIENT, &mut NoFiles).resolve()?;
        Ok((resolved.manifest, resolved.diagnostics))
    }
}

struct NoFiles;

impl Files for NoFiles {
    fn read(&mut self, _: &Utf8Path) -> io::Result<String> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
