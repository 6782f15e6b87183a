//! Whether this machine has the programs that entries start in place of their servers.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Os, Rung, Scope};

use crate::Project;

const USE_MCPSYNC: &str = r#"set `"launcher": "mcpsync"` in the manifest"#;

pub(super) struct Launchers {
    pub(super) has_sh: bool,
    has_mcpsync: bool,
    os: Os,
    scope: Scope,
}

impl Launchers {
    pub(super) fn find(
        project: &Project<'_>,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let os = project.host.os();
        let (separator, ending) = if os == Os::Windows { (';', ".exe") } else { (':', "") };
        // With no PATH to look in, nothing can be said to be missing.
        let is_on_path = |program: &str| {
            environment("PATH").is_none_or(|path| {
                let mut folders = path.split(separator).map(Utf8Path::new);
                folders
                    .any(|folder| project.reader.exists(&folder.join(format!("{program}{ending}"))))
            })
        };
        Self {
            has_sh: is_on_path("sh"),
            has_mcpsync: is_on_path("mcpsync"),
            os,
            scope: project.scope,
        }
    }

    /// An error if an entry of this kind starts a program that is not on PATH.
    pub(super) fn missing(&self, rung: Rung) -> Option<Diagnostic> {
        let has_full_path = self.scope == Scope::User;
        let (program, hint) = match rung {
            // On Windows, the sync's own warning about `sh` becomes the error.
            Rung::Sh if !self.has_sh && self.os != Os::Windows => ("sh", USE_MCPSYNC),
            Rung::Mcpsync if !self.has_mcpsync && !has_full_path => {
                ("mcpsync", "install mcpsync in a folder that is on PATH")
            }
            _ => return None,
        };
        let message = format!("its entry starts `{program}`, which is not on PATH");
        Some(Diagnostic::error(Code::NOT_FOUND, message).with_hint(hint))
    }
}
