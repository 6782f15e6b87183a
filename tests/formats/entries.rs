//! A server whose entry was whole is still written with the same bytes.

use serde_json::{Map, Value};

use super::sample_path;
use crate::support::sandbox::Sandbox;

/// Each sample is named after its client, and has those of `servers.json` that were whole there.
#[test]
fn each_clients_file_is_written_as_it_was() {
    let folder = sample_path("v1-entries");
    let servers = std::fs::read_to_string(folder.join("servers.json")).unwrap();
    let servers: Map<String, Value> = serde_json::from_str(&servers).unwrap();
    let mut changed = Vec::new();
    for sample in std::fs::read_dir(&folder).unwrap().flatten() {
        let path = sample.path();
        let client = path.file_stem().unwrap().to_str().unwrap();
        if client == "servers" {
            continue;
        }
        let old = std::fs::read_to_string(&path).unwrap();
        let mut whole = servers.clone();
        whole.retain(|name, _| has_entry(&old, name));
        let sandbox = Sandbox::with(&[client], whole.into());
        let report = sandbox.ok("sync --json").json();
        let new = sandbox.read(report["files"][0]["path"].as_str().unwrap());
        // The first line of a marked block is no entry, and its words are kept where it stands.
        let [old, new] = [old, new].map(|text| match text.split_once('\n') {
            Some((first, rest)) if first.starts_with("# BEGIN mcpsync") => rest.to_owned(),
            _ => text,
        });
        if new != old {
            let diff = similar::TextDiff::from_lines(&old, &new);
            changed.push(diff.unified_diff().header(client, client).to_string());
        }
    }
    assert!(changed.is_empty(), "{}", changed.concat());
}

/// Looks for the name as a JSON key, a TOML table, or the `name` of an item in a TOML list.
fn has_entry(file: &str, name: &str) -> bool {
    let spellings = [format!("\"{name}\": {{"), format!(".{name}]"), format!("name = \"{name}\"")];
    spellings.iter().any(|spelling| file.contains(spelling))
}
