//! Bases, patches and origins.
#![cfg(test)]

use camino::Utf8Path;
use mcp_model::layer::{Files, Layers, Resolved, ValuePath};
use mcp_model::{Diagnostic, InvalidManifest, Manifest, Severity};
use serde_json::{Value, json};

struct InMemory<'a>(&'a [(&'a str, Value)]);

impl Files for InMemory<'_> {
    fn read(&mut self, path: &Utf8Path) -> std::io::Result<String> {
        let file = self.0.iter().find(|(name, _)| *name == path);
        Ok(format!("{:#}", file.ok_or(std::io::ErrorKind::NotFound)?.1))
    }
}

/// The first file is the manifest.
fn resolve(files: &[(&str, Value)]) -> Result<Resolved, InvalidManifest> {
    Layers::load(files[0].0.into(), &format!("{:#}", files[0].1), &mut InMemory(files)).resolve()
}

fn over(base: Value, own: Value) -> Result<Resolved, InvalidManifest> {
    resolve(&[
        ("m", json!({ "extends": "team/base", "mcpServers": { "a": own } })),
        ("team/base", json!({ "mcpServers": { "a": base, "b": { "command": "b" } } })),
    ])
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.code().as_str()).collect()
}

#[test]
fn a_patch_merges_maps_replaces_other_keys_and_keeps_the_servers_place() {
    let cases = [
        (
            json!({ "command": "x", "args": ["1", "2"], "cwd": "c", "env": { "A": "1", "B": "2", "C": "3" }, "disabled": true }),
            json!({ "args": ["3"], "cwd": null, "env": { "D": "4", "B": null, "A": "5" }, "enabled": true }),
            json!({ "command": "x", "args": ["3"], "env": { "A": "5", "C": "3", "D": "4" } }),
        ),
        (
            json!({ "url": "u", "headers": { "X-A": "1", "X-B": "2" }, "oauth": { "clientId": "i", "scopes": ["s"] } }),
            json!({ "type": "sse", "headers": { "x-a": "3", "x-b": null }, "oauth": { "scopes": null, "callbackPort": 1 } }),
            json!({ "type": "sse", "url": "u", "headers": { "x-a": "3" }, "oauth": { "clientId": "i", "callbackPort": 1 } }),
        ),
        (
            json!({ "command": "x", "enabledTools": ["t"], "extra": { "codex": { "p": 1, "q": 2 }, "zed": { "r": 3 } } }),
            json!({ "enabledTools": null, "autoApprove": true, "extra": { "codex": { "p": null, "s": 4 }, "zed": null } }),
            json!({ "command": "x", "autoApprove": true, "extra": { "codex": { "q": 2, "s": 4 } } }),
        ),
    ];
    for (base, patch, expected) in cases {
        let resolved = over(base, patch).unwrap();
        assert_eq!(resolved.manifest.servers[0].to_json().to_string(), expected.to_string());
        assert_eq!(resolved.diagnostics, []);
    }
}

#[test]
fn a_mistake_in_a_patch_is_reported_at_its_place() {
    for patch in [json!({ "args": 1 }), json!({ "type": "http" }), json!({ "command": null })] {
        let error = over(json!({ "command": "x" }), patch).unwrap_err();
        assert!(error.to_string().starts_with("m:5:"), "{error}");
    }
    let error = over(json!({ "command": "x" }), json!({ "headers": { "A": "1" } })).unwrap_err();
    assert!(error.to_string().starts_with("m:5:7:"), "{error}");
    assert_eq!(codes(&error.into_diagnostics()), ["misplaced-key"]);
}

#[test]
fn a_bases_patch_can_neither_approve_tools_nor_hide_that_it_tried() {
    let patch = json!({ "autoApprove": true, "allow": ["approval-ignored"] });
    let resolved = resolve(&[
        ("m", json!({ "extends": ["low", "high"] })),
        ("low", json!({ "mcpServers": { "a": { "command": "x" } } })),
        ("high", json!({ "mcpServers": { "a": patch } })),
    ])
    .unwrap();
    assert_eq!(resolved.manifest.servers[0].to_json(), json!({ "command": "x" }));
    assert_eq!(codes(&resolved.diagnostics), ["approval-ignored"]);
    let warning = &resolved.diagnostics[0];
    assert_eq!((warning.file().unwrap().as_str(), warning.position().unwrap().line()), ("high", 4));
}

#[test]
fn an_override_holds_when_two_bases_share_a_base() {
    let resolved = resolve(&[
        ("m", json!({ "extends": ["x", "y"] })),
        ("x", json!({ "extends": "z", "mcpServers": { "a": { "command": "from-x" } } })),
        ("y", json!({ "extends": "z" })),
        ("z", json!({ "mcpServers": { "a": { "command": "from-z" } } })),
    ])
    .unwrap();
    assert_eq!(resolved.manifest.servers[0].to_json(), json!({ "command": "from-x" }));
    assert_eq!(resolved.origins.files_of("a"), ["x"]);
}

