//! `mcpsync search`, `add NAMESPACE/NAME` and `server.json`.

use mcpsync_mock::{Exchange, listen};
use serde_json::{Value, json};

use crate::adopting::pasted::manifest_from;
use crate::support::sandbox::Sandbox;

fn entry(name: &str, version: &str, status: &str) -> Value {
    let package = json!({ "registryType": "npm", "identifier": "db", "version": version, "transport": { "type": "stdio" } });
    let remote = json!({ "type": "streamable-http", "url": "https://h/mcp" });
    json!({
        "server": { "name": name, "description": "A \u{1b}[2J database", "version": version, "packages": [package], "remotes": [remote] },
        "_meta": { "io.modelcontextprotocol.registry/official": { "status": status } },
    })
}

fn serve(exchange: Exchange) {
    let page = |name: &str, next: &str| json!({ "servers": [entry(name, "2", "active")], "metadata": { "nextCursor": next } });
    let reply = match exchange.path.split('?').next().unwrap().strip_prefix("/team/v0.1/servers") {
        _ if exchange.header("authorization") != "Bearer hunter2" => {
            return exchange.start(401, &[]);
        }
        Some("") if exchange.field("search") == "/partly" => return exchange.start(500, &[]),
        Some("") if exchange.field("search") == "endless" => page("com.one/db", "again"),
        Some("") if exchange.field("search").contains("junk") => json!("<html>"),
        Some("") if exchange.field("cursor") == "a&b" => page("com.two/db", ""),
        Some("") => page("com.one/db", "a&b"),
        Some("/com.one%2Fdb/versions/latest" | "/com.one%2Fdb/versions/3") => {
            entry("com.one/db", "2", "active")
        }
        Some("/com.one%2Fdb/versions/1%2Ba") => entry("com.one/db", "1+a", "deprecated"),
        Some("/com.one%2Fdb/versions/0") => entry("com.one/db", "0", "deleted"),
        _ => return exchange.start(404, &[]),
    };
    exchange.json(200, &[], &reply);
}

#[test]
fn a_private_registry_is_searched_and_added_from() {
    let mut sandbox = Sandbox::with(&["claude"], json!({}));
    let before = sandbox.tree("");
    sandbox.run("add com.one/db").exits(2).says("cannot be reached");
    sandbox.set("MCPSYNC_REGISTRY", listen(serve).unwrap() + "/team/");
    sandbox.run("search db").exits(2).says("MCPSYNC_REGISTRY_TOKEN");
    sandbox.set("MCPSYNC_REGISTRY_TOKEN", "hunter2");
    sandbox.ok("search db").says("com.one/db").says("com.two/db").lacks("\u{1b}");
    sandbox.ok("search partly").says("com.one/db").says("may be missing");
    sandbox.ok("search endless").says("com.one/db");
    for (line, cause) in [
        ("add db", "com.one/db, com.two/db"),
        ("add com.one/db@0", "deleted"),
        ("add com.one/db@3", "other than"),
        ("add com.one/nope", "no such server"),
        ("add com.one/db --via oci", "`--via npm`, `--via remote`"),
        ("search junk", "no list"),
    ] {
        sandbox.run(line).exits(2).says(cause).lacks("hunter2");
    }
    assert_eq!(sandbox.tree(""), before);

    sandbox.ok("add com.one/db@1+a --via npm").says("deprecated").says("db@1+a");
    sandbox.set("PATH", "");
    sandbox.ok("add other com.one/db").says("remote was taken");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["other"]["url"], "https://h/mcp");
}

