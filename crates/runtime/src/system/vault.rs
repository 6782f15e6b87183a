//! Encrypts what mcpsync stores, under one key in the system's keychain.
//!
//! The key is a pair, and texts are sealed boxes (X25519 and XSalsa20-Poly1305). Its public half
//! lies in a file, so writing never opens the keychain. That is how a sync in a git hook can keep
//! an encrypted `undo`, and never prompt.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use camino::{Utf8Path, Utf8PathBuf};
use crypto_box::aead::OsRng;
use crypto_box::{PublicKey, SecretKey};
use mcp_model::{Code, Diagnostic};
use serde::{Deserialize, Serialize};

use super::keychain::{self, Fault};
use super::{files, session_bus};

const KEY_FILE_VERSION: u64 = 1;
/// It is above the version of every plain file, so that an older release asks for an upgrade.
const ENVELOPE_VERSION: u64 = 3;
/// A command fails once for all its values, while a bridge finds a keychain that was unlocked later.
const RETRY_AFTER: Duration = Duration::from_secs(5);
const START_AFRESH: &str = "restore the item `mcpsync` to the keychain; or, to give up what is \
    stored, move mcpsync's data folder away";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyFile {
    version: u64,
    public_key: String,
}

/// A whole file, encrypted.
#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u64,
    sealed: String,
}

/// What the keychain last answered, and when.
type Answer = (Instant, Result<SecretKey, Diagnostic>);

/// The user's encryption. Until it is switched on, it passes every text through as it is.
#[derive(Clone)]
pub struct Vault {
    key_file: Utf8PathBuf,
    answer: Arc<Mutex<Option<Answer>>>,
}

impl Vault {
    pub(crate) fn new(data_dir: &Utf8Path) -> Self {
        Self { key_file: data_dir.join("mcpsync/key.json"), answer: Arc::default() }
    }

    /// Whether what is written gets encrypted.
    pub fn is_on(&self) -> bool {
        self.key_file.exists()
    }

