//! Enforces `forbidUnmanaged`: a client's file in git holds only what the manifest says.

use std::collections::BTreeSet;

use mcp_model::{AutoApprove, Code, Diagnostic, is_approval_key, shell_word};
use mcpsync_adapters_core::{Scope, TargetAdapter};
use serde_json::Value;

use crate::read::client_file::ClientFile;
use crate::render::Job;
use crate::write::Plan;
use crate::{Action, Tracking};

/// Every client's file is looked at, since one that is not among the `targets` starts servers too.
pub(super) fn violations(job: Job<'_>, plan: &Plan) -> Vec<Diagnostic> {
    let project = job.project;
    let policy = job.source.manifest.policies.iter().find(|policy| policy.forbids_unmanaged());
    let Some(policy) = policy.filter(|_| project.scope == Scope::Project) else {
        return Vec::new();
    };
    let (mut violations, mut seen) = (Vec::new(), BTreeSet::new());
    for adapter in project.adapters.iter().copied() {
        for location in project.locations(adapter) {
            let (key, path) = (location.path.as_str(), project.root.join(&location.path));
            if !seen.insert(path.clone())
                || !project.reader.exists(&path)
                || path == job.source.path
            {
                continue;
            }
            let faults = faults_in(job, plan, key, adapter);
            let is_target = plan.report.files.iter().any(|file| file.path == key);
            // Asking git takes time, so that comes last. A target's new file is about to be committed.
            let is_shared = || match project.reader.tracking(&path) {
                Some(Tracking::Ignored) => false,
                Some(Tracking::Untracked) => is_target && !job.records.is_personal(key),
                _ => true,
            };
            if faults.is_empty() || !is_shared() {
                continue;
            }
            for fault in faults {
                let message =
                    format!("`forbidUnmanaged` in {} forbids {fault} in {key}", policy.file());
                let hint = format!(
                    "delete it there, or bring it into the manifest with `mcpsync import {}`",
                    shell_word(key)
                );
                violations
                    .push(Diagnostic::error(Code::POLICY, message).with_file(key).with_hint(hint));
            }
        }
    }
    violations
}

fn faults_in(job: Job<'_>, plan: &Plan, key: &str, adapter: &dyn TargetAdapter) -> Vec<String> {
    let file = ClientFile::open(job.project, key, adapter);
    let Some((document, _)) = file.as_ref().ok().and_then(|file| file.parse().ok()) else {
        return vec!["content that cannot be read".to_owned()];
    };
    let reports =
        plan.report.files.iter().filter(|file| file.path == key).flat_map(|file| &file.entries);
    let going: BTreeSet<_> =
        reports.filter(|entry| entry.action == Action::Removed).map(|entry| &*entry.name).collect();
    let mut ours = std::collections::HashMap::new();
    for server in &job.source.manifest.servers {
        ours.insert(adapter.profile().entry_name(&server.name).to_string(), server);
    }
    let is_planned = plan.report.files.iter().any(|file| file.path == key);
    let mut faults = Vec::new();
    for name in document.names().filter(|name| !going.contains(name)) {
        let is_written = is_planned || !job.records.of_server(key, name).lock.is_empty();
        let server =
            ours.get(name).filter(|server| is_written && server.is_for(adapter.profile().id()));
        match server {
            None => faults.push(format!("the foreign entry `{}`", name.escape_debug())),
            Some(server) => {
                let mut approved = Vec::new();
                collect_approvals(&document.get(name).unwrap_or_default(), "", &mut approved);
                let is_granted = |tool: &String| match &server.auto_approve {
                    AutoApprove::All => true,
                    AutoApprove::Tools(tools) => tools.contains(tool),
                    _ => false,
                };
                if !approved.iter().all(is_granted) {
                    faults
                        .push(format!("the approval that was added to `{}`", name.escape_debug()));
                }
            }
        }
    }
    faults
}

/// Notes each tool that an entry approves, or `""` for all. `tool` is the key that `value` stands under.
fn collect_approvals(value: &Value, tool: &str, approved: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        match inner {
            _ if !is_approval_key(key) && (!tool.is_empty() || key == "tools") => {
                collect_approvals(inner, key, approved)
            }
            _ if !is_approval_key(key) => {}
            Value::Array(tools) => {
                approved.extend(tools.iter().filter_map(Value::as_str).map(str::to_owned))
            }
            _ if *inner == true || *inner == "approve" => approved.push(tool.to_owned()),
            _ => {}
        }
    }
}
