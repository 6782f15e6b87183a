//! Pins from npm.

use camino::Utf8Path;
use mcp_model::Diagnostic;
use mcp_model::pin::Request;
use nodejs_semver::{Range, Version};
use serde_json::{Value, json};

use super::lock::{Lock, OwnPackage};
use super::{RENEW, Registries, failure, tool};
use crate::system::files;

pub(super) const LOCK: &str = "package-lock.json";
pub(super) const MANIFEST: &str = "package.json";

/// These override the settings of one person that would make a lock useless to the others.
const SAME_FOR_ALL: &str = "--no-global --no-dry-run --no-force --install-strategy=hoisted \
    --include=optional --include=peer --package-lock";

/// Writes a lock that names no registry, and installs nothing.
const WRITE_LOCK: &str = "--save --save-prod --save-exact --no-legacy-peer-deps \
    --package-lock-only --lockfile-version=3 --omit-lockfile-registry-resolved --prefer-online";

/// Runs no package's code, and asks the registry for nothing but packages.
const PACKAGES_ONLY: &str = "--ignore-scripts --no-audit --no-fund";

/// Has npm write the lock for `request` into `folder`.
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

    let mut specs = vec![request.spec.as_str()];
    specs.extend(request.settings.with.iter().map(String::as_str));
    let line = format!("npm install {SAME_FOR_ALL} {WRITE_LOCK} {PACKAGES_ONLY}");
    let hint = "check the package's name and version, and npm's registry settings";
    registries.run(&line, &specs, folder, hint).await?;
    Ok(())
}

/// Fails unless each package of the lock has a hash and comes from a registry.
pub(super) fn verify(lock: &str, request: &Request) -> Result<OwnPackage, Diagnostic> {
    let lock: Value = serde_json::from_str(lock).map_err(|error| {
        failure(format!("line {} of its {LOCK} is not valid JSON", error.line()), RENEW)
    })?;
    for (path, entry) in lock["packages"].as_object().into_iter().flatten() {
        // The empty path stands for the runtime's own `package.json`.
        if !path.is_empty() {
            verify_package(path, entry)?;
        }
    }
    let own = own_entry(&lock, request);
    let Some(version) = own["version"].as_str() else {
        return Err(failure(format!("its lock lacks {}", request.package()), RENEW));
    };
    Ok(OwnPackage { version: version.to_owned(), program: choose_program(own, request)? })
}

/// `path` is where npm will unpack the package.
fn verify_package(path: &str, entry: &Value) -> Result<(), Diagnostic> {
    let shown = path.escape_debug();
    if !path.starts_with("node_modules/") || path.split(['/', '\\']).any(|part| part == "..") {
        let message = format!("its lock puts a package outside node_modules, at {shown}");
        return Err(failure(message, RENEW));
    }
    let has_address = entry.get("resolved").is_some();
    // A bundled package is covered by the hash of the one that it comes in.
    if entry["inBundle"] == true && !has_address && path.contains("/node_modules/") {
        return Ok(());
    }
    // npm itself installs an entry that has no hash without a word.
    let hash = entry["integrity"].as_str().unwrap_or_default();
    if !hash.starts_with("sha") || !hash.contains('-') {
        return Err(failure(format!("its lock has no hash (`integrity`) for {shown}"), RENEW));
    }
    if has_address {
        let message = format!("its lock takes {shown} from an address, and not from the registry");
        let hint = "force a published version with `overrides` under the server's `pin`, \
                    and run `mcpsync pin --update`";
        return Err(failure(message, hint));
    }
    Ok(())
}

fn own_entry<'a>(lock: &'a Value, request: &Request) -> &'a Value {
    &lock["packages"][format!("node_modules/{}", request.package())]
}

/// The program that the manifest names, or else the one that npx would start.
fn choose_program(own: &Value, request: &Request) -> Result<String, Diagnostic> {
    if let Some(named) = &request.settings.bin {
        return Ok(named.clone());
    }
    let package = request.package();
    let programs = own["bin"].as_object().cloned().unwrap_or_default();
    let without_scope = package.rsplit('/').next().unwrap_or(package);
    if programs.contains_key(without_scope) {
        return Ok(without_scope.to_owned());
    }
    if let Some((name, first_file)) = programs.iter().next()
        && programs.values().all(|file| file == first_file)
    {
        return Ok(name.clone());
    }
    let names = programs.keys().cloned().collect::<Vec<_>>().join(", ");
    let message = format!("it is not clear which program of {package} to start; it has [{names}]");
    Err(failure(message, "name one as `bin` under the server's `pin`"))
}

/// Fails unless the Node on `PATH` is in the manifest's range, or with none in the package's own.
pub(super) async fn require_node(request: &Request, lock: Option<&str>) -> Result<(), Diagnostic> {
    tool::find("node")?;
    let lock: Value = lock.and_then(|lock| serde_json::from_str(lock).ok()).unwrap_or_default();
    let from_manifest = request.settings.node.as_deref();
    let from_package = own_entry(&lock, request)["engines"]["node"].as_str();
    let Some(wanted) = from_manifest.or(from_package) else { return Ok(()) };
    let Ok(range) = Range::parse(wanted) else {
        // The user cannot mend a package's own range, so only the manifest's is an error.
        if from_manifest.is_none() {
            return Ok(());
        }
        return Err(failure("its `pin.node` is not a range of versions", "write it as `>=22.18`"));
    };

    let printed =
        tool::run("node --version", &[], ".".into(), "check your installation of Node.js").await?;
    // A nightly build's suffix would put it outside every range.
    let version = printed.trim().trim_start_matches('v').split('-').next().unwrap_or_default();
    if Version::parse(version).is_ok_and(|version| range.satisfies(&version)) {
        return Ok(());
    }
    Err(failure(
        format!("{} needs node {wanted}, and the one on PATH is {version}", request.package()),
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
    let line = format!("npm ci {PACKAGES_ONLY} {peers} {SAME_FOR_ALL}");
    let hint = "EINTEGRITY means that a package is not what the lock's hash says; \
                otherwise check npm's registry settings";
    registries.run(&line, &[], folder, hint).await?;
    Ok(())
}

/// Names the packages whose install scripts `npx` would have run, if there are any.
pub(super) fn install_scripts(lock: &str) -> Option<String> {
    let lock: Value = serde_json::from_str(lock).ok()?;
    let mut names = Vec::new();
    for (path, entry) in lock["packages"].as_object()? {
        if entry["hasInstallScript"] == true && entry["optional"] != true {
            let name = path.rsplit("node_modules/").next().unwrap_or(path);
            names.push(name.escape_debug().to_string());
        }
    }
    if names.is_empty() {
        return None;
    }
    Some(names.join(", "))
}
