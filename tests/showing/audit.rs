//! `mcpsync audit`

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    let one = |name: &str| json!({ "mcpServers": { name: { "command": "npx", "args": ["-y", "demo@1.0.0"] } } });
    let (far, trusted) = (sandbox.path("~/far"), sandbox.path("~/trusted"));
    let leaky = json!({ "command": "sh", "args": ["-c", "npx -y demo"], "env": { "API_TOKEN": "hunter2hunter2hunter2" } });
    sandbox.write("~/.claude.json", json!({ "mcpServers": { "\u{1b}[2J[a](b)": leaky }, "projects": { far.to_str().unwrap(): one("section") } }).to_string());
    sandbox.write("~/far/.cursor/mcp.json", one("remembered").to_string());
    sandbox.write(
        "~/.codex/config.toml",
        format!("[projects.{}]\ntrust_level = 'trusted'\n", json!(trusted)),
    );
    sandbox.write("~/trusted/.mcp.json", one("trusted").to_string());
    sandbox.write(
        "~/trusted/.claude/settings.json",
        r#"{ "permissions": { "allow": ["mcp__trusted"] } }"#,
    );
    sandbox.write(
        "~/.claude/plugins/cache/shop/tool/1/.mcp.json",
        one("plugin")["mcpServers"].to_string(),
    );
    sandbox.write("~/.gemini/extensions/tool/gemini-extension.json", one("extension").to_string());
    sandbox.write("~/.cursor/mcp.json", "{\n \"mcpServers\": hunter2");
    sandbox
}

#[test]
fn every_server_of_a_machine_is_listed_and_nothing_is_changed_or_shown() {
    let sandbox = machine();
    let before = sandbox.tree("~/");
    let report = sandbox.run("audit --json").exits(1).lacks("hunter2").json();
    let mut names: Vec<_> = report["servers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect();
    names.sort_unstable();
    assert_eq!(
        names,
        ["\u{1b}[2J[a](b)", "extension", "plugin", "remembered", "section", "trusted"]
    );
    let rules: Value =
        report["findings"].as_array().unwrap().iter().map(|it| it["rule"].clone()).collect();
    assert_eq!(rules, json!(["secret", "unreadable", "approved", "floating"]));
    sandbox
        .run("audit")
        .exits(1)
        .says("npm:demo@1.0.0")
        .says("--user init")
        .lacks("hunter2")
        .lacks("\u{1b}");
    sandbox.run("audit --sarif").exits(1).says(r"\\[a\\](b)").lacks("hunter2");
    assert_eq!(sandbox.tree("~/"), before);
}

#[cfg(unix)]
#[test]
fn a_folder_is_judged_at_any_depth_past_pipes_and_loops() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a/b/.vscode/mcp.json",
        "{ \"servers\": {\n \"x\": { \"command\": \"uvx\", \"args\": [\"demo\"] } } }",
    );
    sandbox.write("rules.jsonc", r#"{ "policy": { "requirePinned": true } }"#);
    sandbox
        .finish(sandbox.program("sh").args(["-c", "ln -s .. a/up; mkfifo a/.mcp.json"]), "")
        .exits(0);
    sandbox.ok("audit .").says("not a regular file").says("servers: 1,");
    let sarif = sandbox.run("audit . --policy rules.jsonc --sarif").exits(1).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("policy"), &json!("error")));
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({ "artifactLocation": { "uri": "a/b/.vscode/mcp.json" }, "region": { "startLine": 2 } })
    );
}

#[test]
fn a_proxy_a_helper_and_a_whole_line_are_judged_as_the_client_runs_them() {
    let sandbox = Sandbox::new();
    let servers = json!({
        "proxy": { "command": "npx", "args": ["-y", "mcp-remote", "https://ok.example/mcp"] },
        "helper": { "type": "http", "url": "https://ok.example/mcp", "headersHelper": "./other.sh" },
        "line": { "command": "db -u root -phunter2" },
    });
    sandbox.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    sandbox.write("rules.jsonc", r#"{ "policy": { "allowServers": ["https://ok.example/*"] } }"#);
    let run = sandbox.run("audit . --policy rules.jsonc").exits(1);
    run.says("does not allow npm:mcp-remote")
        .says("`headersHelper` runs a command")
        .says("does not allow command:db")
        .lacks("hunter2");
}
