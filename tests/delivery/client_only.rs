//! Expressions that only one client can evaluate, and Vibe's header with a variable.

use mcp_model::{Launcher, Server};
use mcpsync_adapters_core::{Context, Profile, Rendered, Rung, TargetAdapter};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::adopting::import::manifest;
use crate::delivery::adapters::{profiles, scope_of};
use crate::support::sandbox::{Sandbox, seeded};

/// Each holds `zq`, or a name that is long enough to be found in another client's entry.
const EXPRESSIONS: &[(&str, &str)] = &[
    ("vscode", "${workspaceFolder:zq}"),
    ("vscode", "${config:zq.path}"),
    ("vscode", "${command:zq}"),
    ("vscode", "${env:zq(x86)}"),
    ("vscode", "${fileDirname}"),
    ("cursor", "${config:zq}"),
    ("opencode", "{file:~/zq}"),
    ("kilo", "{file:./zq}"),
    ("windsurf", "${file:/zq}"),
    ("devin", "${file:/zq}"),
    ("crush", "$(cat \"$(echo ')')\" zq)"),
    ("crush", "`zq {`"),
    ("crush", "${A:?zq}"),
    ("crush", "${A:-$(zq)}"),
    ("continue", "${{ secrets.zq }}"),
    ("claude", "${CLAUDE_PLUGIN_ROOT}"),
    ("claude", "${A:-${zq}}"),
    ("gemini", "${A:-${zq}}"),
];

fn server(definition: Value) -> Server {
    Server::from_json("a", &definition).unwrap().0.unwrap()
}

fn render(id: &str, server: &Server, launcher: Launcher) -> Rendered {
    let profile = profile(id);
    let mut context = Context::new(scope_of(profile));
    context.launcher = launcher;
    profile.render(server, &context)
}

fn profile(id: &str) -> &'static Profile {
    profiles().into_iter().find(|profile| profile.id() == id).unwrap()
}

/// The client's entry with `text`, in its own syntax, in one of four fields, if it has that field.
fn entry_with(id: &str, field: usize, text: &str) -> Option<Value> {
    let definition = match field {
        0 => json!({ "command": "x", "args": ["@@"] }),
        1 => json!({ "command": "x", "env": { "K": "@@" } }),
        2 => json!({ "url": "https://h/mcp?q=@@" }),
        _ => json!({ "url": "https://h/mcp", "headers": { "X-K": "@@" } }),
    };
    let entry = render(id, &server(definition), Launcher::None).entry?.to_string();
    let quoted = json!(text).to_string();
    Some(serde_json::from_str(&entry.replace("@@", &quoted[1..quoted.len() - 1])).unwrap())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_own_expression_returns_to_its_client_and_reaches_no_other(
        (id, expression) in prop::sample::select(EXPRESSIONS),
        before in "[a-c/ =}-]{0,4}",
        after in "[a-c/ =}-]{0,4}",
        field in 0..4_usize,
        launcher in prop::sample::select(vec![Launcher::Sh, Launcher::Mcpsync, Launcher::None]),
    ) {
        let entry = entry_with(id, field, &format!("{before}{expression}{after}")).unwrap();
        let mut imported = profile(id).import("a", &entry).server.unwrap();
        imported.for_each_template_mut(|_, _, template| *template = template.to_string().as_str().into());
        prop_assert_eq!(render(id, &imported, launcher).entry, Some(entry));
        for other in profiles().into_iter().filter(|other| other.id() != id) {
            let rendered = render(other.id(), &imported, launcher);
            prop_assert_eq!(rendered.entry, None, "{}", other.id());
            let message = rendered.diagnostics[0].message();
            prop_assert!(message.contains("can fill") && !message.contains("zq"), "{}", message);
        }
    }

    #[test]
    fn any_text_of_any_client_keeps_its_meaning_there_or_gets_a_warning(
        text in r"(\$|\$\{|\$\(|[{}()\\`]|:-|env:|file:|config:|cwd|only:crush:|A| ){1,8}",
        field in 0..4_usize,
    ) {
        for client in profiles() {
            let Some(entry) = entry_with(client.id(), field, &text) else { continue };
            let imported = client.import("a", &entry).server.unwrap();
            let rendered = render(client.id(), &imported, Launcher::None);
            if rendered.diagnostics.is_empty() {
                let again = client.import("a", &rendered.entry.unwrap()).server.unwrap();
                prop_assert_eq!(again.endpoint, imported.endpoint, "{}", client.id());
            }
        }
    }
}

