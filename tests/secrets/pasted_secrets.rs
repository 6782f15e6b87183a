//! What `init` and `add` do with pasted secrets, and with values that may be secrets.

use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn a_doubtful_value_is_kept_and_its_place_is_named_once() {
    let sandbox = Sandbox::new();
    let file =
        json!({ "mcpServers": { "db": { "command": "x", "env": { "PASSWORD": "swordfish" } } } });
    sandbox.write(".mcp.json", file.to_string());
    sandbox.write(".cursor/mcp.json", file.to_string());
    let run = sandbox.ok("init");
    run.says("may be a secret: `env.PASSWORD`").says("${NAME}").lacks("swordfish");
    assert_eq!(run.to_string().matches("doubtful-secret").count(), 1);
    assert!(sandbox.read("mcpsync.jsonc").contains("swordfish"));

    sandbox.ok("add b -- x --token marlin").says("may be a secret: `args[1]`").lacks("marlin");
    sandbox.ok("add c -- npx -y erc20-token-mcp --auth azcli").lacks("secret");
}

#[cfg(unix)]
#[test]
fn a_secret_from_a_script_reaches_the_server_as_text() {
    let sandbox = Sandbox::with(&["codex"], json!({}));
    let script =
        r#"printf '[%s]' --api-key 'hunter2 $x' "--password=hunter3" postgres://u:hunter4@db/a"#;
    sandbox
        .feed(&["add", "a", "--store", "--", "sh", "-c", script], "")
        .exits(0)
        .lacks("literal-placeholder");
    assert!(!sandbox.read("mcpsync.jsonc").contains("hunter"));
    sandbox
        .ok("run a")
        .says("[--api-key][hunter2 $x][--password=hunter3][postgres://u:hunter4@db/a]");

    sandbox.feed(&["env", "set", "A_API_KEY"], "'; touch ran; \"$(touch ran)").exits(0);
    sandbox.ok("run a").says("['; touch ran; \"$(touch ran)]");
    assert!(!sandbox.exists("ran"));
}
