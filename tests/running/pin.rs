//! `mcpsync pin`, with stand-ins for npm, node and uv that install from a local folder.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Sandbox};
use crate::support::servers::{Client, script, signal};

/// It fails for a hash that the registry folder does not know, as the real one does.
const NPM: &str = r#"#!/bin/sh
echo "$*" >> "$HOME/calls"
case $1 in
  install) cp "$HOME/registry/lock" package-lock.json;;
  ci) grep -q sha512-good package-lock.json || { echo 'npm error code EINTEGRITY' >&2; exit 1; }
      mkdir -p node_modules/.bin
      [ -e "$HOME/slow" ] && echo > "$HOME/installing" && sleep 600
      cp "$HOME/registry/server" node_modules/.bin/tool;;
esac"#;

const UV: &str = r#"#!/bin/sh
echo "$*" >> "$HOME/calls"
case "$1 $2" in
  'python find') echo 3.11.9;;
  'pip compile') cp "$HOME/registry/requirements" requirements.txt;;
  'pip sync') mkdir bin && cp "$HOME/registry/server" bin/My_Tool;;
esac"#;

const LOCK: &str = "mcpsync.pins/a/package-lock.json";
const RUNTIMES: &str = "~/.local/share/mcpsync/runtimes";

fn publish(sandbox: &Sandbox, version: &str) {
    let own = json!({ "version": version, "integrity": "sha512-good", "bin": { "tool": "index.js" }, "engines": { "node": ">=20" } });
    let lock = json!({ "packages": { "": {}, "node_modules/@scope/pkg": own, "node_modules/dep": { "version": "1.0.0", "integrity": "sha512-dep" } } });
    sandbox.write("~/registry/lock", format!("{lock:#}\n"));
}

