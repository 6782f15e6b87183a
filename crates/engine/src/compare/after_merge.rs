//! Resolves a merge conflict that lies only in our own entries.

use mcp_model::{Diagnostic, Server};
use mcpsync_config_edit::{Edit, Scaffold};

use super::file::{FilePlan, plan_file};
use crate::base::change::{FileChange, Role};
use crate::base::content::Content;
use crate::base::fingerprint::KeyRules;
use crate::base::merge_conflict;
use crate::base::records::{Fingerprint, Kind};
use crate::read::client_file::{self, ClientFile};
use crate::render::Job;
use crate::render::targets::Target;

/// As [`plan_file`]. Of a file with such a conflict one side is taken, and the source decides the rest.
pub(super) fn plan(
    job: Job<'_>,
    target: &Target<'_>,
    wanted: &[Server],
    mut file: ClientFile<'_>,
) -> Result<FilePlan, Diagnostic> {
    let (Some([ours, theirs]), Some(conflicted)) =
        (merge_conflict::sides(file.text()), file.content.clone())
    else {
        return plan_file(job, target, wanted, file);
    };
    let rest = without_our_entries(job, &file, &ours);
    if rest.is_none() || rest != without_our_entries(job, &file, &theirs) {
        return plan_file(job, target, wanted, file);
    }
    let path = file.path.clone();
    file.content = Some(Content { text: ours.clone(), ..conflicted.clone() });
    let mut plan = plan_file(job, target, wanted, file)?;
    let role = Role::Clients(target.ids());
    let change = plan.change.get_or_insert_with(|| {
        FileChange::new(role, &target.key, path, Some(conflicted.clone()), Some(ours))
    });
    change.old = Some(conflicted);
    change.patches.clear();
    Ok(plan)
}

/// What is left of one side, but for white space. Only an entry that is as mcpsync wrote it goes, so
/// an edit by hand on either side is never lost.
fn without_our_entries(job: Job<'_>, file: &ClientFile<'_>, text: &str) -> Option<String> {
    let (document, adapter) = client_file::parse(text, file.adapter).ok()?;
    let rules = KeyRules::of(adapter.profile());
    let records = job.records.of_file(&file.key);
    let mut edits = Vec::new();
    for name in document.names() {
        let entry = document.get(name)?;
        let mut known =
            records.lock.iter().chain(&records.machine).flat_map(|it| it.find(Kind::Server, name));
        if known.any(|record| {
            record.fingerprint == Fingerprint::Hash(rules.fingerprint(&entry, record.keys()))
        }) {
            edits.push(Edit::Remove(name.to_owned()));
        }
    }
    let edited = document.apply(&edits, &|_| false, &mut Scaffold::default()).ok()?;
    Some(edited.as_ref().map_or(text, |edited| edited.text()).split_whitespace().collect())
}
