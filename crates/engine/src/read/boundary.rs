//! The edge of a project: where a write may land, and which files are not the repository's own.
//!
//! A cloned repository chooses its links and the paths in its manifest, so both are judged only
//! after every link is followed.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Scope;
use mcpsync_config_edit::Document;

use crate::base::content::io_failure;
use crate::base::keys::{LOCK, PERSONAL, is_private_key};
use crate::base::layouts::servers_layout;
use crate::base::records;
use crate::{Project, Tracking};

impl Project<'_> {
    /// Where the file `key` really is, if mcpsync may write there. Every write asks this first.
    pub(crate) fn destination(&self, key: &str) -> Result<Utf8PathBuf, Diagnostic> {
        if let Some(place) = self.private_place_at(key) {
            return Ok(place.path);
        }
        if is_private_key(key) {
            let message = format!("{key} is not where the client keeps this project's servers");
            return Err(Diagnostic::error(Code::INVALID_FILE, message)
                .with_hint("set the client's folder variable as it was, and try again"));
        }
        if key == PERSONAL
            && let Some(main) = self.lender_of_personal_layer()
        {
            return main.destination(key);
        }
        let named = self.root.join(key);
        let real =
            self.reader.real_path(&named).map_err(|error| io_failure("follow", key, &error))?;
        // The links in a home folder are the user's own.
        if self.scope != Scope::Project || real == named {
            return Ok(real);
        }
        let fault = match real.strip_prefix(&self.root) {
            Err(_) => "leads out of the project".to_owned(),
            Ok(inside) if is_in_git_folder(inside) => "leads into .git".to_owned(),
            Ok(_) if self.is_same_kind(key, &real) => return Ok(real),
            Ok(_) => format!("leads to {}, which is another kind of file", self.key_of(&real)),
        };
        Err(Diagnostic::error(Code::INVALID_FILE, format!("{key} is a link that {fault}"))
            .with_file(key)
            .with_hint("replace the link with a file, or use `--user` for your own files"))
    }

    /// Whether the file at `real` can stand for the file `key`, by its name or by what it holds.
    fn is_same_kind(&self, key: &str, real: &Utf8Path) -> bool {
        let named = Utf8Path::new(key);
        if real.file_name() == named.file_name() {
            return true;
        }
        if syntax_of(real) != syntax_of(named) {
            return false;
        }
        let Ok(content) = self.reader.read(real) else { return false };
        let text = content.map(|content| content.text).unwrap_or_default();
        if key == LOCK {
            return records::is_ledger(&text);
        }
        let client = self.owner_of(key).map(|adapter| adapter.profile());
        let name = real.file_name().unwrap_or_default().to_lowercase();
        if name.contains("mcp") || client.is_some_and(|client| name.contains(client.id())) {
            return true;
        }
        let layout = match client {
            Some(client) => client.layout(),
            None => servers_layout(&text),
        };
        Document::parse(&text, layout)
            .is_ok_and(|document| document.has_container() || document.root_keys().count() == 0)
    }

    /// Whether the file is the user's rather than the repository's: it is outside the repository,
    /// in `.git`, or ignored. Such a file is never quoted, and its secrets are never copied in.
    ///
    /// This may ask git, so it is called only once there is something to quote or copy.
    pub(crate) fn is_private(&self, path: &Utf8Path) -> bool {
        if self.scope != Scope::Project {
            return false;
        }
        let Ok(real) = self.reader.real_path(path) else { return true };
        let Ok(inside) = real.strip_prefix(self.repository()) else { return true };
        if is_in_git_folder(inside) {
            return true;
        }
        // A person may keep the project's own source out of git, and still wants to see its errors.
        real != self.own_source_path() && self.reader.tracking(&real) == Some(Tracking::Ignored)
    }

    /// Takes the text of private files out of `diagnostics`.
    pub(crate) fn unquote_private(&self, diagnostics: &mut [Diagnostic]) {
        let mut answers = foldhash::HashMap::default();
        for diagnostic in diagnostics {
            let Some(file) = diagnostic.file() else { continue };
            let is_private = *answers
                .entry(file.to_owned())
                .or_insert_with(|| self.is_private(&self.root.join(file)));
            if is_private {
                *diagnostic = diagnostic.without_quotes();
            }
        }
    }

    pub(crate) fn is_in_repository(&self) -> bool {
        self.reader.exists(&self.repository().join(".git"))
    }

    /// The root of the repository that holds the project, or else the project's own.
    pub(crate) fn repository(&self) -> &Utf8Path {
        // A home folder that is kept in git does not make its files a project's.
        let mut folders = self.root.ancestors().take_while(|folder| *folder != self.host.home());
        folders.find(|folder| self.reader.exists(&folder.join(".git"))).unwrap_or(&self.root)
    }
}

/// Case is ignored, as the usual file systems of macOS and Windows ignore it.
fn is_in_git_folder(path: &Utf8Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}

fn syntax_of(path: &Utf8Path) -> Option<&str> {
    match path.extension()? {
        "jsonc" => Some("json"),
        "yml" => Some("yaml"),
        other => Some(other),
    }
}
