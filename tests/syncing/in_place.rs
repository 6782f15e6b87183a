//! Files that cannot be replaced, and a user's file that several projects write.

use serde_json::json;

use crate::support::sandbox::{BINARY, Sandbox};

#[cfg(unix)]
fn linked(targets: &[&str], first: &str, second: &str) -> Sandbox {
    let sandbox = Sandbox::with(targets, json!({ "a": { "command": "a" } }));
    if !sandbox.exists(first) {
        sandbox.write(first, "{}");
    }
    std::fs::create_dir_all(sandbox.path(second).parent().unwrap()).unwrap();
    std::fs::hard_link(sandbox.path(first), sandbox.path(second)).unwrap();
    sandbox
}

#[cfg(unix)]
#[test]
fn every_name_of_a_hard_link_gets_the_change_and_loses_it_again() {
    let sandbox = linked(&["claude"], "other.json", ".mcp.json");
    sandbox.ok("sync --strict");
    assert_eq!(sandbox.json("other.json")["mcpServers"]["a"]["command"], "a");
    sandbox.ok("undo");
    assert_eq!(sandbox.read("other.json"), "{}");
}

#[cfg(unix)]
#[test]
fn a_hard_link_to_the_source_or_to_another_clients_file_is_refused() {
    let sandbox = linked(&["claude"], "mcpsync.jsonc", ".mcp.json");
    let manifest = sandbox.read("mcpsync.jsonc");
    sandbox.run("sync --force").exits(1).says("error[shared-file]");
    assert_eq!(sandbox.read("mcpsync.jsonc"), manifest);

    let sandbox = linked(&["claude", "cursor"], ".mcp.json", ".cursor/mcp.json");
    sandbox.run("sync").exits(1).says("error[shared-file]").says("added a");
}

#[cfg(target_os = "linux")]
#[test]
fn a_mounted_file_is_written_in_place() {
    needs!("unshare");
    let sandbox = Sandbox::with(&["claude"], json!({ "a": { "command": "a" } }));
    sandbox.write("../outside.json", "{}");
    sandbox.write(".mcp.json", "");
    let while_mounted = |command: &str| {
        let script = format!("mount --bind ../outside.json .mcp.json && {command}");
        sandbox.finish(sandbox.program("unshare").args(["-rm", "sh", "-c", &script]), "")
    };
    if while_mounted("true").code != 0 {
        // This system lets no ordinary user mount.
        return;
    }
    while_mounted("mcpsync sync").exits(0);
    assert_eq!(sandbox.json("../outside.json")["mcpServers"]["a"]["command"], "a");
    while_mounted("mcpsync undo").exits(0);
    assert_eq!(sandbox.read("../outside.json"), "{}");
}

#[test]
fn projects_take_turns_on_a_users_file() {
    needs!("git");
    let sandbox = Sandbox::new();
    let projects = ["../p0", "../p1", "../p2", "../p3"];
    for project in projects {
        sandbox.git(&format!("init -q {project}"));
        sandbox.write(&format!("{project}/mcpsync.jsonc"), r#"{ "targets": ["claude"] }"#);
    }
    for round in 0..6 {
        let name = format!("s{round}");
        let start = |project| {
            let args = ["-C", project, "add", "--local", &name, "--", "x"];
            sandbox.program(BINARY).args(args).spawn().unwrap()
        };
        for child in projects.map(start) {
            let output = child.wait_with_output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
    let file = sandbox.json("~/.claude.json");
    let places = file["projects"].as_object().unwrap().values();
    let counts: Vec<_> =
        places.map(|place| place["mcpServers"].as_object().unwrap().len()).collect();
    assert_eq!(counts, [6; 4]);
}
