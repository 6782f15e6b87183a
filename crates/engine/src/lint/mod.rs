//! What a sync only reports: nothing here changes what is written.

pub(crate) mod first_write;
pub(crate) mod neighbours;
pub(crate) mod systems;
pub(crate) mod unmanaged;
pub(crate) mod values;

use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::Rung;

use crate::base::plan::Plan;
use crate::compare::Compared;
use crate::render::Job;

/// Adds its findings to the plan's report, and takes out those that the manifest allows.
pub(crate) fn lint(job: Job<'_>, compared: Compared<'_>) -> Plan {
    let Compared { mut plan, files } = compared;
    let mut findings = Vec::new();
    for (job, target) in &files {
        findings.extend(neighbours::warnings(*job, target, &plan));
    }
    findings.extend(systems::warnings(job, &plan.report));
    findings.extend(unmanaged::violations(job, &plan));
    findings.extend(temporary_program(job, &plan));
    findings.extend(first_write::notes(job, &plan.report));
    plan.report.diagnostics.extend(findings);
    if let Some(local_values) = job.options.local_values {
        values::check(job, local_values, &mut plan.report);
    }
    job.source.manifest.drop_allowed(&mut plan.report.diagnostics);
    plan
}

fn temporary_program(job: Job<'_>, plan: &Plan) -> Option<Diagnostic> {
    if !job.options.is_program_temporary {
        return None;
    }
    let mut entries = plan.report.files.iter().flat_map(|file| &file.entries);
    let entry =
        entries.find(|entry| entry.rung == Some(Rung::Mcpsync) && entry.action.is_change())?;
    let message = format!(
        "the entry of `{}` starts `mcpsync`, but this one runs from a temporary place, where no client will find it",
        entry.name
    );
    Some(
        Diagnostic::warning(Code::NOT_FOUND, message)
            .with_hint("install it for good, with `uv tool install` or `npm install --global`"),
    )
}
