//! What a cloned project can do through pins, `envFile`, `forEach` and `serve`.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{MetadataExt, chown, symlink};

use serde_json::{Value, json};

use crate::support::sandbox::{BINARY, Run, Sandbox};

const PRIVATE: &str = "kept_private";
const PIN: &str = "mcpsync.pins/a/pin.json";
const LOCK: &str = "mcpsync.pins/a/package-lock.json";
const PROJECTS: &str = "mcpsync.pins/a/projects.json";
const LEAVES_A_MARK: &str = "#!/bin/sh\necho > \"$HOME/ran\"\n";

const NPM: &str = r#"#!/bin/sh
case $1 in
  install) cp "$HOME/lock" package-lock.json;;
  ci) mkdir -p node_modules/.bin && cp "$0" node_modules/.bin/tool;;
esac"#;

fn project(server: Value) -> Sandbox {
    let mut sandbox = Sandbox::with(&["claude"], json!({ "a": server }));
    sandbox.executable("~/bin/npm", NPM);
    sandbox.executable("~/bin/node", "#!/bin/sh\necho v22.1.0");
    sandbox.executable("~/bin/uv", LEAVES_A_MARK);
    let path = format!("{}:{}", sandbox.path("~/bin").display(), std::env::var("PATH").unwrap());
    sandbox.set("PATH", path);
    publish(&sandbox, "1.0.0");
    sandbox
}

fn publish(sandbox: &Sandbox, version: &str) {
    let own = json!({ "version": version, "integrity": "sha512-a", "bin": { "tool": "a.js" } });
    sandbox.write("~/lock", json!({ "packages": { "node_modules/pkg": own } }).to_string());
}

fn npx() -> Sandbox {
    project(json!({ "command": "npx", "args": ["pkg"] }))
}

fn with_env_file(file: &str) -> Sandbox {
    Sandbox::with(
        &["claude"],
        json!({ "a": { "command": "printenv", "args": ["KEY"], "envFile": file } }),
    )
}

fn shell(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.finish(sandbox.program("sh").args(["-c", line, BINARY]), "")
}

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    let path = sandbox.path(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if path.is_file() {
        fs::remove_file(&path).unwrap();
    }
    symlink(sandbox.path(target), path).unwrap();
}

fn record_projects(sandbox: &Sandbox, path: &str, files: &[String]) {
    let projects: Value =
        files.iter().map(|file| json!({ "file": file, "probe": "pass" })).collect();
    sandbox.write(path, json!({ "version": 1, "request": {}, "projects": projects }).to_string());
}

#[test]
fn no_pin_is_written_or_deleted_through_a_linked_folder() {
    for (folder, target) in [("mcpsync.pins", ".git"), ("mcpsync.pins/a", "~/other")] {
        let sandbox = npx();
        sandbox.write(&format!("{target}/package.json"), "mine");
        sandbox.write(&format!("{target}/a/package.json"), "mine");
        link(&sandbox, folder, target);
        let before = sandbox.tree(target);
        sandbox.run("pin").exits(1).says("is a link");
        sandbox.run("pin --remove").exits(2).says("is a link");
        sandbox.feed(&["pin", "--remove", ""], "").exits(2);
        assert_eq!(sandbox.tree(target), before);
    }
}

#[test]
fn a_linked_pin_file_is_not_replaced_and_remove_deletes_only_the_link() {
    for target in [".git/config", "~/.pgpass", "README.md"] {
        let sandbox = npx();
        sandbox.write(target, PRIVATE);
        link(&sandbox, "mcpsync.pins/a/package.json", target);
        sandbox.run("pin").exits(1).says("package.json is a link").lacks(PRIVATE);
        assert!(!sandbox.exists(LOCK) && !sandbox.exists(PIN));
        link(&sandbox, PIN, "nowhere");
        sandbox.ok("pin --remove").says("unpinned");
        assert!(!sandbox.exists("mcpsync.pins"));
        assert_eq!(sandbox.read(target), PRIVATE);
    }
}

#[test]
fn a_pin_is_read_through_a_link_only_within_the_repository() {
    let sandbox = npx();
    sandbox.ok("pin");
    sandbox.write("shared.json", sandbox.read(PIN));
    link(&sandbox, PIN, "shared.json");
    sandbox.ok("pin").says("up to date");
    sandbox.ok("check --offline").says("pkg 1.0.0");

    let private = sandbox.read(PIN).replace("\"tool\"", &format!("\"{PRIVATE}\""));
    for target in ["~/pin.json", ".git/pin.json", ".GIT/pin.json"] {
        sandbox.write(target, &private);
        link(&sandbox, PIN, target);
        for (line, code) in [("sync", 2), ("list", 2), ("check --offline", 2), ("pin", 1)] {
            sandbox.run(line).exits(code).says("none of the repository's files").lacks(PRIVATE);
        }
    }
    assert!(!sandbox.exists(".mcp.json"));

    link(&sandbox, PIN, "shared.json");
    sandbox.write("~/other", json!({ "packages": { PRIVATE: {} } }).to_string());
    link(&sandbox, LOCK, "~/other");
    sandbox.run("pin").exits(1).says("package-lock.json is a link").lacks(PRIVATE);
}

