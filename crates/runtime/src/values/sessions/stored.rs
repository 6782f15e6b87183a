//! One variable of a session: a value, or a command that prints it.

use std::fmt;
use std::process::{Command, Stdio};

use camino::Utf8Path;
use crypto_box::PublicKey;
use mcp_model::{Code, Diagnostic, secret};
use serde::{Deserialize, Serialize};

use crate::system::vault::{self, Vault};

/// A value, or a command that prints one. `Debug` shows neither.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    content: Content,
    #[serde(default)]
    secret: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Content {
    Value(String),
    Command(String),
    SealedValue(String),
    SealedCommand(String),
}

impl Stored {
    /// The most bytes that a value may have.
    pub const MAX_SIZE: usize = 1 << 20;

    /// A value. If it is not marked `secret`, its name or shape may still make it one.
    pub fn value(text: impl Into<String>, secret: bool) -> Self {
        Self { content: Content::Value(text.into()), secret }
    }

    /// A shell command whose output is the value. Only the user's own word may ever get here.
    pub fn command(line: impl Into<String>) -> Self {
        Self { content: Content::Command(line.into()), secret: true }
    }

    /// The value, unless it takes a command to get it.
    pub fn expose(&self) -> Option<&str> {
        match &self.content {
            Content::Value(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it is marked as a secret, is among those `declared` so, or is one by the name `name`
    /// or by its shape. `declared` is `None` if a manifest cannot be read, and then all are secret.
    pub fn is_secret(&self, name: &str, declared: Option<&[String]>) -> bool {
        self.secret
            || declared.is_none_or(|declared| declared.iter().any(|secret| secret == name))
            || secret::is_secret_name(name)
            || self.expose().is_none_or(|text| !secret::find(name, text).is_empty())
    }

    /// The value. A command is run in `folder`, and loses the line break that ends its output.
    ///
    /// # Errors
    /// If the command fails or prints no text. `name` is for the message, which never holds its output.
    pub fn fetch(&self, name: &str, folder: &Utf8Path) -> Result<String, Diagnostic> {
        let line = match &self.content {
            Content::Value(text) => return Ok(text.clone()),
            Content::Command(line) => line,
            Content::SealedValue(_) | Content::SealedCommand(_) => {
                return Err(Diagnostic::error(Code::KEYCHAIN, format!("{name} is encrypted")));
            }
        };
        let failure = |cause: String| {
            Diagnostic::error(
                Code::SESSION,
                format!("the command that is stored for {name} {cause}"),
            )
            .with_hint("run it yourself to see why; a password manager may need unlocking")
        };
        // Stdin carries the protocol, which is not the command's to read.
        let output = shell(line)
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| failure(format!("cannot be run: {error}")))?;
        if !output.status.success() {
            return Err(failure(format!("failed ({})", output.status)));
        }
        let text = String::from_utf8(output.stdout)
            .ok()
            .filter(|text| !text.trim().is_empty())
            .ok_or_else(|| failure("printed no text".into()))?;
        Ok(text.trim_end_matches(['\r', '\n']).to_owned())
    }

    pub(super) fn is_sealed(&self) -> bool {
        matches!(self.content, Content::SealedValue(_) | Content::SealedCommand(_))
    }

    pub(super) fn seal(&mut self, key: &PublicKey) -> Result<(), Diagnostic> {
        match &self.content {
            Content::Value(text) => self.content = Content::SealedValue(vault::seal(key, text)?),
            Content::Command(line) => {
                self.content = Content::SealedCommand(vault::seal(key, line)?)
            }
            Content::SealedValue(_) | Content::SealedCommand(_) => {}
        }
        Ok(())
    }

    /// `path` is the store's, for the message.
    pub(super) fn open(&mut self, vault: &Vault, path: &Utf8Path) -> Result<(), Diagnostic> {
        match &self.content {
            Content::SealedValue(text) => self.content = Content::Value(vault.open(path, text)?),
            Content::SealedCommand(line) => {
                self.content = Content::Command(vault.open(path, line)?)
            }
            Content::Value(_) | Content::Command(_) => {}
        }
        Ok(())
    }

    pub(super) fn checked(mut self, name: &str, before: Option<&Self>) -> Result<Self, Diagnostic> {
        // What was given as a name may be a value in the wrong place, so it is not repeated.
        if !mcp_env_translate::is_variable_name(name) {
            return Err(Diagnostic::error(Code::USAGE, "that is not a variable's name")
                .with_hint("use letters, digits and `_`, and no digit first"));
        }
        if self.expose().is_some_and(|text| text.contains('\0')) {
            return Err(Diagnostic::error(
                Code::INVALID_VARIABLE,
                format!("{name} holds a NUL character"),
            )
            .with_hint("no variable can; encode the value"));
        }
        if self.expose().is_some_and(|text| text.len() > Self::MAX_SIZE) {
            let message = format!("{name} is over the limit of {} MiB", Self::MAX_SIZE >> 20);
            return Err(Diagnostic::error(Code::LIMIT, message)
                .with_hint("keep the text in a file, and store that file's path"));
        }
        self.secret |= before.is_some_and(|before| before.secret);
        Ok(self)
    }
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    // A password manager finds its agent through this folder, which some clients do not pass on.
    #[cfg(target_os = "linux")]
    {
        let folder = format!("/run/user/{}", nix::unistd::getuid());
        if std::env::var_os("XDG_RUNTIME_DIR").is_none() && Utf8Path::new(&folder).is_dir() {
            command.env("XDG_RUNTIME_DIR", folder);
        }
    }
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(
        command.args(["/d", "/s", "/c"]),
        format!("\"{line}\""),
    );
    command
}

impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stored").field("secret", &self.secret).finish_non_exhaustive()
    }
}
