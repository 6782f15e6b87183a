//! Plans one file: its servers, then the prompts that they use, then the new text and records.

use foldhash::{HashSet, HashSetExt};
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Rung, TargetAdapter};
use mcpsync_config_edit::{Document, Edit, Layout, Patch, Scaffold};
use serde_json::Value;
use std::cell::LazyCell;

use super::neighbours::{fatal_mix, is_fatal_mix};
use super::ownership::{Outcome, Section, Verdict};
use super::verdict::judge;
use super::{Job, Plan, mask};
use crate::apply::Write;
use crate::client_file::{ClientFile, invalid};
use crate::disk::{self, Content};
use crate::fingerprint::KeyRules;
use crate::journal::Owner;
use crate::ledger::{FileFacts, FileRecord, Kind};
use crate::report::Shown;
use crate::targets::Target;
use crate::{Action, EntryReport, FileReport, FileStatus, Tracking};

/// A file's text as edits are applied to it.
struct Editing<'a> {
    key: &'a str,
    text: Option<String>,
    /// From the newest text back to the oldest.
    patches: Vec<Patch>,
}

impl Editing<'_> {
    fn apply(
        &mut self,
        document: &Document<'_>,
        edits: &[Edit],
        ours: &dyn Fn(&str) -> bool,
        scaffold: &mut String,
    ) -> Result<(), Diagnostic> {
        let mut parsed: Scaffold = scaffold.parse().unwrap_or_default();
        if let Some(edited) = document
            .apply(edits, ours, &mut parsed)
            .map_err(|error| invalid(self.key, document.text(), &error))?
        {
            self.patches.insert(0, edited.reverse().clone());
            self.text = Some(edited.into_text());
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
}

/// What planning the servers of a file gives, besides edits.
#[derive(Default)]
struct Servers {
    inputs: Vec<(String, Value)>,
    has_values: bool,
    found: Vec<Diagnostic>,
}

impl Job<'_> {
    pub(super) fn plan_file(
        self,
        target: &Target<'_>,
        file: ClientFile<'_>,
        report: &mut FileReport,
        plan: &mut Plan,
    ) -> Result<(), Diagnostic> {
        let blank = FileRecord::default();
        let known = self.ledgers.records_of(&target.key);
        let old = known.map(|record| record.unwrap_or(&blank));
        let (document, adapter) = file.parse()?;
        let mut readers = target.adapters.clone();
        readers[0] = adapter;

        let tracking = LazyCell::new(|| self.project.tracking(&file.path));
        let is_tracked = || tracking.is_none_or(|tracking| tracking == Tracking::Tracked);
        let mut section =
            self.section(Kind::Server, &document, KeyRules::of(adapter.profile()), old);
        section.is_tracked = &is_tracked;
        let mut servers = self.servers(target, &readers, &mut section, &mut report.entries);
        let mut outcome = section.outcome;
        // A value that could not be fetched must not replace the one that is there.
        if let Some(failure) =
            servers.found.iter().find(|found| found.is_error() && found.code() != Code::CONFLICT)
        {
            return Err(failure.clone());
        }
        if target.is_wanted {
            servers.found.extend(file.rejections(
                &document,
                &target.profiles(),
                self.project.scope,
            ));
        }

        // The lock describes the file of whoever wrote it, which is this one only if it has our entries.
        let has_locked_entries =
            || old[1].entries.iter().any(|record| document.contains(&record.name));
        let mut facts = known[0]
            .or(known[1].filter(|_| has_locked_entries()))
            .map(|record| record.facts.clone())
            .unwrap_or_default();
        if file.content.is_none() {
            facts = FileFacts {
                created: disk::missing_components(&file.path).max(facts.created),
                ..FileFacts::default()
            };
        }
        facts.clients = if target.is_wanted {
            target.ids()
        } else {
            self.ledgers.clients_of(&target.key).unwrap_or_default().to_vec()
        };

        let mut editing = Editing { key: &target.key, text: None, patches: Vec::new() };
        // Only a fence asks.
        let ours = LazyCell::new(|| {
            outcome.records.iter().flatten().map(|record| &*record.name).collect::<HashSet<_>>()
        });
        editing.apply(
            &document,
            &std::mem::take(&mut outcome.edits),
            &|name| ours.contains(name),
            &mut facts.scaffold,
        )?;
        drop(document);
        if let Some(layout) = adapter.profile().inputs_layout() {
            let text = editing.text.clone().unwrap_or_else(|| file.text().to_owned());
            let prompts = editing.parse(&text, layout)?;
            let inputs = self.inputs(&prompts, old, std::mem::take(&mut servers.inputs));
            editing.apply(&prompts, &inputs.edits, &|_| true, &mut facts.inputs_scaffold)?;
            // The object that was made for the servers may have become empty only now.
            if let Some(text) = editing.text.clone().filter(|_| !inputs.edits.is_empty()) {
                editing.apply(
                    &editing.parse(&text, adapter.profile().layout())?,
                    &[],
                    &|_| true,
                    &mut facts.scaffold,
                )?;
            }
            outcome.replaced.extend(inputs.replaced);
            outcome
                .records
                .iter_mut()
                .zip(inputs.records)
                .for_each(|(records, more)| records.extend(more));
        }

        if servers.has_values
            && self.options.secrets.is_some_and(|secrets| (secrets.is_shared)(&file.path))
        {
            let error = Diagnostic::error(
                Code::SECRET_IN_GIT,
                format!("{} would hold secrets, and git tracks it or would", target.key),
            );
            return Err(error.with_file(&target.key).with_hint(
                "list it in .gitignore, and run `git rm --cached` on it if it is tracked",
            ));
        }
        // A lost marker is put back with the next write, but is no drift.
        let edited = editing.text.filter(|_| !self.options.dry_run || !outcome.replaced.is_empty());
        let text = edited.or_else(|| {
            (servers.has_values && !disk::is_private(&file.path)).then(|| file.text().to_owned())
        });
        report.status = FileStatus::Unchanged;
        if let Some(text) = text.filter(|text| file.content.is_some() || !text.is_empty()) {
            disk::refuse_read_only(&file.path, &target.key)
                .inspect_err(|_| report.status = FileStatus::Failed)?;
            servers.found.extend(disk::warn_of_hard_links(&file.path, &target.key));
            for entry in &outcome.overwritten {
                plan.displaced.extend(entry.secrets(&target.key, Some(adapter)));
            }
            let encoding = file
                .content
                .as_ref()
                .map_or(mcpsync_config_edit::Encoding::Utf8, |content| content.encoding);
            let new = (facts.created == 0 || !text.trim().is_empty())
                .then_some(Content { text, encoding });
            report.status = match (&file.content, &new) {
                (None, _) => FileStatus::Created,
                (_, None) => FileStatus::Deleted,
                _ => FileStatus::Updated,
            };
            // The lock comes from whoever committed it, so it may name no folder outside the file's own path.
            let created =
                facts.created.min(camino::Utf8Path::new(&target.key).components().count());
            let write =
                Write::new(Owner::Clients(target.ids()), &target.key, file.path, file.content, new);
            plan.writes.push(Write {
                created,
                private: servers.has_values,
                patches: editing.patches,
                entries: outcome.replaced,
                ..write
            });
        }
        plan.overwrites_edits |= outcome.overwrites_edits;
        plan.report.diagnostics.append(&mut servers.found);
        record(&target.key, facts, known[1], outcome.records, plan);
        Ok(())
    }

    fn section<'s>(
        &'s self,
        kind: Kind,
        document: &'s Document<'s>,
        rules: KeyRules,
        old: [&'s FileRecord; 2],
    ) -> Section<'s> {
        let force = self.options.force && kind == Kind::Server;
        Section {
            kind,
            document,
            rules,
            old,
            source: self.source.label.as_deref(),
            is_shared: self.source.is_shared,
            is_tracked: &|| false,
            force,
            replace_held: self.options.replace_held,
            outcome: Outcome::default(),
        }
    }

    fn servers(
        self,
        target: &Target<'_>,
        readers: &[&dyn TargetAdapter],
        section: &mut Section<'_>,
        entries: &mut Vec<EntryReport>,
    ) -> Servers {
        let mut servers = Servers::default();
        let (adapter, document) = (readers[0], section.document);
        let show =
            |section: &Section<'_>, name: &str, after: Option<&Value>, reason: Option<String>| {
                self.options.details.then(|| {
                    let print = |entry: &Value, trusted: Option<&Value>| {
                        mcpsync_config_edit::print(
                            adapter.profile().layout(),
                            name,
                            &mask::entry(entry, trusted),
                        )
                    };
                    let before = document.get(name).map(|present| {
                        let launch = section
                            .is_from_manifest(name, &present)
                            .then(|| section.rules.launch_part(&present));
                        print(&present, Some(&serde_json::json!([launch, after])))
                    });
                    Shown { before, after: after.map(|after| print(after, Some(after))), reason }
                })
            };
        let mut settled = HashSet::with_capacity(self.source.manifest.servers.len());
        let mut left_out = Vec::new();
        let other_file = self.file_of_other_scope(adapter, &target.key);
        let other_scope = other_file.as_ref().and_then(|file| Some((file, file.parse().ok()?.0)));
        for server in self.source.manifest.servers.iter().filter(|_| target.is_wanted) {
            let Some(wanted) = self.wanted(server, &target.key, readers, &mut servers.found) else {
                left_out.push((server, Some("it is not among the server's `targets`".to_owned())));
                continue;
            };
            let Some(entry) = wanted.rendered.entry else {
                left_out.push((server, wanted.rendered.reason));
                continue;
            };
            let masked = wanted.without_values.as_ref().map(|public| mask::values(&entry, public));
            let shown = show(
                section,
                &wanted.name,
                Some(masked.as_ref().unwrap_or(&entry)),
                wanted.rendered.reason,
            );
            if let Some((file, theirs)) = &other_scope
                && theirs.get(&wanted.name).is_some_and(|theirs| is_fatal_mix(&entry, &theirs))
            {
                section.keep(&wanted.name, Verdict::Theirs);
                servers.found.push(fatal_mix(&server.name, adapter.profile().id(), &file.key));
                let rung = Some(wanted.rendered.rung);
                let mut report = EntryReport::new(&server.name, Action::Conflict, rung, None);
                report.stops_client = true;
                entries.push(report);
                settled.insert(wanted.name);
                continue;
            }
            let meaning = |entry: &Value| {
                adapter.import(&server.name, entry).server.map(|server| server.endpoint)
            };
            let verdict = section.want(
                &wanted.name,
                entry,
                wanted.without_values.as_ref(),
                |present, wanted| {
                    meaning(present).is_some_and(|endpoint| Some(endpoint) == meaning(wanted))
                        && section_options_agree(adapter, present, wanted)
                },
            );
            let is_rewritten = matches!(section.outcome.edits.last(), Some(Edit::Put(name, _)) if *name == wanted.name);
            let action = judge(
                verdict,
                is_rewritten,
                Some(server),
                &server.name,
                target,
                &mut servers.found,
            );
            entries.push(EntryReport::new(&server.name, action, Some(wanted.rendered.rung), shown));
            servers.has_values |= wanted.without_values.is_some();
            servers.inputs.extend(wanted.rendered.inputs);
            settled.insert(wanted.name);
        }
        for name in section
            .recorded_names()
            .into_iter()
            .filter(|name| !settled.contains(*name))
            .collect::<Vec<_>>()
        {
            let verdict = section.release(name);
            if verdict != Verdict::Irrelevant {
                let action = judge(verdict, false, None, name, target, &mut servers.found);
                entries.push(EntryReport::new(name, action, None, show(section, name, None, None)));
                settled.insert(name.into());
            }
        }
        for (server, reason) in
            left_out.into_iter().filter(|(server, _)| !settled.contains(server.name.as_str()))
        {
            let shown = self.options.details.then(|| Shown { reason, ..Shown::default() });
            entries.push(EntryReport::new(
                &server.name,
                Action::LeftOut,
                Some(Rung::LeftOut),
                shown,
            ));
        }
        entries.extend(
            document
                .names()
                .filter(|name| !settled.contains(*name))
                .map(|name| EntryReport::new(name, Action::Foreign, None, None)),
        );
        servers
    }

    /// A prompt that the user wrote or edited stays as it is, and one that is still used stays at all.
    fn inputs(
        self,
        prompts: &Document<'_>,
        old: [&FileRecord; 2],
        wanted: Vec<(String, Value)>,
    ) -> Outcome {
        let mut section = self.section(Kind::Input, prompts, KeyRules::default(), old);
        let mut settled = HashSet::new();
        for (id, prompt) in wanted.into_iter().filter(|(id, _)| settled.insert(id.clone())) {
            section.want(&id, prompt, None, |_, _| false);
        }
        for id in section.recorded_names().into_iter().filter(|id| !settled.contains(*id)) {
            if prompts.text().contains(&format!("${{input:{id}}}")) {
                section.keep(id, Verdict::Irrelevant);
            } else {
                section.release(id);
            }
        }
        section.outcome
    }
}

/// Whether the options that `wanted` has are the same in `present`.
fn section_options_agree(adapter: &dyn TargetAdapter, present: &Value, wanted: &Value) -> bool {
    let rules = KeyRules::of(adapter.profile());
    wanted
        .as_object()
        .into_iter()
        .flatten()
        .all(|(key, value)| rules.is_launch_key(key) || present.get(key) == Some(value))
}

fn record(
    key: &str,
    facts: FileFacts,
    locked: Option<&FileRecord>,
    [state, lock]: [Vec<crate::ledger::Record>; 2],
    plan: &mut Plan,
) {
    // What one machine created must not make the lock differ from machine to machine.
    let lock_facts = locked.map_or_else(
        || facts.clone(),
        |locked| FileFacts { clients: facts.clients.clone(), ..locked.facts.clone() },
    );
    let is_alike = state == lock;
    let state = FileRecord { facts, entries: state }.tidied();
    // Sorting is most of the work here, and the two nearly always agree.
    let entries = if is_alike { state.entries.clone() } else { lock };
    plan.lock.set(key, FileRecord { facts: lock_facts, entries }.tidied());
    plan.state.set(key, state);
}