#[test]
fn a_server_json_gives_the_command_that_its_author_meant() {
    let named = |name: &str, value: &str| json!({ "type": "named", "name": name, "value": value });
    let word = |value: &str| json!({ "type": "positional", "value": value });
    let optional_secret =
        json!({ "name": "KEY", "isSecret": true, "description": "From the site" });
    for (package, entry) in [
        (
            json!({ "registryType": "oci", "identifier": "acme/x", "runtimeArguments": [word("run"), named("-i", "true"), named("--rm", "true"), word("acme/x"), word("serve")] }),
            json!({ "command": "docker", "args": ["run", "-i", "--rm", "acme/x:1", "serve"] }),
        ),
        (
            json!({ "registryType": "npm", "identifier": "x", "registryBaseUrl": "https://npm.corp.test", "runtimeArguments": [named("-v", "/a:/b")] }),
            json!({ "command": "npx", "args": ["-y", "x@1"], "env": { "npm_config_registry": "https://npm.corp.test/" } }),
        ),
        (
            json!({ "registryType": "pypi", "identifier": "x", "runtimeHint": "python", "registryBaseUrl": "https://pypi.org", "runtimeArguments": [named("--from", "x[mcp]"), word("x-mcp")] }),
            json!({ "command": "uvx", "args": ["--from", "x[mcp]==1", "x-mcp"] }),
        ),
        (
            json!({ "registry_type": "npm", "identifier": "x", "environment_variables": [optional_secret], "package_arguments": [
                { "type": "named", "name": "--stdio", "isRequired": true },
                { "type": "named", "name": "--allow-write", "default": false },
                { "type": "named", "name": "--dir", "isRequired": true },
            ] }),
            json!({ "command": "npx", "args": ["-y", "x@1", "--stdio", "--dir", "${NEXT_JS_DIR}"], "env": { "KEY": "${KEY:-}" } }),
        ),
    ] {
        let mut described = json!({ "name": "io.github.a/next.js", "packages": [package] });
        described["packages"][0]["version"] = "1".into();
        assert_eq!(
            manifest_from(&described.to_string())["mcpServers"],
            json!({ "next-js": entry })
        );
    }
}

#[test]
fn the_obvious_server_comes_first_in_a_registry_of_the_real_size() {
    let wanted = [
        ("github", "io.github.github/github-mcp-server"),
        ("postgres", "io.github.zeta/postgres-mcp"),
        ("notion", "com.notion/mcp"),
    ];
    let mut names: Vec<String> = wanted.iter().map(|(_, name)| name.to_string()).collect();
    for number in 3..12_000 {
        let namespace = if number % 12 == 0 { "ai.host" } else { "io.github" };
        let topic =
            ["github-issues", "my-postgres", "notion-notes"].get(number % 61).unwrap_or(&"tool");
        names.push(format!("{namespace}.a{number}/{topic}"));
    }
    names.sort();
    let (count, requests) = std::sync::mpsc::channel();
    let registry = listen(move |exchange| {
        count.send(()).unwrap();
        let matches = names.iter().filter(|name| {
            name.contains(exchange.field("search")) && name.as_str() > exchange.field("cursor")
        });
        let page: Vec<_> = matches.take(100).collect();
        let servers: Value = page.iter().map(|name| entry(name, "1", "active")).collect();
        exchange.json(
            200,
            &[],
            &json!({ "servers": servers, "metadata": { "nextCursor": page.get(99) } }),
        );
    });
    let mut sandbox = Sandbox::new();
    sandbox.set("MCPSYNC_REGISTRY", registry.unwrap());
    for (text, name) in wanted {
        assert_eq!(sandbox.ok(&format!("search {text} --json")).json()["servers"][0]["name"], name);
        assert!(requests.try_iter().count() <= 3);
    }
}

#[test]
fn an_undeclared_label_in_a_plain_value_stays_text() {
    let variables = json!([{ "name": "LOG", "value": "log-{date}" }, { "name": "AUTH", "value": "Bearer {key}", "isSecret": true }]);
    let package = json!({ "registryType": "npm", "identifier": "demo", "version": "1.0.0", "transport": { "type": "stdio" }, "environmentVariables": variables });
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.write(
        "server.json",
        json!({ "name": "com.one/demo", "version": "1.0.0", "packages": [package] }).to_string(),
    );
    sandbox.ok("add server.json");
    let manifest = sandbox.read("mcpsync.jsonc");
    assert!(
        manifest.contains("log-{date}") && manifest.contains("Bearer ${DEMO_KEY}"),
        "{manifest}"
    );
}
