//! What running the clients showed, as the entries that must be written for each.

use mcp_model::Server;
use mcpsync_adapters_core::{Context, Profile, Rendered, Rung, Scope, TargetAdapter};
use mcpsync_adapters_json::*;
use mcpsync_adapters_toml::GROK;
use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

fn rendered(client: &Profile, scope: Scope, server: &Value) -> Rendered {
    let server = Server::from_json("a", server).unwrap().0.unwrap();
    client.render(&server, &Context::new(scope))
}

/// The client's entry, which must also be read back as the same server.
#[track_caller]
fn entry(client: &Profile, server: Value) -> Value {
    let entry = rendered(client, Scope::Project, &server).entry.unwrap();
    let meant = Server::from_json("a", &server).unwrap().0;
    assert_eq!(client.import("a", &entry).server, meant, "{entry}");
    entry
}

fn with_env(value: &str) -> Value {
    json!({ "command": "x", "env": { "K": value } })
}

#[test]
fn text_that_a_client_would_expand_or_run_is_escaped() {
    let cases = [
        (&PI, "!rm $HOME", "$!rm $$HOME"),
        (&PI, "a!$${B}", "a!$${B}"),
        (&GROK, "pa$word", "pa$$$$word"),
        (&OPENCLAW, "$${UP} $${low}", "$${UP} ${low}"),
        (&AUGMENT, "$${A}", "\\${A}"),
    ];
    for (client, text, written) in cases {
        assert_eq!(entry(client, with_env(text))["env"]["K"], written, "{}", client.id());
    }
    for (client, text) in
        [(&OMP, "!id"), (&OMP, "HOME"), (&MCPORTER, "a ${V}"), (&MCPORTER, "$env:V")]
    {
        assert_eq!(rendered(client, Scope::Project, &with_env(text)).rung, Rung::Sh, "{text}");
    }
}

#[test]
fn a_command_in_pis_file_stays_a_command_for_pi_alone() {
    let server = PI.import("a", &with_env("!pass show key")).server.unwrap();
    let context = Context::new(Scope::Project);
    assert_eq!(PI.render(&server, &context).entry, Some(with_env("!pass show key")));
    assert_eq!(CLAUDE.render(&server, &context).entry, None);
}

#[test]
fn auggies_shell_gets_quoted_words_and_never_a_value() {
    let words = json!({ "command": "my tool", "args": ["a b", "$(id)", "", "u?a&b", "-y"] });
    let quoted =
        json!({ "command": "'my tool'", "args": ["'a b'", "'$''(id)'", "''", "'u?a&b'", "-y"] });
    assert_eq!(rendered(&AUGMENT, Scope::Project, &words).entry, Some(quoted));
    let launched = entry(&AUGMENT, json!({ "command": "x", "args": ["${V}"] }));
    assert_eq!(launched["env"], json!({ "V": "${V:-}" }));
    assert!(!launched["args"].to_string().contains("${"), "{launched}");
}

#[test]
fn vs_code_gets_only_urls_prompts_and_folders_that_it_can_load() {
    let url = |text: &str| json!({ "url": text });
    assert_eq!(entry(&VSCODE, url("https://h/a%2Fb?q=%26"))["url"], "https://h/a%252Fb?q=%2526");
    assert_eq!(entry(&VSCODE, url("http://h/?key=${KEY}"))["url"], "http://h/?key=${env:KEY}");
    assert_eq!(rendered(&VSCODE, Scope::Project, &url("${BASE}/mcp")).rung, Rung::Mcpsync);
    let prompt = &rendered(&VSCODE, Scope::Project, &with_env("${input:key}")).inputs[0].1;
    assert_eq!(prompt["description"], "key");
    let in_folder = rendered(&VSCODE, Scope::User, &json!({ "command": "x", "cwd": "sub" }));
    assert_eq!(in_folder.rung, Rung::LeftOut);
}

