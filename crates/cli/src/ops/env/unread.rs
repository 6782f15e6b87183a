//! Values in the store or in a `.env` file that do not reach a client.
//!
//! Only `mcpsync run` reads those places, so any other entry sees the client's environment alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Rung, Scope};
use mcpsync_engine::{Action, Project, Report, Source, SyncOptions};
use mcpsync_runtime::{Dotenv, Origin, Session, VariableNeed};

/// What to do about each of `needs` whose value some client would not get.
pub(super) fn warnings(
    project: &Project<'_>,
    source: &Source,
    needs: &[VariableNeed],
) -> Vec<Diagnostic> {
    let mut warnings = in_unnamed_file(project, needs);
    let is_outside_environment =
        |need: &&VariableNeed| need.from.as_ref().is_some_and(|from| *from != Origin::Environment);
    // A fault in the clients' files is for `sync` to report.
    if needs.iter().any(|need| is_outside_environment(&need))
        && let Ok(report) = project.survey(&SyncOptions::default())
    {
        let bypasses = bypasses(&report);
        for need in needs.iter().filter(is_outside_environment) {
            warnings.extend(for_need(need, &bypasses));
        }
    }
    source.manifest().drop_allowed(&mut warnings);
    warnings
}

/// The warnings for `needs` that were just stored in `session`.
pub(super) fn of_new_values(
    project: &Project<'_>,
    source: &Source,
    needs: &[VariableNeed],
    session: &str,
) -> Vec<Diagnostic> {
    let mut found = warnings(project, source, needs);
    let is_named =
        session != Session::DEFAULT && project.owner_of_values().is_none_or(|own| own != session);
    let is_unread =
        |need: &&VariableNeed| is_named && need.session.is_none() && !need.servers.is_empty();
    for need in needs.iter().filter(is_unread) {
        let message = format!("no server that uses {} names the session `{session}`", need.name);
        let hint =
            how_to_ask(project, &format!(r#""session": {}"#, serde_json::Value::from(session)));
        found.push(Diagnostic::warning(Code::UNREAD_VALUE, message).with_hint(hint));
    }
    for need in needs.iter().filter(|need| !is_named && !need.set) {
        let Some(other) = need.session.as_deref().filter(|other| *other != Session::DEFAULT) else {
            continue;
        };
        let message =
            format!("a server takes {} from the session `{other}`, which lacks it", need.name);
        let hint = format!(
            "run `mcpsync env set {} --session {}`",
            need.name,
            mcp_model::shell_word(other)
        );
        found.push(Diagnostic::warning(Code::UNREAD_VALUE, message).with_hint(hint));
    }
    source.manifest().drop_allowed(&mut found);
    found
}

/// Why a client starts a server without `mcpsync run`.
#[derive(Clone, Copy)]
enum Bypass {
    NotSyncedYet,
    NotAskedFor,
}

/// By server and then by client. `None` stands for an entry that starts `mcpsync run`.
type Bypasses<'a> = HashMap<&'a str, BTreeMap<&'a str, Option<Bypass>>>;

fn bypasses(report: &Report) -> Bypasses<'_> {
    let mut bypasses = Bypasses::new();
    // A client's private place comes after its file, and overrules it.
    for file in &report.files {
        for entry in &file.entries {
            let bypass = match entry.rung {
                None | Some(Rung::LeftOut) => continue,
                Some(Rung::Mcpsync) if entry.action == Action::Updated => {
                    Some(Bypass::NotSyncedYet)
                }
                Some(Rung::Mcpsync) => None,
                Some(_) => Some(Bypass::NotAskedFor),
            };
            for client in &file.clients {
                bypasses.entry(&entry.name).or_default().insert(client, bypass);
            }
        }
    }
    bypasses
}

fn for_need(need: &VariableNeed, bypasses: &Bypasses<'_>) -> Vec<Diagnostic> {
    let Some(origin) = &need.from else { return Vec::new() };
    let mut warnings = Vec::new();
    let mut with_shared_entry = BTreeSet::new();
    for server in &need.servers {
        for (client, bypass) in bypasses.get(server.as_str()).into_iter().flatten() {
            let hint = match (bypass, origin) {
                (None, _) => continue,
                (Some(Bypass::NotSyncedYet), _) => "run `mcpsync sync`",
                (Some(Bypass::NotAskedFor), Origin::File(_)) => {
                    "`mcpsync sync` says why its entry cannot read that file"
                }
                (Some(Bypass::NotAskedFor), _) => {
                    with_shared_entry.insert(*client);
                    continue;
                }
            };
            let message = format!("{} has a value, which the entry does not read", need.name);
            let warning = Diagnostic::warning(Code::UNREAD_VALUE, message).with_hint(hint);
            warnings.push(warning.with_server(server).with_client(*client));
        }
    }
    if let Some(first) = with_shared_entry.first() {
        let program = if *first == "vscode" { "code" } else { first };
        let clients = Vec::from_iter(with_shared_entry.iter().copied()).join(", ");
        let message = format!(
            "the entries of {clients} take {} from the environment, not from your store",
            need.name
        );
        let hint = format!("start the client as in `mcpsync env exec -- {program}`");
        warnings.push(Diagnostic::warning(Code::UNREAD_VALUE, message).with_hint(hint));
    }
    warnings
}

/// The missing variables that the project's `.env` has, although `dotenv` does not name that file.
fn in_unnamed_file(project: &Project<'_>, needs: &[VariableNeed]) -> Vec<Diagnostic> {
    let path = project.workspace().join(".env");
    if needs.iter().all(|need| need.set) || !path.is_file() {
        return Vec::new();
    }
    // Nobody asked for this file to be read, so a fault in it is not reported.
    let file = Dotenv::read(&path).unwrap_or_default();
    let in_file: HashSet<_> = file.variables.iter().map(|(name, _)| name).collect();
    let mut warnings = Vec::new();
    for need in needs.iter().filter(|need| !need.set && in_file.contains(&need.name)) {
        let message = format!("{} is in .env, which no client reads by itself", need.name);
        let hint = how_to_ask(project, r#""dotenv": ".env""#);
        warnings.push(
            Diagnostic::warning(Code::UNREAD_VALUE, message).quoting(&[&need.name]).with_hint(hint),
        );
    }
    warnings
}

fn how_to_ask(project: &Project<'_>, setting: &str) -> String {
    if project.scope() == Scope::User {
        return format!("set `{setting}` in the manifest, and run `mcpsync sync`");
    }
    format!(
        "set `{setting}` in the manifest, and run `mcpsync sync`; for yourself alone, set it in \
         mcpsync.local.jsonc, and run `mcpsync sync --local`"
    )
}
