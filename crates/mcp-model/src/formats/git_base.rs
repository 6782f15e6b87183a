//! A base in another git repository, and the record of the project's copy of it.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic};

const USUAL_PATH: &str = "mcpsync.jsonc";
const LONGEST_NAME: usize = 80;

/// An item of `extends` that names a git repository. Its parts are safe to give to git.
///
/// ```
/// let base = mcp_model::GitBase::new("https://example.com/platform/mcp.git", Some("v3"), None)?;
/// assert_eq!(base.folder(), "mcpsync.bases/example.com-platform-mcp");
/// assert!(mcp_model::GitBase::new("ext::sh -c id", None, None).is_err());
/// # Ok::<(), mcp_model::Diagnostic>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitBase {
    git: String,
    #[serde(rename = "ref")]
    reference: String,
    path: String,
}

impl GitBase {
    /// The folder beside the manifest that holds the copies.
    pub const FOLDER: &str = "mcpsync.bases";

    /// `reference` is a branch, a tag or a commit, and `path` is the manifest's in that repository.
    ///
    /// # Errors
    /// If the URL is not https, ssh or local, or holds a password, or the path leaves the repository.
    pub fn new(url: &str, reference: Option<&str>, path: Option<&str>) -> Result<Self, Diagnostic> {
        let refuse = |message: &str, hint: &str| {
            Err(Diagnostic::error(Code::EXTENDS, message).with_hint(hint))
        };
        let (scheme, rest) = url.split_once("://").unwrap_or(("file", url));
        let authority = rest.split('/').next().unwrap_or_default();
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        if !["https", "ssh", "file"].contains(&scheme)
            || url.is_empty()
            || url.contains(char::is_control)
            || [user, host].iter().any(|part| part.starts_with('-'))
            || (host.contains("::") && !host.starts_with('['))
        {
            return refuse(
                "`git` must be an https, ssh or local address",
                "copy the one that `git clone` takes",
            );
        }
        if user.contains(':') || crate::secret::redact("", url) != url {
            return refuse(
                "`git` holds a password or a token",
                "take it out, since git uses your own credentials",
            );
        }
        let reference = reference.unwrap_or("HEAD");
        let is_odd = |c: char| c.is_control() || " :^~?*[\\".contains(c);
        if reference.is_empty() || reference.starts_with(['-', '+']) || reference.contains(is_odd) {
            return refuse(
                "`ref` must be a branch, a tag or a commit",
                "write it as `v3` or `main`",
            );
        }
        let path = path.unwrap_or(USUAL_PATH).trim_start_matches("./");
        if !Self::is_inner_path(path) {
            return refuse(
                "`path` must lead to a file inside that repository",
                "write it from the repository's root, with no `..`",
            );
        }
        Ok(Self { git: url.to_owned(), reference: reference.to_owned(), path: path.to_owned() })
    }

    /// Whether a path, with `/` between its parts, stays inside a copy's folder on every system.
    pub fn is_inner_path(path: &str) -> bool {
        let is_odd = |name: &str| {
            name.is_empty()
                || name.ends_with(['.', ' '])
                || name.to_lowercase().starts_with(".git") && !name.starts_with(".github")
        };
        !path.split('/').any(is_odd)
            && !path.contains(|c: char| c.is_control() || "\\:~".contains(c))
    }

    /// The repository's address.
    pub fn url(&self) -> &str {
        &self.git
    }

    /// The branch, tag or commit, or `HEAD`.
    pub fn reference(&self) -> &str {
        &self.reference
    }

    /// The manifest's path in the repository.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether the repository is a folder on this machine.
    pub fn is_local(&self) -> bool {
        // As git decides it: a colon before any slash follows a host, unless that is a drive's letter.
        let host = self.git.split('/').next().and_then(|start| start.split_once(':'));
        self.git.starts_with("file://") || host.is_none_or(|(host, _)| host.len() == 1)
    }

    /// A short name. It leaves out the `ref`, so that an update changes files and moves none.
    pub fn name(&self) -> String {
        let address = self.git.split_once("://").map_or(&*self.git, |(_, rest)| rest);
        let address = address
            .rsplit('@')
            .next()
            .unwrap_or(address)
            .trim_end_matches('/')
            .trim_end_matches(".git");
        let path = if self.path == USUAL_PATH { "" } else { &self.path };
        let whole = format!("{address}/{path}").to_lowercase();
        let words = whole
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
            .map(|word| word.trim_matches('.'));
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let name = name[name.len().saturating_sub(LONGEST_NAME)..].trim_start_matches(['-', '.']);
        if name.is_empty() { "base" } else { name }.to_owned()
    }

    /// The folder of its copy, from the project root.
    pub fn folder(&self) -> Utf8PathBuf {
        format!("{}/{}", Self::FOLDER, self.name()).into()
    }
}

/// Says which commit a copy is of, and what its files hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BaseRecord {
    version: u64,
    /// What the manifest asked for.
    #[serde(flatten)]
    pub base: GitBase,
    /// The commit's id.
    pub commit: String,
    /// By path, the SHA-256 of each file's text, with LF at the end of each line.
    pub files: BTreeMap<String, String>,
}

impl BaseRecord {
    /// Its name in the copy's folder.
    pub const FILE: &str = "mcpsync.base.json";

    /// A record in the newest format.
    pub fn new(base: GitBase, commit: String, files: BTreeMap<String, String>) -> Self {
        Self { version: 1, base, commit, files }
    }

    /// Reads the file's text. `path` names it in the error.
    ///
    /// # Errors
    /// If it is damaged, or of a newer version.
    pub fn parse(path: &str, text: &str) -> Result<Self, Diagnostic> {
        let record: Self = crate::pin::parse(path, text)?;
        let is_commit =
            record.commit.len() >= 40 && record.commit.chars().all(|c| c.is_ascii_hexdigit());
        if is_commit { Ok(record) } else { Err(crate::pin::damaged(path)) }
    }

    /// The file's text.
    pub fn print(&self) -> String {
        crate::pin::print(self)
    }

    /// What [`files`](Self::files) has for a file with this text. Git may check it out with CRLF.
    pub fn hash_of(text: &str) -> String {
        use sha2::Digest;
        let digest =
            sha2::Sha256::digest(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        digest.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
