//! No command brings a secret nearer to a commit than it was.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

pub(crate) const TOKEN: &str = concat!("ghp_", "Zq8Lm3Xv7Rt2Kw9Bn4Yc6Hd1Js5Fg0PaUeOi");
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const ZED: &str = ".zed/settings.json";
const COMMIT: &str = "-c user.name=test -c user.email=test@example.com commit -qm x";

impl Sandbox {
    /// The files that hold `text`, and that a commit after `git add -A` would have.
    pub(crate) fn shared_files_with(&self, text: &str) -> Vec<String> {
        let names = self.git("ls-files --cached --others --exclude-standard").stdout;
        let has_text = |name: &&str| self.exists(name) && self.read(name).contains(text);
        names.lines().filter(has_text).map(str::to_owned).collect()
    }

    fn commit_all(&self) {
        self.git("add -A");
        self.git(COMMIT);
    }

    fn ignores(&self, path: &str) -> bool {
        self.finish(self.program("git").args(["check-ignore", "-q", path]), "").code == 0
    }
}

fn repository(ignored: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.write(".gitignore", ignored);
    sandbox
}

fn with_env(key: &str, value: &str) -> Value {
    json!({ "db": { "command": "db", "env": { key: value } }, "plain": { "command": "plain" } })
}

#[test]
fn a_secret_of_an_ignored_source_reaches_only_ignored_files() {
    needs!("git");
    let servers = [
        (json!({ "command": "db", "env": { "GH_TOKEN": TOKEN } }), TOKEN),
        (json!({ "command": "db", "env": { "DB_PASSWORD": "sunshine" } }), "sunshine"),
        (json!({ "command": "db", "args": ["--password", "sunshine"] }), "sunshine"),
        (json!({ "command": "db", "args": ["postgres://app:hunter2@db/main"] }), "hunter2"),
        (json!({ "url": "https://example.com", "headers": { "X-Api-Key": TOKEN } }), TOKEN),
    ];
    for source in [".mcp.json", "mcpsync.jsonc"] {
        for (server, secret) in &servers {
            let sandbox = repository(&format!("{source}\n.gemini\n"));
            let servers = json!({ "db": server, "plain": { "command": "plain" } });
            sandbox.write(source, json!({ "mcpServers": servers }).to_string());
            let run = sandbox.run("sync -t codex,gemini").exits(1);
            run.says("error[secret-in-git]").says("list .codex/config.toml in .gitignore");
            run.lacks(secret);
            assert_eq!(sandbox.shared_files_with(secret), [""; 0]);
            assert!(sandbox.read(CODEX).contains("plain") && sandbox.read(GEMINI).contains(secret));
            // A hash of the entry would let anyone test a guess.
            assert!(!sandbox.read("mcpsync.lock").contains("\"db\""));

            sandbox.write(".gitignore", format!("{source}\n.gemini\n.codex\n"));
            sandbox.ok("sync -t codex,gemini");
            assert!(sandbox.read(CODEX).contains(secret));
            sandbox.ok("sync -t codex,gemini --check");
        }
    }
}

#[test]
fn a_secret_in_extra_or_in_a_prompt_is_kept_from_the_file_that_would_get_it() {
    needs!("git");
    let sandbox = repository("mcpsync.jsonc\n");
    let manifest = json!({
        "targets": ["codex", "gemini", "vscode"],
        "inputs": [{ "id": "key", "type": "promptString", "password": true, "default": "sunshine" }],
        "mcpServers": {
            "extra": { "command": "extra", "extra": { "codex": { "api_token": TOKEN } } },
            "asks": { "command": "asks", "env": { "K": "${input:key}" }, "targets": ["vscode"] },
        },
    });
    sandbox.write("mcpsync.jsonc", manifest.to_string());
    sandbox.run("sync").exits(1).says("inputs.key.default");
    assert_eq!(sandbox.files_with(TOKEN), ["mcpsync.jsonc"]);
    assert_eq!(sandbox.files_with("sunshine"), ["mcpsync.jsonc"]);
    assert!(sandbox.read(GEMINI).contains("extra"));
}

#[test]
fn a_secret_of_an_untracked_source_stays_out_of_tracked_files() {
    needs!("git");
    let sandbox = repository("");
    sandbox.write(CODEX, "");
    sandbox.commit_all();
    sandbox.write(".mcp.json", json!({ "mcpServers": with_env("GH_TOKEN", TOKEN) }).to_string());
    sandbox.run("sync").exits(1).says("git tracks .codex/config.toml");
    assert_eq!(sandbox.files_with(TOKEN), [".mcp.json"]);
}

