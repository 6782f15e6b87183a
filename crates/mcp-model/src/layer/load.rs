//! Follows `extends`, and puts the files in order.

use std::collections::HashSet;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::{File, Files, Layer, LayerKind, Layers};
use crate::read::{Base, Content, ManifestDir, Rules, read_file};
use crate::{Code, Diagnostic, GitBase, Manifest};

const MAX_DEPTH: usize = 16;

impl Layers {
    /// Reads a manifest's `text`, and the files that it extends. `path` names it in diagnostics,
    /// and the paths in `extends` start from its folder.
    ///
    /// A file that is reached twice counts once, at its first place. Whatever is wrong with the
    /// files is reported by [`resolve`](Self::resolve).
    pub fn load(path: &Utf8Path, text: &str, files: &mut dyn Files) -> Self {
        let folder = manifest_dir(path, files);
        load(path, text, Rules::strict(folder), files)
    }

    /// The bases from git that the manifest itself names.
    pub fn bases_in_manifest(&self) -> impl Iterator<Item = &GitBase> {
        let manifest = self.0.iter().filter(|layer| layer.kind == LayerKind::Manifest);
        manifest.flat_map(|layer| &layer.content.extends).filter_map(|(_, base)| match base {
            Base::Git(base) => Some(base),
            Base::Path(_) => None,
        })
    }

    /// One layer that has been read already, such as a client's file. `path` names it in
    /// [`Origins`](super::Origins), which know no position in it.
    pub fn from_manifest(path: &Utf8Path, manifest: Manifest) -> Self {
        Self(vec![Layer {
            kind: LayerKind::Manifest,
            file: File::new(path, "{}"),
            rules: Rules::LENIENT,
            content: Content { manifest, ..Content::default() },
            problems: Vec::new(),
        }])
    }

    /// Puts a person's own file on top, and beneath it the files that only it extends.
    ///
    /// ```
    /// # use mcp_model::layer::{Files, Layers};
    /// # struct NoFiles;
    /// # impl Files for NoFiles {
    /// #     fn read(&mut self, _: &camino::Utf8Path) -> std::io::Result<String> {
    /// #         Err(std::io::ErrorKind::NotFound.into())
    /// #     }
    /// # }
    /// let text = r#"{ "targets": ["codex"] }"#;
    /// let resolved = Layers::load("team.jsonc".into(), text, &mut NoFiles)
    ///     .with_personal("mine.jsonc".into(), r#"{ "targets": ["zed"] }"#, &mut NoFiles)
    ///     .resolve()?;
    /// assert_eq!(resolved.manifest.targets.unwrap(), ["codex", "zed"]);
    /// # Ok::<(), mcp_model::InvalidManifest>(())
    /// ```
    #[must_use]
    pub fn with_personal(self, path: &Utf8Path, text: &str, files: &mut dyn Files) -> Self {
        let folder = manifest_dir(path, files);
        let chain = vec![files.identify(&normalize(path))];
        let seen = self.0.iter().map(|layer| files.identify(&layer.file.path)).collect();
        let base_kind = LayerKind::PersonalBase;
        let mut loader = Loader { files, chain, seen, base_kind, inside: None, layers: self.0 };
        loader.add(LayerKind::Personal, File::new(path, text), Rules::strict(folder));
        Self(loader.layers)
    }
}

pub(super) fn load(path: &Utf8Path, text: &str, rules: Rules, files: &mut dyn Files) -> Layers {
    let chain = vec![files.identify(&normalize(path))];
    let mut loader = Loader {
        files,
        chain,
        seen: HashSet::new(),
        base_kind: LayerKind::Base,
        inside: None,
        layers: Vec::new(),
    };
    loader.add(LayerKind::Manifest, File::new(path, text), rules);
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
    /// The kind of each file that `extends` leads to.
    base_kind: LayerKind,
    /// The base from git whose files are being read.
    inside: Option<GitBase>,
    layers: Vec<Layer>,
}

impl Loader<'_> {
    /// Adds the file's bases, and then the file itself.
    fn add(&mut self, kind: LayerKind, file: File, rules: Rules) {
        let (content, mut problems) = read_file(&file.text, &rules);
        for (offset, base) in &content.extends {
            let outcome = match base {
                Base::Path(name) => {
                    let in_home = name.strip_prefix("~/").or(name.strip_prefix("${userHome}/"));
                    let path = match self.files.home().zip(in_home) {
                        Some((home, rest)) => home.join(rest),
                        None => file.path.with_file_name("").join(name),
                    };
                    self.add_base(&normalize(&path))
                }
                Base::Git(base) => self.add_git_base(base),
            };
            if let Err(error) = outcome {
                problems.push((*offset, error));
            }
        }
        self.layers.push(Layer { kind, file, rules, content, problems });
    }

    fn add_git_base(&mut self, base: &GitBase) -> Result<(), Diagnostic> {
        if self.base_kind == LayerKind::PersonalBase {
            let error = Diagnostic::error(
                Code::EXTENDS,
                "the personal layer cannot extend a base from git, since git would see the copy",
            );
            return Err(error.with_hint("clone that repository, and name the file's path"));
        }
        if base.is_local() && self.inside.as_ref().is_some_and(|outer| !outer.is_local()) {
            let error = Diagnostic::error(
                Code::EXTENDS,
                "a remote base cannot extend a repository on your machine",
            );
            return Err(error.with_hint("tell whoever keeps the base"));
        }
        self.files.require_copy(base)?;
        let outer = self.inside.replace(base.clone());
        let outcome = self.add_base(&normalize(&base.folder().join(base.path())));
        self.inside = outer;
        outcome
    }

    fn add_base(&mut self, path: &Utf8Path) -> Result<(), Diagnostic> {
        let refuse =
            |message: String, hint: &str| Diagnostic::error(Code::EXTENDS, message).with_hint(hint);
        if self.inside.as_ref().is_some_and(|base| !path.starts_with(base.folder())) {
            return Err(refuse(
                "`extends` leads out of the base's own repository".into(),
                "tell whoever keeps the base",
            ));
        }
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
        // Only manifests and pins are copied from git, so nothing stands beside such a base.
        let folder = match self.inside {
            Some(_) => ManifestDir::OutsideRepository,
            None => manifest_dir(path, self.files),
        };
        self.add(self.base_kind, File::new(path, &text), Rules::strict(folder));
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
    // Messages and records name a project's file in the same way on every system.
    if cfg!(windows) && normal.is_relative() {
        return normal.as_str().replace('\\', "/").into();
    }
    normal
}
