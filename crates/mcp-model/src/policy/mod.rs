//! Rules that a layer sets for every server.

mod footprint;
mod pattern;
mod proxy;
mod subject;
mod unlisted;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::footprint::Footprint;
pub(crate) use self::pattern::Pattern;
use crate::pin::Runtime;
use crate::{Code, Diagnostic, Server};

/// One layer's `policy`.
///
/// ```
/// let text = r#"{
///     "policy": { "allowServers": ["npm:@acme/*"] },
///     "mcpServers": { "db": { "command": "npx", "args": ["-y", "other"] } }
/// }"#;
/// let (manifest, _) = mcp_model::Manifest::parse("mcpsync.jsonc".into(), text)?;
/// let violation = manifest.policies[0].judge(&manifest.servers[0], None, &|_| String::new());
/// assert!(violation.unwrap_err().message().contains("npm:other"));
/// # Ok::<(), mcp_model::InvalidManifest>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Policy {
    pub(crate) file: Utf8PathBuf,
    pub(crate) allowed: Option<Vec<Pattern>>,
    pub(crate) requires_pins: bool,
    pub(crate) forbids_unmanaged: bool,
}

impl Policy {
    /// The [key](Diagnostic::key) of a violation that a pin would mend.
    pub const REQUIRE_PINNED: &str = "requirePinned";

    /// The file in which it is written.
    pub fn file(&self) -> &Utf8Path {
        &self.file
    }

    /// Whether it has `forbidUnmanaged`, which is about clients' files and so for the caller to enforce.
    pub fn forbids_unmanaged(&self) -> bool {
        self.forbids_unmanaged
    }

    /// Judges a server as it is declared, and the runtime that it is pinned to. `npmrc` gives the text
    /// of the `.npmrc` files that may apply in a folder, which is named from the project root.
    ///
    /// # Errors
    /// If the server breaks a rule, or what it would run cannot be told.
    pub fn judge(
        &self,
        server: &Server,
        pin: Option<&Runtime>,
        npmrc: &dyn Fn(&str) -> String,
    ) -> Result<(), Diagnostic> {
        let file = &self.file;
        let violation = |message: String, hint: &str| {
            Diagnostic::error(Code::POLICY, message)
                .with_server(&server.name)
                .with_file(file)
                .with_hint(hint)
        };
        let found = subject::of(server, pin, npmrc);
        let needs_certainty = self.allowed.is_some() || (self.requires_pins && found.hides_version);
        if needs_certainty && let Some(doubt) = &found.doubt {
            return Err(violation(
                format!("the policy in {file} cannot judge it, since {doubt}"),
                "write out what it runs, in its plainest form",
            ));
        }
        if let Some(allowed) = &self.allowed {
            for subject in &found.subjects {
                if !allowed.iter().any(|pattern| pattern.covers(subject)) {
                    let message = format!("`allowServers` in {file} does not allow {subject}");
                    return Err(violation(
                        message,
                        "remove the server, or ask whoever keeps that policy",
                    ));
                }
            }
        }
        if self.requires_pins
            && let Some(floating) = found.floating
        {
            let message =
                format!("`requirePinned` in {file} forbids {floating}, whose version floats");
            return Err(violation(
                message,
                "name an exact version or an image's digest; where npx or uvx is the command itself, `mcpsync pin` does that",
            )
            .with_key(Self::REQUIRE_PINNED));
        }
        Ok(())
    }
}
