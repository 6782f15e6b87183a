//! Warns of entries that fail on one of the manifest's `systems`, or on this machine's.

use std::collections::HashMap;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Endpoint, Field, Launcher, Server};
use mcpsync_adapters_core::{Os, Profile, Rung, Scope, Trap};

use crate::Report;
use crate::render::Job;

const NAME_WINDOWS: &str = r#"add `"systems": ["windows"]` to the manifest, and sync"#;

pub(super) fn warnings(job: Job<'_>, report: &Report) -> Vec<Diagnostic> {
    let manifest = &job.source.manifest;
    let names = |system: &str| manifest.systems.iter().any(|name| name == system);
    let mut warnings = Vec::new();
    if !manifest.systems.is_empty() {
        for server in manifest.servers.iter().filter(|server| server.enabled) {
            warnings.extend(command_of_other_system(server, names));
        }
    }
    // A shared file is the same on every machine, so it suits Windows only if the manifest says so.
    if job.project.host.os() != Os::Windows || names("windows") {
        return warnings;
    }
    let servers: HashMap<_, _> =
        manifest.servers.iter().map(|server| (server.name.as_str(), server)).collect();
    for file in report.files.iter().filter(|file| !job.is_for_this_windows_machine(&file.path)) {
        for entry in &file.entries {
            let (Some(server), Some(rung)) = (servers.get(entry.name.as_str()), entry.rung) else {
                continue;
            };
            for adapter in file.clients.iter().filter_map(|id| job.project.adapter(id).ok()) {
                let client = adapter.profile();
                if server.enabled
                    && server.is_for(client.id())
                    && let Some(warning) = fails_on_windows(job, server, client, rung)
                {
                    warnings.push(warning.with_server(&server.name).with_client(client.id()));
                }
            }
        }
    }
    warnings
}

fn fails_on_windows(
    job: Job<'_>,
    server: &Server,
    client: &Profile,
    rung: Rung,
) -> Option<Diagnostic> {
    let warning = |message: &str, hint: &str| {
        Some(Diagnostic::warning(Code::POSIX_ONLY, message).with_hint(hint))
    };
    let is_started = rung == Rung::Mcpsync || matches!(server.endpoint, Endpoint::Stdio(_));
    if rung == Rung::Sh {
        return warning("its entry needs `sh`, which Windows lacks", NAME_WINDOWS);
    }
    if rung == Rung::Native && writes_home_as_variable(job, server, client) {
        return warning("its entry needs the variable HOME, which Windows lacks", NAME_WINDOWS);
    }
    if client.has(Trap::RunsLineInShell)
        && is_started
        && rung != Rung::LeftOut
        && needs_quotes(server)
    {
        let message = "its command line is quoted for `sh`, and Windows' shell reads it otherwise";
        return warning(message, NAME_WINDOWS);
    }
    None
}

/// Where `sh` is assumed, a project's entry writes the home folder as `HOME` if it has no other
/// way.
fn writes_home_as_variable(job: Job<'_>, server: &Server, client: &Profile) -> bool {
    job.project.scope == Scope::Project
        && matches!(job.launcher(), Launcher::Any | Launcher::Sh)
        && server.any_template(|template| template.contains(|part| *part == Part::UserHome))
        && client.dialect_of(Field::Arg, Scope::Project).write(&Part::UserHome.into()).is_err()
}

fn needs_quotes(server: &Server) -> bool {
    let is_plain =
        |word: &Template| word.as_literal().is_some_and(|text| mcp_model::shell_word(text) == text);
    match &server.endpoint {
        Endpoint::Stdio(stdio) => !is_plain(&stdio.command) || !stdio.args.iter().all(is_plain),
        Endpoint::Remote(_) => !server.variables().is_empty(),
    }
}

/// `names` says whether the manifest's `systems` has a system.
fn command_of_other_system(server: &Server, names: impl Fn(&str) -> bool) -> Option<Diagnostic> {
    let Endpoint::Stdio(stdio) = &server.endpoint else { return None };
    let Some(Part::Literal(end)) = stdio.command.parts().next_back() else { return None };
    let end = end.to_ascii_lowercase();
    // A command that starts with a placeholder is judged by its end alone.
    let whole = if stdio.command.as_literal().is_some() { end.as_str() } else { "" };
    let is_for_windows = ["cmd", "powershell", "wsl"].contains(&whole)
        || whole.get(1..2) == Some(":")
        || [".bat", ".cmd", ".exe", ".ps1"].iter().any(|ending| end.ends_with(ending));
    let is_for_unix = ["bash", "env", "sh", "zsh"].contains(&whole)
        || whole.starts_with('/')
        || end.ends_with(".sh");
    let is_for_macos = ["/applications/", "/opt/homebrew/", "/users/"]
        .iter()
        .any(|start| whole.starts_with(start));
    let failing = [
        ("linux", is_for_windows || is_for_macos),
        ("macos", is_for_windows),
        ("windows", is_for_unix),
    ];
    let failing: Vec<_> = failing
        .iter()
        .filter(|(system, fails)| *fails && names(system))
        .map(|(system, _)| *system)
        .collect();
    if failing.is_empty() {
        return None;
    }
    let message = format!("its `command` is not one that {} has", failing.join(" or "));
    let hint = "use a program that every system finds on PATH, such as `node`, `npx` or `uvx`";
    Some(Diagnostic::warning(Code::WRONG_SYSTEM, message).with_server(&server.name).with_hint(hint))
}
