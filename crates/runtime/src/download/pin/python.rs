//! Pins from the Python package index, through uv. Only wheels are taken, since building runs code.

use camino::Utf8Path;
use mcp_model::Diagnostic;
use mcp_model::pin::{Record, Request};

use super::lock::{Lock, OwnPackage};
use super::{RENEW, Registries, failure, tool};
use crate::system::files;

pub(super) const LOCK: &str = "requirements.txt";
const NEEDS_PYTHON: &str =
    "install a fitting Python, as with `uv python install`, or name one with `uvx --python`";

/// Has uv write the lock for `request` into `folder`, and returns the oldest Python that it is for.
pub(super) async fn resolve(
    request: &Request,
    registries: &Registries,
    folder: &Utf8Path,
) -> Result<String, Diagnostic> {
    let python = oldest_python(request, folder).await?;
    let mut specs = format!("{}\n", request.spec);
    for spec in &request.settings.with {
        specs.push_str(spec);
        specs.push('\n');
    }
    files::write(&folder.join("requirements.in"), &specs, false)?;
    files::write(&folder.join("overrides.in"), &overrides(request)?, false)?;
    let line = "uv pip compile --quiet --universal --generate-hashes --only-binary :all: \
                --no-header --no-annotate --refresh requirements.in --overrides overrides.in \
                --output-file";
    let hint = "check the package's name and version, and that it has wheels";
    registries.run(line, &[LOCK, &format!("--python-version={python}")], folder, hint).await?;
    Ok(python)
}

/// The Python that the command names, or else this machine's, as in `3.12`.
async fn oldest_python(request: &Request, folder: &Utf8Path) -> Result<String, Diagnostic> {
    let version = match &request.python {
        Some(version) if !is_range(version) => version.clone(),
        range => {
            let line = "uv python find --system --no-project --show-version";
            tool::run(line, range.as_deref().as_slice(), folder, NEEDS_PYTHON).await?
        }
    };
    let numbers = version.trim().trim_start_matches("python").split('.');
    Ok(numbers.take(2).collect::<Vec<_>>().join("."))
}

/// The server's `pin.overrides`, as the text of a requirements file.
fn overrides(request: &Request) -> Result<String, Diagnostic> {
    let mut text = String::new();
    for (name, version) in &request.settings.overrides {
        let version = version.as_str().map_or_else(|| version.to_string(), str::to_owned);
        let operator = if version.starts_with(|c: char| c.is_ascii_digit()) { "==" } else { "" };
        let line = format!("{name}{operator}{version}");
        // With an option such as `-r FILE`, uv would read any file, and quote it in its error.
        if !line.starts_with(|c: char| c.is_ascii_alphanumeric()) || line.contains(['\n', '\r']) {
            let name = name.escape_debug();
            let message =
                format!("`{name}` in its `pin.overrides` is not a package with a version");
            return Err(failure(message, r#"write it as `"name": "1.2.3"`"#));
        }
        text.push_str(&line);
        text.push('\n');
    }
    Ok(text)
}

/// Such as `>=3.11`. It cannot be the name of a program.
fn is_range(python: &str) -> bool {
    python.starts_with(['<', '>', '=', '~', '!'])
        && python.chars().all(|c| c.is_ascii_digit() || "<>=~!.,*".contains(c))
}

/// Whether the Python that a runtime links to was removed, or replaced by another release.
pub(super) fn has_lost_python(runtime: &Utf8Path) -> bool {
    let Ok(Some(settings)) = files::read(&runtime.join("pyvenv.cfg")) else { return false };
    if cfg!(windows) {
        let home = settings.lines().find_map(|line| line.strip_prefix("home = "));
        return home.is_some_and(|home| !Utf8Path::new(home).join("python.exe").exists());
    }
    let Ok(python) = runtime.join("bin/python").canonicalize_utf8() else { return true };
    python.file_name().is_some_and(|name| {
        name.starts_with("python3.") && !runtime.join("lib").join(name).exists()
    })
}

/// Fails unless each line of the lock is an exact version with a hash.
pub(super) fn verify(lock: &str, request: &Request) -> Result<OwnPackage, Diagnostic> {
    // For uv a lone CR ends a line too, and a backslash does not continue a comment.
    let lines: Vec<_> =
        lock.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#')).collect();
    let joined = lines.join("\n").replace("\\\n", " ");
    let mut own_version = None;
    for line in joined.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (name, version) = name_and_version(line)?;
        if normal_name(name) != normal_name(request.package()) {
            continue;
        }
        if own_version.is_some_and(|other| other != version) {
            return Err(failure(
                format!(
                    "its lock has several versions of {name}, for different Pythons or systems"
                ),
                "name one version in its command, or one Python with `uvx --python`",
            ));
        }
        own_version = Some(version);
    }
    let Some(version) = own_version else {
        return Err(failure(format!("its lock lacks {}", request.package()), RENEW));
    };
    let program = request.settings.bin.as_deref().unwrap_or(request.package());
    Ok(OwnPackage { version: version.to_owned(), program: program.to_owned() })
}

/// Reads a line such as `name==1.0 ; sys_platform == 'win32' --hash=sha256:…`.
fn name_and_version(line: &str) -> Result<(&str, &str), Diagnostic> {
    let has_address = line.contains(['@', '/']);
    let has_other_option =
        line.starts_with('-') || line.split(" -").skip(1).any(|rest| !rest.starts_with("-hash="));
    let first_word = line.split([' ', ';']).next().unwrap_or_default();
    let (name, version) = match first_word.split_once("==") {
        Some(pair) if !has_address && !has_other_option => pair,
        _ => {
            let problem = "has a line that is an address or an option, and no exact version";
            return Err(failure(format!("its {LOCK} {problem}"), RENEW));
        }
    };
    if !line.contains(" --hash=sha") {
        return Err(failure(format!("its lock has no hash for {}", name.escape_debug()), RENEW));
    }
    Ok((name, version))
}

/// The index takes `My_Server` and `my-server` for one package.
fn normal_name(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

pub(super) async fn install(
    lock: &Lock,
    record: &Record,
    registries: &Registries,
    folder: &Utf8Path,
) -> Result<(), Diagnostic> {
    // The record comes from the project, and uv would run any program that is named here.
    let version = match record.python.as_deref() {
        Some(version) if version.chars().all(|c| c.is_ascii_digit() || c == '.') => version,
        _ => "3",
    };
    let python = match &record.request.python {
        Some(range) if is_range(range) => format!("--python=>={version},{range}"),
        Some(_) => format!("--python={version}"),
        None => format!("--python=>={version}"),
    };
    let line = "uv venv --quiet --relocatable --no-project --allow-existing";
    let parent = folder.parent().unwrap_or(folder);
    tool::run(line, &[&python, folder.as_str()], parent, NEEDS_PYTHON).await?;

    lock.write(folder)?;
    let line =
        "uv pip sync --quiet --require-hashes --only-binary :all: --compile-bytecode --python";
    let hint = "a hash mismatch means that a package is not what the lock says; \
                otherwise check uv's index settings";
    registries.run(line, &[folder.as_str(), LOCK], folder, hint).await?;
    Ok(())
}
