//! Asks a server's registry for its package's newest release.

use std::str::FromStr;

use camino::Utf8Path;
use mcp_model::pin::{Ecosystem, Request};
use mcp_model::{Diagnostic, Server};

use super::install::Scratch;
use super::{Registries, failure};
use crate::system::files;
use crate::{ProjectContext, Supervisor};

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
    #[doc(hidden)]
    pub fn newer_release(
        &self,
        context: &ProjectContext<'_>,
        server: &Server,
    ) -> Result<Option<NewerRelease>, Diagnostic> {
        let Some(Ok((request, _))) = Request::of(server) else { return Ok(None) };
        let pin = context.machine.runtime_status(context.root, server)?;
        let Some(current) =
            request.exact_version().or(pin.as_ref().map(|pin| pin.runtime.version()))
        else {
            return Ok(None);
        };
        let package = request.package();
        (context.progress)(&format!("asking for the newest {package}"));
        let registries = Registries::of(context.machine, context.root, server, request.ecosystem)?;
        let scratch = Scratch::new(&context.machine.data_dir.join(mcp_model::pin::Runtime::BASE))?;
        let lookup = newest_version(&request, &registries, scratch.path());
        let newest = self.executor.block_on(lookup)??;
        Ok(is_newer(request.ecosystem, &newest, current).then(|| NewerRelease {
            package: package.to_owned(),
            current: current.to_owned(),
            newest,
            is_named: request.is_exact(),
        }))
    }
}

/// `scratch` is an empty folder, so that no project's settings apply.
async fn newest_version(
    request: &Request,
    registries: &Registries,
    scratch: &Utf8Path,
) -> Result<String, Diagnostic> {
    const HINT: &str = "check the network, and the registry's settings";
    let package = request.package();
    let printed = if request.ecosystem == Ecosystem::Npm {
        let line = "npm view --no-json --fetch-retries=0 --fetch-timeout=30000";
        registries.run(line, &[package, "version"], scratch, HINT).await?
    } else {
        // uv has no command that only asks, but resolving the bare name prints `name==version`.
        files::write(&scratch.join("name.in"), package, false)?;
        let line = "uv pip compile --quiet --no-deps --no-header --no-annotate --refresh";
        registries.run(line, &["--only-binary", ":all:", "name.in"], scratch, HINT).await?
    };
    let version = printed.trim().rsplit("==").next().unwrap_or_default();
    let is_version = version.starts_with(|c: char| c.is_ascii_digit())
        && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+!".contains(c));
    if !is_version {
        return Err(failure(format!("the registry names no version of {package}"), HINT));
    }
    Ok(version.to_owned())
}

/// By the registry's own order. What is no version there is never newer.
fn is_newer(ecosystem: Ecosystem, version: &str, than: &str) -> bool {
    fn is_greater<V: FromStr + PartialOrd>(version: &str, than: &str) -> bool {
        matches!((version.parse::<V>(), than.parse::<V>()), (Ok(new), Ok(old)) if new > old)
    }
    match ecosystem {
        Ecosystem::Npm => is_greater::<nodejs_semver::Version>(version, than),
        _ => is_greater::<pep440_rs::Version>(version, than),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_in_their_registrys_order() {
        for (ecosystem, older, newer) in [
            (Ecosystem::Npm, "1.9.0", "1.10.0"),
            (Ecosystem::Npm, "2.0.0-rc.2", "2.0.0-rc.10"),
            (Ecosystem::Npm, "2.0.0-rc.1", "2.0.0"),
            (Ecosystem::Pypi, "1.0", "1.0.post1"),
            (Ecosystem::Pypi, "1.0rc1", "1.0"),
        ] {
            assert!(is_newer(ecosystem, newer, older), "{newer}");
            assert!(!is_newer(ecosystem, older, newer), "{older}");
        }
    }
}
