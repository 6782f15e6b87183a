//! One server's pin, and the runtime that it names.

use mcp_env_translate::Template;
use serde::{Deserialize, Serialize};

use super::{Ecosystem, Request};
use crate::{Diagnostic, Endpoint, Server, Stdio};

/// An installed package, by its folder under `mcpsync/runtimes` in the user's data folder:
/// `npm/@scope+name/1.2.3_LOCK`, where `LOCK` starts the SHA-256 of its lock.
///
/// ```
/// let runtime = mcp_model::pin::Runtime::parse("npm/@acme+db/1.2.3_0123456789ab").unwrap();
/// assert_eq!((runtime.package().as_str(), runtime.version()), ("@acme/db", "1.2.3"));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Runtime(Box<str>);

impl Runtime {
    /// From the user's data folder to every runtime's.
    pub const BASE: &str = "mcpsync/runtimes";

    /// `None` if a part could not stand in a path.
    pub fn new(
        ecosystem: Ecosystem,
        package: &str,
        version: &str,
        lock_sha256: &str,
    ) -> Option<Self> {
        let kind = if ecosystem == Ecosystem::Npm { "npm" } else { "pypi" };
        Self::parse(&format!(
            "{kind}/{}/{version}_{}",
            package.replace('/', "+"),
            lock_sha256.get(..12)?
        ))
    }

    /// Reads what [`as_str`](Self::as_str) gives. Nothing that it accepts can lead out of [`BASE`](Self::BASE).
    pub fn parse(folder: &str) -> Option<Self> {
        let is_safe = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "@+._-".contains(c))
        };
        let parts: Vec<_> = folder.split('/').collect();
        match parts[..] {
            ["npm" | "pypi", package, version] if is_safe(package) && is_safe(version) => {
                Some(Self(folder.into()))
            }
            _ => None,
        }
    }

    /// Its folder, from [`BASE`](Self::BASE).
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The package's name.
    pub fn package(&self) -> String {
        self.0.split('/').nth(1).unwrap_or_default().replace('+', "/")
    }

    /// The package's version.
    pub fn version(&self) -> &str {
        self.0
            .rsplit('/')
            .next()
            .and_then(|last| last.rsplit_once('_'))
            .map_or("", |(version, _)| version)
    }

    /// The folder of its programs, from its own, on Windows or elsewhere.
    pub fn programs(&self, on_windows: bool) -> &'static str {
        match (self.0.starts_with("npm"), on_windows) {
            (true, _) => "node_modules/.bin",
            (false, true) => "Scripts",
            (false, false) => "bin",
        }
    }
}

impl TryFrom<String> for Runtime {
    type Error = &'static str;

    fn try_from(folder: String) -> Result<Self, Self::Error> {
        Self::parse(&folder).ok_or("not a runtime's folder")
    }
}

impl Stdio {
    /// Replaces a pinned runtime with the `npx` or `uvx` command for the same version.
    #[doc(hidden)]
    pub fn unpin(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        let (package, version) = (runtime.package(), runtime.version());
        let (command, flags) = if runtime.0.starts_with("npm") {
            ("npx", ["-y".to_owned(), format!("--package={package}@{version}")])
        } else {
            ("uvx", ["--from".to_owned(), format!("{package}=={version}")])
        };
        let program = std::mem::replace(&mut self.command, Template::literal(command));
        self.args.splice(..0, flags.map(Template::literal).into_iter().chain([program]));
    }
}

/// A server's `pin.json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    version: u64,
    /// What was asked for. If the manifest now asks for something else, the pin is out of date.
    pub request: Request,
    /// The runtime that the request was resolved to.
    pub runtime: Runtime,
    /// The runtime's program that is the server.
    pub bin: String,
    /// The oldest version of Python that the lock is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<String>,
}

impl Record {
    /// Its name in the server's folder.
    pub const FILE: &str = "pin.json";

    /// A record in the newest format.
    pub fn new(request: Request, runtime: Runtime, bin: String) -> Self {
        Self { version: super::VERSION, request, runtime, bin, python: None }
    }

    /// Reads the file's text. `path` names it in the error.
    ///
    /// # Errors
    /// If it is damaged, or of a newer version.
    pub fn parse(path: &str, text: &str) -> Result<Self, Diagnostic> {
        let record: Self = super::parse(path, text)?;
        if record.bin.contains(['/', '\\']) { Err(super::damaged(path)) } else { Ok(record) }
    }

    /// The file's text.
    pub fn print(&self) -> String {
        super::print(self)
    }

    /// `server`, started from the runtime. `None` if it asks for something else than was pinned.
    pub fn apply(&self, server: &Server) -> Option<Server> {
        let (_, args) =
            Request::of(server)?.ok().filter(|(request, _)| *request == self.request)?;
        let mut pinned = server.clone();
        if let Endpoint::Stdio(stdio) = &mut pinned.endpoint {
            stdio.command = Template::literal(&self.bin);
            stdio.args = args.to_vec();
            stdio.runtime = Some(self.runtime.clone());
        }
        Some(pinned)
    }
}
