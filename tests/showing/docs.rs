//! Runs the commands in the manual's `console` blocks. Each page is the snapshot of its own output.
#![cfg(target_os = "linux")]

use std::path::Path;

use crate::support::sandbox::Sandbox;

/// Compares a file of the repository with `text`, or rewrites it under `INSTA_UPDATE=always`.
#[track_caller]
pub(crate) fn assert_file(path: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, text).unwrap();
    }
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(old.as_str(), text).unified_diff().to_string();
    assert!(
        old == text,
        "{} is stale; run `INSTA_UPDATE=always cargo test`\n{diff}",
        path.display()
    );
}

fn replay(page: &str, sandbox: &Sandbox) {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    let (mut shown, mut is_console) = (String::new(), false);
    // Each command has a shell of its own, so what a reader has exported is repeated for it.
    let mut exports = String::new();
    for line in text.split_inclusive('\n') {
        if line.starts_with("```") {
            is_console = line.starts_with("```console");
            shown.push_str(line);
        } else if let Some(command) = line.strip_prefix("$ ").filter(|_| is_console) {
            let script = format!("exec 2>&1; {exports}{command}");
            let run = sandbox.finish(sandbox.program("sh").args(["-c", &script]), "");
            if command.starts_with("export ") {
                exports.push_str(command);
            }
            shown.extend([line, &run.stdout]);
            shown.extend((run.code != 0).then(|| format!("[exit {}]\n", run.code)));
        } else if !is_console {
            shown.push_str(line);
        }
    }
    assert_file(page, &shown);
}

/// A sandbox whose project is a copy of the example's committed files.
pub(crate) fn example(name: &str, files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name);
    files.iter().for_each(|file| sandbox.write(file, std::fs::read(folder.join(file)).unwrap()));
    sandbox
}

#[test]
fn a_team_leads_day() {
    let sandbox = example(
        "team",
        &[".mcp.json", ".codex/config.toml", ".gemini/settings.json", "opencode.json"],
    );
    sandbox.write("~/.codex/config.toml", "[mcp_servers.personal]\ncommand = \"my-notes\"\n");
    replay("docs/tutorial.md", &sandbox);
    let mut holders = sandbox.files_with("pasted-by-mistake");
    holders.retain(|file| !file.contains("/undo"));
    assert_eq!(holders, [".local/share/mcpsync/sessions.json"]);
}

#[test]
fn the_readmes_example() {
    replay("README.md", &example("quickstart", &["mcpsync.jsonc"]));
}

#[test]
fn rolling_out_to_a_team() {
    let mut sandbox = Sandbox::new();
    // With a fixed author and time, the commits have the same ids in every run.
    for role in ["AUTHOR", "COMMITTER"] {
        for (key, value) in
            [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2026-01-01T00:00:00Z")]
        {
            sandbox.set(&format!("GIT_{role}_{key}"), value);
        }
    }
    sandbox.git("init -q");
    for (from, to) in
        [("platform.jsonc", "../platform/mcpsync.jsonc"), ("project.jsonc", "mcpsync.jsonc")]
    {
        sandbox.write(to, example("rollout", &[from]).read(from));
    }
    replay("docs/team.md", &sandbox);
}
