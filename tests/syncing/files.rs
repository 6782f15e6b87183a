//! Files as people save them, and files that must not be written.

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const GEMINI: &str = ".gemini/settings.json";
const CODEX: &str = ".codex/config.toml";

fn one() -> Value {
    json!({ "né": { "command": "a", "env": { "N": "1", "ON": "true" } } })
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_way_to_save_a_manifest_gives_the_same_result() {
    let entry = r#""né": { "command": "a", "env": { "N": "1", "ON": "true" } }"#;
    let clean = format!("{{\n  \"mcpServers\": {{\n    {entry}\n  }}\n}}\n");
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replacen('\n', "\r\n", 2),
        format!("\u{feff}{clean}"),
        clean.replace("  ", "\t"),
        clean.replace('\n', ""),
        format!("// note\n{}", clean.replacen(" }\n", ", }, /* c */\n", 1)),
        format!("{{ {entry} }}"),
        clean.replace("mcpServers", "servers"),
        clean.replace("\"1\"", "1").replace("\"true\"", "true"),
    ];
    for name in ["mcpsync.jsonc", ".mcp.json"] {
        for bytes in texts.iter().map(|text| text.clone().into_bytes()).chain([utf16(&clean)]) {
            let sandbox = Sandbox::new();
            sandbox.write(name, &bytes);
            sandbox.ok("sync --target gemini");
            assert_eq!(
                sandbox.json(GEMINI)["mcpServers"],
                one(),
                "{}",
                String::from_utf8_lossy(&bytes)
            );
        }
        let sandbox = Sandbox::new();
        sandbox.write(name, " \n");
        sandbox.run("sync --target gemini").exits(2).says("empty");
    }
}

#[test]
fn a_clients_file_only_gains_bytes_and_gets_its_own_back() {
    let cases: [(&str, Vec<u8>, &str); 15] = [
        (GEMINI, "".into(), ""),
        (GEMINI, "{}".into(), ""),
        (GEMINI, "{\"mcpServers\":{\"z\":{\"command\":\"z\"}},\"n\":1.0}".into(), ""),
        (GEMINI, "{\r\n\t// c\n\t\"mcpServers\": {\r\n\t}\r\n}".into(), ""),
        (GEMINI, "{ \"a\": 1, }".into(), "since the file has a trailing comma"),
        (GEMINI, "\u{feff}{}".into(), "since the file has a byte order mark"),
        (GEMINI, utf16("{\r\n}\r\n"), "since the file is UTF-16"),
        (GEMINI, "{ \"z\": { \"command\": \"z\" } }".into(), "stand at the top level"),
        (
            GEMINI,
            "{ \"servers\": { \"z\": { \"command\": \"z\" } } }".into(),
            "stand under `servers`",
        ),
        (CODEX, "".into(), ""),
        (CODEX, "\u{feff}model = 'x'".into(), ""),
        (CODEX, "[\"mcp_servers\" . 'z']\r\ncommand = 'z'\r\n".into(), ""),
        (CODEX, "mcp_servers.z.command = 'z'\n".into(), ""),
        (CODEX, "[mcp_servers]\nz = { command = 'z' }\n".into(), ""),
        (CODEX, "[mcp_servers.z.env]\nA = 'b'\n[tui]\n[mcp_servers.z]\ncommand = 'z'\n".into(), ""),
    ];
    for (file, original, warning) in cases {
        let targets = [if file == CODEX { "codex" } else { "gemini" }];
        let sandbox = Sandbox::with(&targets, one());
        sandbox.write(file, &original);
        let run = sandbox.ok("sync");
        assert_eq!(run.says(warning).stderr.contains("warning"), !warning.is_empty(), "{run}");
        let mut added = sandbox.tree("")[file].clone().into_iter();
        assert!(original.iter().all(|byte| added.any(|kept| kept == *byte)));
        sandbox.ok("sync --check");
        sandbox.manifest(&targets, json!({}));
        sandbox.ok("sync");
        assert_eq!(sandbox.tree("")[file], original);
    }
}

