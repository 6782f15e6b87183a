//! Plans one file: its servers, then the prompts that they use, then the new text and records.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashSet;
use mcp_model::{Code, Diagnostic, Server};
use mcpsync_adapters_core::{Profile, TargetAdapter};
use mcpsync_config_edit::{Document, Edit, Layout, Patch, Scaffold};
use serde_json::Value;

use super::adapt::{self, Standalone};
use super::classify::Force;
use super::merges::Merges;
use super::section::{Changes, Present, Section, WantedEntry};
use super::servers::{ComparedServers, ServerComparison};
use crate::base::change::{Access, FileChange, Role};
use crate::base::fingerprint::KeyRules;
use crate::base::plan::Plan;
use crate::base::records::{Both, FileFacts, FileRecord, Kind, OwnRestrictions, Record};
use crate::gate::{self, Admission};
use crate::read::client_file::{ClientFile, invalid};
use crate::render::Job;
use crate::render::targets::Target;
use crate::{DisplacedSecret, EntryReport, FileStatus, Tracking};

/// Everything that a sync would do to one client's file.
#[derive(Default)]
pub(super) struct FilePlan {
    pub(super) entries: Vec<EntryReport>,
    /// `None` if the file stays as it is.
    pub(super) change: Option<FileChange>,
    pub(super) records: Both<FileRecord>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) displaced: Vec<DisplacedSecret>,
    pub(super) overwrites_edits: bool,
    /// Whether any entry depends on this machine's store, of which the lock must not know.
    pub(super) reads_store: bool,
}

impl FilePlan {
    /// Makes this a part of `plan`, and returns what to report of the file `key`.
    pub(super) fn add_to(self, plan: &mut Plan, key: &str) -> (FileStatus, Vec<EntryReport>) {
        let status = self.change.as_ref().map_or(FileStatus::Unchanged, FileChange::status);
        plan.changes.extend(self.change);
        plan.ledgers.machine.set(key, self.records.machine);
        plan.ledgers.lock.set(key, self.records.lock);
        plan.report.diagnostics.extend(self.diagnostics);
        plan.displaced.extend(self.displaced);
        plan.overwrites_edits |= self.overwrites_edits;
        (status, self.entries)
    }
}

/// `wanted` are the servers that the file is to have, if the target is wanted at all.
/// The error says why the file is left untouched.
pub(super) fn plan_file(
    job: Job<'_>,
    target: &Target<'_>,
    wanted: &[Server],
    file: ClientFile<'_>,
) -> Result<FilePlan, Diagnostic> {
    let no_record = FileRecord::default();
    let known = job.records.of_file(&target.key);
    let old_records = known.map(|record| record.unwrap_or(&no_record));
    let (document, adapter) = file.parse()?;
    let admission = Admission::of(job, target, wanted, &file);
    let admitted = admission.servers(wanted);
    let located = adapt::for_desktop(job, adapter, &document, &admitted);
    let standalone = job
        .options
        .ejects_with
        .map(|stored| Standalone::of(job, &file, &target.adapters, &located, stored))
        .transpose()?;
    let adapted = standalone.as_ref().map_or(&*located, |standalone| &standalone.servers);
    let (mut servers, mut changes) =
        compare_servers(job, target, adapted, &file, &document, adapter, old_records)?;
    if let Some(standalone) = standalone {
        servers.has_values |= standalone.has_values;
        servers.diagnostics = standalone.diagnostics;
    }
    admission.report(&mut servers.entries, &mut servers.diagnostics);

    let mut facts = file_facts(job, target, &file, &document);
    facts.restrictions =
        still_needed(job, target, wanted, std::mem::take(&mut changes.restrictions));
    let mut text =
        EditedText { key: &target.key, original: file.text(), new: None, patches: Vec::new() };
    let edits = std::mem::take(&mut changes.edits);
    // Only TOML's marked block needs this set, so it is built on first use.
    let our_names = LazyCell::new(|| {
        let records = changes.records.machine.iter().chain(&changes.records.lock);
        records.map(|record| &*record.name).collect::<HashSet<_>>()
    });
    text.apply(&document, &edits, &|name| our_names.contains(name), &mut facts.scaffold)?;
    // With thousands of servers these are large, and the steps below need memory of their own.
    drop((document, edits));
    if job.options.ejects_with.is_some() {
        // The markers go once no entry between them is ours.
        let marked = text.new.clone().unwrap_or_else(|| file.text().to_owned());
        text.apply(
            &text.parse(&marked, adapter.profile().layout())?,
            &[],
            &|_| false,
            &mut String::new(),
        )?;
    }
    let prompts = std::mem::take(&mut servers.inputs);
    let inputs = text.update_inputs(job, adapter.profile(), old_records, prompts, &mut facts)?;
    changes.replaced.extend(inputs.replaced);
    changes.records.machine.extend(inputs.records.machine);
    changes.records.lock.extend(inputs.records.lock);

    let EditedText { new: mut new_text, patches, .. } = text;
    // A lost marker is put back with the next write, but is no drift.
    if job.options.dry_run && changes.replaced.is_empty() && job.options.ejects_with.is_none() {
        new_text = None;
    }
    if servers.has_values {
        gate::admit_values(job.project, &file.key, &file.path)?;
        // The same text is written again if that is what it takes to make the file private.
        if !file.metadata.is_some_and(|metadata| metadata.is_owner_only) {
            new_text.get_or_insert_with(|| file.text().to_owned());
        }
    }
    let mut plan = FilePlan {
        entries: servers.entries,
        change: None,
        records: new_records(&facts, known.lock, changes.records),
        diagnostics: servers.diagnostics,
        displaced: Vec::new(),
        overwrites_edits: changes.overwrites_edits,
        reads_store: servers.reads_store,
    };
    admission.keep_out_of_lock(job, &mut plan.records.lock);
    let Some(new_text) = new_text.filter(|text| file.content.is_some() || !text.is_empty()) else {
        return Ok(plan);
    };
    let is_deleted = facts.created > 0 && new_text.trim().is_empty();
    let new_text = if is_deleted { None } else { Some(new_text) };
    let role = Role::Clients(target.ids());
    let mut change = FileChange {
        // The lock comes from whoever committed it, so it may name no folder outside the file's own
        // path.
        created: facts.created.min(camino::Utf8Path::new(&target.key).components().count()),
        access: if servers.has_values { Access::OwnerOnly } else { Access::AsBefore },
        patches,
        entries: changes.replaced,
        ..FileChange::new(role, &target.key, file.path, file.content, new_text)
    };
    change.refuse_read_only(file.metadata)?;
    admission.declare(&mut change);
    plan.change = Some(change);
    for entry in &changes.overwritten {
        plan.displaced.extend(entry.secrets(&target.key, Some(adapter)));
    }
    Ok(plan)
}

