//! Every server on a machine or in some folders, and what is wrong with it. Nothing is started, contacted or written.

mod files;
mod judge;

use camino::Utf8PathBuf;
use mcp_model::{Code, Diagnostic, Policy, Severity};
use serde::Serialize;

use crate::base::content::io_failure;
use crate::{Error, Project};

/// What an audit found. It holds no variable's value and no secret.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// In the order of their files.
    pub servers: Vec<AuditedServer>,
}

/// One entry in one file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AuditedServer {
    /// The entry's name.
    pub name: String,
    /// The id of the client that reads it.
    pub client: &'static str,
    /// Where it stands.
    pub file: String,
    /// The project that it is for; `None` for every project.
    pub project: Option<String>,
    /// Whether it is switched on.
    pub enabled: bool,
    /// What it really runs or contacts. It is empty if that cannot be told.
    pub runs: Vec<String>,
    /// Why that may not be all.
    pub doubt: Option<String>,
    /// Whether what it downloads has an exact version; `None` if it is not known to download anything.
    pub pinned: Option<bool>,
    /// The tools that run without asking, with `*` for all.
    pub approved: Vec<String>,
    /// The places in it that hold a secret in plain text, such as `env.TOKEN`.
    pub secrets: Vec<String>,
}

/// Something to mend.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// How grave it is.
    pub severity: Severity,
    /// Where it is.
    pub file: String,
    /// The line there, if it is known.
    pub line: Option<usize>,
    /// The entry's name, unless it is about the whole file.
    pub server: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub cure: String,
}

/// A kind of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// A secret stands in plain text.
    Secret,
    /// A server breaks the policy, or cannot be judged by it.
    Policy,
    /// A file cannot be read.
    Unreadable,
    /// Every tool of a server runs without asking.
    Approved,
    /// A package or an image has no exact version.
    Floating,
}

struct Auditor<'p, 'a> {
    project: &'p Project<'a>,
    policies: Vec<Policy>,
    /// The real paths of the files that were read.
    seen: std::collections::HashSet<Utf8PathBuf>,
    audit: Audit,
}

impl Project<'_> {
    /// Audits these folders at any depth, or with none the whole machine. `policy` is a manifest whose `policy` judges each server.
    ///
    /// # Errors
    /// If a folder does not exist, or the manifest is invalid or has no policy.
    #[doc(hidden)]
    pub fn audit(
        &self,
        folders: &[Utf8PathBuf],
        policy: Option<&camino::Utf8Path>,
    ) -> Result<Audit, Error> {
        let policies = policy.map(|path| self.policies_in(path)).transpose()?.unwrap_or_default();
        let mut auditor =
            Auditor { project: self, policies, seen: Default::default(), audit: Audit::default() };
        if folders.is_empty() {
            auditor.read_machine();
        }
        for folder in folders {
            let Some(real) =
                self.reader.real_path(folder).ok().filter(|real| self.reader.is_folder(real))
            else {
                return Err(Diagnostic::error(Code::USAGE, format!("{folder} is not a folder"))
                    .with_hint("check the path")
                    .into());
            };
            auditor.read_tree(&real);
        }
        auditor.audit.findings.sort_by_key(|finding| finding.rule);
        Ok(auditor.audit)
    }

    fn policies_in(&self, path: &camino::Utf8Path) -> Result<Vec<Policy>, Error> {
        let failure = |error| {
            io_failure("read", path.as_str(), &error).with_hint("check the path after `--policy`")
        };
        let real = self.reader.real_path(path).map_err(failure)?;
        let content = self
            .reader
            .read(&real)
            .and_then(|content| content.ok_or(std::io::ErrorKind::NotFound.into()))
            .map_err(failure)?;
        let policies = self
            .at(real.parent().unwrap_or(&real))?
            .source_of_text(&real, &content.text, None)?
            .manifest
            .policies;
        if policies.is_empty() {
            let error = Diagnostic::error(Code::USAGE, format!("{path} has no `policy`"));
            return Err(error
                .with_hint(r#"write it as `{ "policy": { "requirePinned": true } }`"#)
                .into());
        }
        Ok(policies)
    }
}
