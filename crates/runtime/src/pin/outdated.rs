//! Asks a server's registry for its package's newest release.

use mcp_model::pin::{Ecosystem, Request};
use mcp_model::{Diagnostic, Server};

use super::install::Scratch;
use super::{Registries, failure};
use crate::{ProjectContext, Supervisor, files};

/// A release that is newer than the one that a server names or is pinned to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NewerRelease {
    /// The package's name.
    pub package: String,
    /// The version in use.
    pub current: String,
    /// The registry's newest.
    pub newest: String,
    /// Whether the server's command names the version. If not, only its pin does.
    pub is_named: bool,
}

impl Supervisor {
    /// `None` if the server is up to date, or has neither an exact version nor a pin.
    ///
    /// # Errors
    /// If its pin is damaged, or npm or uv fails.
    pub fn newer_release(
        &self,
        context: &ProjectContext<'_>,
        server: &Server,
    ) -> Result<Option<NewerRelease>, Diagnostic> {
        let Some(Ok((request, _))) = Request::of(server) else { return Ok(None) };
        let pin = context.machine.runtime_status_of(context.root, server)?;
        let Some(current) =
            request.exact_version().or(pin.as_ref().map(|pin| pin.runtime.version()))
        else {
            return Ok(None);
        };
        let package = request.package();
        (context.progress)(&format!("asking for the newest {package}"));
        let registries = Registries::of(context.machine, context.root, server, request.ecosystem)?;
        let scratch = Scratch::new(&context.machine.data_dir.join(mcp_model::pin::Runtime::BASE))?;
        let hint = "check the network, and the registry's settings";
        let (line, word) = if request.ecosystem == Ecosystem::Npm {
            ("npm view --no-json --fetch-retries=0 --fetch-timeout=30000", [package, "version"])
        } else {
            files::write(&scratch.path().join("name.in"), package, false)?;
            (
                "uv pip compile --quiet --no-deps --no-header --no-annotate --refresh --only-binary",
                [":all:", "name.in"],
            )
        };
        let printed =
            self.executor.block_on(registries.run(line, &word, scratch.path(), hint))??;
        let newest = printed.trim().rsplit("==").next().unwrap_or_default();
        if !newest.starts_with(|c: char| c.is_ascii_digit())
            || !newest.chars().all(|c| c.is_ascii_alphanumeric() || ".-+!".contains(c))
        {
            return Err(failure(format!("the registry names no version of {package}"), hint));
        }
        Ok(is_newer(newest, current).then(|| NewerRelease {
            package: package.to_owned(),
            current: current.to_owned(),
            newest: newest.to_owned(),
            is_named: request.is_exact(),
        }))
    }
}

/// Compares the leading numbers. Where those are equal, a release is newer than its previews.
pub(crate) fn is_newer(version: &str, than: &str) -> bool {
    let rank = |version: &str| {
        let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        let numbers: Vec<u64> =
            version[..end].split('.').filter_map(|number| number.parse().ok()).collect();
        (numbers, end == version.len())
    };
    rank(version) > rank(than)
}
