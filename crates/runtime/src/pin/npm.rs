//! Pins from npm.

use camino::Utf8Path;
use mcp_model::pin::Request;
use mcp_model::{Code, Diagnostic};
use nodejs_semver::{Range, Version};
use serde_json::{Value, json};

use super::{Lock, RENEW, Registries, failure, tool};
use crate::files;

pub(super) const LOCK: &str = "package-lock.json";
pub(super) const MANIFEST: &str = "package.json";
/// These override the settings of one person that would make a lock useless to the others.
const SAME_FOR_ALL: &str = "--no-global --no-dry-run --no-force --install-strategy=hoisted --include=optional --include=peer --package-lock";

pub(super) async fn resolve(
    request: &Request,
    registries: &Registries,
    folder: &Utf8Path,
) -> Result<(), Diagnostic> {
    require_node(request, None).await?;
    // With no name, the lock would take that of the scratch folder.
    let mut manifest = json!({ "name": "mcpsync-runtime", "private": true });
    if !request.settings.overrides.is_empty() {
        manifest["overrides"] = json!(request.settings.overrides);
    }
    files::write(&folder.join(MANIFEST), &format!("{manifest:#}\n"), false)?;
    let specs: Vec<_> =
        std::iter::once(&request.spec).chain(&request.settings.with).map(String::as_str).collect();
    let line = format!(
        "npm install {SAME_FOR_ALL} --save --save-prod --save-exact --no-legacy-peer-deps --package-lock-only --lockfile-version=3 --omit-lockfile-registry-resolved --prefer-online --ignore-scripts --no-audit --no-fund"
    );
    registries
        .run(
            &line,
            &specs,
            folder,
            "check the package's name and version, and npm's registry settings",
        )
        .await
        .map(drop)
}

fn own_entry<'a>(lock: &'a Value, request: &Request) -> &'a Value {
    &lock["packages"][format!("node_modules/{}", request.package())]
}

/// Returns the package's version and its program.
pub(super) fn verify(lock: &str, request: &Request) -> Result<(String, String), Diagnostic> {
    let lock: Value = serde_json::from_str(lock).map_err(|error| {
        failure(format!("line {} of its {LOCK} is not valid JSON", error.line()), RENEW)
    })?;
    let packages = lock["packages"].as_object().into_iter().flatten();
    // npm unpacks each package at the path that the lock gives.
    for (path, _) in packages.clone().filter(|(path, _)| !path.is_empty()) {
        if !path.starts_with("node_modules/") || path.split(['/', '\\']).any(|part| part == "..") {
            return Err(failure(
                format!("its lock puts a package outside node_modules, at {}", path.escape_debug()),
                RENEW,
            ));
        }
    }
    // A bundled package is covered by the hash of the one that it comes in.
    let is_bundled = |path: &str, entry: &Value| {
        entry["inBundle"] == true
            && entry.get("resolved").is_none()
            && path.contains("/node_modules/")
    };
    for (path, entry) in
        packages.filter(|(path, entry)| !path.is_empty() && !is_bundled(path, entry))
    {
        // npm itself installs such an entry without a word.
        if !entry["integrity"]
            .as_str()
            .is_some_and(|hash| hash.starts_with("sha") && hash.contains('-'))
        {
            return Err(failure(
                format!("its lock has no hash (`integrity`) for {}", path.escape_debug()),
                RENEW,
            ));
        }
        if entry.get("resolved").is_some() {
            return Err(failure(
                format!(
                    "its lock takes {} from an address, and not from the registry",
                    path.escape_debug()
                ),
                "force a published version with `overrides` under the server's `pin`, and run `mcpsync pin --update`",
            ));
        }
    }
    let own = own_entry(&lock, request);
    let version = own["version"]
        .as_str()
        .ok_or_else(|| failure(format!("its lock lacks {}", request.package()), RENEW))?;
    // As npx picks it: the one file that all names lead to, else the one that is named like the package.
    let bins = own["bin"].as_object().cloned().unwrap_or_default();
    let namesake = request.package().rsplit('/').next().filter(|name| bins.contains_key(*name));
    let only = bins
        .iter()
        .next()
        .filter(|(_, first)| bins.values().all(|file| file == *first))
        .map(|(name, _)| name.as_str());
    let bin = request.settings.bin.as_deref().or(namesake).or(only).ok_or_else(|| {
        failure(
            format!(
                "it is not clear which program of {} to start; it has [{}]",
                request.package(),
                bins.keys().cloned().collect::<Vec<_>>().join(", ")
            ),
            "name one as `bin` under the server's `pin`",
        )
    })?;
    Ok((version.to_owned(), bin.to_owned()))
}

/// The manifest's range counts, else the package's own.
pub(super) async fn require_node(request: &Request, lock: Option<&str>) -> Result<(), Diagnostic> {
    tool::find("node")?;
    let lock: Value = lock.and_then(|lock| serde_json::from_str(lock).ok()).unwrap_or_default();
    let range =
        match (&request.settings.node, own_entry(&lock, request)["engines"]["node"].as_str()) {
            (Some(range), _) => Some((
                range.as_str(),
                Range::parse(range).map_err(|_| {
                    failure(
                        "its `pin.node` is not a range of versions".into(),
                        "write it as `>=22.18`",
                    )
                })?,
            )),
            (None, own) => own.and_then(|range| Some((range, Range::parse(range).ok()?))),
        };
    let Some((shown, range)) = range else { return Ok(()) };
    let printed =
        tool::run("node --version", &[], ".".into(), "check your installation of Node.js").await?;
    // A nightly build's suffix would put it outside every range.
    let version = printed.trim().trim_start_matches('v').split('-').next().unwrap_or_default();
    if Version::parse(version).is_ok_and(|version| range.satisfies(&version)) {
        return Ok(());
    }
    Err(failure(
        format!("{} needs node {shown}, and the one on PATH is {version}", request.package()),
        "put a fitting Node.js first on PATH",
    ))
}

pub(super) async fn install(
    lock: &Lock,
    registries: &Registries,
    folder: &Utf8Path,
) -> Result<(), Diagnostic> {
    lock.write(folder)?;
    // A lock with no peers may have been made without them, and npm would then refuse it.
    let peers = if lock.text().contains(r#""peer": true"#) {
        "--no-legacy-peer-deps"
    } else {
        "--legacy-peer-deps"
    };
    let line = format!("npm ci --ignore-scripts --no-audit --no-fund {peers} {SAME_FOR_ALL}");
    let hint = "EINTEGRITY means that a package is not what the lock's hash says; otherwise check npm's registry settings";
    registries.run(&line, &[], folder, hint).await.map(drop)
}

/// Names the packages whose install scripts `npx` would have run.
pub(super) fn install_scripts(lock: &str) -> Option<Diagnostic> {
    let lock: Value = serde_json::from_str(lock).ok()?;
    let mut names = Vec::new();
    for (path, entry) in lock["packages"].as_object()? {
        if entry["hasInstallScript"] == true && entry["optional"] != true {
            names.extend(
                path.rsplit("node_modules/").next().map(|name| name.escape_debug().to_string()),
            );
        }
    }
    let message = format!(
        "the install script of {} was not run, so the server may not start",
        names.join(", ")
    );
    let hint = "try it with `mcpsync check`; if it fails, go back with `mcpsync pin --remove NAME`";
    (!names.is_empty()).then(|| Diagnostic::warning(Code::INSTALL_SCRIPT, message).with_hint(hint))
}