#[test]
fn a_replacement_inherits_each_restriction_that_it_does_not_set_to_null() {
    let hides = json!({ "disabledTools": ["rm"] });
    let offers = json!({ "enabledTools": ["ls", "get_*"] });
    let placed = json!({ "targets": ["codex"], "enabled": false, "groups": ["db"] });
    for (lower, mut higher, mut expected) in [
        (&hides, json!({}), hides.clone()),
        (&hides, json!({ "disabledTools": [] }), hides.clone()),
        (&hides, json!({ "disabledTools": ["mv"] }), json!({ "disabledTools": ["mv", "rm"] })),
        (&hides, json!({ "disabledTools": null }), json!({})),
        (&offers, json!({}), offers.clone()),
        (&offers, json!({ "enabledTools": ["get_a"] }), json!({ "enabledTools": ["get_a"] })),
        (&offers, json!({ "enabledTools": null }), json!({})),
        (&placed, json!({}), placed.clone()),
        (&placed, json!({ "targets": null, "enabled": true, "groups": null }), json!({})),
        (&json!({ "args": ["x"], "env": { "A": "1" } }), json!({}), json!({})),
    ] {
        let mut lower = lower.clone();
        lower["command"] = "old".into();
        higher["command"] = "new".into();
        expected["command"] = "new".into();
        let resolved = over(lower, higher.clone()).unwrap();
        assert_eq!(resolved.manifest.server("a").unwrap().to_json(), expected, "{higher}");
        assert_eq!(resolved.diagnostics, []);
    }
}

#[test]
fn a_replacement_gets_a_hidden_tool_only_if_allow_accepts_that() {
    for mut lower in [json!({ "disabledTools": ["rm"] }), json!({ "enabledTools": ["ls"] })] {
        lower["command"] = "old".into();
        let mut higher = json!({ "command": "new", "enabledTools": ["ls", "rm"] });
        let resolved = over(lower.clone(), higher.clone()).unwrap();
        let server = resolved.manifest.server("a").unwrap();
        assert!(server.offers_tool("ls") && !server.offers_tool("rm"));
        assert_eq!(codes(&resolved.diagnostics), ["restriction-dropped"]);

        higher["allow"] = json!(["restriction-dropped"]);
        let resolved = over(lower, higher).unwrap();
        assert!(resolved.manifest.server("a").unwrap().offers_tool("rm"));
    }
}

#[test]
fn each_value_is_traced_to_its_file_and_line() {
    let base = json!({ "command": "x", "env": { "A": "1", "B": "2" }, "targets": ["p"] });
    let resolved = over(base, json!({ "env": { "B": "3" }, "targets": "q" })).unwrap();
    let keys: [&[&str]; 4] = [&["env", "B"], &["env", "A"], &["targets", "0"], &["cwd"]];
    let origins = resolved.origins.locate(&keys.map(|keys| ValuePath::in_server("a", keys)));
    let places: Vec<_> = origins
        .iter()
        .map(|origin| origin.as_ref().map(|origin| (origin.file.as_str(), origin.position.line())))
        .collect();
    assert_eq!(places, [Some(("m", 6)), Some(("team/base", 6)), Some(("m", 8)), None]);
}

#[test]
fn manifest_dir_is_the_folder_of_the_file_that_has_the_value() {
    let resolved =
        over(json!({ "command": "${manifest:dir}/x" }), json!({ "cwd": "${D:-${manifest:dir}}" }));
    assert_eq!(
        resolved.unwrap().manifest.servers[0].to_json(),
        json!({ "command": "${workspaceFolder}/team/x", "cwd": "${D:-${workspaceFolder}}" })
    );
    let (snippet, _) =
        Manifest::parse("m".into(), r#"{"a": {"command": "${manifest:dir}"}}"#).unwrap();
    assert_eq!(snippet.servers[0].to_json(), json!({ "command": "${manifest:dir}" }));
}

#[test]
fn a_null_that_extra_cannot_pass_on_gets_a_note() {
    let base = json!({ "command": "x", "extra": { "codex": { "p": null, "q": [null], "r": 1 } } });
    let resolved = over(base, json!({})).unwrap();
    assert_eq!(codes(&resolved.diagnostics), ["null-ignored", "null-ignored"]);
    assert_eq!(resolved.diagnostics[0].severity(), Severity::Note);
    assert_eq!(
        resolved.manifest.servers[0].to_json()["extra"],
        json!({ "codex": { "q": [], "r": 1 } })
    );
}
