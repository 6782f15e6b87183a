//! Describes each entry, and finds what is wrong with it.

use camino::Utf8Path;
use mcp_model::secret::Suspect;
use mcp_model::{Diagnostic, Endpoint, Footprint, Severity, Stdio, secret, shell_word};
use mcpsync_adapters_core::TargetAdapter;
use mcpsync_config_edit::{Document, Layout, Syntax};

use serde_json::Value;

use super::{AuditedServer, Auditor, Finding, Rule};
use crate::base::approvals::approved_in;
use crate::base::secrets::suspects_under;
use crate::read::entries::Found;

const EVERY_SERVER: &str = "mcp__*";
/// Searching a larger file for each entry's line would make the audit quadratic.
const MOST_ENTRIES_WITH_LINES: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Place<'p, 'a> {
    pub(super) path: &'p Utf8Path,
    pub(super) adapter: &'a dyn TargetAdapter,
    pub(super) owner: Owner<'p>,
}

/// Whose servers a file holds.
#[derive(Clone, Copy)]
pub(super) enum Owner<'p> {
    User,
    Project(&'p Utf8Path),
    /// A section of a user file, for the project at this root.
    UserInProject(&'p Utf8Path),
    Plugin,
}

impl<'p> Owner<'p> {
    fn root(self) -> Option<&'p Utf8Path> {
        match self {
            Self::Project(root) | Self::UserInProject(root) => Some(root),
            Self::User | Self::Plugin => None,
        }
    }
}

impl Auditor<'_, '_> {
    /// `text` is the file's, in which lines are looked up.
    pub(super) fn add_entries(&mut self, place: Place<'_, '_>, entries: Vec<Found>, text: &str) {
        let text = if entries.len() > MOST_ENTRIES_WITH_LINES { "" } else { text };
        let rules = if entries.is_empty() { Vec::new() } else { self.rules_that_allow(place) };
        for mut found in entries {
            let imported_secrets =
                found.imported.server.as_ref().map(secret::suspects).unwrap_or_default();
            let is_movable = !imported_secrets.is_empty();
            let mut suspects = imported_secrets;
            if as_the_client_runs_it(&mut found) {
                suspects.extend(found.imported.server.iter().flat_map(secret::suspects));
            }
            suspects.extend(suspects_beside(&found));
            let (server, floating) = describe(place, &found, suspects, &rules);
            let mut problems = Vec::new();
            if !server.secrets.is_empty() {
                let message = format!("{} holds a secret in plain text", server.secrets.join(", "));
                let step = if matches!(place.owner, Owner::UserInProject(_)) {
                    "sync --local --force"
                } else {
                    "sync --force"
                };
                let mut cure =
                    "take it out of the file, and replace it if the file was ever shared"
                        .to_owned();
                if is_movable {
                    cure = self.cure(place, step, "which moves it to the store and gives your other clients the server too; replace it if the file was ever shared");
                }
                problems.push((Rule::Secret, Severity::Error, message, cure));
            }
            if let Some(violation) = self.violation(place, &found) {
                problems.push((Rule::Policy, Severity::Error, violation.0, violation.1));
            } else if let Some(floating) = floating {
                let message = format!("{floating} has no exact version");
                let cure = if floating.starts_with("npm:") || floating.starts_with("pypi:") {
                    self.cure(place, "pin", "or name an exact version")
                } else {
                    "name an exact version, or an image's digest".to_owned()
                };
                problems.push((Rule::Floating, Severity::Note, message, cure));
            }
            if server.approved.iter().any(|tool| tool == "*") {
                let cure = "take the approval out of the client's settings, or list the harmless tools there".to_owned();
                problems.push((
                    Rule::Approved,
                    Severity::Warning,
                    "all its tools run without asking".to_owned(),
                    cure,
                ));
            }
            for (rule, severity, message, cure) in problems {
                let (file, line) = (server.file.clone(), line_of(&found.name, text));
                self.audit.findings.push(Finding {
                    rule,
                    severity,
                    file,
                    line,
                    server: Some(found.name.clone()),
                    message,
                    cure,
                });
            }
            self.audit.servers.push(server);
        }
    }

