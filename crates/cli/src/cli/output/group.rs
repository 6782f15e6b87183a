//! Puts diagnostics that share a cause on one line, and errors last.

use std::collections::HashMap;
use std::hash::Hash;

use mcp_model::Diagnostic;

/// Diagnostics that are printed as one.
pub(super) struct Group<'a> {
    /// It stands for the rest in everything but the text.
    pub(super) first: &'a Diagnostic,
    /// The servers and clients that have the first one's message.
    subjects: String,
    /// The subjects whose message is about another value, each with that value.
    likewise: Vec<(String, &'a str)>,
}

impl Group<'_> {
    /// One line, which names every server and client.
    pub(super) fn text(&self) -> String {
        let mut text = self.first.message().to_owned();
        if !self.subjects.is_empty() {
            text = format!("{}: {text}", self.subjects);
        }
        let mut others = Vec::new();
        for (subjects, words) in gather(self.likewise.iter().map(|(of, word)| (of, *word))) {
            let words = format!("`{}`", words.join("`, `"));
            others.push(if *subjects == self.subjects {
                words
            } else {
                format!("{subjects} ({words})")
            });
        }
        if !others.is_empty() {
            text = format!("{text}; likewise {}", others.join(", "));
        }
        text
    }
}

/// Notes, then warnings, then errors. An error that names no client, or one with a place in a file,
/// stands alone.
pub(super) fn group(diagnostics: &[Diagnostic]) -> Vec<Group<'_>> {
    let by_cause = gather(diagnostics.iter().enumerate().map(|(index, diagnostic)| {
        let stands_alone = (diagnostic.is_error() && diagnostic.client().is_none())
            || diagnostic.position().is_some();
        let own_number = if stands_alone { Some(index) } else { None };
        let cause = (diagnostic.severity().to_string(), diagnostic.code().as_str());
        ((cause, diagnostic.hint(), own_number), diagnostic)
    }));
    let mut groups = Vec::new();
    for (_, same_cause) in by_cause {
        groups.extend(group_by_message(&same_cause));
    }
    groups.sort_by_key(|group| group.first.severity());
    groups
}

fn group_by_message<'a>(same_cause: &[&'a Diagnostic]) -> Vec<Group<'a>> {
    let by_message = gather(same_cause.iter().map(|diagnostic| {
        let named = (diagnostic.server().is_some(), diagnostic.client().is_some());
        ((diagnostic.message(), named), *diagnostic)
    }));
    let mut groups: Vec<Group<'a>> = Vec::new();
    // Warnings of one cause that each quote one value say the same of different values.
    let mut first_that_quotes = None;
    for (_, members) in by_message {
        let (first, subjects) = (members[0], subjects(&members));
        if let Some([value]) = first.quotes()
            && !subjects.is_empty()
        {
            let index = *first_that_quotes.get_or_insert(groups.len());
            if let Some(group) = groups.get_mut(index) {
                group.likewise.push((subjects, value));
                continue;
            }
        }
        groups.push(Group { first, subjects, likewise: Vec::new() });
    }
    groups
}

/// Such as "`a` and `b` in codex and zed; `c` in zed". Servers share a list of clients only if
/// each of them is affected in all of those clients.
fn subjects(members: &[&Diagnostic]) -> String {
    let by_server = gather(members.iter().map(|member| (member.server(), member.client())));
    let by_clients = gather(by_server.into_iter().map(|(server, clients)| {
        let distinct = gather(clients.into_iter().flatten().map(|client| (client, ())));
        let clients: Vec<_> = distinct.into_iter().map(|(client, _)| client.to_owned()).collect();
        (clients, server)
    }));
    let mut parts = Vec::new();
    for (clients, servers) in by_clients {
        let servers: Vec<_> = servers.iter().flatten().map(|name| format!("`{name}`")).collect();
        let joint = if servers.is_empty() || clients.is_empty() { "" } else { " in " };
        parts.push(format!("{}{joint}{}", in_words(&servers), in_words(&clients)));
    }
    parts.join("; ")
}

fn in_words(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// The values of each key, with the keys in the order in which they first appear.
fn gather<K: Clone + Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut places = HashMap::new();
    let mut gathered: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        let place = *places.entry(key.clone()).or_insert(gathered.len());
        if place == gathered.len() {
            gathered.push((key, Vec::new()));
        }
        gathered[place].1.push(value);
    }
    gathered
}

#[cfg(test)]
mod tests {
    use mcp_model::Code;

    use super::*;

    #[test]
    fn a_group_names_only_the_pairs_that_are_affected() {
        let mut diagnostics = vec![Diagnostic::error(Code::IO, "broken")];
        for (server, client) in [("a", "x"), ("b", "x"), ("a", "y"), ("b", "y"), ("c", "y")] {
            let warning = Diagnostic::warning(Code::DRIFT, "stale");
            diagnostics.push(warning.with_server(server).with_client(client));
        }
        let lines: Vec<_> = group(&diagnostics).iter().map(Group::text).collect();
        assert_eq!(lines, ["`a` and `b` in x and y; `c` in y: stale", "broken"]);
    }
}
