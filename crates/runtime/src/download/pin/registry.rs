//! Sends npm and uv to the registry that the server's own command would use.

use camino::{Utf8Path, Utf8PathBuf};
use globset::GlobBuilder;
use mcp_env_translate::{Template, Values};
use mcp_model::pin::{Ecosystem, registry};
use mcp_model::{Diagnostic, Endpoint, Server};
use serde_json::Value;

use super::{failure, tool};
use crate::Machine;
use crate::system::files;

/// The variables that name the registries. Of two with one name, the later counts.
pub(super) struct Registries(Vec<(String, String)>);

impl Registries {
    pub(super) fn of(
        machine: &Machine,
        root: &Utf8Path,
        server: &Server,
        ecosystem: Ecosystem,
    ) -> Result<Self, Diagnostic> {
        let Endpoint::Stdio(stdio) = &server.endpoint else { return Ok(Self(Vec::new())) };
        let refuse = |reason: String| {
            let hint = "write the registry's address out, or move the setting to your own npm or uv configuration";
            failure(format!("its registry is not certain, since {reason}"), hint)
        };
        let lookup = |name: &str| std::env::var(name).ok();
        let values =
            Values::new(&lookup).workspace_folder(root.as_str()).user_home(machine.home.as_str());
        let path_of = |template: &Template| root.join(template.expand(&values).0);

        let mut settings = Vec::new();
        if ecosystem == Ecosystem::Npm {
            let path =
                npm_project(&stdio.cwd.as_ref().map_or(root.to_owned(), path_of)).join(".npmrc");
            // In the home folder it is the user's own, which npm reads in any case.
            if path != machine.home.join(".npmrc") {
                let text = files::read_regular(&path, files::MAX_PROJECT_FILE)
                    .map_err(|error| files::failure("read", &path, &error))?;
                settings = registry::in_npmrc(&text.unwrap_or_default()).map_err(refuse)?;
            }
            // For npx too, the user's environment counts for more than the project's file.
            settings.retain(|(name, _)| {
                lookup(name).or_else(|| lookup(&name.to_uppercase())).is_none()
            });
        }
        let mut env = Vec::new();
        if let Some(file) = stdio.env_file.as_ref().map(path_of).filter(|file| file.is_file()) {
            env.extend(
                crate::Dotenv::read(&file)?
                    .variables
                    .into_iter()
                    .map(|(key, value)| (key, Template::literal(value))),
            );
        }
        env.extend(stdio.env.iter().cloned());
        settings.extend(registry::in_env(ecosystem, &env).map_err(refuse)?);
        Ok(Self(settings))
    }

    /// As [`tool::run`].
    pub(super) async fn run(
        &self,
        line: &str,
        more: &[&str],
        folder: &Utf8Path,
        hint: &str,
    ) -> Result<String, Diagnostic> {
        tool::run_with(&self.0, line, more, folder, hint).await
    }
}

/// The folder whose `.npmrc` npm reads when it starts in `start`: the nearest package, or the
/// root of the workspaces above that.
fn npm_project(start: &Utf8Path) -> Utf8PathBuf {
    let is_package = |folder: &&Utf8Path| {
        folder.join("package.json").is_file() || folder.join("node_modules").is_dir()
    };
    let Some(package) = start.ancestors().find(is_package) else { return start.to_owned() };
    let mut above = package.ancestors().skip(1);
    above.find(|folder| has_workspace(folder, package)).unwrap_or(package).to_owned()
}

/// Whether the `package.json` in `folder` lists `package` among its workspaces.
fn has_workspace(folder: &Utf8Path, package: &Utf8Path) -> bool {
    let Ok(inner) = package.strip_prefix(folder) else { return false };
    let inner = inner.as_str().replace('\\', "/");
    let Ok(Some(text)) = files::read_regular(&folder.join("package.json"), files::MAX_PROJECT_FILE)
    else {
        return false;
    };
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let workspaces = &manifest["workspaces"];
    let patterns = workspaces.get("packages").unwrap_or(workspaces).as_array();
    patterns.into_iter().flatten().filter_map(Value::as_str).any(|pattern| {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let glob = GlobBuilder::new(pattern).literal_separator(true).build();
        glob.is_ok_and(|glob| glob.compile_matcher().is_match(&inner))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_star_in_a_workspace_does_not_cross_a_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(scratch.path()).unwrap();
        std::fs::write(root.join("package.json"), r#"{ "workspaces": ["apps/*", "libs/**"] }"#)
            .unwrap();
        let is_listed = |folder| has_workspace(root, &root.join(folder));
        assert_eq!(["apps/web", "apps/web/demo", "libs/a/b"].map(is_listed), [true, false, true]);
    }
}
