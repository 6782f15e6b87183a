//! Where git keeps a repository's own files, found without starting git.

use camino::{Utf8Path, Utf8PathBuf};

use super::Reader;

/// One working tree of a repository.
pub(crate) struct Checkout {
    /// The folder that holds `.git`.
    pub(crate) root: Utf8PathBuf,
    /// The folder of git's that all working trees share.
    pub(crate) common: Utf8PathBuf,
    /// Whether `git worktree add` made it.
    is_linked: bool,
}

impl Checkout {
    /// `None` outside any repository, and where `.git` is a file that leads to none.
    pub(crate) fn holding(reader: &Reader<'_>, path: &Utf8Path) -> Option<Self> {
        let root = path.ancestors().find(|folder| reader.exists(&folder.join(".git")))?.to_owned();
        let marker = root.join(".git");
        if reader.is_folder(&marker) {
            return Some(Self { root, common: reader.real_path(&marker).ok()?, is_linked: false });
        }
        let follow = |folder: &Utf8Path, name: &str, prefix: &str| {
            let text = reader.read(&folder.join(name)).ok()??.text;
            let named = text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']);
            reader.real_path(&folder.join(named)).ok()
        };
        let own = follow(&root, ".git", "gitdir: ")?;
        let Some(common) = follow(&own, "commondir", "") else {
            // This is a submodule, or a repository whose files are kept elsewhere.
            let is_repository = reader.exists(&own.join("HEAD"));
            return is_repository.then_some(Self { root, common: own, is_linked: false });
        };
        // An unpacked archive can bring a `.git` file, so the repository must name this tree too.
        let is_known =
            own.starts_with(common.join("worktrees")) && follow(&own, "gitdir", "")? == marker;
        is_known.then_some(Self { root, common, is_linked: true })
    }

    /// The roots of the repository's other working trees.
    pub(crate) fn other_roots(&self, reader: &Reader<'_>) -> Vec<Utf8PathBuf> {
        let mut roots = vec![self.main_root().to_owned()];
        for folder in reader.list(&self.common.join("worktrees")) {
            if let Ok(Some(marker)) = reader.read(&folder.join("gitdir"))
                && let Ok(marker) = reader.real_path(&folder.join(marker.text.trim_end()))
            {
                roots.extend(marker.parent().map(Utf8Path::to_owned));
            }
        }
        roots.retain(|root| *root != self.root);
        roots
    }

    /// The root of the main working tree, or the repository itself if that is bare.
    pub(crate) fn main_root(&self) -> &Utf8Path {
        match self.common.parent() {
            _ if !self.is_linked => &self.root,
            Some(root) if self.common.ends_with(".git") => root,
            _ => &self.common,
        }
    }
}