#[test]
fn the_users_own_pins_may_be_links_into_their_dotfiles() {
    let sandbox = npx();
    sandbox.write("~/.config/mcpsync/mcpsync.jsonc", sandbox.read("mcpsync.jsonc"));
    sandbox.ok("pin --user");
    let pin = format!("~/.config/mcpsync/{PIN}");
    sandbox.write("~/dotfiles/pin.json", sandbox.read(&pin));
    link(&sandbox, &pin, "~/dotfiles/pin.json");
    sandbox.ok("check --offline --user").says("pkg 1.0.0");
}

#[test]
fn a_pin_file_that_is_a_pipe_or_huge_is_refused() {
    let sandbox = npx();
    sandbox.ok("pin");
    shell(&sandbox, &format!("rm {LOCK} && mkfifo {LOCK}")).exits(0);
    sandbox.run("check --offline").says("not a regular file");
    sandbox.run("pin --update").exits(1).says("not a regular file");
    fs::File::create(sandbox.path(PIN)).unwrap().set_len(17 << 20).unwrap();
    sandbox.run("list").exits(2).says("limit of 16 MiB");
    sandbox.run("pin").exits(1).says("limit of 16 MiB");
}

#[test]
fn a_lock_cannot_place_a_package_outside_its_runtime() {
    let sandbox = npx();
    sandbox.ok("pin");
    for path in ["../out", "/out", "node_modules/../../out"] {
        let mut lock = sandbox.json("~/lock");
        lock["packages"][path] = json!({ "version": "1.0.0", "integrity": "sha512-a" });
        sandbox.write(LOCK, lock.to_string());
        sandbox.run("pin").exits(1).says("outside node_modules");
    }
}

#[test]
fn no_option_reaches_uv_through_an_override_or_a_comment() {
    let server = |pin| json!({ "command": "uvx", "args": ["--python=3.12", "pkg"], "pin": pin });
    for overrides in [json!({ "-r ": "/file" }), json!({ "dep": "1\n-r /file" })] {
        let sandbox = project(server(json!({ "overrides": overrides })));
        sandbox.run("pin").exits(1).says("not a package with a version");
        assert!(!sandbox.exists("~/ran"));
    }
    let sandbox = project(server(json!({})));
    let request = json!({ "ecosystem": "pypi", "spec": "pkg", "python": "3.12" });
    let record =
        json!({ "version": 1, "request": request, "runtime": "pypi/pkg/1_0", "bin": "pkg" });
    sandbox.write(PIN, record.to_string());
    for comment in ["# a\r", "# a \\\n"] {
        let lock = format!("pkg==1 --hash=sha256:0\n{comment}-r /file\n");
        sandbox.write("mcpsync.pins/a/requirements.txt", lock);
        sandbox.run("pin").exits(1).says("an address or an option");
    }
    assert!(!sandbox.exists("~/ran"));
}

#[test]
fn pins_belong_to_the_projects_owner() {
    let sandbox = npx();
    // This succeeds only for root. For anyone else the project stays their own.
    let _ = chown(&sandbox.root, Some(4321), Some(4321));
    let owner = |path: &str| sandbox.path(path).metadata().unwrap().uid();
    for version in ["1.0.0", "2.0.0"] {
        publish(&sandbox, version);
        sandbox.ok("pin --update").says(version);
        for path in ["mcpsync.pins", "mcpsync.pins/a", PIN, LOCK] {
            assert_eq!(owner(path), owner(""), "{path}");
        }
    }
}