#[test]
fn what_cannot_be_edited_safely_is_refused_by_its_cause() {
    let cases: [(&str, Vec<u8>, &str); 6] = [
        (CODEX, "mcp_servers = { z = { command = 'z' } }\n".into(), "inline"),
        (CODEX, "[a]\n[a]\n".into(), "config.toml:2:"),
        (GEMINI, "{\"mcpServers\":{},\"mcpServers\":{}}".into(), "defined twice"),
        (GEMINI, "{\"mcpServers\":[]}".into(), "not an object"),
        (GEMINI, b"{\"a\":\"\xe9\"}".into(), "not valid UTF-8"),
        (GEMINI, format!("{{\"a\":{}", "[".repeat(100_000)).into(), "128"),
    ];
    for (file, original, cause) in cases {
        let sandbox = Sandbox::with(&["codex", "gemini"], one());
        sandbox.write(file, &original);
        sandbox.run("sync").exits(1).says(cause).says("added né");
        assert_eq!(sandbox.tree("")[file], original);
    }
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    for (file, code) in [(".mcp.json", 1), ("mcpsync.jsonc", 2)] {
        let sandbox = Sandbox::with(&["claude"], one());
        std::fs::File::create(sandbox.path(file)).unwrap().set_len((256 << 20) + 1).unwrap();
        sandbox.run("sync").exits(code).says("error[limit]").says("256 MiB");
    }
}

#[test]
fn a_diff_masks_what_the_user_pasted() {
    let sandbox = Sandbox::with(&["claude"], one());
    let entry =
        json!({ "command": "b", "args": ["--pin", "hunter2"], "env": { "ODD": "hunter3" } });
    sandbox
        .write(".mcp.json", json!({ "key": "hunter4", "mcpServers": { "né": entry } }).to_string());
    sandbox.ok("sync --dry-run --force").says("--pin").lacks("hunter");
    sandbox.run("sync --dry-run --json").exits(1).lacks("hunter");
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_and_a_mode_are_kept() {
        let sandbox = Sandbox::with(&["claude"], one());
        sandbox.write("shared/real.json", "{}");
        fs::set_permissions(sandbox.path("shared/real.json"), Permissions::from_mode(0o640))
            .unwrap();
        symlink("shared/real.json", sandbox.path(".mcp.json")).unwrap();
        sandbox.sync();
        assert!(sandbox.path(".mcp.json").is_symlink());
        assert_eq!(sandbox.json("shared/real.json")["mcpServers"], one());
        assert_eq!(
            sandbox.path("shared/real.json").metadata().unwrap().permissions().mode() & 0o777,
            0o640
        );
    }

    #[test]
    fn no_link_may_lead_out_of_the_project() {
        for (link, target, code) in [
            (".mcp.json", "../home/new.json", 1),
            (".gemini", "../home", 1),
            ("mcpsync.lock", "../home/x", 2),
        ] {
            let sandbox = Sandbox::with(&["claude", "gemini"], one());
            symlink(target, sandbox.path(link)).unwrap();
            sandbox.run("sync").exits(code).says("leads out of the project");
            assert!(sandbox.tree("~/").keys().all(|name| name.starts_with(".local")));
        }
    }

    #[test]
    fn a_read_only_file_is_refused() {
        let sandbox = Sandbox::with(&["claude"], one());
        sandbox.write(".mcp.json", "{}");
        fs::set_permissions(sandbox.path(".mcp.json"), Permissions::from_mode(0o444)).unwrap();
        sandbox.run("sync").exits(1).says("read-only");
        assert_eq!(sandbox.read(".mcp.json"), "{}");
    }
}

#[test]
fn a_toml_file_past_a_limit_is_refused_and_the_limit_is_named() {
    let many_values = format!("list = [{}]", "0,".repeat(400_000));
    let long_text = "# comment\n".repeat(900_000);
    for (text, limit) in [(many_values, "400000 keys and values"), (long_text, "8 MiB")] {
        let sandbox = Sandbox::with(&["codex"], json!({ "a": { "command": "a" } }));
        sandbox.write(".codex/config.toml", &text);
        sandbox.run("sync").exits(1).says("error[limit]").says(limit);
        assert!(sandbox.read(".codex/config.toml") == text);
    }
}
