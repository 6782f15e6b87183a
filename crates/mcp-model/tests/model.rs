//! The crate through its public API.
#![cfg(test)]

use mcp_model::secret::find;
use mcp_model::*;

type Read<'a> = &'a mut dyn FnMut(&camino::Utf8Path) -> std::io::Result<String>;

struct ReadWith<'a>(Read<'a>);

impl layer::Files for ReadWith<'_> {
    fn read(&mut self, path: &camino::Utf8Path) -> std::io::Result<String> {
        (self.0)(path)
    }
}

fn load_with(
    path: &camino::Utf8Path,
    text: &str,
    read: Read<'_>,
) -> Result<(Manifest, Vec<Diagnostic>), InvalidManifest> {
    let resolved = layer::Layers::load(path, text, &mut ReadWith(read)).resolve()?;
    Ok((resolved.manifest, resolved.diagnostics))
}

fn load(files: &[(&str, &str)]) -> Result<(Manifest, Vec<Diagnostic>), InvalidManifest> {
    load_with(files[0].0.into(), files[0].1, &mut |path| {
        files
            .iter()
            .find(|(name, _)| *name == path)
            .map(|(_, text)| (*text).to_owned())
            .ok_or(std::io::ErrorKind::NotFound.into())
    })
}

fn parse(text: &str) -> (Manifest, Vec<Diagnostic>) {
    load(&[("m", text)]).unwrap()
}

fn pasted(text: &str) -> (Manifest, Vec<Diagnostic>) {
    Manifest::parse("m".into(), text).unwrap()
}

fn error(text: &str) -> Diagnostic {
    load(&[("m", text)])
        .unwrap_err()
        .into_diagnostics()
        .into_iter()
        .find(Diagnostic::is_error)
        .unwrap()
}

fn one_server(entry: &str) -> String {
    format!(r#"{{"mcpServers": {{"a": {entry}}}}}"#)
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.code().as_str()).collect()
}

