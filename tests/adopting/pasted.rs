//! `mcpsync add` with command lines, install links and stand-ins.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

pub(crate) fn manifest_from(text: &str) -> Value {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.feed(&["add", "-"], text).exits(0);
    sandbox.json("mcpsync.jsonc")
}

#[track_caller]
fn assert_all_give(entry: Value, texts: &[&str]) {
    for text in texts {
        assert_eq!(manifest_from(text)["mcpServers"], json!({ "a": entry }), "{text}");
    }
}

#[test]
fn every_clients_command_line_gives_the_same_server() {
    assert_all_give(
        json!({ "command": "run", "args": ["-y", "x"], "env": { "A": "${B}", "C": "d e" } }),
        &[
            "claude mcp add a -e A=$B 'C=d e' -- run -y x",
            "$ claude mcp add --scope user --env A=\"${B}\" --env=C=d\\ e \\\r\n  --transport stdio a -- run -y x # why",
            "```sh\n# Add it\ncodex mcp add a --env A=$B --env C='d e' run -y x\n```",
            "gemini mcp add \\\r-e A=$B -e \"C=d e\" a run -y x",
            "droid mcp add a \"run -y x\" --env A=$env:B `\n --env 'C=d e'",
            r#"claude mcp add-json a '{"command":"run","args":["-y","x"],"env":{"A":"'"$B"'","C":"d e"}}'"#,
            r#"code --add-mcp "{\"name\":\"a\",\"command\":\"run\",\"args\":[\"-y\",\"x\"],\"env\":{\"A\":\"$B\",\"C\":\"d e\"}}""#,
        ],
    );
    assert_all_give(
        json!({ "type": "http", "url": "https://h/mcp?a=1&b=2", "headers": { "Authorization": "Bearer ${T}" } }),
        &[
            "claude mcp add --transport http a https://h/mcp?a=1&b=2 -H \"Authorization: Bearer $T\"",
            "codex mcp add a --url 'https://h/mcp?a=1&b=2' --bearer-token-env-var T",
            "amp mcp add a --header \"Authorization=Bearer $T\" 'https://h/mcp?a=1&b=2'",
        ],
    );
    assert_all_give(
        json!({ "command": "sh", "args": ["$B $(id)", "${userHome}/x", "C:\\tools"] }),
        &["claude mcp add a -- sh '$B $(id)' ~/x C:\\tools"],
    );
}

#[test]
fn every_form_of_link_gives_the_same_server() {
    const CONFIG: &str = "%7B%22command%22%3A%22a%2Bb%22%7D";
    const WHOLE: &str = "%7B%22name%22%3A%22a%22%2C%22command%22%3A%22a%2Bb%22%7D";
    const BASE64: &str = "eyJjb21tYW5kIjoiYStiIn0%3D";
    let links = [
        format!("vscode:mcp/install?{WHOLE}"),
        format!("https://vscode.dev/redirect?url=vscode:mcp/install?{WHOLE}"),
        format!(
            "https://insiders.vscode.dev/redirect?url=vscode-insiders%3Amcp%2Finstall%3F{}",
            WHOLE.replace('%', "%25")
        ),
        format!(
            "[![Install](https://example.com/badge)](https://vscode.dev/redirect/mcp/install?name=a&config={CONFIG}&quality=insiders)"
        ),
        "https://vscode.dev/redirect/mcp/install?name=a&command=a%2Bb".to_owned(),
        format!("https://cursor.com/en/install-mcp?name=a&config={BASE64}"),
        format!("cursor://anysphere.cursor-deeplink/mcp/install?name=a&config={BASE64}"),
        format!("https://kiro.dev/launch/mcp/add?name=a&amp;config={CONFIG}"),
        format!("kiro://kiro.mcp/add?name=a&config={CONFIG}"),
        format!("lmstudio://add_mcp?name=a&config={BASE64}"),
    ];
    assert_all_give(json!({ "command": "a+b" }), &links.each_ref().map(String::as_str));
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.feed(&["add", "mine", &links[5]], "").exits(0).says(r#"mine: {"command":"a+b"}"#);
    let with_input = r#"vscode:mcp/install?{"name":"a","url":"https://h/${input:team}","inputs":[{"id":"team"}]}"#;
    assert_eq!(manifest_from(with_input)["inputs"][0]["env"], "TEAM");
}

#[test]
fn what_cannot_be_added_is_refused_with_its_reason_and_nothing_is_run() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    let before = sandbox.tree("");
    for (text, reason) in [
        ("claude mcp add a -e A=$(touch ran) -- x", "mcpsync env set NAME --command"),
        ("claude mcp add a -- x \"`touch ran` \"", "runs nothing"),
        ("claude mcp add a -- 'x", "not closed"),
        ("claude mcp add --unheard-of a x", "`--unheard-of`"),
        ("claude mcp add a", "one URL or command"),
        ("https://cursor.com/install-mcp?name=a&config=eyJjb21", "cut off"),
        ("vscode:extension/some.thing", "extension"),
        ("Just install it, and enjoy!", "a `… mcp add` line, an install link or a server.json"),
        ("npm install -g thing", "an install link"),
        ("[mcp_servers.a]\nargs = ['x']", "a server has a `command` or a `url`"),
        ("[mcp_servers.a]\ncommand = ''", "a server has a `command` or a `url`"),
        ("[mcp_servers]", "a server has a `command` or a `url`"),
        ("mcpServers:\n  a:\n    args: [x]", "a server has a `command` or a `url`"),
        ("extensions:\n  a:\n    type: builtin", "a server has a `command` or a `url`"),
    ] {
        sandbox.feed(&["add", "-"], text).exits(2).says(reason);
    }
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_stand_in_becomes_a_declared_variable_and_is_never_stored() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    let line = "claude mcp add db -e TOKEN=your-token-here -- run --url <your db url> --key=YOUR_API_KEY /path/to/files";
    sandbox
        .feed(&["add", "--store", "-"], line)
        .exits(0)
        .says("`mcpsync env set DB_API_KEY`")
        .says("warning[stand-in]");
    let manifest = sandbox.json("mcpsync.jsonc");
    assert_eq!(
        manifest["mcpServers"]["db"]["args"],
        json!(["--url", "${DB_URL}", "--key=${DB_API_KEY}", "/path/to/files"])
    );
    assert_eq!(
        manifest["variables"]["TOKEN"],
        json!({ "description": "What the README of db calls your-token-here", "secret": true })
    );
    assert!(!sandbox.exists("~/.local/share/mcpsync/sessions.json"));
}