#[test]
#[cfg(target_os = "linux")]
fn every_edition_and_profile_of_vs_code_is_written() {
    let sandbox = Sandbox::new();
    let insiders = "~/.config/Code - Insiders/User";
    sandbox.write(&format!("{insiders}/settings.json"), "{}");
    sandbox.ok("add --user --target vscode a -- x");
    assert!(sandbox.exists(&format!("{insiders}/mcp.json")) && !sandbox.exists("~/.config/Code"));

    sandbox.write("~/.config/Code/User/profiles/-5a1/settings.json", "{}");
    sandbox.ok("sync --user");
    assert_eq!(
        sandbox
            .files_with(r#""type": "stdio""#)
            .iter()
            .filter(|file| file.ends_with("mcp.json"))
            .count(),
        3
    );
    sandbox.ok("remove --user a");
    assert!(!sandbox.exists("~/.config/Code/User/profiles/-5a1/mcp.json"));
}

#[test]
fn groks_names_keep_their_tools() {
    let names = ["io.github/a", "a__b_", "9lives", "é", "fine-name_1"];
    assert_eq!(
        names.map(|name| GROK.entry_name(name)),
        ["io_github_a", "a_b", "_9lives", "server", "fine-name_1"]
    );
}

#[test]
fn a_client_with_one_list_of_tools_gets_one() {
    let both = json!({ "command": "x", "enabledTools": ["a", "b"], "disabledTools": ["b"] });
    for client in [&MCPORTER, &DEEPAGENTS] {
        let entry = rendered(client, Scope::Project, &both).entry.unwrap();
        assert_eq!(entry["allowedTools"], json!(["a"]));
        assert!(entry.get("blockedTools").is_none() && entry.get("disabledTools").is_none());
    }
}

#[test]
fn mcporter_starts_servers_from_the_root_and_not_from_its_own_folder() {
    assert_eq!(entry(&MCPORTER, json!({ "command": "x" }))["cwd"], "..");
    assert_eq!(entry(&MCPORTER, json!({ "command": "x", "cwd": "sub" }))["cwd"], "../sub");
}

#[test]
fn an_entry_is_whole_for_every_edition_of_its_client() {
    let rung = |client, value| rendered(client, Scope::Project, &with_env(value)).rung;
    assert_eq!(rung(&CRUSH, "${V}"), Rung::Native);
    assert_eq!(rung(&KIRO, "plain"), Rung::Native);
    for (client, value) in [(&CRUSH, "${V:-d}"), (&CRUSH, "a$b"), (&KIRO, "${V}")] {
        assert_ne!(rung(client, value), Rung::Native, "{value}");
        assert_ne!(rung(client, value), Rung::LeftOut, "{value}");
    }
    assert_eq!(rendered(&CONTINUE, Scope::Project, &with_env("plain")).diagnostics.len(), 1);
}

#[test]
fn a_client_that_was_never_run_says_so_once() {
    let sandbox = Sandbox::with(&["cursor", "claude"], json!({ "a": { "command": "a" } }));
    sandbox.ok("sync").says("note[untested-client]: cursor:").lacks("claude: mcpsync follows");
    sandbox.ok("add b -- b").lacks("untested-client");
}

#[test]
fn a_name_that_a_shell_owns_reaches_the_server_in_every_shell() {
    needs!("bash");
    let server = json!({ "command": "printenv", "args": ["GROUPS", "USERNAME", "DYLD_X"], "cwd": "/",
        "env": { "DYLD_X": "lib", "GROUPS": "a,b", "USERNAME": "${WHO}" } });
    let entry = entry(&CLAUDE, server);
    assert!(entry.get("env").is_none(), "{entry}");
    let mut sandbox = Sandbox::new();
    sandbox.set("WHO", "me");
    for shell in ["sh", "bash"] {
        let script = entry["args"][1].as_str().unwrap();
        assert_eq!(
            sandbox.finish(sandbox.program(shell).args(["-c", script]), "").stdout,
            "a,b\nme\nlib\n"
        );
    }
}
