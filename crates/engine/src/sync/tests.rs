//! Whole plans, made with no disk.

use crate::base::plan::Plan;
use crate::base::records::Records;
use crate::read::memory::MemoryDisk;
use crate::render::Job;
use crate::{Action, FileStatus, SyncOptions};

const MANIFEST: (&str, &str) = (
    "mcpsync.jsonc",
    r#"{ "targets": ["codex", "claude"], "mcpServers": { "a": { "command": "srv" } } }"#,
);

fn plan(disk: &MemoryDisk) -> Plan {
    let project = disk.project();
    let source = project.source().unwrap();
    let records = Records::load(&project, &mut Vec::new()).unwrap();
    let options = SyncOptions::default();
    super::plan(Job { project: &project, source: &source, options: &options, records: &records })
        .unwrap()
}

#[test]
fn a_new_project_gets_a_file_for_each_client() {
    let plan = plan(&MemoryDisk::with(&[MANIFEST]));
    let keys: Vec<_> = plan.changes.iter().map(|change| &change.key).collect();
    assert_eq!(keys, [".codex/config.toml", ".mcp.json"]);
    assert!(plan.changes[0].new.as_ref().unwrap().text.contains("[mcp_servers.a]"));
    assert_eq!(plan.ledgers.lock.files[".codex/config.toml"].facts.created, 2);
}

#[test]
fn a_conflict_in_one_file_leaves_it_and_does_not_stop_the_other() {
    let own = (".mcp.json", r#"{ "mcpServers": { "a": { "command": "mine" } } }"#);
    let plan = plan(&MemoryDisk::with(&[MANIFEST, own]));
    let outcomes: Vec<_> =
        plan.report.files.iter().map(|file| (file.status, file.entries[0].action)).collect();
    let conflict = (FileStatus::Unchanged, Action::Conflict);
    assert_eq!(outcomes, [(FileStatus::Created, Action::Added), conflict]);
    assert!(!plan.ledgers.lock.files.contains_key(".mcp.json"));
}

#[test]
fn the_inputs_of_a_source_include_a_base_that_is_missing() {
    let disk = MemoryDisk::with(&[("mcpsync.jsonc", r#"{ "extends": "later.json" }"#)]);
    let (source, inputs) = disk.project().with_inputs(|project| project.source());
    assert!(source.is_err());
    for name in ["mcpsync.jsonc", "later.json"] {
        assert!(inputs.iter().any(|path| path.ends_with(name)), "{inputs:?}");
    }
}
