//! `mcpsync.local.jsonc` as a layer, and the commands that edit it.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const PERSONAL: &str = "mcpsync.local.jsonc";
const CURSOR: &str = ".cursor/mcp.json";

/// Git ignores Cursor's file, so that it can take what is personal.
fn team_project() -> Sandbox {
    let sandbox =
        Sandbox::with(&["cursor"], json!({ "db": { "command": "db", "env": { "A": "1" } } }));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".cursor/\n");
    sandbox.ok("sync");
    sandbox
}

#[test]
fn local_edits_leave_the_manifest_alone() {
    needs!("git");
    let sandbox = team_project();
    let manifest = sandbox.read("mcpsync.jsonc");
    sandbox.ok("enable --local db");
    assert!(!sandbox.exists(PERSONAL));
    sandbox.ok("add --local mine -- mine");
    assert_eq!(sandbox.json(CURSOR)["mcpServers"]["mine"]["command"], "mine");
    sandbox.ok("disable --local db");
    assert!(sandbox.read(PERSONAL).contains("\"enabled\": false"));
    sandbox.ok("enable --local db");
    sandbox.ok("remove --local mine");
    assert!(!sandbox.read(PERSONAL).contains("\"db\""));
    assert_eq!(sandbox.json(CURSOR)["mcpServers"].get("mine"), None);
    assert_eq!(sandbox.read("mcpsync.jsonc"), manifest);
}