    /// The variables with which this process must be started again to reach the keychain, if any.
    pub fn lacking_variables(&self) -> Option<[(&'static str, String); 2]> {
        session_bus::lacking(&self.key_file.with_file_name("bus")).filter(|_| self.is_on())
    }

    /// The text to write in place of a file's `text`. The keychain is not opened.
    ///
    /// # Errors
    /// If the file with the public key is damaged.
    pub fn seal_file(&self, text: String) -> Result<String, Diagnostic> {
        let Some(key) = self.public_key()? else { return Ok(text) };
        let envelope = Envelope { version: ENVELOPE_VERSION, sealed: seal(&key, &text)? };
        Ok(serde_json::to_string(&envelope).unwrap_or_default() + "\n")
    }

    /// What was given to [`seal_file`](Self::seal_file). Only an encrypted text opens the keychain.
    ///
    /// # Errors
    /// If the key cannot be had, or the file at `path` is damaged.
    pub fn open_file(&self, path: &Utf8Path, text: String) -> Result<String, Diagnostic> {
        match envelope_of(&text) {
            Some(envelope) => self.open(path, &envelope.sealed),
            None => Ok(text),
        }
    }

    pub(crate) fn is_sealed_file(text: &str) -> bool {
        envelope_of(text).is_some()
    }

    pub(crate) fn open(&self, path: &Utf8Path, sealed: &str) -> Result<String, Diagnostic> {
        let key = self.secret_key()?;
        let bytes = BASE64_STANDARD.decode(sealed).ok().and_then(|bytes| key.unseal(&bytes).ok());
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(|| {
            let message =
                format!("{path} is damaged, so it cannot be decrypted; it is left as it is");
            Diagnostic::error(Code::DAMAGED_RECORD, message)
                .with_file(path)
                .with_hint("restore it from a backup, or store that value again")
        })
    }

    /// `None` while encryption is off.
    pub(crate) fn public_key(&self) -> Result<Option<PublicKey>, Diagnostic> {
        let Some(text) = files::read(&self.key_file)? else { return Ok(None) };
        let file = serde_json::from_str::<KeyFile>(&text).ok();
        let key = file.filter(|file| file.version == KEY_FILE_VERSION).and_then(|file| {
            PublicKey::from_slice(&BASE64_STANDARD.decode(file.public_key).ok()?).ok()
        });
        key.map(Some).ok_or_else(|| {
            let message = format!("{} is damaged, or of a newer mcpsync", self.key_file);
            Diagnostic::error(Code::DAMAGED_RECORD, message).with_hint(
                "upgrade mcpsync; or delete that file, which `mcpsync env set` writes again",
            )
        })
    }

    /// Makes sure that what is written from now on can be read, and encrypts it if there is a
    /// keychain. A key is made only if nothing is encrypted yet. The caller holds the store's lock.
    pub(crate) fn switch_on(&self, has_sealed_data: bool) -> Result<(), Diagnostic> {
        if self.is_on() {
            return self.secret_key().map(drop);
        }
        if !has_sealed_data {
            if is_keychain_refused() {
                return Ok(());
            }
            match keychain::read() {
                Err(Fault::Absent) => return Ok(()),
                Ok(None) => {
                    let key = BASE64_STANDARD.encode(SecretKey::generate(&mut OsRng).to_bytes());
                    keychain::write(key).map_err(before_first_use)?;
                }
                Ok(Some(_)) => {}
                Err(fault) => return Err(before_first_use(fault)),
            }
        }
        // The key is read back, so that nothing is encrypted under one that was not kept.
        let public_key = BASE64_STANDARD.encode(self.secret_key()?.public_key().as_bytes());
        let file = KeyFile { version: KEY_FILE_VERSION, public_key };
        files::write(
            &self.key_file,
            &(serde_json::to_string(&file).unwrap_or_default() + "\n"),
            true,
        )
    }

    /// What is encrypted can still be read afterwards, since the key stays in the keychain.
    pub(crate) fn switch_off(&self) -> Result<(), Diagnostic> {
        if !self.is_on() {
            return Ok(());
        }
        self.secret_key()?;
        std::fs::remove_file(&self.key_file)
            .map_err(|error| files::failure("delete", &self.key_file, &error))
    }

    fn secret_key(&self) -> Result<SecretKey, Diagnostic> {
        let mut answer = self.answer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((time, key)) = &*answer
            && (key.is_ok() || time.elapsed() < RETRY_AFTER)
        {
            return key.clone();
        }
        let key = self.ask_keychain();
        if key.is_ok() {
            session_bus::remember(&self.key_file.with_file_name("bus"));
        }
        *answer = Some((Instant::now(), key.clone()));
        key
    }

    fn ask_keychain(&self) -> Result<SecretKey, Diagnostic> {
        let Some(text) = keychain::read().map_err(explain)? else {
            return Err(failure("the keychain lacks the key to what is stored", START_AFRESH));
        };
        let expected = self.public_key()?;
        let key =
            BASE64_STANDARD.decode(text).ok().and_then(|key| SecretKey::from_slice(&key).ok());
        key.filter(|key| expected.is_none_or(|expected| key.public_key() == expected)).ok_or_else(
            || failure("the keychain has another key than the one to what is stored", START_AFRESH),
        )
    }
}

pub(crate) fn seal(key: &PublicKey, text: &str) -> Result<String, Diagnostic> {
    let sealed = key.seal(&mut OsRng, text.as_bytes());
    sealed
        .map(|bytes| BASE64_STANDARD.encode(bytes))
        .map_err(|_| failure("cannot encrypt", "try again"))
}

fn envelope_of(text: &str) -> Option<Envelope> {
    serde_json::from_str(text).ok().filter(|it: &Envelope| it.version == ENVELOPE_VERSION)
}

/// Whether `MCPSYNC_KEYCHAIN` asks for plain files.
fn is_keychain_refused() -> bool {
    let setting = std::env::var("MCPSYNC_KEYCHAIN").unwrap_or_default();
    ["0", "false", "no", "off"].contains(&setting.trim().to_lowercase().as_str())
}

fn failure(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::KEYCHAIN, message).with_hint(hint)
}

fn explain(fault: Fault) -> Diagnostic {
    match fault {
        Fault::Absent => failure(
            "what is stored is encrypted, and no keychain can be reached from here",
            "in your desktop session, run `mcpsync check`; or `mcpsync env decrypt`, to do without a keychain",
        ),
        Fault::Locked => failure("the keychain is locked", "unlock it, and try again"),
        Fault::Slow(wait) => failure(
            format!("the keychain did not answer within {} s", wait.as_secs()),
            "answer its prompt or unlock it, and try again",
        ),
        Fault::Other(cause) => failure(format!("the keychain failed: {cause}"), "try again"),
    }
}

/// Nothing is encrypted yet, so the user can still do without the keychain.
fn before_first_use(fault: Fault) -> Diagnostic {
    explain(fault).with_hint("unlock it and try again, or set MCPSYNC_KEYCHAIN=0 for plain files")
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vault").field("key_file", &self.key_file).finish_non_exhaustive()
    }
}
