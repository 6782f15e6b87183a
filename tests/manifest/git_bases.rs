//! Bases from git, `fetch` and `outdated`, with real repositories on disk.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const COPY: &str = "mcpsync.bases/platform";

impl Sandbox {
    fn commit(&self, folder: &str) {
        self.git(&format!("-C {folder} add -A"));
        self.git(&format!(
            "-C {folder} -c user.name=test -c user.email=test@example.com commit -qm change"
        ));
    }

    fn publish(&self, manifest: Value) {
        self.write("../platform/mcpsync.jsonc", format!("{manifest:#}\n"));
        self.commit("../platform");
    }

    fn extend(&self, base: Value) {
        self.write(
            "mcpsync.jsonc",
            json!({ "extends": [base], "targets": ["claude", "codex"] }).to_string(),
        );
    }
}

fn with_server(command: &str) -> Value {
    json!({ "extends": "parts/more.jsonc", "mcpServers": { "db": { "command": command } } })
}

fn adopted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.git("init -q ../platform");
    sandbox.write(
        "../platform/parts/more.jsonc",
        r#"{ "mcpServers": { "more": { "command": "more" } } }"#,
    );
    sandbox.write("../platform/parts/mcpsync.pins/other/package.json", "{}\n");
    sandbox.write("../platform/README.md", "unrelated");
    sandbox.publish(with_server("one"));
    sandbox.extend(json!({ "git": "../platform" }));
    sandbox.run("sync").exits(2).says("is missing").says("`mcpsync fetch`");
    sandbox.ok("fetch");
    sandbox.sync();
    sandbox.commit(".");
    sandbox
}

#[test]
fn an_update_reaches_forty_projects_as_a_diff_and_then_needs_no_repository() {
    needs!("git");
    let sandbox = adopted();
    let projects: Vec<_> = (0..40).map(|n| format!("../p{n}")).collect();
    sandbox.publish(with_server("two"));
    for project in &projects {
        sandbox.git(&format!("clone -q . {project}"));
        sandbox.ok(&format!("-C {project} fetch --update")).says("changed db").lacks("more");
        sandbox.ok(&format!("-C {project} sync"));
        sandbox
            .git(&format!("-C {project} diff"))
            .says(r#"+      "command": "two""#)
            .says(r#"+command = "two""#);
    }
    sandbox.commit("../p0");
    std::fs::rename(sandbox.path("../platform"), sandbox.path("../gone")).unwrap();
    sandbox.git("clone -q -c core.autocrlf=true ../p0 ../fresh");
    sandbox.git("-C ../p0 worktree add -q ../tree");
    for folder in ["fresh", "tree"] {
        sandbox.ok(&format!("-C ../{folder} sync --check --strict"));
        sandbox.ok(&format!("-C ../{folder} fetch")).says("up to date");
    }
}

#[test]
fn an_edited_copy_is_refused_and_restored_at_its_own_commit() {
    needs!("git");
    let sandbox = adopted();
    let copy = sandbox.tree(COPY);
    assert!(
        copy.contains_key("parts/mcpsync.pins/other/package.json")
            && !copy.contains_key("README.md")
    );
    sandbox.publish(with_server("two"));
    for file in ["parts/more.jsonc", "mcpsync.pins/db/pin.json"] {
        sandbox.write(&format!("{COPY}/{file}"), "{}");
        sandbox.run("sync").exits(2).says("was edited").says("`mcpsync fetch`");
        sandbox.ok("fetch").says(&format!("{COPY}/{file} was not as fetched, and is moved to"));
        assert_eq!(sandbox.tree(COPY), copy);
        let saved = sandbox.tree("~/.local/state/mcpsync/edited");
        assert!(saved.iter().any(|(name, bytes)| name.ends_with(file) && bytes == b"{}"));
    }
    sandbox.manifest(&["claude"], json!({}));
    sandbox.ok("fetch").says("removed");
    assert!(!sandbox.exists("mcpsync.bases"));
}

#[test]
fn a_copy_in_the_first_format_is_still_sound() {
    let sandbox = Sandbox::new();
    sandbox.extend(json!({ "git": "git@example.com:platform/mcp.git", "ref": "v3" }));
    sandbox.write(
        "mcpsync.bases/example.com-platform-mcp/mcpsync.base.json",
        include_str!("../formats/base-v1.json"),
    );
    sandbox.write("mcpsync.bases/example.com-platform-mcp/mcpsync.jsonc", "{}");
    sandbox.sync();
}

#[test]
fn a_base_can_extend_another_repository() {
    needs!("git");
    let sandbox = adopted();
    sandbox.git("init -q ../team");
    sandbox.write(
        "../team/mcp/team.jsonc",
        json!({ "extends": [{ "git": "../platform" }], "mcpServers": { "db": { "args": ["x"] } } })
            .to_string(),
    );
    sandbox.commit("../team");
    sandbox.extend(json!({ "git": "../team", "path": "mcp/team.jsonc" }));
    sandbox.ok("fetch");
    sandbox.sync();
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["db"]["args"], json!(["x"]));
}

#[test]
fn outdated_names_the_command_that_moves_a_base() {
    needs!("git");
    let sandbox = adopted();
    sandbox.ok("outdated").says("no exact version");
    sandbox.git("-C ../platform tag v9");
    sandbox.publish(with_server("two"));
    sandbox.git("-C ../platform tag v10");
    sandbox.ok("outdated").says("mcpsync fetch --update");
    sandbox.extend(json!({ "git": "../platform", "ref": "v9" }));
    sandbox.ok("fetch");
    sandbox.ok("outdated").says("v10").says("mcpsync outdated --update platform");
    sandbox.ok("outdated --update platform");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["db"]["command"], "two");
}

