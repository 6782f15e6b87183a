//! `mcpsync sync --recursive`

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::GitBase;
use mcpsync_engine::Project;
use mcpsync_runtime::Repository;
use serde_json::json;

use super::write;
use crate::args::SyncArgs;
use crate::failure::{Failure, Status};
use crate::output::{BOLD, Output, printable};

pub(super) fn run(
    outer: &Project<'_>,
    args: &SyncArgs,
    output: &mut Output,
) -> Result<Status, Failure> {
    let start = outer.at(".".into())?;
    let folders = project_folders(start.root())?;
    output.stop_asking();
    let mut json_parts = Vec::new();
    let mut worst = Status::Done;
    let mut changed = 0;
    let mut failed = 0;
    for folder in &folders {
        let project = outer.at(&start.root().join(folder))?;
        let outcome = super::sync::carry_out_and_list_missing(&project, args, output);
        let (status, has_drift, is_quiet) = match &outcome {
            Ok((report, status)) => {
                (*status, report.has_drift(), !report.has_drift() && report.diagnostics.is_empty())
            }
            Err(_) => (Status::Refused, false, false),
        };
        if has_drift {
            changed += 1;
        }
        if status != Status::Done {
            failed += 1;
            if worst != Status::Refused {
                worst = status;
            }
        }
        if is_quiet && !output.is_json() {
            continue;
        }
        let path = if *folder == "" { "." } else { folder.as_str() };
        output.line(format_args!("{BOLD}{}{BOLD:#}", printable(path)));
        let part = output.part(path, |output| match &outcome {
            Ok((report, _)) => {
                write::show(&project, &args.write, args.check, output, report, status)
            }
            Err(failure) => _ = output.failure(failure),
        });
        output.line("");
        if let Some(mut part) = part {
            part["path"] = path.into();
            json_parts.push(part);
        }
    }
    let verb = if args.check || args.write.dry_run { "out of step" } else { "changed" };
    let noun = if folders.len() == 1 { "project" } else { "projects" };
    output.line(format_args!("{} {noun}: {changed} {verb}, {failed} failed", folders.len()));
    output.conclude(worst, &[], || json!({ "changed": changed > 0, "projects": json_parts }));
    Ok(worst)
}

/// The folders that have a manifest, from `start`. A base's copy is no project.
fn project_folders(start: &Utf8Path) -> Result<BTreeSet<Utf8PathBuf>, Failure> {
    let listed = Repository::holding(start)
        .and_then(|repository| repository.files_named(start, &["mcpsync.jsonc", "mcpsync.json"]));
    let listed = listed.ok_or_else(|| {
        Failure::usage(
            "`--recursive` asks git for the manifests, and git cannot list them here",
            "run it in a git repository",
        )
    })?;
    let mut folders = BTreeSet::new();
    for file in listed {
        // Git also lists a file that has been deleted, or whose folder has become a link.
        let is_own_folder = file.ancestors().skip(1).all(|folder| !start.join(folder).is_symlink());
        if is_own_folder
            && start.join(&file).exists()
            && file.iter().all(|name| name != GitBase::FOLDER)
        {
            folders.extend(file.parent().map(Utf8Path::to_owned));
        }
    }
    if folders.is_empty() {
        return Err(Failure::usage(
            "git lists no manifest beneath this folder",
            "run `mcpsync init` in each project",
        ));
    }
    Ok(folders)
}
