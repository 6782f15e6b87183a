//! Tells git to ignore a personal file, through `.git/info/exclude`.
//!
//! This is the only write inside `.git`. It adds one line that names one file. The line of a
//! client's file stands under a comment that marks it as ours, and goes when its reason does.

use camino::Utf8Path;
use mcp_model::{Code, Diagnostic};

use super::disk::{self, Expect, Written};
use crate::base::change::Access;
use crate::base::content::{Content, io_failure};
use crate::base::keys::PERSONAL;
use crate::base::records::Fingerprint;
use crate::base::records::{Both, FileRecord, Kind, Ledger};
use crate::base::secrets::suspects_in;
use crate::read::client_file::ClientFile;
use crate::read::exclude_list::{List, MARK, pattern_for};
use crate::read::repository::Checkout;
use crate::{Project, Tracking};

/// Succeeds only if git would not add the file at the real path `file`, which need not exist yet.
pub(super) fn keep_out_of_git(project: &Project<'_>, file: &Utf8Path) -> Result<(), Diagnostic> {
    let reader = &project.reader;
    if !reader.tracking(file).is_some_and(Tracking::may_be_committed) {
        return Ok(());
    }
    let key = project.key_of(file);
    let refusal = |cause: &str| {
        Diagnostic::error(Code::NOT_PLACED, format!("cannot keep {key} out of git: {cause}"))
            .with_file(&key)
            .with_hint("list it at the end of the nearest .gitignore, and run the command again")
    };
    let checkout =
        Checkout::holding(reader, file).ok_or_else(|| refusal("its repository is not found"))?;
    let inside = file.strip_prefix(&checkout.root).unwrap_or(file);
    let line = pattern_for(inside).ok_or_else(|| refusal("its path has a line break"))?;
    let path = checkout.common.join("info").join("exclude");
    if reader.real_path(&path).ok().as_ref() != Some(&path) {
        return Err(refusal(&format!("{path} is a link")));
    }
    let old = reader.read(&path).map_err(|error| io_failure("read", path.as_str(), &error))?;
    let mut new = old.clone().unwrap_or_else(|| Content::utf8(""));
    if !new.text.lines().any(|known| known == line) {
        if !new.text.is_empty() && !new.text.ends_with('\n') {
            new.text.push('\n');
        }
        if file.file_name() != Some(PERSONAL) {
            new.text.extend([MARK, "\n"]);
        }
        new.text.extend([&line, "\n"]);
        match disk::replace(&path, &new, Expect::Exactly(old.as_ref()), Access::AsBefore) {
            Ok(Written::Done) => {}
            Ok(Written::FileHasChanged) => return Err(refusal(&format!("{path} just changed"))),
            Err(error) => return Err(io_failure("write", path.as_str(), &error)),
        }
    }
    match reader.tracking(file) {
        Some(Tracking::Untracked) => Err(refusal("a `!` rule takes it back in")),
        Some(Tracking::Tracked) => Err(refusal("git tracks it")),
        _ => Ok(()),
    }
}

/// Whether this machine wrote an entry into the file that the team does not get.
pub(super) fn has_personal_entries(records: Both<Option<&FileRecord>>) -> bool {
    let locked = records.lock.map_or(&[][..], |lock| &lock.entries);
    let mut written = records.machine.into_iter().flat_map(|record| &record.entries);
    written.any(|entry| locked.binary_search(entry).is_err())
}

/// Keeps each client's file out of git that has personal entries again, as after `eject` is taken back.
pub(super) fn restore_lines(project: &Project<'_>, ledgers: &Both<Ledger>) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for key in ledgers.machine.files.keys().filter(|key| !ledgers.lock.files.contains_key(*key)) {
        if project.scope == crate::Scope::Project
            && project.reader.exists(&project.personal_path())
            && let Ok(path) = project.destination(key)
            && project.reader.exists(&path)
            && project.reader.tracking(&path) == Some(Tracking::Untracked)
        {
            diagnostics.extend(keep_out_of_git(project, &path).err());
        }
    }
    diagnostics
}

/// Removes our line for each client's file of this project that has nothing left to hide.
pub(super) fn drop_needless_lines(
    project: &Project<'_>,
    ledgers: &Both<Ledger>,
) -> Vec<Diagnostic> {
    let Some(list) = List::read(project) else { return Vec::new() };
    let mut diagnostics = Vec::new();
    let mut new = list.content.clone();
    for adapter in project.adapters.iter().copied() {
        for location in project.locations(adapter) {
            let key = location.path.as_str();
            let Ok(path) = project.destination(key) else { continue };
            let Some(lines) = list.lines_for(&path) else { continue };
            let records =
                Both { machine: ledgers.machine.files.get(key), lock: ledgers.lock.files.get(key) };
            if has_personal_entries(records) {
                continue;
            }
            let file = ClientFile::open(project, key, adapter);
            let obstacle = if list.is_needed_elsewhere(project, &path) {
                "another working tree has a file of that name"
            } else if file.ok().is_none_or(|file| may_hold_own_secret(&file, records.lock)) {
                "an entry of yours in it may hold a secret"
            } else {
                new.text = new.text.replace(&lines, "");
                continue;
            };
            let message = format!("{key} is the team's, but stays out of git, since {obstacle}");
            let warning = Diagnostic::warning(Code::NOT_PLACED, message)
                .with_file(key)
                .with_hint(format!("to commit it all the same, delete its line in {}", list.path));
            if records.lock.is_some() && !diagnostics.contains(&warning) {
                diagnostics.push(warning);
            }
        }
    }
    // If the list has just changed, the next run removes the lines.
    if new.text != list.content.text
        && let Err(error) =
            disk::replace(&list.path, &new, Expect::Exactly(Some(&list.content)), Access::AsBefore)
    {
        diagnostics.push(io_failure("write", list.path.as_str(), &error));
    }
    diagnostics
}

/// The user may have pasted a secret into the file, knowing that git ignored it.
fn may_hold_own_secret(file: &ClientFile<'_>, lock: Option<&FileRecord>) -> bool {
    let Ok((document, adapter)) = file.parse() else { return true };
    let rules = crate::base::fingerprint::KeyRules::of(adapter.profile());
    document.names().any(|name| {
        let entry = document.get(name).unwrap_or_default();
        let mut locked = lock.into_iter().flat_map(|lock| lock.find(Kind::Server, name));
        let is_the_teams = locked.any(|record| {
            record.fingerprint == Fingerprint::Hash(rules.fingerprint(&entry, record.keys()))
        });
        !is_the_teams && !suspects_in(name, &entry, Some(adapter)).is_empty()
    })
}
