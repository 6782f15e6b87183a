//! Reads what the rules in a client's settings say of one server.

use mcpsync_adapters_core::{Profile, RuleKind, ToolRules};
use serde_json::Value;

/// What one place's rules do to a server.
pub(crate) enum Effect {
    None,
    /// They switch it off.
    Off,
    /// They hide these tools, and do nothing else.
    Hides(Vec<String>),
    /// They restrict it in a way that a manifest cannot say.
    Limits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Allow,
    Deny,
    /// Anything between the two, such as asking first.
    Conditional,
}

/// How a rule's pattern relates to one server's tools.
enum Reach<'a> {
    None,
    /// It is about every tool that the client has.
    Everything,
    /// It means the server's tools that fit this pattern.
    Tools(&'a str),
    /// It may mean some or all of the server's tools.
    Unclear,
}

/// `settings` is the value of the first of the place's keys.
pub(crate) fn effect(place: &ToolRules, settings: &Value, client: &Profile, name: &str) -> Effect {
    let mut found = Vec::new();
    follow(settings, place.keys.get(1..).unwrap_or_default(), name, &mut found);
    if place.kind == RuleKind::OnlyServers {
        let mut lists = found.iter().filter_map(|list| list.as_array());
        let is_off = lists.any(|list| !list.is_empty() && list.iter().all(|item| item != name));
        return if is_off { Effect::Off } else { Effect::None };
    }
    let prefixes = prefixes_of_tools(place, client, name);
    let mut hidden = Vec::new();
    let mut has_exception = false;
    for (pattern, verdict) in found.into_iter().flat_map(rules_in) {
        match (reach(pattern, &prefixes), verdict) {
            (Reach::None, _) => {}
            (Reach::Everything, Verdict::Deny) if place.kind == RuleKind::Hides => {
                return Effect::Limits;
            }
            // Such a rule says how the client or one of its agents works, and nothing of a server.
            (Reach::Everything, _) => {}
            (_, Verdict::Allow) => has_exception = true,
            (Reach::Tools(tools), Verdict::Deny) if place.kind == RuleKind::Hides => {
                hidden.push(tools.to_owned());
            }
            _ => return Effect::Limits,
        }
    }
    if hidden.is_empty() {
        Effect::None
    } else if has_exception {
        Effect::Limits
    } else {
        Effect::Hides(hidden)
    }
}

/// Adds to `found` each value that `keys` lead to.
fn follow<'v>(value: &'v Value, keys: &[&str], server: &str, found: &mut Vec<&'v Value>) {
    let Some((key, rest)) = keys.split_first() else {
        found.push(value);
        return;
    };
    let Some(members) = value.as_object() else { return };
    if *key == "*" {
        for member in members.values() {
            follow(member, rest, server, found);
        }
    } else if let Some(member) = members.get(if *key == "SERVER" { server } else { key }) {
        follow(member, rest, server, found);
    }
}

/// A list holds the patterns that are denied, and a map gives each pattern its verdict.
fn rules_in(value: &Value) -> Vec<(&str, Verdict)> {
    match value {
        Value::Array(items) => {
            items.iter().filter_map(Value::as_str).map(|pattern| (pattern, Verdict::Deny)).collect()
        }
        Value::Object(members) => {
            members.iter().map(|(pattern, value)| (pattern.as_str(), verdict_of(value))).collect()
        }
        Value::String(_) => vec![("*", verdict_of(value))],
        _ => Vec::new(),
    }
}

fn verdict_of(value: &Value) -> Verdict {
    match value {
        Value::Object(members) if members.values().all(|inner| inner == "allow") => Verdict::Allow,
        _ if *value == true || value == "allow" => Verdict::Allow,
        _ if *value == false || value == "deny" => Verdict::Deny,
        _ => Verdict::Conditional,
    }
}

/// What the names of the server's tools may start with. Clients replace unusual signs in them.
fn prefixes_of_tools(place: &ToolRules, client: &Profile, name: &str) -> [String; 3] {
    let form = place.tool_name.split("TOOL").next().unwrap_or_default();
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    [name, &client.identity(name), &plain].map(|name| form.replace("SERVER", name))
}

fn reach<'a>(pattern: &'a str, prefixes: &[String]) -> Reach<'a> {
    if pattern == "*" {
        return Reach::Everything;
    }
    for prefix in prefixes {
        if let Some(tools) = pattern.strip_prefix(prefix.as_str()) {
            let is_plain = tools.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c));
            let names_some = tools.contains(|c| c != '*');
            return if is_plain && names_some { Reach::Tools(tools) } else { Reach::Unclear };
        }
        let may_fit = match pattern.split_once(['*', '?']) {
            Some((start, _)) => prefix.starts_with(start),
            None => pattern == prefix.trim_end_matches(['_', ':']),
        };
        if may_fit {
            return Reach::Unclear;
        }
    }
    Reach::None
}
