//! Groups, and `mcpsync use`.

use serde_json::json;

use crate::support::sandbox::Sandbox;

#[test]
fn use_switches_the_clients_and_git_sees_nothing() {
    needs!("git");
    let sandbox = Sandbox::with(&["claude"], json!({ "always": { "command": "x" } }));
    sandbox.git("init -q");
    sandbox.write(".gitignore", ".mcp.json\n");
    sandbox.ok("add browser --group web -- b");
    sandbox.ok("add sql --group db,ops -- s");
    sandbox.edit("mcpsync.jsonc", "{", r#"{ "use": ["web"],"#);
    sandbox.ok("sync");
    sandbox.git("add -A");
    let names = || {
        sandbox.json(".mcp.json")["mcpServers"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(names(), ["always", "browser"]);
    sandbox.run("enable sql").exits(2).says("`mcpsync use ");

    sandbox.ok("use ops");
    assert_eq!(names(), ["always", "sql"]);
    sandbox.ok("use").says("ops  in use  sql").says("web  off     browser");
    sandbox.run("use wbe").exits(2).says("did you mean `web`?");
    sandbox.ok("use --all");
    assert_eq!(names().len(), 3);
    assert_eq!(sandbox.git("ls-files --modified --others --exclude-standard").stdout, "");
}
