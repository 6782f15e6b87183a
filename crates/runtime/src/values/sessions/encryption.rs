//! Encrypts or decrypts all that is stored.
//!
//! Each file is replaced in one step, and every reader takes both forms. So a run that is killed
//! loses nothing, and the next one finishes its work.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::Diagnostic;

use super::{Store, Stored};
use crate::system::files;
use crate::system::vault::Vault;

impl Store {
    /// Encrypts the variables, the logins and `other_files`, and all that is stored from now on.
    /// With no keychain it does nothing. Returns whether they are encrypted.
    pub fn encrypt(&self, other_files: &[Utf8PathBuf]) -> Result<bool, Diagnostic> {
        let _turn = self.take_turn()?;
        let sessions = self.listing()?;
        let variables = || sessions.iter().flat_map(|session| session.variables.values());
        let logins = self.login_files();
        let is_sealed =
            |path| matches!(files::read(path), Ok(Some(text)) if Vault::is_sealed_file(&text));
        let has_sealed_login = logins.iter().map(Utf8PathBuf::as_path).any(is_sealed);
        self.vault.switch_on(has_sealed_login || variables().any(Stored::is_sealed))?;
        if !self.vault.is_on() {
            return Ok(false);
        }
        if !variables().all(Stored::is_sealed) {
            self.save(sessions)?;
        }
        self.rewrite_files(other_files, |_, text| {
            if Vault::is_sealed_file(&text) { Ok(text) } else { self.vault.seal_file(text) }
        })?;
        Ok(true)
    }

    /// Takes back what [`encrypt`](Self::encrypt) did. The key stays in the keychain.
    pub fn decrypt(&self, other_files: &[Utf8PathBuf]) -> Result<(), Diagnostic> {
        let _turn = self.take_turn()?;
        let sessions = self.sessions()?;
        self.vault.switch_off()?;
        if !sessions.is_empty() {
            self.save(sessions)?;
        }
        self.rewrite_files(other_files, |path, text| self.vault.open_file(path, text))
    }

    fn rewrite_files(
        &self,
        other_files: &[Utf8PathBuf],
        convert: impl Fn(&Utf8Path, String) -> Result<String, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let rewrite = |path: &Utf8Path| {
            let Some(old) = files::read(path)? else { return Ok(()) };
            let new = convert(path, old.clone())?;
            // A sync may have written its `undo` meanwhile, and then did so in the right form.
            if new != old && files::read(path)? == Some(old) {
                files::write(path, &new, true)?;
            }
            Ok::<_, Diagnostic>(())
        };
        for path in self.login_files() {
            // A renewal must not be overwritten with the token that it has used up.
            let _turn = files::lock(&path.with_extension("lock"))?;
            rewrite(&path)?;
        }
        other_files.iter().try_for_each(|path| rewrite(path))
    }

    fn login_files(&self) -> Vec<Utf8PathBuf> {
        let entries = self.path.with_file_name("logins").read_dir_utf8().into_iter().flatten();
        let paths = entries.flatten().map(|entry| entry.into_path());
        paths.filter(|path| path.extension() == Some("json")).collect()
    }
}
