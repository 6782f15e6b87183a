//! Takes back the last change.

use mcp_model::{Code, Diagnostic};
use mcpsync_config_edit::{Document, Edit, Layout, Patch, Scaffold};

use crate::apply::Write;
use crate::client_file::{self, invalid};
use crate::disk::{self, Content, Expect};
use crate::journal::{Journal, Owner, Replaced, Step};
use crate::ledger::{Kind, Ledgers};
use crate::{
    Action, EntryReport, Error, FileReport, FileStatus, Project, Report, fingerprint, manifest_file,
};

impl Project<'_> {
    /// Takes back the last command that changed a file. A file that is as that command left it gets
    /// its old bytes; in any other, the entries that were changed are put back, unless they were
    /// edited since.
    ///
    /// # Errors
    /// If there is nothing to take back.
    pub fn undo(&self) -> Result<Report, Error> {
        let _turn = self.take_turn();
        let journal = Journal::load(self)?.ok_or_else(|| {
            Diagnostic::error(Code::NOTHING_TO_UNDO, "there is nothing to undo")
                .with_hint("only the last change on this machine is kept")
        })?;
        let ledgers = Ledgers::load(self, &mut Vec::new())?;
        let mut report = Report { applied: true, ..Report::default() };
        let (records, files): (Vec<_>, Vec<_>) = journal
            .steps
            .iter()
            .rev()
            .partition(|step| matches!(step.owner, Owner::Lock | Owner::Record));
        for step in files {
            let clients =
                if let Owner::Clients(ids) = &step.owner { ids.clone() } else { Vec::new() };
            let mut file = FileReport {
                path: step.key.clone(),
                clients,
                status: FileStatus::Failed,
                entries: Vec::new(),
            };
            match self.take_back(step, &ledgers, &mut file.entries, &mut report.diagnostics) {
                Ok(status) => file.status = status,
                Err(error) => report.diagnostics.push(error),
            }
            report.files.insert(0, file);
        }
        // After a failure the journal stays, so that the rest can be taken back once that is mended.
        if report.files.iter().all(|file| file.status != FileStatus::Failed) {
            for step in records {
                let outcome = self.take_back(step, &ledgers, &mut Vec::new(), &mut Vec::new());
                report.diagnostics.extend(outcome.err());
            }
            let path = Journal::path(self);
            let removal = disk::remove(&path, Expect::Anything, 1);
            report
                .diagnostics
                .extend(removal.err().map(|error| disk::failure("remove", path.as_str(), &error)));
        }
        Ok(report)
    }

    fn take_back(
        &self,
        step: &Step,
        ledgers: &Ledgers,
        entries: &mut Vec<EntryReport>,
        found: &mut Vec<Diagnostic>,
    ) -> Result<FileStatus, Diagnostic> {
        let path = if step.owner == Owner::Record {
            Ledgers::record_path(self)
        } else {
            self.destination(&step.key)?
        };
        let now = disk::read(&path).map_err(|error| disk::failure("read", &step.key, &error))?;
        let hash = now.as_ref().map(|content| fingerprint::of_text(&content.text));
        if hash == step.before {
            return Ok(FileStatus::Unchanged);
        }
        let text = now.as_ref().map_or("", |content| &content.text);
        let patched = || {
            step.patches
                .iter()
                .try_fold(text.to_owned(), |text, patch| Patch::from_json(patch)?.apply(&text))
        };
        let restored = match (hash == step.after).then(patched).flatten() {
            Some(old) => {
                entries.extend(
                    step.entries
                        .iter()
                        .filter(|entry| entry.0 == Kind::Server)
                        .map(|entry| undone(entry, true)),
                );
                step.before.map(|_| old)
            }
            None => match self.restore_entries(step, text, ledgers, entries, found)? {
                restored if restored == text => return Ok(FileStatus::Unchanged),
                restored => {
                    Some(restored).filter(|text| step.before.is_some() || !text.trim().is_empty())
                }
            },
        };
        disk::refuse_read_only(&path, &step.key)?;
        let status = match (&now, &restored) {
            (None, _) => FileStatus::Created,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Updated,
        };
        let encoding =
            now.as_ref().map_or(mcpsync_config_edit::Encoding::Utf8, |content| content.encoding);
        let write = Write::new(
            step.owner.clone(),
            &step.key,
            path,
            now,
            restored.map(|text| Content { text, encoding }),
        );
        match (Write { created: step.created, private: step.private, ..write }).perform() {
            Ok(true) => Ok(status),
            Ok(false) => Err(Diagnostic::error(Code::IO, format!("{} changed just now", step.key))
                .with_hint("run `mcpsync undo` again")),
            Err(error) => Err(disk::failure("write", &step.key, &error)),
        }
    }

    fn restore_entries(
        &self,
        step: &Step,
        text: &str,
        ledgers: &Ledgers,
        entries: &mut Vec<EntryReport>,
        found: &mut Vec<Diagnostic>,
    ) -> Result<String, Diagnostic> {
        let record =
            ledgers.records_of(&step.key).into_iter().flatten().next().cloned().unwrap_or_default();
        let mut text = text.to_owned();
        for (kind, layout) in self.layouts(step, &text)? {
            let document = Document::parse(&text, layout)
                .map_err(|error| invalid(&step.key, &text, &error))?;
            let mut edits = Vec::new();
            for replaced @ Replaced(_, name, before, after) in
                step.entries.iter().filter(|entry| entry.0 == kind)
            {
                let is_as_left =
                    document.get(name).map(|value| fingerprint::of_value(&value)) == *after;
                if is_as_left {
                    edits.push(before.as_ref().map_or_else(
                        || Edit::Remove(name.to_string()),
                        |old| Edit::Restore(name.to_string(), old.to_string()),
                    ));
                } else if document.fragment(name).as_deref() == before.as_deref() {
                    continue;
                } else {
                    let error = Diagnostic::error(
                        Code::CONFLICT,
                        format!("it was edited in {} since, and stays as it is", step.key),
                    );
                    found.push(error.with_server(&**name).with_hint("change it by hand"));
                }
                entries.extend((kind == Kind::Server).then(|| undone(replaced, is_as_left)));
            }
            let saved = if kind == Kind::Server {
                &record.facts.scaffold
            } else {
                &record.facts.inputs_scaffold
            };
            let mut scaffold: Scaffold = saved.parse().unwrap_or_default();
            let ours = |name: &str| {
                !record.find(kind, name).is_empty()
                    || step.entries.iter().any(|entry| *entry.1 == *name)
            };
            if let Some(edited) = document
                .apply(&edits, &ours, &mut scaffold)
                .map_err(|error| invalid(&step.key, &text, &error))?
            {
                text = edited.into_text();
            }
        }
        Ok(text)
    }

    fn layouts(&self, step: &Step, text: &str) -> Result<Vec<(Kind, Layout<'static>)>, Diagnostic> {
        Ok(match &step.owner {
            Owner::Clients(ids) => {
                let adapter = self.adapter(ids.first().map_or("", String::as_str))?;
                let profile = client_file::parse(text, adapter)
                    .map_err(|error| invalid(&step.key, text, &error))?
                    .1
                    .profile();
                profile
                    .inputs_layout()
                    .map(|layout| (Kind::Input, layout))
                    .into_iter()
                    .chain([(Kind::Server, profile.layout())])
                    .collect()
            }
            Owner::Manifest => vec![
                (Kind::Input, manifest_file::INPUTS),
                (Kind::Server, manifest_file::servers_layout(text)),
            ],
            Owner::Lock | Owner::Record => Vec::new(),
        })
    }
}

fn undone(Replaced(_, name, before, after): &Replaced, is_undone: bool) -> EntryReport {
    let action = match (before, after) {
        _ if !is_undone => Action::Conflict,
        (None, _) => Action::Removed,
        (_, None) => Action::Added,
        _ => Action::Updated,
    };
    EntryReport::new(name, action, None, None)
}