/// `adapter` is that of the layout which the file uses.
fn compare_servers(
    job: Job<'_>,
    target: &Target<'_>,
    wanted: &[Server],
    file: &ClientFile<'_>,
    document: &Document<'_>,
    adapter: &dyn TargetAdapter,
    old_records: Both<&FileRecord>,
) -> Result<(ComparedServers, Changes), Diagnostic> {
    let mut readers: Vec<&dyn TargetAdapter> = target.adapters.clone();
    readers[0] = adapter;
    let tracking = LazyCell::new(|| job.project.reader.tracking(&file.path));
    let generated = LazyCell::new(|| {
        let names = job.source.instances.iter();
        names.map(|(_, name)| adapter.profile().entry_name(name)).collect::<HashSet<_>>()
    });
    let restrictions = old_records.machine.facts.restrictions.clone();
    let mut section = Section {
        kind: Kind::Server,
        document,
        rules: KeyRules::of(adapter.profile()),
        restriction_keys: adapter.profile().restriction_keys(),
        old_records,
        source: job.source,
        force: match (job.options.force, job.options.replace_held) {
            (true, _) => Force::All,
            (false, true) => Force::HeldSecrets,
            (false, false) => Force::No,
        },
        is_tracked: &|| tracking.is_none_or(|tracking| tracking == Tracking::Tracked),
        is_generated: &|name| generated.contains(name),
        changes: Changes { restrictions, ..Changes::default() },
    };
    let wanted = if target.is_wanted { wanted } else { &[] };
    let merges = Merges::find(job, &target.key, &readers, wanted, &mut section);
    let wanted = merges.safe_servers(wanted);
    let comparison = ServerComparison {
        job,
        key: &target.key,
        readers: &readers,
        section: &mut section,
        result: ComparedServers::default(),
    };
    let mut servers = comparison.run(&wanted);
    merges.add_to(&mut servers);
    // A value that could not be fetched must not replace the one that is there.
    let is_failure = |found: &&Diagnostic| found.is_error() && found.code() != Code::CONFLICT;
    if let Some(failure) = servers.diagnostics.iter().find(is_failure) {
        return Err(failure.clone());
    }
    if target.is_wanted {
        let rejections = file.rejections(document, &target.profiles(), job.project.scope);
        servers.diagnostics.extend(rejections);
    }
    Ok((servers, section.changes))
}

/// A person's restrictions are forgotten when their server leaves the source, or their client the
/// targets. A source that was given with `--from` says nothing of the project's servers.
fn still_needed(
    job: Job<'_>,
    target: &Target<'_>,
    wanted: &[Server],
    mut restrictions: BTreeMap<String, OwnRestrictions>,
) -> BTreeMap<String, OwnRestrictions> {
    if job.source.label.is_none() && !restrictions.is_empty() {
        let client = target.adapters[0].profile();
        let names: HashSet<_> =
            wanted.iter().map(|server| client.entry_name(&server.name)).collect();
        restrictions.retain(|name, _| target.is_wanted && names.contains(name.as_str()));
    }
    restrictions
}