#[test]
fn an_env_file_that_is_a_pipe_is_opened_only_to_start_the_server() {
    let sandbox = with_env_file(".env");
    shell(&sandbox, "mkfifo .env").exits(0);
    sandbox.ok("check --offline").says("is a pipe");
    shell(&sandbox, r#"echo KEY=served > .env & "$0" run a"#).exits(0).says("served");
    shell(&sandbox, r#"echo KEY=piped | "$0" env import /dev/stdin"#).exits(0);
    sandbox.ok("env get KEY").says("piped");
    sandbox.run("run a").exits(1).says("no program opened the pipe for writing within 5 s");
}

#[test]
fn an_env_file_that_is_a_device_or_huge_is_refused() {
    let sandbox = with_env_file("/dev/zero");
    for line in ["check --offline", "run a"] {
        sandbox.run(line).exits(1).says("neither a file nor a pipe");
    }
    sandbox.run("env import /dev/zero").exits(2).says("limit of 16 MiB");
    with_env_file("/dev/null").ok("check --offline");

    let sandbox = with_env_file(".env");
    fs::File::create(sandbox.path(".env")).unwrap().set_len(17 << 20).unwrap();
    sandbox.run("check --offline").exits(1).says("limit of 16 MiB");
}

#[test]
fn an_env_file_is_never_quoted_and_nor_is_a_value_in_its_path() {
    let sandbox = with_env_file(".env");
    sandbox.write("~/.pgpass", format!("{PRIVATE}=1\ndb:5432:*:me:{PRIVATE}\n"));
    link(&sandbox, ".env", "~/.pgpass");
    for line in ["check --offline", "check --offline --json", "run a", "env import .env"] {
        sandbox.run(line).says("line 2 of").lacks(PRIVATE);
    }
    let mut sandbox = with_env_file("${TOKEN}");
    sandbox.set("TOKEN", PRIVATE);
    sandbox.run("check --offline --json").exits(1).says("no file ${TOKEN}").lacks(PRIVATE);
}

#[test]
fn looking_for_projects_runs_nothing_from_the_repository() {
    let mut sandbox = Sandbox::new();
    shell(&sandbox, "git init --quiet").exits(0);
    let server = json!({ "command": "git", "env": { "PATH": "bin" }, "forEach": "tsconfig" });
    sandbox.write(
        "app/mcpsync.jsonc",
        json!({ "targets": ["claude"], "mcpServers": { "a": server } }).to_string(),
    );
    sandbox.write("app/web/tsconfig.json", "{}");
    sandbox.write("beside/tsconfig.json", "{}");
    sandbox.executable("app/bin/git", LEAVES_A_MARK);
    // These make git take `app` for a repository.
    sandbox.write("app/HEAD", "ref: refs/heads/main\n");
    sandbox.write("app/objects/keep", "");
    sandbox.write("app/refs/keep", "");
    sandbox.write(
        "app/config",
        "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = bin/git\n",
    );
    let inherited = std::env::var("PATH").unwrap();
    for first in ["/nowhere", "bin", "app/bin", sandbox.path("app/bin").to_str().unwrap()] {
        sandbox.set("PATH", format!("{first}:{inherited}"));
        let projects =
            &sandbox.ok("-C app check --offline --json").json()["servers"][0]["projects"];
        assert!(!sandbox.exists("~/ran"), "{first}");
        assert_eq!(projects.as_array().unwrap().len(), 1);
        assert_eq!(projects[0]["file"], "web/tsconfig.json");
    }
}

#[test]
fn a_tsconfig_that_is_a_pipe_a_loop_or_outside_fails_unquoted() {
    let for_each = json!({ "projects": ["out", "pipe", "loop"] });
    let sandbox = project(json!({ "command": "true", "forEach": for_each }));
    sandbox.write("~/private.json", format!("{{\n\"{PRIVATE}\": 1, \"{PRIVATE}\": {PRIVATE} }}"));
    link(&sandbox, "out/tsconfig.json", "~/private.json");
    link(&sandbox, "loop/tsconfig.json", "loop/tsconfig.json");
    shell(&sandbox, "mkdir pipe && mkfifo pipe/tsconfig.json").exits(0);
    sandbox
        .ok("check --offline")
        .says("whose line 2")
        .says("not a regular file")
        .says("loop/tsconfig.json: fail")
        .lacks(PRIVATE);
}

#[test]
fn recorded_projects_stay_inside_the_project_and_within_a_limit() {
    let sandbox =
        project(json!({ "command": "true", "args": ["x ".repeat(50_000)], "forEach": "tsconfig" }));
    for file in ["../other/tsconfig.json", "/other/tsconfig.json"] {
        record_projects(&sandbox, PROJECTS, &[file.to_owned()]);
        sandbox.run("sync").exits(2).says("projects.json is not understood");
    }
    let many: Vec<_> = (0..1000).map(|number| format!("p{number}/tsconfig.json")).collect();
    record_projects(&sandbox, PROJECTS, &many);
    sandbox.run("list").exits(2).says("limit of 16 MiB");
}

#[test]
fn serve_starts_nothing_and_opens_no_env_file() {
    let sandbox =
        project(json!({ "command": "./server", "args": ["${TOKEN}"], "envFile": ".env" }));
    sandbox.executable("server", LEAVES_A_MARK);
    shell(&sandbox, "mkfifo .env").exits(0);
    let mut client = crate::support::servers::Client::of(sandbox.program(BINARY).arg("serve"));
    client.initialize();
    for (name, arguments) in
        [("list_servers", json!({})), ("explain_server", json!({ "name": "a" }))]
    {
        let reply = client.ask("tools/call", json!({ "name": name, "arguments": arguments }));
        assert_eq!(reply["result"]["isError"], false, "{reply}");
    }
    assert!(!sandbox.exists("~/ran"));
}

#[test]
fn a_killed_write_of_the_store_leaves_no_value_that_git_would_add() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.gitignore", "sessions.json\n");
    sandbox.write(".env", format!("KEY={PRIVATE}{}", "x".repeat(9000)));
    // The system ends a process that writes past this size.
    shell(&sandbox, r#"ulimit -c 0; ulimit -f 2; exec "$0" env import .env"#).exits(-1);
    assert_eq!(sandbox.files_with(PRIVATE).len(), 2);
    shell(&sandbox, &format!("cd && git init -q && git add -A && git grep --cached -l {PRIVATE}"))
        .exits(1);
    sandbox.ok("env import .env");
    assert_eq!(sandbox.files_with(PRIVATE), [".env", ".local/share/mcpsync/sessions.json"]);
}
