//! Pins from the Python package index, through uv. Only wheels are taken, since building runs code.

use camino::Utf8Path;
use mcp_model::Diagnostic;
use mcp_model::pin::{Record, Request};

use super::{Lock, RENEW, Registries, failure, tool};
use crate::files;

pub(super) const LOCK: &str = "requirements.txt";
const NEEDS_PYTHON: &str =
    "install a fitting Python, as with `uv python install`, or name one with `uvx --python`";

/// Returns the oldest Python that the lock is for: the one that the command names, else this machine's.
pub(super) async fn resolve(
    request: &Request,
    registries: &Registries,
    folder: &Utf8Path,
) -> Result<String, Diagnostic> {
    let version = match &request.python {
        Some(version) if !is_range(version) => version.clone(),
        range => {
            let line = "uv python find --system --no-project --show-version";
            tool::run(line, range.as_deref().as_slice(), folder, NEEDS_PYTHON).await?
        }
    };
    let version = version
        .trim()
        .trim_start_matches("python")
        .split('.')
        .take(2)
        .collect::<Vec<_>>()
        .join(".");
    let specs: String = std::iter::once(&request.spec)
        .chain(&request.settings.with)
        .flat_map(|spec| [spec, "\n"])
        .collect();
    let mut overrides = String::new();
    for (name, version) in &request.settings.overrides {
        let version = version.as_str().map_or_else(|| version.to_string(), str::to_owned);
        let operator = if version.starts_with(|c: char| c.is_ascii_digit()) { "==" } else { "" };
        let line = format!("{name}{operator}{version}");
        // With an option such as `-r FILE`, uv would read any file, and quote it in its error.
        if !line.starts_with(|c: char| c.is_ascii_alphanumeric()) || line.contains(['\n', '\r']) {
            return Err(failure(
                format!(
                    "`{}` in its `pin.overrides` is not a package with a version",
                    name.escape_debug()
                ),
                r#"write it as `"name": "1.2.3"`"#,
            ));
        }
        overrides.push_str(&line);
        overrides.push('\n');
    }
    files::write(&folder.join("requirements.in"), &specs, false)?;
    files::write(&folder.join("overrides.in"), &overrides, false)?;
    let line = "uv pip compile --quiet --universal --generate-hashes --only-binary :all: --no-header --no-annotate --refresh requirements.in --overrides overrides.in --output-file";
    registries
        .run(
            line,
            &[LOCK, &format!("--python-version={version}")],
            folder,
            "check the package's name and version, and that it has wheels",
        )
        .await?;
    Ok(version)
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

/// Returns the package's version and its program.
pub(super) fn verify(lock: &str, request: &Request) -> Result<(String, String), Diagnostic> {
    let normal = |name: &str| name.to_ascii_lowercase().replace(['_', '.'], "-");
    // For uv a lone CR ends a line too, and a backslash does not continue a comment.
    let lines: Vec<_> =
        lock.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#')).collect();
    let joined = lines.join("\n").replace("\\\n", " ");
    let mut own = None;
    for line in joined.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let pinned = line.split([' ', ';']).next().and_then(|word| word.split_once("=="));
        let is_plain = !line.starts_with('-')
            && !line.contains(['@', '/'])
            && line.split(" -").skip(1).all(|option| option.starts_with("-hash="));
        let Some((name, version)) = pinned.filter(|_| is_plain) else {
            return Err(failure(
                format!(
                    "its {LOCK} has a line that is an address or an option, and no exact version"
                ),
                RENEW,
            ));
        };
        if !line.contains(" --hash=sha") {
            return Err(failure(
                format!("its lock has no hash for {}", name.escape_debug()),
                RENEW,
            ));
        }
        if normal(name) == normal(request.package()) {
            if own.is_some_and(|other| other != version) {
                let message = format!(
                    "its lock has several versions of {name}, for different Pythons or systems"
                );
                return Err(failure(
                    message,
                    "name one version in its command, or one Python with `uvx --python`",
                ));
            }
            own = Some(version);
        }
    }
    let version =
        own.ok_or_else(|| failure(format!("its lock lacks {}", request.package()), RENEW))?;
    Ok((
        version.to_owned(),
        request.settings.bin.as_deref().unwrap_or(request.package()).to_owned(),
    ))
}

pub(super) async fn install(
    lock: &Lock,
    record: &Record,
    registries: &Registries,
    folder: &Utf8Path,
) -> Result<(), Diagnostic> {
    // The record comes from the project, and uv would run any program that is named here.
    let version = record
        .python
        .as_deref()
        .filter(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
        .unwrap_or("3");
    let python = match &record.request.python {
        Some(range) if is_range(range) => format!("--python=>={version},{range}"),
        Some(_) => format!("--python={version}"),
        None => format!("--python=>={version}"),
    };
    tool::run(
        "uv venv --quiet --relocatable --no-project --allow-existing",
        &[&python, folder.as_str()],
        folder.parent().unwrap_or(folder),
        NEEDS_PYTHON,
    )
    .await?;
    lock.write(folder)?;
    let hint = "a hash mismatch means that a package is not what the lock says; otherwise check uv's index settings";
    registries
        .run(
            "uv pip sync --quiet --require-hashes --only-binary :all: --compile-bytecode --python",
            &[folder.as_str(), LOCK],
            folder,
            hint,
        )
        .await
        .map(drop)
}
