//! Decides which of a source's servers one client's file may hold.

use std::borrow::Cow;
use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use mcp_model::{Code, Diagnostic, Server};
use mcpsync_adapters_core::Rung;

use super::{Obstacle, obstacle};
use crate::base::change::FileChange;
use crate::base::keys::{LOCK, is_private_key};
use crate::base::records::FileRecord;
use crate::base::secrets::{Exposure, Secret};
use crate::read::client_file::ClientFile;
use crate::render::Job;
use crate::render::targets::Target;
use crate::{Action, EntryReport};

/// What the gate says of the servers that are wanted in one file.
#[derive(Default)]
pub(crate) struct Admission<'a> {
    /// By server, why it is left out.
    refusals: Vec<(&'a str, Diagnostic)>,
    /// By entry, the secrets that may go in.
    secrets: HashMap<Cow<'a, str>, Vec<&'a Secret>>,
}

impl<'a> Admission<'a> {
    pub(crate) fn of(
        job: Job<'a>,
        target: &Target<'_>,
        wanted: &'a [Server],
        file: &ClientFile<'_>,
    ) -> Self {
        let mut admission = Self::default();
        // The personal layer is only ever planned for a project's file that git ignores, or will.
        let is_kept_out_of_git = job.source.team.is_some() && !is_private_key(&target.key);
        let exposure = LazyCell::new(|| {
            if is_kept_out_of_git && !job.project.is_hard_link(&file.path) {
                Exposure::Private
            } else {
                job.project.exposure_of_write(&file.path)
            }
        });
        let obstacle = LazyCell::new(|| obstacle(job.project, &file.key, &file.path, *exposure));
        let document = LazyCell::new(|| file.parse().ok().map(|(document, _)| document));
        let ids = target.ids();
        for server in wanted {
            let mut secrets: Vec<_> = job.source.secrets_of(&server.name).iter().collect();
            secrets.retain(|secret| secret.client.as_ref().is_none_or(|id| ids.contains(id)));
            if secrets.is_empty() || !target.is_wanted {
                continue;
            }
            let rendered = job.render(server, &target.key, &target.adapters, &mut Vec::new());
            let Some(entry) = rendered.filter(|entry| entry.rendered.entry.is_some()) else {
                continue;
            };
            let records = job.records.of_server(&target.key, &entry.name);
            let mut records = records.machine.iter().chain(records.lock);
            let was_imported = records.any(|record| record.imported_hash().is_some());
            // An entry that works is not taken away over a value that git has from it already.
            let is_settled = |secret: &Secret| {
                let present = || document.as_ref()?.fragment(&entry.name);
                (secret.is_doubtful || secret.origin.exposure != Exposure::Private)
                    && (was_imported || *exposure == Exposure::Tracked)
                    && present().is_some_and(|text| text.contains(&secret.value))
            };
            secrets.retain(|secret| secret.may_enter(*exposure) || !is_settled(secret));
            if let Some(secret) = secrets.iter().find(|secret| !secret.may_enter(*exposure)) {
                let refusal = refusal(secret, &obstacle).with_server(&server.name);
                let refusal = refusal.with_client(&ids[0]).with_file(&file.key);
                admission.refusals.push((&server.name, refusal));
            } else {
                admission.secrets.insert(entry.name, secrets);
            }
        }
        admission
    }

    /// Those of `wanted` that are not refused.
    pub(crate) fn servers<'s>(&self, wanted: &'s [Server]) -> Cow<'s, [Server]> {
        if self.refusals.is_empty() {
            return Cow::Borrowed(wanted);
        }
        let refused: HashSet<_> = self.refusals.iter().map(|(name, _)| *name).collect();
        wanted.iter().filter(|server| !refused.contains(&*server.name)).cloned().collect()
    }

    /// Reports each refused server.
    pub(crate) fn report(&self, entries: &mut Vec<EntryReport>, diagnostics: &mut Vec<Diagnostic>) {
        if self.refusals.is_empty() {
            return;
        }
        let reported: HashSet<_> = entries.iter().map(|entry| entry.name.clone()).collect();
        for (name, refusal) in &self.refusals {
            if !reported.contains(*name) {
                entries.push(EntryReport::new(name, Action::LeftOut).with_rung(Rung::LeftOut));
            }
            diagnostics.push(refusal.clone());
        }
    }

    /// Takes out of the lock the hashes by which a guess at a private secret could be tested.
    pub(crate) fn keep_out_of_lock(&self, job: Job<'_>, lock: &mut FileRecord) {
        let is_shared = LazyCell::new(|| {
            job.project.exposure_of_write(&job.project.root.join(LOCK)) != Exposure::Private
        });
        lock.entries.retain(|record| {
            let mut secrets = self.secrets.get(&*record.name).into_iter().flatten();
            !(secrets.any(|secret| secret.origin.exposure == Exposure::Private) && *is_shared)
        });
    }

    /// Tells `change` the secrets of the entries that it writes.
    pub(crate) fn declare(&self, change: &mut FileChange) {
        for entry in change.entries.iter().filter(|entry| entry.new_hash.is_some()) {
            for secret in self.secrets.get(&*entry.name).into_iter().flatten() {
                change.secrets.push((entry.name.to_string(), (*secret).clone()));
            }
        }
    }
}

/// It is an error, so that a project's `allow` cannot accept it.
fn refusal(secret: &Secret, Obstacle { cause, cure }: &Obstacle) -> Diagnostic {
    let (place, file) = (&secret.place, &secret.origin.label);
    let verb = if secret.is_doubtful { "may be" } else { "looks like" };
    let message = format!("left out, since `{place}` in {file} {verb} a secret, and {cause}");
    let hint = format!("write `${{NAME}}` in its place and set that variable, or {cure}");
    Diagnostic::error(Code::SECRET_IN_GIT, message).with_hint(hint)
}