    /// Under a policy, a file that cannot be read cannot pass.
    pub(super) fn add_unreadable(&mut self, path: &Utf8Path, error: &Diagnostic) {
        let cause = error
            .message()
            .replace(path.as_str(), "the file")
            .replace("is left untouched", "cannot be read");
        self.audit.findings.push(Finding {
            rule: Rule::Unreadable,
            severity: if self.policies.is_empty() { Severity::Warning } else { Severity::Error },
            file: path.to_string(),
            line: error.position().map(|position| position.line()),
            server: None,
            message: mcp_model::secret::redact("", &cause),
            cure: error.hint().unwrap_or("repair the file").to_owned(),
        });
    }

    /// The message and the cure.
    fn violation(&self, place: Place<'_, '_>, found: &Found) -> Option<(String, String)> {
        let first = self.policies.first()?;
        let Some(server) = &found.imported.server else {
            // An entry with neither a command nor an address only changes another, as by switching it off.
            let starts_something = crate::base::layouts::looks_like_a_server(&found.entry);
            return starts_something.then(|| {
                (
                    format!(
                        "the policy in {} cannot judge it, since its entry is not understood",
                        first.file()
                    ),
                    "repair the entry, or remove it".to_owned(),
                )
            });
        };
        if let Some(key) = helper_key(found) {
            return Some((
                format!(
                    "the policy in {} cannot judge it, since `{key}` runs a command",
                    first.file()
                ),
                format!("remove `{key}`, and use a variable in `headers`"),
            ));
        }
        let npmrc = |folder: &str| {
            let project = place.owner.root().and_then(|root| self.project.at(root).ok());
            project.map(|project| project.npmrc_texts(folder)).unwrap_or_default()
        };
        let violation =
            self.policies.iter().find_map(|policy| policy.judge(server, None, &npmrc).err())?;
        Some((violation.message().to_owned(), violation.hint().unwrap_or_default().to_owned()))
    }

    /// The commands that bring the entry into a manifest and then do `step`.
    fn cure(&self, place: Place<'_, '_>, step: &str, remark: &str) -> String {
        let user_folder = self.project.host.config_dir().join("mcpsync");
        let (program, folder) = match place.owner {
            Owner::Plugin => return "update or remove the plugin in its client".to_owned(),
            Owner::User => ("mcpsync --user".to_owned(), user_folder.as_path()),
            Owner::Project(root) | Owner::UserInProject(root) => {
                (format!("mcpsync -C {}", shell_word(root.as_str())), root)
            }
        };
        let has_manifest = self.project.reader.has_manifest(folder);
        let adopt = match place.owner {
            Owner::UserInProject(_) if has_manifest => "import".to_owned(),
            _ if has_manifest => format!("import {}", shell_word(place.path.as_str())),
            _ => "init".to_owned(),
        };
        format!("run `{program} {adopt}` and `{program} {step}`, {remark}")
    }

    /// The items of `permissions.allow` in the client's settings beside this file.
    fn rules_that_allow(&self, place: Place<'_, '_>) -> Vec<String> {
        let mut rules = Vec::new();
        for settings in place
            .adapter
            .profile()
            .rules_outside_entries()
            .iter()
            .filter(|it| it.keys.first() == Some(&"permissions"))
        {
            let path = if settings.file.is_empty() {
                place.path.to_owned()
            } else {
                place.path.with_file_name(settings.file)
            };
            if let Ok(Some(content)) = self.project.reader.read(&path)
                && let Ok(permissions) =
                    Document::parse(&content.text, Layout::map(Syntax::Json, &["permissions"]))
            {
                rules.extend(
                    serde_json::from_value::<Vec<String>>(
                        permissions.get("allow").unwrap_or_default(),
                    )
                    .unwrap_or_default(),
                );
                if permissions.get("defaultMode").is_some_and(|mode| mode == "bypassPermissions") {
                    rules.push(EVERY_SERVER.to_owned());
                }
            }
        }
        rules
    }
}