#[test]
fn undo_removes_a_personal_file_that_was_just_created() {
    needs!("git");
    let sandbox = team_project();
    let before = sandbox.tree("");
    sandbox.ok("add --local mine --target zed,cursor -- mine");
    sandbox.ok("undo");
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn personal_targets_add_to_the_teams() {
    needs!("git");
    let sandbox = team_project();
    sandbox.ok("add --local mine --target zed,cursor -- mine");
    assert!(sandbox.read(PERSONAL).contains(r#""targets": ["zed"]"#));
    sandbox.ok("add --local more --target codex -- more");
    sandbox.ok("sync");
    for file in [CURSOR, ".zed/settings.json", ".codex/config.toml"] {
        let text = sandbox.read(file);
        assert!(["db", "mine", "more"].iter().all(|name| text.contains(name)), "{file}: {text}");
    }
    sandbox.write(PERSONAL, "{\n\"targets\": [\n\"zedd\"] }");
    sandbox.run("sync").exits(2).says("mcpsync.local.jsonc:3").says("did you mean `zed`");
}

#[test]
fn a_command_for_the_wrong_layer_names_the_right_one() {
    needs!("git");
    let sandbox = team_project();
    sandbox.ok("add --local mine -- mine");
    sandbox.run("remove --local db").exits(2).says("`mcpsync disable --local db`");
    sandbox.run("remove mine").exits(2).says("`mcpsync remove --local mine`");
    sandbox.run("disable mine").exits(2).says("`mcpsync disable --local mine`");
    sandbox.ok("disable --local db");
    sandbox.ok("enable db").says("`mcpsync enable --local db`");
    sandbox.ok("add mine -- teams").says("`mcpsync remove --local mine`");
    assert_eq!(sandbox.json(CURSOR)["mcpServers"]["mine"]["command"], "mine");
}

#[test]
fn a_tracked_personal_file_is_refused_until_the_hint_is_followed() {
    needs!("git");
    let sandbox = team_project();
    sandbox.write(PERSONAL, r#"{ "mcpServers": { "mine": { "command": "mine" } } }"#);
    sandbox.git("add -f mcpsync.local.jsonc");
    for line in ["sync", "add --local x -- x", "run mine"] {
        sandbox.run(line).exits(2).says("git rm --cached -f :/mcpsync.local.jsonc");
    }
    sandbox.git("rm --cached -f :/mcpsync.local.jsonc");
    sandbox.ok("sync");
}

#[cfg(unix)]
#[test]
fn a_personal_file_that_is_a_link_is_refused() {
    let sandbox = team_project();
    std::os::unix::fs::symlink("other-mcp.jsonc", sandbox.path(PERSONAL)).unwrap();
    sandbox.run("add --local x -- x").exits(2).says("it is a link");
    sandbox.write("other-mcp.jsonc", "{}");
    sandbox.run("sync").exits(2).says("it is a link");
}

#[test]
fn the_manifest_cannot_extend_the_personal_file() {
    needs!("git");
    let sandbox = team_project();
    sandbox.write(PERSONAL, "{}");
    sandbox.write("mcpsync.jsonc", r#"{ "extends": "./mcpsync.local.jsonc" }"#);
    sandbox.run("sync").exits(2).says("it is the personal layer");
}

#[test]
fn a_secret_in_the_personal_file_is_passed_on_with_a_warning() {
    needs!("git");
    let sandbox = team_project();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    sandbox.write(".gitignore", ".cursor/\nmcpsync.local.jsonc\n");
    sandbox
        .write(PERSONAL, json!({ "mcpServers": { "db": { "env": { "T": token } } } }).to_string());
    sandbox.ok("sync").says("pasted-secret").lacks(&token);
    assert_eq!(sandbox.json(CURSOR)["mcpServers"]["db"]["env"], json!({ "A": "1", "T": token }));
}

#[test]
fn a_base_of_the_personal_file_grants_nothing_and_takes_no_approval_away() {
    needs!("git");
    let sandbox = team_project();
    sandbox.manifest(&["cursor"], json!({ "db": { "command": "db", "autoApprove": ["read"] } }));
    sandbox.write(PERSONAL, r#"{ "extends": ["mcpsync.jsonc", "mine.jsonc"] }"#);
    sandbox.write("mine.jsonc", r#"{ "mcpServers": { "db": { "args": ["a"] } } }"#);
    sandbox.ok("sync").lacks("approval-ignored");
    assert_eq!(sandbox.json(CURSOR)["mcpServers"]["db"]["args"], json!(["a"]));
    sandbox.write("mine.jsonc", r#"{ "mcpServers": { "db": { "autoApprove": true } } }"#);
    sandbox.ok("sync").says("approval-ignored");
}

#[test]
fn it_lies_above_a_bare_mcp_json() {
    needs!("git");
    let sandbox = Sandbox::new();
    let team = r#"{ "mcpServers": { "db": { "command": "db" } } }"#;
    sandbox.git("init -q");
    sandbox.write(".mcp.json", team);
    sandbox.write(PERSONAL, r#"{ "mcpServers": { "db": { "args": ["a"] } } }"#);
    sandbox.ok("add --local mine --target cursor -- mine");
    sandbox.ok("sync --local");
    let servers = &sandbox.json(CURSOR)["mcpServers"];
    assert_eq!(servers["db"]["args"], json!(["a"]));
    assert_eq!(servers["mine"]["command"], "mine");
    assert_eq!(sandbox.read(".mcp.json"), team);
    assert!(!sandbox.exists("mcpsync.jsonc"));
}

#[test]
fn a_personal_tool_switch_lets_the_teams_later_restrictions_through() {
    needs!("git");
    let team = |hidden: Value| json!({ "db": { "command": "db", "disabledTools": hidden } });
    let sandbox = Sandbox::with(&["gemini"], team(json!(["a", "b"])));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".gemini\n");
    let hidden =
        || sandbox.json(".gemini/settings.json")["mcpServers"]["db"]["excludeTools"].clone();
    sandbox.ok("disable --local db --tool mine --tool b");
    sandbox.ok("enable --local db --tool a");
    assert_eq!(hidden(), json!(["b", "mine"]));

    sandbox.manifest(&["gemini"], team(json!(["a"])));
    sandbox.ok("disable db --tool drop").lacks("overridden");
    assert_eq!(hidden(), json!(["drop", "mine", "b"]));

    sandbox.ok("enable --local db --tool mine --tool b");
    sandbox.ok("disable --local db --tool a");
    assert_eq!(hidden(), json!(["a", "drop"]));
}

#[test]
fn a_tool_that_a_replaced_server_hides_is_not_said_to_be_enabled() {
    needs!("git");
    let sandbox =
        Sandbox::with(&[], json!({ "db": { "command": "db", "disabledTools": ["drop"] } }));
    sandbox.git("init -q");
    sandbox.write(PERSONAL, r#"{ "mcpServers": { "db": { "command": "mine" } } }"#);
    sandbox.run("enable --local db --tool drop").exits(2).says("restriction-dropped");
}
