//! Inputs that grow in something other than their number of plain servers.

use serde_json::{Value, json};

/// One way in which an input grows.
pub(super) struct Axis {
    pub(super) name: &'static str,
    /// The smaller size. The larger is ten times that.
    pub(super) size: usize,
    /// Each file of the project, by its path.
    pub(super) files: fn(usize) -> Vec<(&'static str, String)>,
    /// A command that runs first, and is not measured.
    pub(super) preparation: Option<&'static str>,
    pub(super) command: &'static str,
    pub(super) exit_code: i32,
}

const SYNC: Axis = Axis {
    name: "",
    size: 500,
    files: |_| Vec::new(),
    preparation: None,
    command: "sync",
    exit_code: 0,
};

pub(super) const AXES: [Axis; 6] = [
    Axis { name: "personal servers", size: 200, files: personal_layer, ..SYNC },
    Axis {
        name: "pasted secrets",
        files: pasted_secrets,
        preparation: Some("init --target claude,codex"),
        command: "sync --force",
        ..SYNC
    },
    Axis { name: "names of tools", files: tool_lists, ..SYNC },
    Axis { name: "arguments", files: arguments, command: "explain many", ..SYNC },
    Axis { name: "violations", files: violations, exit_code: 1, ..SYNC },
    Axis { name: "values in TOML", size: 20_000, files: long_toml_list, ..SYNC },
];

fn manifest(servers: Value) -> Value {
    json!({ "targets": ["codex", "claude", "gemini", "opencode"], "mcpServers": servers })
}

fn servers(count: usize, server: impl Fn(usize) -> Value) -> Value {
    (0..count).map(|n| (format!("server-{n}"), server(n))).collect()
}

fn personal_layer(count: usize) -> Vec<(&'static str, String)> {
    let teams = servers(count, |n| json!({ "command": "team", "args": [n.to_string()] }));
    let own = servers(count, |n| json!({ "command": "own", "args": [n.to_string()] }));
    // The manifest accepts that these do not reach the clients whose files git would add.
    let personal = json!({ "mcpServers": own, "allow": ["not-placed"] });
    vec![
        ("mcpsync.jsonc", manifest(teams).to_string()),
        ("mcpsync.local.jsonc", personal.to_string()),
    ]
}

fn pasted_secrets(count: usize) -> Vec<(&'static str, String)> {
    let server = |n| json!({ "command": "db", "args": [n], "env": { "API_KEY": format!("Zq8Lm3Xv7Rt2Kw9{n}") } });
    let servers = servers(count, |n| server(n.to_string()));
    vec![(".mcp.json", json!({ "mcpServers": servers }).to_string())]
}

fn tool_lists(count: usize) -> Vec<(&'static str, String)> {
    let names = |start: &str| (0..count).map(|n| format!("{start}_{n}")).collect::<Vec<_>>();
    let server = json!({
        "command": "db",
        "enabledTools": names("read"),
        "disabledTools": names("drop"),
        "autoApprove": names("read"),
    });
    vec![("mcpsync.jsonc", manifest(json!({ "many": server })).to_string())]
}

fn arguments(count: usize) -> Vec<(&'static str, String)> {
    let args: Vec<_> = (0..count).map(|n| format!("--option-{n}=${{VALUE_{n}}}")).collect();
    let server = json!({ "command": "db", "args": args });
    vec![("mcpsync.jsonc", manifest(json!({ "many": server })).to_string())]
}

fn violations(count: usize) -> Vec<(&'static str, String)> {
    let server = |n| json!({ "command": "npx", "args": [format!("package-{n}")] });
    let mut manifest = manifest(servers(count, server));
    manifest["policy"] = json!({ "requirePinned": true });
    vec![("mcpsync.jsonc", manifest.to_string())]
}

fn long_toml_list(count: usize) -> Vec<(&'static str, String)> {
    let manifest = manifest(json!({ "one": { "command": "db" } }));
    let list = format!("list = [{}]\n", "0,".repeat(count));
    vec![("mcpsync.jsonc", manifest.to_string()), (".codex/config.toml", list)]
}