#[test]
fn a_bad_base_is_refused_and_the_copy_stays_whole() {
    needs!("git");
    let sandbox = adopted();
    let copies = sandbox.tree("mcpsync.bases");
    for (base, code, cause) in [
        (json!({ "git": "--upload-pack=touch x" }), 2, "https, ssh or local"),
        (json!({ "git": "ext::sh -c true" }), 2, "https, ssh or local"),
        (json!({ "git": "ssh://-oProxyCommand=true/x" }), 2, "https, ssh or local"),
        (json!({ "git": "http://127.0.0.1:1/x" }), 2, "https, ssh or local"),
        (json!({ "git": "https://user:hunter2-password@127.0.0.1:1/x" }), 2, "password"),
        (json!({ "git": "../platform", "ref": "--all" }), 2, "`ref`"),
        (json!({ "git": "../platform", "path": "../x" }), 2, "`path`"),
        (json!({ "git": "https://127.0.0.1:1/x" }), 1, "cannot fetch"),
        (json!({ "git": "../platform", "ref": "nope" }), 1, "nope"),
        (json!({ "git": "../platform", "path": "nope.jsonc" }), 1, "no such file"),
    ] {
        sandbox.extend(base);
        sandbox.run("fetch").exits(code).says(cause).lacks("hunter2");
    }
    sandbox.extend(json!({ "git": "../platform" }));
    let mut manifests = vec![
        (json!({ "extends": "../../mcpsync.jsonc" }), "leads out of"),
        (json!({ "mcpServers": 1 }), "mcpsync.jsonc:2"),
        (json!({ "_": "x".repeat(17 << 20) }), "16 MiB"),
    ];
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", sandbox.path("../platform/up")).unwrap();
    manifests.extend(cfg!(unix).then(|| (json!({ "extends": "up/x.jsonc" }), "behind a link")));
    for (manifest, cause) in manifests {
        sandbox.publish(manifest);
        sandbox.run("fetch --update").exits(1).says(cause);
    }
    assert_eq!(sandbox.tree("mcpsync.bases"), copies);
}

#[test]
fn a_users_file_in_a_copy_outlasts_an_update_and_the_copy_itself() {
    needs!("git");
    let sandbox = adopted();
    sandbox.write(&format!("{COPY}/parts/notes.md"), "mine");
    sandbox.write("mcpsync.bases/.fetching-killed/0", "left");
    sandbox.publish(with_server("two"));
    sandbox.ok("fetch --update");
    sandbox.sync();
    assert!(!sandbox.exists("mcpsync.bases/.fetching-killed"));
    sandbox.manifest(&["claude"], json!({}));
    sandbox.ok("fetch").says("stays, since it has files of yours");
    let left: Vec<_> = sandbox.tree(COPY).into_keys().collect();
    assert_eq!(left, ["parts", "parts/notes.md"]);
}

#[test]
fn a_move_to_a_new_tag_is_taken_back_with_its_copy() {
    needs!("git");
    let sandbox = adopted();
    sandbox.git("-C ../platform tag v1");
    sandbox.extend(json!({ "git": "../platform", "ref": "v1" }));
    sandbox.ok("fetch");
    sandbox.write("../platform/new/file.jsonc", r#"{ "mcpServers": { "n": { "command": "n" } } }"#);
    sandbox.publish(json!({ "extends": "new/file.jsonc" }));
    sandbox.git("-C ../platform tag v2");
    let before = sandbox.tree("");
    sandbox.ok("outdated --update");
    sandbox.ok("undo");
    assert_eq!(sandbox.tree(""), before);
    sandbox.ok("sync --check");

    // This tag can be fetched, but not synced.
    sandbox.publish(json!({ "mcpServers": { "n": { "command": "n", "targets": ["nobody"] } } }));
    sandbox.git("-C ../platform tag v3");
    sandbox.run("outdated --update").exits(2).says("nobody");
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_base_is_fetched_with_the_projects_git_settings_and_from_a_sha256_repository() {
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    sandbox.git("init -q --object-format=sha256 ../platform");
    sandbox.publish(json!({ "mcpServers": { "db": { "command": "one" } } }));
    let real = sandbox.path("../platform").to_str().unwrap().replace('\\', "/");
    sandbox.write(
        "~/work.gitconfig",
        format!("[url \"{real}\"]\ninsteadOf = https://git.invalid/platform\n"),
    );
    sandbox.write("~/.gitconfig", "[includeIf \"gitdir:**/.git\"]\npath = work.gitconfig\n");
    sandbox.extend(json!({ "git": "https://git.invalid/platform" }));
    sandbox.ok("fetch");
    sandbox.sync();
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["db"]["command"], "one");
}

#[test]
fn a_short_commit_id_is_refused_with_its_reason() {
    let sandbox = adopted();
    let id = sandbox.git("-C ../platform rev-parse --short HEAD").stdout;
    sandbox.extend(json!({ "git": "../platform", "ref": id.trim() }));
    sandbox.run("fetch").says("short commit id");
}
