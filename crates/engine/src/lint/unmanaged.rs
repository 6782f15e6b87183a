//! Enforces `forbidUnmanaged`: a client's file in git holds only what the manifest says.

use std::collections::{BTreeSet, HashMap};

use mcp_model::{AutoApprove, Code, Diagnostic, shell_word};
use mcpsync_adapters_core::{Scope, TargetAdapter};
use serde_json::Value;

use crate::base::approvals::approved_in;
use crate::base::plan::Plan;
use crate::read::client_file::ClientFile;
use crate::render::Job;
use crate::{Action, FileReport, Tracking};

/// Every client's file is looked at, since one that is not among the `targets` starts servers too.
pub(super) fn violations(job: Job<'_>, plan: &Plan) -> Vec<Diagnostic> {
    let project = job.project;
    let policy = job.source.manifest.policies.iter().find(|policy| policy.forbids_unmanaged());
    let Some(policy) = policy else { return Vec::new() };
    if project.scope != Scope::Project {
        return Vec::new();
    }
    let mut violations = Vec::new();
    let mut seen = BTreeSet::new();
    for adapter in project.adapters.iter().copied() {
        for location in project.locations(adapter) {
            let path = project.root.join(&location.path);
            if !seen.insert(path.clone())
                || !project.reader.exists(&path)
                || path == job.source.path
            {
                continue;
            }
            let key = location.path.as_str();
            let report = plan.report.files.iter().find(|file| file.path == key);
            let faults = faults_in(job, key, adapter, report);
            // Asking git takes time, so that comes last.
            if faults.is_empty() || !is_shared(job, key, report) {
                continue;
            }
            for fault in faults {
                let message =
                    format!("`forbidUnmanaged` in {} forbids {fault} in {key}", policy.file());
                let hint = format!(
                    "delete it there, or bring it into the manifest with `mcpsync import {}`",
                    shell_word(key)
                );
                let error = Diagnostic::error(Code::POLICY, message);
                violations.push(error.with_file(key).with_hint(hint));
            }
        }
    }
    for (key, fault) in faults_elsewhere(job, &seen) {
        let message = format!("`forbidUnmanaged` in {} forbids {fault} in {key}", policy.file());
        let hint = format!(
            "delete it there, or bring it into the manifest with `mcpsync import {}`",
            shell_word(&key)
        );
        violations.push(Diagnostic::error(Code::POLICY, message).with_file(key).with_hint(hint));
    }
    violations
}

/// The servers in git that stand in a subfolder, among other settings, or beside our file in a client's folder.
fn faults_elsewhere(job: Job<'_>, seen: &BTreeSet<camino::Utf8PathBuf>) -> Vec<(String, String)> {
    let project = job.project;
    let kinds = project.file_kinds();
    let mut faults = Vec::new();
    for file in project.reader.settings_files(&project.root) {
        let Some((kind, root)) = kinds.iter().find_map(|kind| Some((kind, kind.root_of(&file)?)))
        else {
            continue;
        };
        let path = project.root.join(&file);
        // A folder that has a manifest is a project of its own.
        let has_manifest = project.reader.has_manifest(&project.root.join(root));
        if seen.contains(&path) || (root != "" && has_manifest) {
            continue;
        }
        let found = match project.entries_at(&path, kind.adapter, kind.form) {
            Ok(read) => read
                .unwrap_or_default()
                .0
                .iter()
                .map(|found| format!("the foreign entry `{}`", found.name.escape_debug()))
                .collect(),
            Err(_) => vec!["content that cannot be read".to_owned()],
        };
        let key = project.key_of(&path);
        if !found.is_empty() && is_shared(job, &key, None) {
            faults.extend(found.into_iter().map(|fault| (key.clone(), fault)));
        }
    }
    faults
}

/// `report` is `None` for a file that this sync does not plan.
fn is_shared(job: Job<'_>, key: &str, report: Option<&FileReport>) -> bool {
    match job.project.reader.tracking(&job.project.root.join(key)) {
        Some(Tracking::Ignored) => false,
        // A target's new file is about to be committed.
        Some(Tracking::Untracked) => report.is_some() && !job.records.is_personal(key),
        _ => true,
    }
}

fn faults_in(
    job: Job<'_>,
    key: &str,
    adapter: &dyn TargetAdapter,
    report: Option<&FileReport>,
) -> Vec<String> {
    let file = ClientFile::open(job.project, key, adapter);
    let Some((document, _)) = file.as_ref().ok().and_then(|file| file.parse().ok()) else {
        return vec!["content that cannot be read".to_owned()];
    };
    let client = adapter.profile();
    let mut servers_by_entry = HashMap::new();
    for server in job.source.manifest.servers.iter().filter(|server| server.is_for(client.id())) {
        servers_by_entry.insert(client.entry_name(&server.name), server);
    }
    let entries = report.into_iter().flat_map(|file| &file.entries);
    let to_be_removed: BTreeSet<_> =
        entries.filter(|entry| entry.action == Action::Removed).map(|entry| &*entry.name).collect();
    let mut faults = Vec::new();
    for name in document.names().filter(|name| !to_be_removed.contains(name)) {
        // In a file that is not ours, an entry with one of our names could start anything.
        let is_written = report.is_some() || !job.records.of_server(key, name).lock.is_empty();
        let shown = name.escape_debug();
        match servers_by_entry.get(name) {
            Some(server) if is_written => {
                if approves_more(&document.get(name).unwrap_or_default(), &server.auto_approve) {
                    faults.push(format!("the approval that was added to `{shown}`"));
                }
            }
            _ => faults.push(format!("the foreign entry `{shown}`")),
        }
    }
    faults
}

fn approves_more(entry: &Value, granted: &AutoApprove) -> bool {
    approved_in(entry).iter().any(|tool| match (granted, tool) {
        (AutoApprove::All, _) => false,
        (AutoApprove::Tools(tools), Some(tool)) => tools.iter().all(|it| it != tool),
        _ => true,
    })
}
