//! The check that every change to a manifest or a client's file passes before it is written.
//!
//! There is one rule: a secret never comes nearer to a commit than it was where it was read. Each
//! change carries the secrets that it brings into its file, with their origins:
//!
//! | Text | Its secrets are named by |
//! |---|---|
//! | A server of the source | `admission`, which leaves out a server that would be refused |
//! | A variable's value | `--secrets resolve`, which asks `admit_values` for the whole file |
//! | An entry of a manifest | `entries`, from the text itself |
//! | What `undo` puts back | The journal, which noted them when they were replaced |

mod admission;
mod entries;

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};

use crate::base::change::{Access, FileChange, Role};
use crate::base::keys::PERSONAL;
use crate::base::plan::Plan;
use crate::base::records::Records;
use crate::base::secrets::Exposure;
use crate::{FileStatus, Project};
pub(crate) use admission::Admission;
pub(crate) use entries::{EntryPair, entry_pairs, only_in_first};

/// Takes each change that is refused out of `plan`. A refused manifest takes the rest with it.
pub(crate) fn pass_plan(project: &Project<'_>, plan: &mut Plan, records: &Records) {
    for mut change in std::mem::take(&mut plan.changes) {
        let will_be_excluded =
            change.key == PERSONAL || plan.exclusions.iter().any(|(key, _)| *key == change.key);
        if change.role == Role::Manifest && !will_be_excluded {
            change.secrets = entries::new_in_manifest(project, &change);
        }
        let Err(refusal) = pass(project, &mut change, will_be_excluded) else {
            plan.changes.push(change);
            continue;
        };
        if change.role == Role::Manifest {
            plan.report.files.retain(|file| file.path == change.key);
        }
        for file in plan.report.files.iter_mut().filter(|file| file.path == change.key) {
            file.status = FileStatus::Failed;
            file.entries.clear();
        }
        plan.report.diagnostics.push(refusal);
        if change.role == Role::Manifest {
            *plan = Plan { report: std::mem::take(&mut plan.report), ..Plan::new(records) };
            return;
        }
        plan.keep_records_of(&change.key, records);
    }
}

/// Refuses the change, or makes its file as private as the origins of its secrets are.
/// `will_be_excluded` says that git is told to ignore the file before it is written.
pub(crate) fn pass(
    project: &Project<'_>,
    change: &mut FileChange,
    will_be_excluded: bool,
) -> Result<(), Diagnostic> {
    if change.secrets.is_empty() {
        return Ok(());
    }
    let exposure = if will_be_excluded && !project.is_hard_link(&change.path) {
        Exposure::Private
    } else {
        project.exposure_of_write(&change.path)
    };
    for (server, secret) in &change.secrets {
        if !secret.may_enter(exposure) {
            let Obstacle { cause, cure } = obstacle(project, &change.key, &change.path, exposure);
            let message = format!(
                "{} is left as it is, since it would get a secret from {}, and {cause}",
                change.key, secret.origin.label
            );
            let error = Diagnostic::error(Code::SECRET_IN_GIT, message).with_server(server);
            return Err(error.with_file(&change.key).with_hint(format!("to allow it, {cure}")));
        }
    }
    if change.secrets.iter().any(|(_, secret)| secret.origin.is_owner_only) {
        change.access = Access::OwnerOnly;
    }
    Ok(())
}

/// Refuses to put variables' values into the file at `path`, unless it is private.
pub(crate) fn admit_values(
    project: &Project<'_>,
    key: &str,
    path: &Utf8Path,
) -> Result<(), Diagnostic> {
    let exposure = project.exposure_of_write(path);
    if exposure == Exposure::Private {
        return Ok(());
    }
    let Obstacle { cause, cure } = obstacle(project, key, path, exposure);
    let message = format!("{key} would hold secrets, and {cause}");
    Err(Diagnostic::error(Code::SECRET_IN_GIT, message).with_file(key).with_hint(cure))
}

/// Why a file cannot take a secret, and what would change that.
struct Obstacle {
    cause: String,
    cure: String,
}

fn obstacle(project: &Project<'_>, key: &str, path: &Utf8Path, exposure: Exposure) -> Obstacle {
    let (cause, cure) = if project.is_hard_link(path) {
        (
            format!("{key} is a hard link, whose other names git may track"),
            format!("make {key} a file of its own, or a symbolic link"),
        )
    } else if exposure == Exposure::Untracked {
        (format!("git would add {key}"), format!("list {key} in .gitignore"))
    } else if project.reader.tracking(path) == Some(crate::Tracking::Unknown) {
        (
            format!("git cannot say whether it ignores {key}"),
            "make `git status` work in this folder".to_owned(),
        )
    } else {
        (
            format!("git tracks {key}"),
            format!("list {key} in .gitignore and run `git rm --cached` on it"),
        )
    };
    Obstacle { cause, cure }
}
