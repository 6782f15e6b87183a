//! `--secrets resolve`.

use serde_json::json;

use crate::support::sandbox::Sandbox;

const CODEX: &str = ".codex/config.toml";

fn project() -> Sandbox {
    let servers = json!({
        "a": { "command": "a", "args": ["--key=${KEY}", "${GONE}"] },
        "b": { "url": "https://example.com/${KEY}", "headers": { "Authorization": "Bearer ${KEY}", "X": "a-${KEY}" } },
    });
    let mut sandbox = Sandbox::with(&["codex", "claude"], servers);
    sandbox.set("KEY", "canary");
    sandbox.git("init -q");
    sandbox
}

#[test]
fn a_file_that_git_tracks_or_would_gets_no_value() {
    needs!("git");
    let sandbox = project();
    sandbox.run("sync --secrets resolve").exits(1).says("error[secret-in-git]");
    sandbox.write(CODEX, "");
    sandbox.git(&format!("add {CODEX}"));
    sandbox.write(".gitignore", ".codex/\n");
    sandbox.run("sync --secrets resolve").exits(1).says("error[secret-in-git]");
    assert_eq!(sandbox.files_with("canary"), [""; 0]);
}

#[test]
fn values_go_only_into_the_file_that_needs_them() {
    needs!("git");
    let mut sandbox = project();
    sandbox.write(".gitignore", ".codex/\n");
    sandbox.ok("sync --secrets resolve --dry-run").lacks("canary");
    sandbox.ok("sync --secrets resolve").says("GONE is not set").lacks("canary");
    assert_eq!(sandbox.files_with("canary"), [CODEX]);
    let lines = [
        "args = [\"--key=canary\", \"\"]",
        "KEY = \"canary\"",
        "X = \"a-canary\"",
        "bearer_token_env_var = \"KEY\"",
    ];
    assert!(lines.iter().all(|line| sandbox.read(CODEX).contains(line)), "{}", sandbox.read(CODEX));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path(CODEX).metadata().unwrap()) & 0o777,
        0o600
    );
    sandbox.ok("sync --dry-run").lacks("canary");

    let lock = sandbox.read("mcpsync.lock");
    sandbox.set("KEY", "canary2");
    sandbox.set("MCPSYNC_SECRETS", "resolve");
    sandbox.ok("sync").says("updated a, b");
    assert_eq!(sandbox.read("mcpsync.lock"), lock);
    sandbox.ok("sync --secrets reference");
    assert!(!sandbox.read(CODEX).contains("canary"));
}
