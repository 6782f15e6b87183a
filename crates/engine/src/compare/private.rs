//! Plans each client's private place: the personal servers, and the list of those that are off.

use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::{Document, Edit, Scaffold};
use serde_json::Value;

use super::difference::{Difference, left_out};
use super::file::{FilePlan, plan_file};
use crate::base::change::{Access, FileChange, Replaced, Role};
use crate::base::content::Content;
use crate::base::fingerprint;
use crate::base::keys::{PERSONAL, is_private_key};
use crate::base::plan::Plan;
use crate::base::records::{Consent, FileFacts, FileRecord, Kind, Record};
use crate::read::client_file::invalid;
use crate::read::private_place::PrivatePlace;
use crate::render::Job;
use crate::render::targets::Target;
use crate::{Action, EntryReport, FileReport, FileStatus};

/// Places what the project's files could not take, and removes what is no difference any more.
pub(super) fn add_private_places<'a>(
    job: Job<'a>,
    mut left_over: Vec<Difference<'a>>,
    plan: &mut Plan,
) {
    left_over.retain(|difference| !difference.is_empty());
    for (key, record) in &job.records.machine.ledger.files {
        if !is_private_key(key) {
            continue;
        }
        for id in &record.facts.clients {
            let is_asked_for = job.options.targets.as_ref().is_none_or(|ids| ids.contains(id));
            // A sync from another source knows nothing of the personal layer.
            if is_asked_for
                && job.source.label.is_none()
                && left_over.iter().all(|difference| difference.client.profile().id() != id)
            {
                left_over.extend(job.project.adapter(id).map(Difference::none));
            }
        }
    }
    for difference in &left_over {
        let Some(place) = job.project.private_place(difference.client) else {
            difference.report_no_room(job, &mut plan.report);
            continue;
        };
        if let Err(error) = add_place(job, &place, difference, plan) {
            let id = difference.client.profile().id();
            plan.report.diagnostics.push(error.with_client(id));
            let (clients, status) = (vec![id.to_owned()], FileStatus::Failed);
            let entries = Vec::new();
            plan.report.files.push(FileReport { path: place.key, clients, status, entries });
        }
    }
}

fn add_place(
    job: Job<'_>,
    place: &PrivatePlace,
    difference: &Difference<'_>,
    plan: &mut Plan,
) -> Result<(), Diagnostic> {
    let file = place.open(job.project)?;
    let mut content = file.content.clone();
    let target = Target { key: place.key.clone(), adapters: vec![place.adapter], is_wanted: true };
    let servers = plan_file(job, &target, &difference.servers, file)?;
    // Both changes are to one file, so the second starts from the text that the first leaves.
    if let Some(change) = &servers.change {
        content.clone_from(&change.new);
    }
    let off = plan_off_list(job, place, &difference.off, content)?;

    let mut entries = servers.entries.iter().chain(&off.entries);
    let writes = entries.any(|entry| matches!(entry.action, Action::Added | Action::Updated));
    if writes && job.records.machine.ledger.consent(&place.consent_key) == Consent::NotGiven {
        if !job.project.edits_personal_layer {
            let reason = "the client starts what is in its private place without asking";
            let hint = format!("read {PERSONAL}, then allow it once with `mcpsync sync --local`");
            difference.report_unplaced(job, &mut plan.report, reason, &hint);
            return Ok(());
        }
        plan.ledgers.machine.give_consent(&place.consent_key);
    }
    plan.destinations.push(place.path.clone());
    for (key, mut file_plan) in [(&place.key, servers), (&place.off_key, off)] {
        // A client's user file comes to hold its login, so a new one is for its owner alone.
        if let Some(change) = file_plan.change.as_mut().filter(|change| change.old.is_none()) {
            change.access = Access::OwnerOnly;
        }
        let (status, entries) = file_plan.add_to(plan, key);
        if status.is_change() || entries.iter().any(|entry| entry.action != Action::Foreign) {
            let (path, clients) = (key.clone(), target.ids());
            plan.report.files.push(FileReport { path, clients, status, entries });
        }
    }
    Ok(())
}

/// Puts `servers` on the list, and takes off it the others that this machine's record has.
fn plan_off_list(
    job: Job<'_>,
    place: &PrivatePlace,
    servers: &[String],
    content: Option<Content>,
) -> Result<FilePlan, Diagnostic> {
    let mut plan = FilePlan::default();
    let (key, client) = (&place.off_key, place.adapter.profile());
    let old_record = job.records.of_file(key).machine.cloned().unwrap_or_default();
    if servers.is_empty() && old_record.entries.is_empty() {
        return Ok(plan);
    }
    let unusable = |fault: &str| {
        let message = format!("{key} is left untouched: {fault}");
        Diagnostic::error(Code::INVALID_FILE, message)
            .with_hint("switch the server off in the client itself")
    };
    let (layout, list_key) =
        place.off_list().ok_or_else(|| unusable("the client has no such list"))?;
    let text = content.as_ref().map_or("", |content| &content.text);
    let document = Document::parse(text, layout).map_err(|error| invalid(key, text, &error))?;
    let old_list: Vec<String> = match document.get(list_key) {
        Some(list) => serde_json::from_value(list)
            .map_err(|_| unusable(&format!("`{list_key}` is not a list of names")))?,
        None => Vec::new(),
    };

    let wanted: Vec<_> = servers.iter().map(|name| client.entry_name(name).into_owned()).collect();
    let mut list = Vec::new();
    for name in &old_list {
        if wanted.contains(name) || old_record.find(Kind::Server, name).is_empty() {
            list.push(name.clone());
        } else {
            plan.entries.push(EntryReport::new(name, Action::Removed));
        }
    }
    let mut records = Vec::new();
    for (server, name) in servers.iter().zip(&wanted) {
        // A name that the person put there is theirs, and must outlast our reason for it.
        if !old_list.contains(name) || !old_record.find(Kind::Server, name).is_empty() {
            records.push(Record::of_name(name));
        }
        let mut entry = left_out(server, &format!("{PERSONAL} switches it off"));
        if !list.contains(name) {
            list.push(name.clone());
            entry.action = Action::Added;
        }
        plan.entries.push(entry);
    }

    let clients = vec![client.id().to_owned()];
    let mut facts = FileFacts { clients: clients.clone(), ..old_record.facts };
    if list != old_list {
        let new_list = (!list.is_empty()).then(|| Value::from(list));
        let replaced = Replaced {
            kind: Kind::Server,
            name: list_key.into(),
            old_text: document.fragment(list_key).map(Into::into),
            new_hash: new_list.as_ref().map(fingerprint::of_value),
        };
        let edit = match new_list {
            Some(list) => Edit::Put(list_key.to_owned(), list),
            None => Edit::Remove(list_key.to_owned()),
        };
        let mut scaffold: Scaffold = facts.scaffold.parse().unwrap_or_default();
        let edited = document.apply(&[edit], &|name| name == list_key, &mut scaffold);
        if let Some(edited) = edited.map_err(|error| invalid(key, text, &error))? {
            let patches = vec![edited.reverse().clone()];
            let new_text = (!edited.is_vacant()).then(|| edited.into_text());
            let (role, path) = (Role::Clients(clients), place.path.clone());
            let change = FileChange::new(role, key, path, content.clone(), new_text);
            change.refuse_read_only(job.project.reader.metadata(&place.path))?;
            plan.change = Some(FileChange { patches, entries: vec![replaced], ..change });
        }
        facts.scaffold = scaffold.to_string();
    }
    plan.records.machine = FileRecord::new(facts, records);
    Ok(plan)
}