#[test]
fn other_clients_get_the_meaning_where_there_is_one() {
    let separator = server(json!({ "command": "x", "args": ["a${only:vscode:${/}}b"] }));
    let folder =
        server(json!({ "command": "x", "args": ["${only:vscode:${workspaceFolderBasename}}"] }));
    let args = |id, server| render(id, server, Launcher::Sh).entry.unwrap()["args"].clone();
    assert_eq!(args("vscode", &separator), json!(["a${/}b"]));
    assert_eq!(args("codex", &separator), json!(["a/b"]));
    assert_eq!(args("cursor", &folder), json!(["${workspaceFolderBasename}"]));
}

#[test]
fn no_launcher_is_given_an_own_expression() {
    let needs_launcher =
        server(json!({ "command": "x", "args": ["${only:crush:$(id)}"], "cwd": "data" }));
    for launcher in [Launcher::Sh, Launcher::Mcpsync] {
        let rendered = render("crush", &needs_launcher, launcher);
        assert_eq!(rendered.rung, Rung::LeftOut);
        assert!(rendered.reason.unwrap().contains("needs a launcher"));
    }
}

#[test]
fn mcpsync_neither_runs_nor_passes_on_an_own_expression() {
    let servers = json!({ "a": { "command": "touch", "args": ["${only:crush:$(touch ran)}"] } });
    let sandbox = Sandbox::with(&["crush", "codex"], servers);
    for command in ["sync", "sync --secrets resolve", "run a", "check"] {
        sandbox.run(command).says("only crush can fill `$(…)`");
    }
    assert_eq!(sandbox.files_with("touch ran"), ["crush.json", "mcpsync.jsonc"]);
    for name in ["ran", "$(touch ran)", "${only:crush:$(touch ran)}"] {
        assert!(!sandbox.root.join(name).exists());
    }
}

#[test]
fn a_secret_inside_an_expression_stays_out_of_the_manifest() {
    let token = concat!("ghp_", "R8x2LqT7vN4mK9pW3zY6bC1dF5gH0jS8aE2u");
    let env = json!({ "A": format!("$(login {token})"), "DB_PASSWORD": "$(pass show db)" });
    let sandbox = Sandbox::new();
    let file = json!({ "mcp": { "a": { "type": "stdio", "command": "x", "env": env } } });
    sandbox.write("crush.json", file.to_string());
    sandbox.ok("init").lacks(token);
    assert_eq!(sandbox.leaks_of(token), ["crush.json"]);
    let env = &manifest(&sandbox)["mcpServers"]["a"]["env"];
    assert_eq!(env["DB_PASSWORD"], "${only:crush:$(pass show db)}");
}

#[test]
fn a_clients_own_name_as_a_plain_variable_gets_a_warning() {
    let servers =
        json!({ "a": { "command": "x", "args": ["${CLAUDE_PLUGIN_ROOT}", "${env:cwd}"] } });
    let sandbox = Sandbox::with(&["claude"], servers);
    sandbox.ok("sync").says("plugin loader").lacks("VS Code");
    assert!(sandbox.read(".mcp.json").contains("\"${CLAUDE_PLUGIN_ROOT}\""));
}

#[test]
fn vibe_takes_any_one_header_with_a_variable() {
    let vibe = profile("vibe");
    let auth = json!({
        "type": "static", "api_key_env": "K", "api_key_header": "X-Key", "api_key_format": "{{{token}}}",
    });
    let mut entry = json!({ "transport": "streamable-http", "url": "https://h/mcp", "auth": auth });
    let imported = vibe.import("a", &entry).server.unwrap();
    assert_eq!(
        imported,
        server(json!({ "url": "https://h/mcp", "headers": { "X-Key": "{${K}}" } }))
    );

    let rendered = render("vibe", &imported, Launcher::Sh);
    assert_eq!(rendered.diagnostics, []);
    assert_eq!(vibe.import("a", &rendered.entry.unwrap()).server.unwrap(), imported);

    entry["auth"]["api_key_format"] = "{other}".into();
    assert_eq!(vibe.import("a", &entry).server, None);

    let headers = json!({ "X-Key": "${K}", "Authorization": "Bearer ${T}" });
    let two = server(json!({ "url": "https://h/mcp", "headers": headers }));
    assert_eq!(render("vibe", &two, Launcher::Any).entry, None);
    let rendered = render("vibe", &two, Launcher::None);
    assert_eq!(rendered.entry.unwrap()["api_key_env"], "T");
    assert!(rendered.diagnostics[0].message().contains("X-Key"));
}
