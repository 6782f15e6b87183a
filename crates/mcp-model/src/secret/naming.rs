//! Chooses the variables that stand for lifted secrets.

use std::collections::{HashMap, HashSet};

use mcp_env_translate::is_variable_name;

use super::is_secret_name;
use super::name::words;

/// The variables that have been given out, to all servers.
#[derive(Default)]
pub(super) struct Names {
    holders: HashMap<String, Holder>,
    /// For each name that needed a number, the next that no server has.
    next_number: HashMap<String, usize>,
    /// For a server and such a name, its first number. Another copy of the server starts there too.
    first_number: HashMap<(String, String), usize>,
    /// The secrets will be stored, so two copies of a server cannot share a name for two of them.
    pub(super) has_one_value_each: bool,
}

struct Holder {
    server: String,
    values: HashSet<String>,
}

/// The variables that one copy of one server has been given.
#[derive(Default)]
pub(super) struct Given {
    pub(super) server: String,
    pub(super) in_order: Vec<String>,
    /// Names that mean something else in this server.
    reserved: HashSet<String>,
    used: HashSet<String>,
    next_number: HashMap<String, usize>,
    numbered: HashMap<(String, String), String>,
}

impl Given {
    pub(super) fn new(server: &str, reserved: HashSet<String>) -> Self {
        Self { server: server.to_owned(), reserved, ..Self::default() }
    }

    pub(super) fn add(&mut self, variable: &str) {
        if self.used.insert(variable.to_owned()) {
            self.in_order.push(variable.to_owned());
        }
    }
}

impl Names {
    /// Notes that `variable` stands for `value`, and returns whether that is new.
    pub(super) fn record(&mut self, variable: &str, server: &str, value: &str) -> bool {
        let new_holder = || Holder { server: server.to_owned(), values: HashSet::new() };
        self.holders
            .entry(variable.to_owned())
            .or_insert_with(new_holder)
            .values
            .insert(value.into())
    }

    /// Notes that `server` uses `variable` already. If two servers do, neither may take it.
    pub(super) fn reserve(&mut self, variable: &str, server: &str) {
        let new_holder = || Holder { server: server.to_owned(), values: HashSet::new() };
        let holder = self.holders.entry(variable.to_owned()).or_insert_with(new_holder);
        if holder.server != server {
            holder.server.clear();
        }
    }

    pub(super) fn has_several_values(&self, variable: &str) -> bool {
        self.holders.get(variable).is_some_and(|holder| holder.values.len() > 1)
    }

    /// The variable for `value`: its key in `env` if it has one, or else a name made from `label`.
    pub(super) fn choose(
        &mut self,
        given: &mut Given,
        key: Option<&str>,
        label: &str,
        value: &str,
    ) -> String {
        if let Some(key) = key.filter(|key| self.is_free(given, key, value)) {
            return key.to_owned();
        }
        let name = name_for(&given.server, label);
        if !given.reserved.contains(&name) && self.is_free(given, &name, value) {
            return name;
        }
        let secret = (name.clone(), value.to_owned());
        if let Some(variable) = given.numbered.get(&secret) {
            return variable.clone();
        }
        let unused = self.next_number.get(&name).copied().unwrap_or(2);
        let first =
            *self.first_number.entry((given.server.clone(), name.clone())).or_insert(unused);
        let mut number = given.next_number.get(&name).copied().unwrap_or(first);
        loop {
            let variable = format!("{name}_{number}");
            number += 1;
            if !given.reserved.contains(&variable) && self.is_free(given, &variable, value) {
                given.numbered.insert(secret, variable.clone());
                given.next_number.insert(name.clone(), number);
                self.next_number.insert(name, unused.max(number));
                return variable;
            }
        }
    }

    fn is_free(&self, given: &Given, variable: &str, value: &str) -> bool {
        self.holders.get(variable).is_none_or(|holder| {
            let has_room = holder.values.is_empty() || !self.has_one_value_each;
            holder.values.contains(value)
                || (has_room && holder.server == given.server && !given.used.contains(variable))
        })
    }
}

/// The server's name, then the words of `label` that say what kind of secret it is.
fn name_for(server: &str, label: &str) -> String {
    let upper = |text: &str| text.to_ascii_uppercase();
    let own: Vec<_> = server
        .split(|c: char| !c.is_ascii_alphanumeric())
        .map(upper)
        .filter(|word| !["", "MCP", "SERVER"].contains(&word.as_str()))
        .collect();
    let spelled = upper(label).replace('-', "_");
    if !own.is_empty() && spelled.starts_with(&(own.join("_") + "_")) && is_variable_name(&spelled)
    {
        return spelled;
    }
    let says_its_kind = is_secret_name(label) && !label.eq_ignore_ascii_case("authorization");
    let kind = words(if says_its_kind { label } else { "token" })
        .map(upper)
        .filter(|word| word != "X" && !own.contains(word));
    let name = own.iter().cloned().chain(kind).collect::<Vec<_>>().join("_");
    if is_variable_name(&name) && !own.is_empty() { name } else { format!("MCP_{name}") }
}
