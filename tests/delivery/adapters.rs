//! One suite for every profile.

use mcp_model::{Manifest, is_reserved_key};
use mcpsync_adapters_core::{Context, Host, Os, Profile, Scope, TargetAdapter};
use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

const FULL: &str = include_str!("../fixtures/full.jsonc");

pub(crate) fn profiles() -> Vec<&'static Profile> {
    [mcpsync_adapters_toml::ALL, mcpsync_adapters_json::ALL, mcpsync_adapters_yaml::ALL].concat()
}

/// The project's scope where the client has one.
pub(crate) fn scope_of(profile: &Profile) -> Scope {
    if profile.locate(Scope::Project, &Host::new(Os::Linux, "/")).is_empty() {
        Scope::User
    } else {
        Scope::Project
    }
}

/// A sandbox with the full manifest, for one client.
struct Case {
    sandbox: Sandbox,
    sync: String,
    manifest: &'static str,
    file: String,
}

impl Case {
    fn new(profile: &Profile) -> Self {
        let mut sandbox = Sandbox::new();
        ["CANARY_PAT", "CANARY_KEY", "CANARY_PORT", "CANARY_PASSWORD"]
            .iter()
            .for_each(|name| sandbox.set(name, "canary-value"));
        let scope = scope_of(profile);
        let (flag, manifest) = if scope == Scope::User {
            (" --user", "~/.config/mcpsync/mcpsync.jsonc")
        } else {
            ("", "mcpsync.jsonc")
        };
        sandbox.write(manifest, FULL);
        let locations = profile.locate(scope, &Host::new(Os::CURRENT, "~"));
        let file = locations
            .into_iter()
            .find(|location| location.may_create_folder)
            .unwrap()
            .path
            .as_str()
            .replace('\\', "/");
        Self { sandbox, sync: format!("sync --target {}{flag}", profile.id()), manifest, file }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn each_client_gets_the_full_manifest_and_no_secret() {
    for profile in profiles() {
        let Case { sandbox, sync, file, .. } = Case::new(profile);
        sandbox.ok(&format!("{sync} --dry-run")).lacks("canary-value");
        let run = sandbox.ok(&sync);
        run.lacks("canary-value");
        assert_eq!(sandbox.files_with("canary-value"), [""; 0]);
        let warnings: String =
            run.stderr.split_inclusive('\n').filter(|line| !line.starts_with(' ')).collect();
        let written = sandbox.read(&file).replace(crate::support::sandbox::BINARY, "[MCPSYNC]");
        let shown = format!("{file}\n{written}\n{warnings}");
        insta::assert_snapshot!(profile.id(), shown);
    }
}

#[test]
fn a_second_sync_writes_nothing() {
    for profile in profiles() {
        let Case { sandbox, sync, file, .. } = Case::new(profile);
        sandbox.ok(&sync).says("added");
        let state = || {
            // The stamp is mcpsync's own note that there was nothing to do.
            let mut home = sandbox.tree("~/");
            home.retain(|name, _| !name.ends_with("/stamp"));
            (sandbox.tree(""), home, sandbox.path(&file).metadata().unwrap().modified().unwrap())
        };
        let before = state();
        sandbox.ok(&sync).says("up to date");
        assert_eq!(state(), before, "{}", profile.id());
    }
}

#[test]
fn removing_every_server_gives_back_the_bytes() {
    for profile in profiles() {
        let Case { sandbox, sync, manifest, file } = Case::new(profile);
        let own = match file.rsplit('.').next().unwrap() {
            "toml" => "# mine\r\nmodel = 'x'",
            "yaml" => "# mine\r\nmodel:   x\r\n",
            _ => "{\r\n\t\"theme\" : \"dark\"\r\n}",
        };
        for original in [None, Some(own)] {
            original.inspect(|text| sandbox.write(&file, text));
            sandbox.write(manifest, FULL);
            sandbox.ok(&sync).says("added");
            sandbox.write(manifest, "{ \"mcpServers\": {} }");
            sandbox.ok(&sync).says("removed");
            assert_eq!(
                std::fs::read_to_string(sandbox.path(&file)).ok().as_deref(),
                original,
                "{}",
                profile.id()
            );
            if original.is_none() {
                assert!(
                    sandbox.tree("").keys().all(|name| name == "mcpsync.jsonc"),
                    "{}",
                    profile.id()
                );
            }
        }
    }
}

#[test]
fn the_denylist_has_every_key_that_a_profile_renders() {
    let (mut manifest, _) = Manifest::parse("full.jsonc".into(), FULL).unwrap();
    let more = [
        json!({ "command": "x", "cwd": "/srv", "autoApprove": true }),
        json!({ "url": "https://example.com/${PATH_PART}", "headers": { "A": "${A}", "B": "${B:-b}" } }),
    ];
    manifest.servers.extend(
        more.iter().map(|entry| mcp_model::Server::from_json("more", entry).unwrap().0.unwrap()),
    );
    for profile in
        profiles().into_iter().flat_map(|profile| [Some(profile), profile.newer()]).flatten()
    {
        let mut keys: Vec<_> = profile.launch_keys().into_iter().map(str::to_owned).collect();
        for mut server in manifest.servers.clone() {
            server.extra.clear();
            let entry = profile.render(&server, &Context::new(Scope::User)).entry;
            keys.extend(
                entry.iter().filter_map(Value::as_object).flat_map(|entry| entry.keys().cloned()),
            );
        }
        // A stored manifest may have Vibe's two keys in `extra`, so they stay allowed there.
        let stay_allowed = ["api_key_format", "api_key_header"];
        keys.retain(|key| !is_reserved_key(key) && !stay_allowed.contains(&key.as_str()));
        assert_eq!(keys, [""; 0], "{}", profile.id());
    }
}
