//! Chooses the files of a commit that make up a base: its manifest, those that it extends, and
//! their pins.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8Path;
use mcp_model::layer::{Files, Layers};
use mcp_model::{Code, Diagnostic, GitBase, pin};
use mcpsync_config_edit::Encoding;
use serde_json::json;

use super::failure;
use super::git::Git;

const MAX_SIZE: u64 = 16 << 20;
const MAX_FILES: usize = 1000;

struct Object {
    id: String,
    /// `None` for a link or a submodule.
    size: Option<u64>,
}

struct Tree<'a> {
    git: &'a Git<'a>,
    base: &'a GitBase,
    objects: BTreeMap<String, Object>,
    taken: BTreeMap<String, String>,
    size_taken: u64,
}

/// The text of each file, by its path in the repository.
pub(super) fn files_of(
    git: &Git<'_>,
    base: &GitBase,
    commit: &str,
) -> Result<BTreeMap<String, String>, Diagnostic> {
    let objects = list_objects(git, commit)?;
    let mut tree = Tree { git, base, objects, taken: BTreeMap::new(), size_taken: 0 };
    let refuse = |cause: String| {
        let message = format!("{} of {} cannot be used: {cause}", base.reference(), base.url());
        failure(message, "check `path` in `extends`, or tell whoever keeps the base")
    };

    // The base is read just as a sync will read it, so an invalid one never replaces a sound copy.
    let project = json!({ "extends": [base] }).to_string();
    if let Err(invalid) = Layers::load("".into(), &project, &mut tree).resolve() {
        for error in invalid.into_diagnostics().iter().filter(|found| found.is_error()) {
            // Another base from git that this one extends is fetched next, and a patch may be for
            // a server of a base that the project names before this one.
            if ![Code::FETCH, Code::TRANSPORT_UNKNOWN].contains(&error.code()) {
                return Err(refuse(in_repositorys_terms(error, base)));
            }
        }
    }
    for path in tree.pins() {
        tree.take(&path).map_err(|error| refuse(format!("cannot read {path}: {error}")))?;
    }
    Ok(tree.taken)
}

fn list_objects(git: &Git<'_>, commit: &str) -> Result<BTreeMap<String, Object>, Diagnostic> {
    let listing = git.run(&["ls-tree", "-r", "-l", "-z", commit])?;
    let mut objects = BTreeMap::new();
    for line in String::from_utf8_lossy(&listing).split('\0') {
        if let Some((facts, path)) = line.split_once('\t')
            && let [mode, _kind, id, size] = facts.split_whitespace().collect::<Vec<_>>()[..]
        {
            let is_regular_file = mode.starts_with("100");
            let size = if is_regular_file { size.parse().ok() } else { None };
            objects.insert(path.to_owned(), Object { id: id.to_owned(), size });
        }
    }
    Ok(objects)
}

/// The error names files by their place in the copy, which does not exist yet.
fn in_repositorys_terms(error: &Diagnostic, base: &GitBase) -> String {
    let message = error.message().replace(&format!("{}/", base.folder()), "");
    let file = error.file().and_then(|file| file.strip_prefix(base.folder()).ok());
    match (file, error.position()) {
        (Some(file), Some(position)) => format!("{file}:{}: {message}", position.line()),
        _ => message,
    }
}

impl Tree<'_> {
    /// The files in the folder of pins beside each manifest that was taken.
    fn pins(&self) -> Vec<String> {
        let mut pins = Vec::new();
        for manifest in self.taken.keys() {
            let folder = format!("{}{}/", manifest.trim_end_matches(|c| c != '/'), pin::FOLDER);
            for path in self.objects.keys() {
                if path.starts_with(&folder) && GitBase::is_inner_path(path) {
                    pins.push(path.clone());
                }
            }
        }
        pins
    }

    fn take(&mut self, path: &str) -> io::Result<String> {
        if let Some(text) = self.taken.get(path) {
            return Ok(text.clone());
        }
        let is_link = |part: &Utf8Path| {
            self.objects.get(part.as_str()).is_some_and(|object| object.size.is_none())
        };
        if Utf8Path::new(path).ancestors().any(is_link) {
            return Err(io::Error::other(
                "it is behind a link or in a submodule, which are not followed",
            ));
        }
        let object = if GitBase::is_inner_path(path) { self.objects.get(path) } else { None };
        let object = object.ok_or_else(|| io::Error::other("the commit has no such file"))?;
        self.size_taken += object.size.unwrap_or_default();
        if self.size_taken > MAX_SIZE || self.taken.len() >= MAX_FILES {
            return Err(io::Error::other(
                "the base is over the limit of 16 MiB, or of 1,000 files",
            ));
        }
        let bytes = self.git.run(&["cat-file", "blob", &object.id]).map_err(io::Error::other)?;
        let (text, _) = Encoding::decode(bytes).map_err(io::Error::other)?;
        self.taken.insert(path.to_owned(), text.clone());
        Ok(text)
    }
}

impl Files for Tree<'_> {
    fn read(&mut self, path: &Utf8Path) -> io::Result<String> {
        let inner = path.strip_prefix(self.base.folder()).map_err(io::Error::other)?;
        self.take(&inner.iter().collect::<Vec<_>>().join("/"))
    }

    fn require_copy(&mut self, base: &GitBase) -> Result<(), Diagnostic> {
        if base == self.base {
            Ok(())
        } else {
            Err(failure("it is fetched on its own", "run `mcpsync fetch`"))
        }
    }
}
