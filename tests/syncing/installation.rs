//! What mcpsync does when it is not installed for good.
#![cfg(unix)]

use serde_json::json;

use crate::support::sandbox::{BINARY, Sandbox};

#[test]
fn a_copy_that_npx_runs_warns_before_it_writes_an_entry_that_needs_it() {
    let sandbox =
        Sandbox::with(&["claude"], json!({ "a": { "command": "a", "disabledTools": ["x"] } }));
    let copy = sandbox.path("~/.npm/_npx/1/mcpsync");
    std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
    sandbox.finish(sandbox.program("cp").arg(BINARY).arg(&copy), "").exits(0);
    let sync = || {
        let mut command = sandbox.program(copy.to_str().unwrap());
        command.args(["sync", "--launcher", "mcpsync", "--strict"]);
        command
    };
    sandbox.finish(sync().env("PATH", copy.parent().unwrap()), "").exits(1).says("temporary place");
    assert!(!sandbox.exists(".mcp.json"));
    sandbox.finish(&mut sync(), "").exits(0);
}