/// What the records are to say of the file itself: who reads it, and which parts of it we created.
fn file_facts(
    job: Job<'_>,
    target: &Target<'_>,
    file: &ClientFile<'_>,
    document: &Document<'_>,
) -> FileFacts {
    let known = job.records.of_file(&target.key);
    // The lock describes the file of whoever wrote it, which is this one only if it has our
    // entries.
    let describes_this_file =
        |lock: &&FileRecord| lock.entries.iter().any(|record| document.contains(&record.name));
    let record = known.machine.or_else(|| known.lock.filter(describes_this_file));
    let mut facts = record.map(|record| record.facts.clone()).unwrap_or_default();
    if file.content.is_none() {
        let created = job.project.reader.missing_components(&file.path).max(facts.created);
        facts = FileFacts { created, ..FileFacts::default() };
    }
    facts.personal &= !target.is_wanted;
    facts.clients = if target.is_wanted {
        target.ids()
    } else {
        job.records.clients_of(&target.key).unwrap_or_default().to_vec()
    };
    facts
}

fn new_records(
    facts: &FileFacts,
    old_lock: Option<&FileRecord>,
    entries: Both<Vec<Record>>,
) -> Both<FileRecord> {
    // What one machine created must not make the lock differ from machine to machine.
    let lock_facts = match old_lock {
        Some(old) => FileFacts { clients: facts.clients.clone(), ..old.facts.clone() },
        None => FileFacts { personal: false, restrictions: BTreeMap::new(), ..facts.clone() },
    };
    let are_alike = entries.machine == entries.lock;
    let machine = FileRecord::new(facts.clone(), entries.machine);
    // Sorting is most of the work here, and the two nearly always agree.
    let lock_entries = if are_alike { machine.entries.clone() } else { entries.lock };
    Both { machine, lock: FileRecord::new(lock_facts, lock_entries) }
}

/// A file's text as edits are applied to it.
struct EditedText<'a> {
    key: &'a str,
    original: &'a str,
    /// `None` until an edit changes something.
    new: Option<String>,
    /// From the newest text back to the original.
    patches: Vec<Patch>,
}

impl EditedText<'_> {
    /// `scaffold` is the record of the containers that we created, which is brought up to date.
    fn apply(
        &mut self,
        document: &Document<'_>,
        edits: &[Edit],
        is_ours: &dyn Fn(&str) -> bool,
        scaffold: &mut String,
    ) -> Result<(), Diagnostic> {
        let mut parsed: Scaffold = scaffold.parse().unwrap_or_default();
        let edited = document.apply(edits, is_ours, &mut parsed);
        if let Some(edited) = edited.map_err(|error| invalid(self.key, document.text(), &error))? {
            self.patches.insert(0, edited.reverse().clone());
            self.new = Some(edited.into_text());
        }
        *scaffold = parsed.to_string();
        Ok(())
    }

    fn parse<'t>(
        &self,
        text: &'t str,
        layout: Layout<'static>,
    ) -> Result<Document<'t>, Diagnostic> {
        Document::parse(text, layout).map_err(|error| invalid(self.key, text, &error))
    }

    /// Brings the client's prompts in step with `wanted`. A prompt that the user wrote or edited
    /// stays as it is, and one that any entry still uses is not removed.
    fn update_inputs(
        &mut self,
        job: Job<'_>,
        client: &Profile,
        old_records: Both<&FileRecord>,
        wanted: Vec<(String, Value)>,
        facts: &mut FileFacts,
    ) -> Result<Changes, Diagnostic> {
        let Some(layout) = client.inputs_layout() else { return Ok(Changes::default()) };
        let text = self.new.clone().unwrap_or_else(|| self.original.to_owned());
        let prompts = self.parse(&text, layout)?;
        let mut section = Section {
            kind: Kind::Input,
            document: &prompts,
            rules: KeyRules::default(),
            restriction_keys: Vec::new(),
            old_records,
            source: job.source,
            force: Force::No,
            is_tracked: &|| false,
            is_generated: &|_| false,
            changes: Changes::default(),
        };
        let mut wanted_ids = HashSet::default();
        for (id, value) in wanted {
            if wanted_ids.insert(id.clone()) {
                let means_the_same = &|_: &Value, _: &Value| false;
                let present = Present::of(prompts.get(&id));
                section.put(WantedEntry {
                    name: &id,
                    value,
                    present,
                    without_values: None,
                    means_the_same,
                });
            }
        }
        let references = text.split("${input:").skip(1);
        let used_ids: HashSet<_> =
            references.filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
        for id in section.recorded_names() {
            if wanted_ids.contains(id) {
                continue;
            }
            if used_ids.contains(id) {
                section.keep_records(id);
            } else {
                section.remove(id);
            }
        }
        let changes = section.changes;
        self.apply(&prompts, &changes.edits, &|_| true, &mut facts.inputs_scaffold)?;
        // The object that was made for the servers may have become empty only now.
        if !changes.edits.is_empty()
            && let Some(text) = self.new.clone()
        {
            self.apply(&self.parse(&text, client.layout())?, &[], &|_| true, &mut facts.scaffold)?;
        }
        Ok(changes)
    }
}