/// An import takes a proxy such as `mcp-remote` for its address alone, but the client still downloads and runs it.
/// Returns whether the server has changed.
fn as_the_client_runs_it(found: &mut Found) -> bool {
    let Some(server) = &mut found.imported.server else { return false };
    let was_remote = matches!(server.endpoint, Endpoint::Remote(_));
    let command = found.entry.get("command").or(found.entry.get("cmd")).unwrap_or(&Value::Null);
    let mut words = Vec::new();
    for part in [command, &command["path"], &command["args"], &found.entry["args"]] {
        let items = part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice);
        words.extend(items.iter().filter_map(Value::as_str));
    }
    if was_remote
        && let [program, args @ ..] = &words[..]
        && !mcp_model::Invocation::is_spelled_by(args)
        && found.entry.get("url").is_none()
    {
        let mut stdio = Stdio::default();
        stdio.command = (*program).into();
        stdio.args = args.iter().map(|arg| (*arg).into()).collect();
        for (key, value) in found.entry["env"].as_object().into_iter().flatten() {
            stdio.env.push((key.clone(), value.as_str().unwrap_or_default().into()));
        }
        server.endpoint = Endpoint::Stdio(stdio);
    }
    match &mut server.endpoint {
        Endpoint::Stdio(stdio) => stdio.split_command() || was_remote,
        Endpoint::Remote(_) => false,
    }
}

/// The secrets under the keys that the server's own search has not covered.
fn suspects_beside(found: &Found) -> Vec<Suspect> {
    let is_plain =
        |key: &String| ["type", "command", "args", "env", "url", "headers"].contains(&key.as_str());
    let imported = &found.imported;
    let is_covered = imported.server.is_some()
        && imported.unread_keys.is_empty()
        && imported.diagnostics.is_empty();
    if is_covered && found.entry.as_object().is_some_and(|entry| entry.keys().all(is_plain)) {
        return Vec::new();
    }
    let mut suspects = suspects_under("", &found.entry);
    // Text with a `$` is taken for a client's own reference.
    suspects.retain(|suspect| !suspect.expose().contains('$'));
    suspects
}

/// The key, such as `headersHelper`, under which a remote server's entry names a command.
fn helper_key(found: &Found) -> Option<&String> {
    found.entry.as_object()?.keys().find(|key| key.to_lowercase().ends_with("helper"))
}

/// Also returns what it downloads with no exact version.
fn describe(
    place: Place<'_, '_>,
    found: &Found,
    mut suspects: Vec<Suspect>,
    allowing_rules: &[String],
) -> (AuditedServer, Option<String>) {
    let mut approved: Vec<String> =
        approved_in(&found.entry).into_iter().map(|tool| tool.unwrap_or("*").to_owned()).collect();
    for rule in allowing_rules {
        match rule.strip_prefix("mcp__").and_then(|rest| rest.strip_prefix(found.name.as_str())) {
            Some("") => approved.push("*".to_owned()),
            Some(rest) => approved.extend(rest.strip_prefix("__").map(str::to_owned)),
            None if rule == EVERY_SERVER => approved.push("*".to_owned()),
            None => {}
        }
    }
    approved.sort();
    approved.dedup();
    let mut values = std::collections::HashSet::new();
    // A launcher's arguments spell a `$` in this way.
    suspects.retain(|suspect| {
        !suspect.is_doubtful()
            && !suspect.expose().contains("%24")
            && values.insert(suspect.expose().to_owned())
    });
    let mut server = AuditedServer {
        name: found.name.clone(),
        client: place.adapter.profile().id(),
        file: place.path.to_string(),
        project: place.owner.root().map(Utf8Path::to_string),
        enabled: found.imported.server.as_ref().is_none_or(|server| server.enabled),
        runs: Vec::new(),
        doubt: Some("its entry is not understood".to_owned()),
        pinned: None,
        approved,
        secrets: suspects.iter().map(|suspect| suspect.place().to_owned()).collect(),
    };
    let Some(footprint) = found.imported.server.as_ref().map(Footprint::of) else {
        return (server, None);
    };
    server.runs = footprint.runs.into_iter().chain(footprint.script).collect();
    server.doubt =
        footprint.doubt.or_else(|| helper_key(found).map(|key| format!("`{key}` runs a command")));
    server.pinned =
        (footprint.is_pinned || footprint.floating.is_some()).then_some(footprint.is_pinned);
    (server, footprint.floating)
}

/// The first line on which `name` stands as a key or as an entry's name.
fn line_of(name: &str, text: &str) -> Option<usize> {
    let spellings = [
        format!("\"{name}\":"),
        format!("\"{name}\""),
        format!(".{name}]"),
        format!(" {name}:"),
        format!(": {name}"),
    ];
    let offset = spellings.iter().find_map(|spelling| text.find(spelling))?;
    Some(text[..offset].matches('\n').count() + 1)
}
