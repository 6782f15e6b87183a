//! What `undo` may not bring back: a secret into git, or a server that a policy forbids.

use foldhash::HashSet;
use mcp_model::{Code, Diagnostic};

use super::exclude;
use super::journal::{ReplacedSecret, Step};
use super::undo::Reversal;
use crate::base::change::{FileChange, Role};
use crate::base::keys::PERSONAL;
use crate::base::records::Kind;
use crate::base::secrets::{Exposure, Origin, Secret};
use crate::gate::{self, entry_pairs, only_in_first};
use crate::{Project, Source};

/// Why nothing may be taken back. If there is no reason, git ignores each personal file afterwards.
pub(super) fn refusals(project: &Project<'_>, reversals: &mut [Reversal<'_>]) -> Vec<Diagnostic> {
    let mut changes = Vec::new();
    for reversal in reversals {
        if let Ok(Some(change)) = &mut reversal.change {
            changes.push((reversal.step, change));
        }
    }
    let is_personal = |step: &Step, change: &FileChange| {
        change.new.is_some() && (step.excluded || step.key == PERSONAL)
    };
    let mut refusals = violations(project, &changes);
    for (step, change) in &mut changes {
        change.secrets = secrets_that_return(project, step, change);
        let will_be_excluded = is_personal(step, change);
        refusals.extend(gate::pass(project, change, will_be_excluded).err());
    }
    for (step, change) in &changes {
        if refusals.is_empty() && is_personal(step, change) {
            refusals.extend(exclude::keep_out_of_git(project, &change.path).err());
        }
    }
    refusals
}

/// The entries that get their old text, as they would be and as they are.
fn returning<'a>(
    project: &Project<'a>,
    step: &Step,
    change: &FileChange,
) -> Vec<gate::EntryPair<'a>> {
    let replaced = step.entries.iter().filter(|entry| entry.old_text.is_some());
    let names: Vec<_> = replaced.map(|entry| (entry.kind, &*entry.name)).collect();
    let mut pairs =
        entry_pairs(project, change, &names, [change.new.as_ref(), change.old.as_ref()]);
    pairs.retain(|pair| pair.first != pair.second);
    pairs
}

fn secrets_that_return(
    project: &Project<'_>,
    step: &Step,
    change: &FileChange,
) -> Vec<(String, Secret)> {
    let pairs = returning(project, step, change);
    let names: HashSet<_> = pairs.iter().map(|pair| &pair.name).collect();
    let replaced = step.secrets.clone().unwrap_or_else(|| {
        // Such a journal does not say what its text holds. Variables' values made a file private.
        let metadata = project.reader.metadata(&change.path);
        let private = step.private || metadata.is_some_and(|file| file.is_owner_only);
        let suspected = pairs.iter().filter(|pair| private || !only_in_first(pair).is_empty());
        let exposure = Exposure::Private;
        suspected
            .map(|pair| ReplacedSecret {
                entry: pair.name.clone(),
                exposure,
                doubtful: false,
                private,
            })
            .collect()
    });
    let mut secrets = Vec::new();
    for secret in replaced.into_iter().filter(|secret| names.contains(&secret.entry)) {
        let label = "its earlier text".to_owned();
        let origin = Origin { label, exposure: secret.exposure, is_owner_only: secret.private };
        secrets.push((
            secret.entry,
            Secret { is_doubtful: secret.doubtful, ..Secret::at("", origin) },
        ));
    }
    secrets
}

/// The rules that the servers which come back would break.
fn violations(project: &Project<'_>, changes: &[(&Step, &mut FileChange)]) -> Vec<Diagnostic> {
    // A base that comes back brings the policy under which the old entries were written.
    if changes.iter().any(|(step, _)| step.role == Role::Copy) {
        return Vec::new();
    }
    let Some(source) = source_afterwards(project, changes) else { return Vec::new() };
    if source.manifest.policies.is_empty() {
        return Vec::new();
    }
    let mut violations = Vec::new();
    for (step, change) in changes.iter().filter(|(step, _)| step.role != Role::Manifest) {
        for pair in returning(project, step, change) {
            let Some(adapter) = pair.adapter.filter(|_| pair.kind == Kind::Server) else {
                continue;
            };
            // The source is judged with its pins, which an entry does not show.
            let is_from_source = source.server(&pair.name).is_ok_and(|server| {
                crate::render::entry_for(project, &source, server, adapter).as_ref()
                    == Some(&pair.first)
            });
            let server = adapter.import(&pair.name, &pair.first).server;
            let Some(server) = server.filter(|_| !is_from_source) else { continue };
            let npmrc = |_: &str| String::new();
            let mut policies = source.manifest.policies.iter();
            if let Some(violation) = policies.find_map(|it| it.judge(&server, None, &npmrc).err()) {
                let message = format!("nothing is taken back: {}", violation.message());
                let error = Diagnostic::error(Code::POLICY, message).with_server(&pair.name);
                let error = error.with_hint("change the policy first, or leave the server out");
                if !violations.contains(&error) {
                    violations.push(error);
                }
            }
        }
    }
    violations
}

/// The project's source once the changes are made; `None` if it cannot be read, and so has no
/// policy.
fn source_afterwards(
    project: &Project<'_>,
    changes: &[(&Step, &mut FileChange)],
) -> Option<Source> {
    let text_of = |key: &str| match changes.iter().rfind(|(step, _)| step.key == key) {
        Some((_, change)) => change.new.clone(),
        None => project.reader.read(&project.root.join(key)).ok().flatten(),
    };
    let path = project.manifest_path()?;
    let manifest = text_of(&project.key_of(&path))?;
    let personal = text_of(PERSONAL);
    let personal = personal.as_ref().map(|content| content.text.as_str());
    let source = project
        .source_of_text(&path, &manifest.text, personal)
        .or_else(|_| project.source_of_text(&path, &manifest.text, None));
    source.ok()?.with_pins(project).ok()
}