#[test]
fn a_doubtful_value_that_git_has_already_keeps_its_entry() {
    needs!("git");
    let sandbox = repository("");
    sandbox.manifest(&["codex"], with_env("DB_PASSWORD", "postgres"));
    sandbox.ok("sync");
    sandbox.write(".gitignore", "mcpsync.jsonc\n");
    sandbox.commit_all();
    sandbox.ok("sync --check");
    sandbox.edit("mcpsync.jsonc", "postgres", "sunshine");
    sandbox.run("sync").exits(1).says("may be a secret");
    assert_eq!(sandbox.shared_files_with("sunshine"), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_users_secret_stays_out_of_a_repository_of_dotfiles() {
    needs!("git");
    let sandbox = Sandbox::new();
    sandbox.git("init -q ../home/dotfiles");
    sandbox.write("~/dotfiles/codex/config.toml", "");
    std::os::unix::fs::symlink("dotfiles/codex", sandbox.path("~/.codex")).unwrap();
    let manifest = json!({ "targets": ["codex"], "mcpServers": with_env("GH_TOKEN", TOKEN) });
    sandbox.write("~/.config/mcpsync/mcpsync.jsonc", manifest.to_string());
    sandbox.run("sync --user").exits(1).says("error[secret-in-git]");
    assert_eq!(sandbox.files_with(TOKEN), [".config/mcpsync/mcpsync.jsonc"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_gets_a_secret_is_as_private_as_its_source() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let path = "~/.config/mcpsync/mcpsync.jsonc";
    let servers = with_env("GH_TOKEN", TOKEN);
    sandbox
        .write(path, json!({ "targets": ["codex", "gemini"], "mcpServers": servers }).to_string());
    std::fs::set_permissions(sandbox.path(path), PermissionsExt::from_mode(0o600)).unwrap();
    sandbox.write("~/.gemini/settings.json", "{}");
    sandbox.ok("sync --user");
    sandbox.assert_private("~/.codex/config.toml");
    sandbox.assert_private("~/.gemini/settings.json");
}

#[cfg(unix)]
#[test]
fn no_secret_goes_through_a_hard_link() {
    needs!("git");
    let mut sandbox = repository(".codex\n");
    sandbox.manifest(&["codex"], json!({ "a": { "url": "https://example.com/${KEY}" } }));
    sandbox.write(CODEX, "");
    std::fs::hard_link(sandbox.path(CODEX), sandbox.path("shared.toml")).unwrap();
    sandbox.set("KEY", "plainword");
    sandbox.run("sync --secrets resolve").exits(1).says("is a hard link");
    assert_eq!(sandbox.files_with("plainword"), [""; 0]);
}

#[test]
fn undo_puts_values_back_only_while_git_ignores_their_file() {
    needs!("git");
    let mut sandbox = repository(".codex\n");
    sandbox.manifest(&["codex"], json!({ "a": { "url": "https://example.com/${KEY}" } }));
    sandbox.set("KEY", "plainword");
    sandbox.ok("sync --secrets resolve");
    sandbox.ok("sync");
    sandbox.write(".gitignore", "");
    let cleaned = sandbox.tree("");
    sandbox.run("undo").exits(1).says("error[secret-in-git]").lacks("plainword");
    assert_eq!(sandbox.tree(""), cleaned);

    sandbox.write(".gitignore", ".codex\n");
    sandbox.ok("undo");
    assert!(sandbox.read(CODEX).contains("plainword"));
    sandbox.assert_private(CODEX);
}

#[test]
fn undo_does_not_put_a_pasted_secret_into_a_file_that_was_committed_since() {
    needs!("git");
    for (key, secret) in [("GH_TOKEN", TOKEN), ("DB_PASSWORD", "sunshine")] {
        let sandbox = repository(".mcp.json\n");
        sandbox.write(".mcp.json", json!({ "mcpServers": with_env(key, secret) }).to_string());
        sandbox.manifest(&["claude"], with_env(key, "${VALUE}"));
        sandbox.ok("sync --force");
        sandbox.write(".gitignore", "");
        sandbox.commit_all();
        sandbox.run("undo").exits(1).says("git tracks .mcp.json");
        assert_eq!(sandbox.git("status --porcelain").stdout, "");
    }
}

#[test]
fn undo_does_not_bring_back_what_a_policy_forbids() {
    let servers = json!({ "a": { "url": "https://other.example.org/mcp" } });
    let sandbox = Sandbox::with(&["claude"], servers);
    sandbox.sync();
    let manifest = |path: &str| {
        let servers = json!({ "a": { "url": format!("https://example.com/{path}") } });
        let policy = json!({ "allowServers": ["https://example.com/*"] });
        json!({ "targets": ["claude"], "policy": policy, "mcpServers": servers }).to_string()
    };
    sandbox.write("mcpsync.jsonc", manifest("one"));
    sandbox.sync();
    sandbox.run("undo").exits(1).says("error[policy]");
    assert!(sandbox.read(".mcp.json").contains("example.com/one"));

    sandbox.write("mcpsync.jsonc", manifest("two"));
    sandbox.sync();
    sandbox.ok("undo");
    assert!(sandbox.read(".mcp.json").contains("example.com/one"));
}

#[test]
fn what_undo_keeps_is_ignored_in_a_state_folder_inside_the_repository() {
    needs!("git");
    let mut sandbox = repository(".codex\n");
    sandbox.manifest(&["codex"], json!({ "a": { "url": "https://example.com/${KEY}" } }));
    sandbox.set("XDG_STATE_HOME", sandbox.path("state").to_str().unwrap());
    sandbox.set("KEY", "plainword");
    sandbox.ok("sync --secrets resolve");
    sandbox.ok("sync");
    assert_eq!(sandbox.files_with("plainword").len(), 1);
    assert_eq!(sandbox.shared_files_with("plainword"), [""; 0]);
}

fn with_personal_zed() -> Sandbox {
    let sandbox = repository("");
    sandbox.manifest(&["claude"], json!({ "a": { "command": "a" } }));
    sandbox.sync();
    sandbox.commit_all();
    sandbox.write(".git/info/exclude", "/mine\n");
    sandbox.ok("add --local -t zed z -- personal");
    assert!(sandbox.ignores(ZED));
    sandbox
}

#[test]
fn an_excluded_file_can_be_committed_once_the_team_has_its_client() {
    needs!("git");
    for first in ["remove --local z", "undo", "list"] {
        let sandbox = with_personal_zed();
        sandbox.ok(first);
        sandbox.manifest(&["claude", "zed"], json!({ "a": { "command": "a" } }));
        sandbox.run("sync").says("zed");
        assert!(!sandbox.ignores(ZED) && sandbox.ignores("mine"), "after {first}");
        assert!(sandbox.shared_files_with("\"a\"").contains(&ZED.to_owned()));
        assert_eq!(sandbox.shared_files_with("personal"), [""; 0]);
    }
}

#[test]
fn undo_excludes_a_personal_file_again() {
    needs!("git");
    let sandbox = with_personal_zed();
    sandbox.write("mcpsync.local.jsonc", "{}");
    sandbox.ok("sync");
    assert!(!sandbox.ignores(ZED));
    sandbox.ok("undo");
    assert!(sandbox.read(ZED).contains("personal") && sandbox.ignores(ZED));
}

#[test]
fn a_file_stays_excluded_while_it_has_a_secret_or_another_working_tree_has_it() {
    needs!("git");
    let sandbox = with_personal_zed();
    let own = format!(r#""own": {{ "command": "x", "env": {{ "T": "{TOKEN}" }} }}, "z":"#);
    sandbox.edit(ZED, "\"z\":", &own);
    sandbox.write("mcpsync.local.jsonc", "{}");
    sandbox.ok("sync");
    assert_eq!(sandbox.shared_files_with(TOKEN), [""; 0]);

    let sandbox = with_personal_zed();
    sandbox.git("worktree add -q ../tree");
    sandbox.ok("-C ../tree sync");
    assert!(sandbox.ignores(ZED));
}

#[test]
fn a_doubtful_value_of_an_ignored_file_that_is_added_becomes_a_variable() {
    needs!("git");
    let sandbox = repository("private.json");
    let servers = json!({ "mcpServers": { "db": { "command": "db", "env": { "DB_PASSWORD": "sunshine" } } } });
    sandbox.write("private.json", servers.to_string());
    sandbox.ok("add private.json -t claude");
    assert_eq!(sandbox.shared_files_with("sunshine"), [""; 0]);
    assert!(sandbox.read("mcpsync.jsonc").contains("${DB_PASSWORD}"));
}

#[test]
fn logins_in_an_ignored_file_become_variables() {
    needs!("git");
    let sandbox = repository(".cursor");
    let auth = json!({ "CLIENT_ID": "app", "CLIENT_SECRET": "Abc123def456ghi" });
    let servers = json!({
        "flag": { "command": "a", "args": ["-u", "admin:Sunshine52"] },
        "header": { "url": "https://a.example/mcp", "headers": { "X-Auth": "moonshine" } },
        "login": { "url": "https://b.example/mcp", "auth": auth },
    });
    sandbox.write(".cursor/mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox.ok("init -t cursor,claude");
    sandbox.ok("sync");
    for secret in ["Sunshine52", "moonshine", "Abc123def456ghi"] {
        assert_eq!(sandbox.shared_files_with(secret), [""; 0], "{secret}");
    }
    assert!(sandbox.read(".mcp.json").contains("--client-secret="));
}