#[test]
fn a_snippets_description_bare_variable_and_request_headers_are_kept() {
    let entry = json!({ "description": "Docs", "url": "https://h/mcp", "requestInit": { "headers": { "K": "Bearer $KEY" } } });
    let kept = json!({ "type": "http", "url": "https://h/mcp", "headers": { "K": "Bearer ${KEY}" }, "description": "Docs" });
    assert_all_give(kept, &[&json!({ "mcpServers": { "a": entry } }).to_string()]);
}

#[test]
fn a_link_that_is_cut_off_in_its_inputs_and_a_server_with_no_name_are_added() {
    let link = r#"https://vscode.dev/redirect/mcp/install?name=a&config={"url":"https://h/${input:team}"}&inputs=[{"id":"team","description":"(e.g."#;
    assert_eq!(manifest_from(link)["inputs"][0]["env"], "TEAM");
    assert!(
        manifest_from(r#"{ "url": "https://mcp.acme.com/x" }"#)["mcpServers"]["acme"].is_object()
    );
}

#[test]
fn a_command_with_no_name_is_named_after_its_package() {
    let manifest = manifest_from(r#"{ "command": "npx", "args": ["-y", "@acme/db-mcp@1"] }"#);
    assert!(manifest["mcpServers"]["db-mcp"].is_object());
}

#[test]
fn text_that_only_looks_like_a_stand_in_is_kept() {
    let args = ["(?P<year>.*)", "List<String>", "<b>x</b>", "start-here", "sticker-there"];
    let entry = json!({ "command": "run", "args": args });
    assert_all_give(entry.clone(), &[&json!({ "mcpServers": { "a": entry } }).to_string()]);
}

#[test]
fn of_what_the_user_types_only_text_that_says_your_is_a_stand_in() {
    let sandbox = Sandbox::with(&["claude"], json!({}));
    sandbox.feed(&["add", "a", "--", "run", "<name>", "xxxxxx", "<your-db-url>"], "").exits(0);
    let args = &sandbox.json("mcpsync.jsonc")["mcpServers"]["a"]["args"];
    assert_eq!(*args, json!(["<name>", "xxxxxx", "${A_DB_URL}"]));
}

#[test]
fn every_stand_in_of_a_value_becomes_a_variable() {
    let entry = json!({ "type": "http", "url": "https://h/${A_TEAM}/${A_REPO}?k=${A_KEY}" });
    assert_all_give(entry, &["claude mcp add -t http a 'https://h/YOUR_TEAM/<repo>?k=key_here'"]);
}

#[test]
fn the_shells_folder_is_the_project_root_and_a_wrong_port_is_refused() {
    let entry = json!({ "command": "run", "args": ["${workspaceFolder}"] });
    assert_all_give(entry, &["claude mcp add a -- run $PWD", "claude mcp add a -- run \"${PWD}\""]);
    let sandbox = Sandbox::with(&["claude"], json!({}));
    let line = "claude mcp add -t http --callback-port eighty a https://h/mcp";
    sandbox.feed(&["add", "-"], line).exits(2).says("no port");
}
