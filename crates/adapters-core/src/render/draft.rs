//! An entry whose text is settled, before it is laid out under a client's keys.

use serde_json::Value;

use super::readers::Obstacle;
use crate::keypath::{self, Entry};
use crate::{Address, Environment, Profile, Trap};

#[derive(Default)]
pub(super) struct StdioDraft {
    pub(super) command: String,
    pub(super) args: Vec<String>,
    pub(super) env: Entry,
    /// For a client that passes on only the variables that are listed.
    pub(super) listed: Vec<String>,
    pub(super) cwd: Option<String>,
}

pub(super) struct RemoteDraft {
    pub(super) address: Address,
    pub(super) url: String,
    pub(super) headers: Entry,
    pub(super) bearer_variable: Option<String>,
    /// The header and the format for `bearer_variable`, if it is no bearer token.
    pub(super) header_format: Option<(String, String)>,
    pub(super) header_variables: Entry,
    pub(super) listed: Vec<String>,
    pub(super) skipped: Vec<(String, Obstacle)>,
}

impl StdioDraft {
    pub(super) fn into_entry(mut self, profile: &Profile, name: &str) -> Entry {
        let mut entry = start(profile, name, profile.stdio_tag);
        if profile.has(Trap::CommandIsList) {
            self.args.insert(0, self.command);
            keypath::set(&mut entry, profile.command_key, self.args);
        } else {
            keypath::set(&mut entry, profile.command_key, self.command);
            if profile.has(Trap::NeedsArgs) || !self.args.is_empty() {
                keypath::set(&mut entry, "args", self.args);
            }
        }
        set_if_any(&mut entry, profile.cwd_key, self.cwd);
        if let Environment::Listed(key) = profile.environment {
            set_if_any(&mut entry, Some(key), self.listed);
        }
        set_if_any(&mut entry, Some(profile.env_key), self.env);
        entry
    }
}

impl RemoteDraft {
    pub(super) fn into_entry(self, profile: &Profile, name: &str) -> Entry {
        let mut entry = start(profile, name, self.address.tag);
        keypath::set(&mut entry, self.address.key, self.url);
        set_if_any(&mut entry, profile.bearer_variable_key, self.bearer_variable);
        if let Some((header_key, format_key)) = profile.header_format_keys
            && let Some((header, format)) = self.header_format
        {
            keypath::set(&mut entry, header_key, header);
            keypath::set(&mut entry, format_key, format);
        }
        set_if_any(&mut entry, profile.remote_variables_key, self.listed);
        set_if_any(&mut entry, Some(profile.headers_key), self.headers);
        set_if_any(&mut entry, profile.header_variables_key, self.header_variables);
        entry
    }
}

fn start(profile: &Profile, name: &str, tag: Option<(&str, &str)>) -> Entry {
    // Few entries have more keys, so the map seldom has to grow.
    let mut entry = Entry::with_capacity(4);
    for (key, value) in profile.name_key.map(|key| (key, name)).into_iter().chain(tag) {
        entry.insert(key.to_owned(), value.into());
    }
    entry
}

fn set_if_any(entry: &mut Entry, key: Option<&str>, value: impl Into<Value>) {
    let value = value.into();
    let is_empty = value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Entry::is_empty);
    if let Some(key) = key
        && !is_empty
    {
        keypath::set(entry, key, value);
    }
}
