//! One entry of `mcpServers`: a whole server, or a patch.
//!
//! Both are read by setting keys on a [`Server`]. A whole server starts with nothing but its
//! command or URL, and a patch starts with the server that it inherits.

use std::collections::HashMap;

use super::node::{Member, Members, Reader};
use crate::{Code, Diagnostic, Endpoint, Server, keys};

/// Which of the two kinds of entry is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKind {
    Whole,
    Patch,
}

impl EntryKind {
    /// Whether this member of `env`, `headers` or `extra` takes its key away.
    pub(super) fn removes(self, member: Member<'_, '_>) -> bool {
        self == Self::Patch && member.is_null()
    }
}

pub(super) fn is_patch(entry: Member<'_, '_>) -> bool {
    let Some(object) = entry.node.as_object() else { return false };
    let members = Members(&object.properties);
    members.get("command").is_none() && members.get("url").is_none()
}

impl Reader {
    pub(super) fn server(&mut self, entry: Member<'_, '_>) -> Option<Server> {
        let name = entry.key;
        if name.trim().is_empty() || name.contains(char::is_control) || name == "__proto__" {
            let hint = "use a name with no control characters";
            return self.invalid(entry, "cannot be a server's name", hint);
        }
        let members = self.object(entry)?;
        let first_problem = self.problems.len();
        self.check_keys(members, keys::SERVER);
        let mut server = self.endpoint(entry, members).map(|endpoint| Server::new(name, endpoint));
        if let Some(server) = &mut server {
            self.set_endpoint_keys(&mut server.endpoint, members, EntryKind::Whole);
            self.set_options(server, members, EntryKind::Whole);
            self.warn_of_command(server, members);
        }
        self.name_server_in_problems(name, first_problem);
        server
    }

    pub(super) fn patch(&mut self, server: &mut Server, entry: Member<'_, '_>) {
        let Some(members) = self.object(entry) else { return };
        let first_problem = self.problems.len();
        self.check_keys(members, keys::SERVER);
        self.patch_transport(server, members);
        self.set_endpoint_keys(&mut server.endpoint, members, EntryKind::Patch);
        self.set_options(server, members, EntryKind::Patch);
        self.warn_of_command(server, members);
        self.name_server_in_problems(entry.key, first_problem);
    }

    /// A patch that has no server beneath it. A misspelt `command` or `url` may be the reason.
    pub(super) fn stray_patch(&mut self, entry: Member<'_, '_>) {
        let first_problem = self.problems.len();
        self.known_object(entry, keys::SERVER);
        self.name_server_in_problems(entry.key, first_problem);
    }

    /// Warns of a command line that would not do what it seems to, at the key that this entry sets.
    fn warn_of_command(&mut self, server: &Server, members: Members<'_, '_>) {
        self.warn_of_cmd_forms(server, members);
        let Endpoint::Stdio(stdio) = &server.endpoint else { return };
        if stdio.command_holds_arguments()
            && let Some(command) = members.get("command")
        {
            let message = "`command` holds arguments, but is taken for the name of one program";
            let error = Diagnostic::error(Code::COMMAND_LINE, message)
                .with_hint("put the program in `command`, and the rest in `args`");
            self.report_loss(command.key_offset, error);
        }
        if let Some((key, _)) = stdio.env.iter().find(|(key, _)| key.eq_ignore_ascii_case("PATH"))
            && key != "PATH"
            && let Some(env) = members.get("env")
        {
            let message = format!(
                "on Windows, some clients keep their own `PATH` beside `{key}`, and use that"
            );
            let warning =
                Diagnostic::warning(Code::WRONG_SYSTEM, message).with_hint("write it as `PATH`");
            self.report(env.key_offset, warning);
        }
    }

    fn name_server_in_problems(&mut self, name: &str, first_problem: usize) {
        for (_, diagnostic) in &mut self.problems[first_problem..] {
            *diagnostic = diagnostic.clone().with_server(name);
        }
    }
}

/// Sets each of `changes` in `pairs`, or removes it if its value is `None`. A key that is there
/// already keeps its place. Two keys are the same if `normalize` makes them equal.
pub(super) fn merge_by_key<T>(
    pairs: &mut Vec<(String, T)>,
    changes: Vec<(String, Option<T>)>,
    normalize: fn(&str) -> String,
) {
    let mut places = HashMap::new();
    let mut merged = Vec::with_capacity(pairs.len() + changes.len());
    for (key, value) in pairs.drain(..) {
        places.insert(normalize(&key), merged.len());
        merged.push((key, Some(value)));
    }
    for change in changes {
        // A whole server has no keys yet, and is spared the look-up.
        let place = if places.is_empty() { None } else { places.get(&normalize(&change.0)) };
        match place {
            Some(place) => merged[*place] = change,
            None => merged.push(change),
        }
    }
    pairs.reserve_exact(merged.len());
    pairs.extend(merged.into_iter().filter_map(|(key, value)| Some((key, value?))));
}