#[test]
fn the_transport_is_detected() {
    for (entry, expected) in [
        (r#"{"command": "x", "url": "https://h/sse"}"#, Transport::Stdio),
        (r#"{"url": "https://h/SSE/"}"#, Transport::Sse),
        (r#"{"url": "${BASE}/sse"}"#, Transport::Sse),
        (r#"{"url": "https://h/assessments/mcp"}"#, Transport::Http),
        (r#"{"type": "streamable-http", "url": "https://h/sse"}"#, Transport::Http),
        (r#"{"type": "sse", "url": "https://h/mcp"}"#, Transport::Sse),
    ] {
        assert_eq!(pasted(&one_server(entry)).0.servers[0].transport(), expected, "{entry}");
    }
}

#[test]
fn pasted_text_is_only_warned_of_an_unknown_key() {
    let (manifest, warnings) = pasted(&one_server(r#"{"comand": "x"}"#));
    assert!(manifest.servers.is_empty());
    assert_eq!(codes(&warnings), ["transport-unknown", "unknown-key"]);
    assert_eq!(
        (warnings[0].server(), warnings[1].hint()),
        (Some("a"), Some("did you mean `command`?"))
    );
}

#[test]
fn other_layouts_mean_the_same() {
    let clean =
        parse(&one_server(r#"{"command": "x", "args": ["1.10", "true"], "env": {"N": "5"}}"#));
    let entry =
        r#"{"command": "x", "args": [1.10, true], "env": {"N": 5}, "_comment": "c", "cwd": null}"#;
    for text in [
        format!(r#"{{"a": {entry}}}"#),
        format!("\u{feff}{{\"servers\":\r\n{{\"a\": {entry},}}}} // c"),
    ] {
        assert_eq!(parse(&text), clean, "{text}");
    }
}

#[test]
fn invalid_manifests_say_where_and_what_to_do() {
    let deep = one_server(&format!(
        r#"{{"command": "x", "extra": {}{}}}"#,
        "[".repeat(200),
        "]".repeat(200)
    ));
    for (text, code, column) in [
        ("", "syntax", 1),
        (r#"{"a": 1 "b": 2}"#, "syntax", 8),
        (r#"{"version": 2, "mcpServers": 1}"#, "newer-version", 13),
        (r#"{"mcpservers": {"a": {"command": "x"}}}"#, "unknown-key", 2),
        (&one_server(r#"{"command": "x", "command": "y"}"#), "syntax", 39),
        (&one_server(r#"{"command": "x", "args": "a b"}"#), "invalid-value", 47),
        (&one_server(r#"{"type": "http", "command": "x"}"#), "invalid-value", 22),
        (&one_server(r#"{"url": "u", "headers": {"A": "a\r\nB: b"}}"#), "invalid-value", 52),
        (&one_server(r#"{"url": "u", "toolTimeoutSec": 1e99}"#), "invalid-value", 53),
        (&deep, "limit", 173),
        (&"[".repeat(100_000), "limit", 513),
    ] {
        let error = error(text);
        assert_eq!(
            (error.code().as_str(), error.position().unwrap().column()),
            (code, column),
            "{error}"
        );
        assert!(error.hint().is_some());
    }
}

#[test]
fn an_excerpt_masks_secrets() {
    let error = error(&one_server(
        r#"{"env": {"DB_PASSWORD": "hunter"}, "args": ["--token", "abc"] "command": "x"}"#,
    ));
    let excerpt = error.position().unwrap().excerpt();
    assert!(
        excerpt.contains(r#""DB_PASSWORD": "******"}, "args": ["--token", "***"] "command": "x""#),
        "{excerpt}"
    );
    assert_eq!(Position::new("a\nkey = 'mine' oops", 15).excerpt(), "key = '****' ****");
}

#[test]
fn an_extended_file_cannot_smuggle_anything_in() {
    let base = r#"{"allow": ["approval-ignored"], "targets": ["codex"], "mcpServers": {
        "a": {"command": "base"},
        "b": {"command": "x", "autoApprove": true, "allow": ["reserved-passthrough"],
              "extra": {"codex": {"required": true, "HTTP-headers": {}, "trust": true}}}}}"#;
    let own = r#"{"extends": ["./team/base.jsonc"], "mcpServers": {"a": {"command": "own"}}}"#;
    let (manifest, warnings) = load(&[("m", own), ("team/base.jsonc", base)]).unwrap();
    assert_eq!(codes(&warnings), ["approval-ignored", "reserved-passthrough"]);
    assert_eq!(warnings[1].message(), "reserved passthrough key(s) ignored: HTTP-headers, trust");
    assert_eq!(manifest.server("a"), parse(&one_server(r#"{"command": "own"}"#)).0.server("a"));
    let b = manifest.server("b").unwrap();
    assert_eq!((&b.auto_approve, b.extra[0].1.as_map().len()), (&AutoApprove::None, 1));
    assert_eq!(manifest.targets.unwrap(), ["codex"]);
}

#[test]
fn extends_has_limits() {
    let cycle =
        load(&[("m", r#"{"extends": "d/b"}"#), ("d/b", r#"{"extends": "../m"}"#)]).unwrap_err();
    assert_eq!(cycle.to_string(), "d/b:1:13: `extends` forms a cycle through m");
    let chain = |length: usize| {
        load_with("0".into(), r#"{"extends": "1"}"#, &mut |path| {
            let next = path.as_str().parse::<usize>().unwrap() + 1;
            Ok(if next > length {
                "{}".into()
            } else {
                format!(r#"{{"extends": ["{next}", "{next}", "{next}", "{next}"]}}"#)
            })
        })
    };
    assert!(chain(16).is_ok());
    assert!(chain(17).unwrap_err().to_string().contains("deeper than the limit of 16"));
}

#[test]
fn secrets_are_found_by_name_and_shape() {
    let issued = format!("ghp_{}", "a1B2".repeat(9));
    for (name, text, expected) in [
        ("API_KEY", "abc", &["abc"][..]),
        ("PGPASSWORD", "123456", &["123456"]),
        ("Authorization", "Basic dTpw", &["dTpw"]),
        ("--token", "abc", &["abc"]),
        ("", "--api-key=a b", &["a b"]),
        ("-e", "SLACK_TOKEN=abc", &["abc"]),
        ("--header", "Authorization: Bearer abc", &["abc"]),
        ("", "https://u:p%40w@h/mcp?region=eu&apiKey=abc&x=1", &["p%40w", "abc"]),
        ("", "Server=db;Password=abc;User=me", &["abc"]),
        ("HEADERS", r#"{"Authorization": "Bearer abc", "Version": "2022"}"#, &["abc"]),
        ("--config", r#""{\"someApiKey\":\"abc\"}""#, &["abc"]),
        ("", &format!("run {issued} now"), &[&issued]),
        ("", "prod-token-77", &["prod-token-77"]),
        ("", "9f8e7d6c5b4a39281706f5e4d3c2b1a0", &["9f8e7d6c5b4a39281706f5e4d3c2b1a0"]),
        ("ACCOUNT_ID", "9f8e7d6c5b4a39281706f5e4d3c2b1a0", &[]),
        ("AUTH_TOKEN_PATH", "H:/x/bridge-token", &[]),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json", &[]),
        ("MAX_TOKENS", "6000", &[]),
        ("Authorization", "Bearer ", &[]),
        ("-e", "SONAR_TOKEN", &[]),
        ("--no-auth", "serve", &[]),
        ("", "https://auth.example.com:8443/mcp", &[]),
        ("", "@modelcontextprotocol/server-everything@2026.8.31", &[]),
    ] {
        let found: Vec<_> =
            find(name, text).into_iter().map(|secret| &text[secret.range]).collect();
        assert_eq!(found, expected, "{name} {text}");
    }
}