fn project(server: Value) -> Sandbox {
    let mut sandbox = Sandbox::with(&["claude", "codex"], json!({ "a": server }));
    for (name, text) in [("npm", NPM), ("uv", UV), ("node", "#!/bin/sh\necho v22.1.0")] {
        sandbox.executable(&format!("~/bin/{name}"), text);
    }
    let own_folder = std::path::Path::new(BINARY).parent().unwrap().display();
    sandbox.set(
        "PATH",
        format!(
            "{}:{own_folder}:{}",
            sandbox.path("~/bin").display(),
            std::env::var("PATH").unwrap()
        ),
    );
    let loads = r#"*tools/call*) [ -e broken ] && n=0 || n=3; reply '"result":{"content":[{"type":"text","text":"{\"files\":'$n'}"}]}';;"#;
    sandbox.executable("~/registry/server", &script(r#"echo "$*" > "$HOME/args""#, loads));
    publish(&sandbox, "1.0.0");
    sandbox
}

fn npx() -> Sandbox {
    project(
        json!({ "command": "npx", "args": ["-y", "@scope/pkg", "--flag"], "pin": { "with": ["extra@2"], "overrides": { "dep": "1.0.0" } } }),
    )
}

fn starts(sandbox: &Sandbox) -> bool {
    Client::of(&mut sandbox.entry("a", "")).initialize()["result"].is_object()
}

#[test]
fn a_pinned_server_starts_from_its_runtime_through_either_launcher() {
    let sandbox = npx();
    sandbox.ok("pin").says("@scope/pkg 1.0.0").says("mcpsync sync");
    sandbox
        .read("~/calls")
        .lines()
        .zip([
            "--ignore-scripts --no-audit --no-fund @scope/pkg extra@2",
            "--include=peer --package-lock",
        ])
        .for_each(|(call, end)| assert!(call.ends_with(end), "{call}"));
    assert_eq!(sandbox.json("mcpsync.pins/a/package.json")["overrides"], json!({ "dep": "1.0.0" }));
    for launcher in ["sh", "mcpsync"] {
        sandbox.ok(&format!("sync --launcher {launcher}")).lacks("warning");
        assert!(starts(&sandbox) && sandbox.read("~/args") == "--flag\n");
        assert!(
            sandbox
                .tree("")
                .values()
                .all(|bytes| !String::from_utf8_lossy(bytes)
                    .contains(sandbox.home.to_str().unwrap()))
        );
        sandbox
            .finish(sandbox.entry("a", "").env("XDG_DATA_HOME", &sandbox.base), "")
            .exits(1)
            .says("run mcpsync pin");
        sandbox
            .ok("sync --from .codex/config.toml --target gemini --dry-run")
            .says(r#""--package=@scope/pkg@1.0.0", "tool", "--flag""#);
    }
    sandbox.ok("check").says("@scope/pkg 1.0.0, installed in ~/.local/share").lacks("floating");
}

#[test]
fn a_matching_runtime_is_reused_with_no_write_and_a_teammate_installs_the_same() {
    let sandbox = npx();
    sandbox.ok("pin");
    publish(&sandbox, "2.0.0");
    sandbox.write(LOCK, sandbox.read(LOCK).replace('\n', "\r\n"));
    let stamps = || {
        ["", "~/"].map(|folder| {
            sandbox
                .tree(folder)
                .keys()
                .map(|name| sandbox.path(folder).join(name).metadata().unwrap().modified().unwrap())
                .collect::<Vec<_>>()
        })
    };
    let before = stamps();
    sandbox.ok("pin").says("up to date");
    assert_eq!(stamps(), before);

    let project = sandbox.tree("");
    std::fs::remove_dir_all(sandbox.path(RUNTIMES)).unwrap();
    sandbox.run("check --offline").exits(1).says("run mcpsync pin");
    let installs: Vec<_> =
        (0..4).map(|_| sandbox.program(BINARY).arg("pin").spawn().unwrap()).collect();
    assert!(
        installs.into_iter().all(|install| install.wait_with_output().unwrap().status.success())
    );
    assert_eq!((sandbox.read("~/calls").lines().count(), sandbox.tree("")), (3, project));
}

#[test]
fn update_moves_a_pin_remove_drops_it_and_no_runtime_is_deleted() {
    let sandbox = npx();
    sandbox.ok("pin");
    publish(&sandbox, "2.0.0");
    sandbox.ok("pin --update").says("1.0.0 -> 2.0.0");
    sandbox.edit("mcpsync.jsonc", "extra@2", "extra@3");
    sandbox.ok("sync").says("changed since it was pinned");
    sandbox.ok("pin --remove a");
    sandbox.sync();
    assert!(
        !sandbox.exists("mcpsync.pins")
            && sandbox.json(".mcp.json")["mcpServers"]["a"]["command"] == "npx"
    );
    assert_eq!(
        sandbox.tree(RUNTIMES).keys().filter(|name| name.ends_with("receipt.json")).count(),
        2
    );
}

#[test]
fn a_bad_lock_fails_and_leaves_the_old_runtime_working() {
    let sandbox = npx();
    sandbox.ok("pin");
    sandbox.sync();
    let (good, runtimes) = (sandbox.read(LOCK), sandbox.tree(RUNTIMES));
    let edits = [
        ("sha512-good", "sha512-evil", "EINTEGRITY"),
        (
            r#""integrity": "sha512-dep""#,
            r#""dev": false"#,
            "no hash (`integrity`) for node_modules/dep",
        ),
        (
            r#""integrity": "sha512-dep""#,
            r#""integrity": "sha512-dep", "resolved": "git+ssh://h/x""#,
            "from an address",
        ),
        (">=20", ">=22.18", "needs node >=22.18, and the one on PATH is 22.1.0"),
        (r#""version": "1.0.0""#, r#""version": "../../x""#, "cannot be a file's name"),
    ];
    for (from, to, said) in edits {
        sandbox.write(LOCK, good.replacen(from, to, 1));
        sandbox.run("pin").exits(1).says(said);
        assert!(starts(&sandbox) && sandbox.tree(RUNTIMES) == runtimes, "{said}");
    }
    sandbox.edit("mcpsync.pins/a/pin.json", "npm/@scope+pkg", "npm/$(id)");
    sandbox.run("sync").exits(2).says("pin.json is not understood");
    sandbox.ok("pin --update");
}

#[test]
fn an_interrupted_install_leaves_nothing_half_made() {
    let sandbox = npx();
    sandbox.write("~/slow", "");
    let mut child = sandbox.program(BINARY).arg("pin").spawn().unwrap();
    sandbox.await_line("~/installing");
    signal(&child, "TERM");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(
        !sandbox.exists("mcpsync.pins")
            && sandbox.tree(RUNTIMES).keys().all(|name| !name.contains("node_modules"))
    );
    // What a kill leaves goes with the next install.
    sandbox.write(&format!("{RUNTIMES}/npm/@scope+pkg/.partial-1/left"), "");
    std::fs::remove_file(sandbox.path("~/slow")).unwrap();
    sandbox.ok("pin");
    assert!(sandbox.tree(RUNTIMES).keys().all(|name| !name.contains("partial")));
}

#[test]
fn a_missing_tool_or_an_unpinnable_command_is_named() {
    let mut sandbox = npx();
    sandbox.ok("add local -- npx ./local.tgz");
    sandbox.ok("add plain -- server");
    sandbox.ok("pin").says("`local`: not pinned, since a package is a path").lacks("plain");
    sandbox.run("pin plain").exits(1).says("neither `npx` nor `uvx`");
    sandbox.set("PATH", "/nowhere");
    sandbox.run("pin a").exits(1).says("`node` is not on PATH");
}

#[test]
fn python_servers_need_wheels_and_hashes() {
    let sandbox =
        project(json!({ "command": "uvx", "args": ["--with", "extra", "My_Tool@1.2", "--flag"] }));
    for (line, said) in [
        ("dep==1", "no hash for dep"),
        ("--index-url https://h", "an address or an option"),
        ("dep @ https://h/x.whl --hash=sha256:0", "an address"),
    ] {
        sandbox.write("~/registry/requirements", format!("my-tool==1.2 --hash=sha256:0\n{line}\n"));
        sandbox.run("pin").exits(1).says(said);
    }
    sandbox.write(
        "~/registry/requirements",
        "my-tool==1.2 ; python_version >= '3' \\\n    --hash=sha256:0\n",
    );
    sandbox.ok("pin").says("My_Tool 1.2");
    sandbox.sync();
    assert!(
        starts(&sandbox)
            && sandbox.read("~/calls").contains("--require-hashes --only-binary :all:")
    );
}

#[test]
fn a_monorepo_gets_exactly_the_right_entries() {
    let for_each = json!({ "find": "tsconfig", "exclude": ["./vendor/"], "probe": { "tool": "read", "require": "files" } });
    let sandbox = project(
        json!({ "command": "npx", "args": ["@scope/pkg", "${project:file}"], "cwd": "${project:dir}", "forEach": for_each }),
    );
    sandbox.finish(sandbox.program("git").args(["init", "--quiet"]), "").exits(0);
    sandbox.write("tsconfig.json", "{ \"files\": [], \"references\": [], } // a solution");
    sandbox.write(".gitignore", "ignored");
    for folder in [
        "apps/web-ui",
        "lib",
        "nest",
        "nest/inner",
        "ignored",
        "vendor/x",
        "x-y",
        "x_y",
        "unloadable",
    ] {
        sandbox.write(&format!("{folder}/tsconfig.json"), "{}");
    }
    sandbox.write("unloadable/broken", "");
    sandbox.write("invalid/tsconfig.json", "{ nope");
    let entries = || {
        sandbox.json(".mcp.json")["mcpServers"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    sandbox.ok("sync").says("run `mcpsync pin`");
    insta::assert_snapshot!(sandbox.ok("pin").stdout);
    sandbox.sync();
    assert_eq!(entries(), ["a_apps_web_ui", "a_lib"]);
    Client::of(&mut sandbox.entry("a_lib", "nest")).initialize();
    assert_eq!(sandbox.read("~/args"), "lib/tsconfig.json\n");

    std::fs::remove_dir_all(sandbox.path("unloadable")).unwrap();
    sandbox.write("lib/tsconfig.json", "{ nope");
    let checked = &sandbox.run("check --json").exits(1).json()["servers"][0];
    assert_eq!(
        (&checked["runtime"]["installed"], &checked["registered"]),
        (&json!(true), &json!(["a_apps_web_ui", "a_lib"]))
    );
    assert_eq!(
        checked["projects"][0],
        json!({ "file": "apps/web-ui/tsconfig.json", "probe": "pass", "registered": true, "reason": null })
    );
    assert_eq!(
        (&checked["projects"][2]["probe"], &checked["projects"][2]["registered"]),
        (&json!("fail"), &json!(true))
    );

    for (listed, expected) in [
        (json!(["tsconfig.json", "nest/inner"]), json!(["a_nest_inner", "a_root"])),
        (json!([]), Value::Null),
    ] {
        sandbox.manifest(&["claude"], json!({ "a": { "command": "npx", "args": ["@scope/pkg"], "forEach": { "projects": listed } } }));
        sandbox.ok("pin");
        sandbox.sync();
        assert_eq!(json!(sandbox.exists(".mcp.json").then(entries)), expected);
    }
}

#[test]
fn the_typegraph_preset_gives_codex_five_approved_reads() {
    let sandbox = Sandbox::new();
    sandbox.ok("add --preset typegraph --target codex").says("run `mcpsync pin`");
    let probe =
        crate::adopting::import::manifest(&sandbox)["mcpServers"]["typegraph"]["forEach"].clone();
    let request = json!({ "ecosystem": "npm", "spec": "typegraph-mcp@0.9.56", "node": ">=22.18" });
    sandbox.write("mcpsync.pins/typegraph/pin.json", json!({ "version": 1, "request": request, "runtime": "npm/typegraph-mcp/0.9.56_0123456789ab", "bin": "typegraph-mcp" }).to_string());
    sandbox.write("mcpsync.pins/typegraph/projects.json", json!({ "version": 1, "request": probe, "projects": [{ "file": "web/tsconfig.json", "probe": "pass" }] }).to_string());
    sandbox.sync();
    insta::assert_snapshot!(sandbox.read("mcpsync.jsonc") + &sandbox.read(".codex/config.toml"));
    assert!(!sandbox.exists("~/.codex"));
    sandbox.ok("add ts --preset lsmcp").says("added ts");
}

/// Run it with `cargo test -- --ignored`.
#[test]
#[ignore = "needs npm, uv and their registries"]
fn real_servers_are_pinned_and_a_changed_hash_is_refused() {
    let mut sandbox = Sandbox::with(
        &["claude"],
        json!({
            "memory": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory@2026.8.31"] },
            "time": { "command": "uvx", "args": ["mcp-server-time@2026.10.19"] },
        }),
    );
    let home = std::env::var("HOME").unwrap();
    sandbox.variables.extend(std::env::vars().filter(|(name, _)| {
        !["HOME", "PATH"].contains(&name.as_str()) && !name.starts_with("XDG_")
    }));
    sandbox.set("NPM_CONFIG_USERCONFIG", format!("{home}/.npmrc"));
    sandbox.ok("pin");
    sandbox.ok("check").says("9 tools").says("2 tools");
    sandbox.edit("mcpsync.pins/memory/package-lock.json", "sha512-", "sha512-AAAA");
    sandbox.write(
        "mcpsync.pins/time/requirements.txt",
        sandbox.read("mcpsync.pins/time/requirements.txt").replace("sha256:", "sha256:0"),
    );
    assert_eq!(
        sandbox.run("pin --json").exits(1).says("EINTEGRITY").json()["diagnostics"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    sandbox.ok("check").says("9 tools").says("2 tools");
}

#[test]
fn a_bases_pin_applies_until_the_project_has_its_own() {
    let sandbox = npx();
    sandbox.ok("pin");
    std::fs::create_dir(sandbox.path("team")).unwrap();
    for name in ["mcpsync.jsonc", "mcpsync.pins"] {
        std::fs::rename(sandbox.path(name), sandbox.path("team").join(name)).unwrap();
    }
    std::fs::remove_dir_all(sandbox.path(RUNTIMES)).unwrap();
    sandbox.write("mcpsync.jsonc", r#"{ "extends": "team/mcpsync.jsonc" }"#);
    publish(&sandbox, "2.0.0");
    let base = sandbox.tree("team");

    sandbox.ok("sync");
    assert!(sandbox.read(".mcp.json").contains("1.0.0_"));
    sandbox.ok("pin").says("installed").says("@scope/pkg 1.0.0");
    assert!(starts(&sandbox) && !sandbox.exists("mcpsync.pins"));
    sandbox.ok("check").says("@scope/pkg 1.0.0, installed in");

    sandbox.ok("pin --update").says("1.0.0 -> 2.0.0");
    sandbox.ok("sync");
    assert!(sandbox.read(".mcp.json").contains("2.0.0_"));
    assert_eq!(sandbox.tree("team"), base);
}

#[test]
fn other_runners_and_lists_of_packages_are_understood() {
    let read = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        let server =
            mcp_model::Server::from_json("a", &json!({ "command": words[0], "args": words[1..] }))
                .unwrap()
                .0
                .unwrap();
        let (request, own) = mcp_model::pin::Request::of(&server).unwrap().unwrap();
        json!([request.package(), request.settings.with, own.len()])
    };
    for line in
        ["bunx a.js x", "pnpm dlx a.js x", "npm exec a.js -- --x", "npm exec -y -- a.js --x"]
    {
        assert_eq!(read(line), json!(["a.js", [], 1]), "{line}");
    }
    assert_eq!(read("uvx --with b>=1,<2,c[x,y],d a"), json!(["a", ["b>=1,<2", "c[x,y]", "d"], 0]));
}

#[test]
fn a_forked_lock_is_refused_and_a_lost_python_is_noticed() {
    let sandbox = project(json!({ "command": "uvx", "args": ["--python", ">=3.11", "My_Tool"] }));
    let line = |version: &str| format!("my-tool=={version} --hash=sha256:00\n");
    sandbox.write("~/registry/requirements", line("1.0") + &line("2.0"));
    sandbox.run("pin").exits(1).says("several versions");
    sandbox.write("~/registry/requirements", line("1.0"));
    sandbox.ok("pin");
    assert!(sandbox.read("~/calls").contains("--python-version=3.11"));

    let runtime = sandbox.json("mcpsync.pins/a/pin.json")["runtime"].as_str().unwrap().to_owned();
    sandbox.write(&format!("{RUNTIMES}/{runtime}/pyvenv.cfg"), "home = /gone");
    sandbox.run("check --offline").says("the Python beneath it is gone");
    sandbox.ok("pin").says("installed");
}

#[test]
fn a_relative_data_folder_is_ignored_by_the_launcher_too() {
    let mut sandbox = npx();
    sandbox.set("XDG_DATA_HOME", "relative");
    sandbox.ok("pin");
    sandbox.ok("sync");
    assert!(starts(&sandbox));
}

fn with_install_script() -> Sandbox {
    let sandbox = npx();
    sandbox.edit("~/registry/lock", r#""sha512-dep""#, r#""sha512-dep", "hasInstallScript": true"#);
    sandbox
}

#[test]
fn a_package_that_needs_its_install_script_is_not_pinned() {
    let sandbox = with_install_script();
    sandbox.executable("~/registry/server", "#!/bin/sh\necho 'no native module' >&2; exit 1");
    sandbox.run("pin").exits(1).says("error[install-script]").says("no native module");
    assert!(!sandbox.exists("mcpsync.pins"));
    sandbox.ok("sync");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["command"], "npx");
}

#[test]
fn an_update_that_needs_its_install_script_leaves_the_pin_that_works() {
    let sandbox = with_install_script();
    sandbox.ok("pin").lacks("warning").says("starts without the install script of dep");
    let pinned = sandbox.tree("mcpsync.pins");
    sandbox.edit("~/registry/lock", "1.0.0", "2.0.0");
    sandbox.executable("~/registry/server", "#!/bin/sh\nexit 1");
    sandbox.run("pin --update").exits(1).says("the pin is not kept");
    assert_eq!(sandbox.tree("mcpsync.pins"), pinned);
    sandbox.sync();
    assert!(starts(&sandbox));
}
