//! Runs npm, uv and the like, with the user's environment and so with their registry settings.

use std::process::{Command, Stdio};

use camino::Utf8Path;
use mcp_model::Diagnostic;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::failure;
use crate::launch::Mask;
use crate::launch::wire::Group;

const LINES_SHOWN: usize = 6;

pub(super) fn find(program: &str) -> Result<std::path::PathBuf, Diagnostic> {
    let source = if ["node", "npm"].contains(&program) { "Node.js" } else { program };
    which::which(program).map_err(|_| {
        failure(
            format!("`{program}` is not on PATH"),
            &format!("install {source}, and run the command again"),
        )
    })
}

/// Runs `line`, split at spaces, then `more`, and returns what it prints.
pub(super) async fn run(
    line: &str,
    more: &[&str],
    folder: &Utf8Path,
    hint: &str,
) -> Result<String, Diagnostic> {
    run_with(&[], line, more, folder, hint).await
}

/// The same, with more variables. Of two with one name, the later counts.
pub(super) async fn run_with(
    variables: &[(String, String)],
    line: &str,
    more: &[&str],
    folder: &Utf8Path,
    hint: &str,
) -> Result<String, Diagnostic> {
    let mut words = line.split(' ');
    let mut command = Command::new(find(words.next().unwrap_or_default())?);
    for (name, value) in variables {
        // npm reads a name in either case, and would take whichever comes last.
        command.env_remove(name.to_uppercase()).env(name, value);
    }
    command.args(words).args(more).current_dir(folder);
    output(command, line.split(" -").next().unwrap_or(line), hint).await
}

/// Runs the command, which messages call `name`, and returns what it prints.
pub(super) async fn output(
    mut command: Command,
    name: &str,
    hint: &str,
) -> Result<String, Diagnostic> {
    command.env("NO_COLOR", "1").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(command)
        .map_err(|error| failure(format!("`{name}` cannot be started: {error}"), hint))?;
    let (stdout, stderr) = (group.0.stdout().take(), group.0.stderr().take());
    let (status, stdout, stderr) =
        tokio::join!(async move { group.wait().await }, read(stdout), read(stderr));
    if status.is_some_and(|status| status.success()) {
        return Ok(stdout);
    }
    let said = Mask::default().apply(&stderr);
    let lines =
        said.lines().map(|line| line.trim_start_matches("npm error").trim()).filter(|line| {
            !line.is_empty() && !line.starts_with("npm warn") && !line.starts_with("A complete log")
        });
    Err(failure(
        format!("`{name}` failed: {}", lines.take(LINES_SHOWN).collect::<Vec<_>>().join("; ")),
        hint,
    ))
}

async fn read(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream {
        // What was read before a failure is all that there is to show.
        let _ = stream.read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
