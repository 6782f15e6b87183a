//! A client's facts, and the questions that others ask of them.

mod fields;
mod own;
mod restrictions;
mod tool_rules;
mod vocabulary;

use std::borrow::Cow;

use mcp_env_translate::{Dialect, Template};
use mcp_model::{Field, Transport};
use mcpsync_config_edit::{Layout, Syntax};

pub use fields::Profile;
pub use restrictions::Restriction;
pub use tool_rules::{RuleKind, ToolRules};
pub use vocabulary::{
    Address, AlsoReads, Approval, ApprovalModes, Environment, Evidence, Leniency, Switch, Timeout,
    Trap,
};

use crate::{Os, Rung, Scope, keypath};

impl Profile {
    /// A client whose entries are the members of the JSON object at `container`.
    pub const fn json(
        id: &'static str,
        name: &'static str,
        container: &'static [&'static str],
    ) -> Self {
        Self::new(id, name, Layout::map(Syntax::Json, container))
    }

    /// The same facts, for another client or another layout.
    #[must_use]
    #[doc(hidden)]
    pub const fn recast(
        self,
        id: &'static str,
        name: &'static str,
        layout: Layout<'static>,
    ) -> Self {
        Self { id, name, layout, ..self }
    }

    /// What the manifest and `--target` call it.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// What people call it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How these facts are known.
    #[doc(hidden)]
    pub fn evidence(&self) -> Evidence {
        self.known_from
    }

    /// Where its entries stand in a file.
    #[doc(hidden)]
    pub fn layout(&self) -> Layout<'static> {
        if self.substitutes_raw_text() { self.layout.escaping_braces() } else { self.layout }
    }

    /// Whether it replaces words such as `{file:…}` in its file's text, before it parses that.
    #[doc(hidden)]
    pub fn substitutes_raw_text(&self) -> bool {
        !self.escape_brace_before.is_empty()
    }

    /// Where its prompts stand, if it has any.
    #[doc(hidden)]
    pub fn inputs_layout(&self) -> Option<Layout<'static>> {
        self.inputs_container.map(|path| Layout::list(Syntax::Json, path, "id"))
    }

    /// The profile for files in its newer layout.
    #[doc(hidden)]
    pub fn newer(&self) -> Option<&'static Profile> {
        self.newer_layout
    }

    /// Every file of another client that it loads too.
    #[doc(hidden)]
    pub fn borrowed_files(&self) -> Vec<AlsoReads> {
        self.also_reads.iter().chain(self.also_reads_more).copied().collect()
    }

    /// The facts of this client as it loads `file`, which is written in the keys of `author`.
    /// What it is not known to take from there counts as lost.
    #[must_use]
    #[doc(hidden)]
    pub fn reading(&self, file: AlsoReads, author: &Self) -> Self {
        let if_same = |own: Option<&'static str>, theirs| own.filter(|_| own == theirs);
        Self {
            dialect: file.dialect,
            field_dialects: &[],
            project_dialect: None,
            cwd_key: None,
            env_file_key: None,
            inputs_container: None,
            enabled_tools_key: None,
            disabled_tools_key: None,
            switch: self.switch.filter(|_| self.switch == author.switch),
            oauth_switch_key: None,
            oauth_tag: None,
            oauth_redirect: None,
            oauth_client_id_key: if_same(self.oauth_client_id_key, author.oauth_client_id_key),
            oauth_client_secret_key: if_same(
                self.oauth_client_secret_key,
                author.oauth_client_secret_key,
            ),
            oauth_scopes_key: if_same(self.oauth_scopes_key, author.oauth_scopes_key),
            oauth_port_key: if_same(self.oauth_port_key, author.oauth_port_key),
            ..*self
        }
    }

    /// Whether a process that it starts usually gets this variable though `env` does not name it.
    #[doc(hidden)]
    pub fn lets_inherit(&self, variable: &str) -> bool {
        let Some(kept_back) = self.inherits_all_but else {
            return self.environment == Environment::Inherited;
        };
        let name = variable.to_ascii_uppercase();
        !kept_back.iter().any(|pattern| mcp_model::matches_pattern(pattern, &name))
    }

    /// The file in the home folder that stands in for the folder variable `name`, if one does.
    #[doc(hidden)]
    pub fn pointer_for(&self, name: &str) -> Option<&'static str> {
        self.home_pointer.filter(|(variable, _)| *variable == name).map(|(_, file)| file)
    }

    /// The release that was run, if one was.
    #[doc(hidden)]
    pub fn tested_release(&self) -> Option<&'static str> {
        self.release_run
    }

    /// States that this release was run against a server that records what it receives.
    #[must_use]
    #[doc(hidden)]
    pub const fn run_as(self, release: &'static str) -> Self {
        self.known_from(Evidence::Run).release_run(release)
    }

    /// Whether `extra` may not set this key of an entry, since it says what is started or how.
    pub(crate) fn guards(&self, key: &str) -> bool {
        // A stored manifest may hold these two in `extra`, and its entry relies on them.
        if self.header_format_keys.is_some_and(|(header, format)| key == header || key == format) {
            return false;
        }
        self.guarded_keys.contains(&key)
            || self.launch_keys().into_iter().any(|own| keypath::top(own) == key)
    }

    /// What the user must do before it uses a project's servers.
    #[doc(hidden)]
    pub fn step_to_trust(&self) -> Option<&'static str> {
        self.trust_step
    }

    /// Where it lists the servers that are switched off: see [`off_lists`](Self::off_lists).
    #[doc(hidden)]
    pub fn lists_of_servers_off(&self) -> &'static [(&'static str, &'static [&'static str])] {
        self.off_lists
    }

    /// Where it notes that the user trusts a project: see [`trust_record`](Self::trust_record).
    #[doc(hidden)]
    pub fn record_of_trust(&self) -> Option<(&'static str, &'static [&'static str])> {
        self.trust_record
    }

    /// Where it keeps one person's servers for one project: see
    /// [`private_container`](Self::private_container).
    #[doc(hidden)]
    pub fn private_servers(&self) -> Option<&'static [&'static str]> {
        self.private_container
    }

    /// Where one person switches servers off: see [`private_off_list`](Self::private_off_list).
    #[doc(hidden)]
    pub fn private_list_off(&self) -> Option<&'static str> {
        self.private_off_list
    }

    /// The administrator's file on this system: see [`managed_files`](Self::managed_files).
    #[doc(hidden)]
    pub fn managed_file(&self, os: Os) -> Option<&'static str> {
        self.managed_files.iter().find(|(system, _)| *system == os).map(|(_, path)| *path)
    }

    /// Whether a project's servers may be started in another folder than the project root.
    #[doc(hidden)]
    pub fn may_start_elsewhere(&self) -> bool {
        !self.starts_in_root
    }

    /// Whether it has this habit.
    pub fn has(&self, trap: Trap) -> bool {
        self.traps.contains(&trap)
    }

    /// Whether a server that is delivered in this way gets a variable that is set but empty as if
    /// it were unset.
    #[doc(hidden)]
    pub fn takes_empty_for_unset(&self, rung: Rung) -> bool {
        match (rung, self.environment) {
            (Rung::Native, _) => self.has(Trap::EmptyIsUnset),
            (Rung::Sh | Rung::Mcpsync, Environment::Referenced | Environment::MaybeReferenced) => {
                true
            }
            _ => false,
        }
    }

    /// Whether an empty list of allowed tools means no tools. If not, it may mean all of them.
    pub(crate) fn empty_list_allows_none(&self) -> bool {
        self.has(Trap::EmptyListAllowsNone)
    }

    /// Whether it is known to read a file that has this.
    #[doc(hidden)]
    pub fn tolerates(&self, leniency: Leniency, scope: Scope) -> bool {
        self.accepts.contains(&leniency)
            || (scope == Scope::User && self.accepts_from_user.contains(&leniency))
    }

    /// The transports that it has.
    #[doc(hidden)]
    pub fn transports(&self) -> Vec<Transport> {
        let mut transports = vec![Transport::Stdio];
        if self.http.is_some() {
            transports.push(Transport::Http);
        }
        if self.sse.is_some() {
            transports.push(Transport::Sse);
        }
        transports
    }

    pub(crate) fn address_of(&self, remote: &mcp_model::Remote) -> Option<Address> {
        if remote.sse { self.sse } else { self.http }
    }

    /// The manifest's options for which it has a place, by their keys in the manifest.
    pub fn options(&self) -> Vec<&'static str> {
        let options = [
            ("cwd", self.cwd_key.is_some()),
            ("envFile", self.env_file_key.is_some()),
            ("enabled", self.switch.is_some()),
            ("enabledTools", self.enabled_tools_key.is_some()),
            ("disabledTools", self.disabled_tools_key.is_some()),
            ("startupTimeoutSec", self.startup_timeout.is_some()),
            ("toolTimeoutSec", self.tool_timeout.is_some()),
            ("autoApprove", self.approval.is_some()),
            ("oauth", self.oauth_client_id_key.is_some()),
        ];
        options.into_iter().filter_map(|(key, has)| has.then_some(key)).collect()
    }

    /// How it treats the text of `field` in a file of `scope`.
    #[doc(hidden)]
    pub fn dialect_of(&self, field: Field, scope: Scope) -> Dialect {
        let (usual, by_field) = match self.project_dialect {
            Some(dialect) if scope == Scope::Project => (dialect, self.project_field_dialects),
            _ => (self.dialect, self.field_dialects),
        };
        by_field
            .iter()
            .find(|(special, _)| *special == field)
            .map_or(usual, |(_, dialect)| *dialect)
    }

    /// Whether it deliberately keeps `variable` out of `field`.
    #[doc(hidden)]
    pub fn is_withheld(&self, variable: &str, field: Field) -> bool {
        self.withholds.contains(&variable)
            || (matches!(field, Field::Url | Field::Header)
                && self.withholds_from_remote.contains(&variable))
    }

    /// Whether it can send this header with no variable's value in its file.
    #[doc(hidden)]
    pub fn can_send(&self, header: &str, value: &Template, scope: Scope) -> bool {
        crate::render::can_send(self, header, value, scope)
    }

    pub(crate) fn refuses_env_key(&self, key: &str) -> bool {
        self.refuses_env_keys.iter().any(|refused| match refused.strip_suffix('*') {
            Some(prefix) => {
                key.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            }
            None => key.eq_ignore_ascii_case(refused),
        })
    }

    /// `name`, or a stable substitute if the client refuses it.
    pub fn entry_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let allowed = |c: char| {
            self.name_chars.is_none_or(|chars| c.is_ascii_alphanumeric() || chars.contains(c))
        };
        if self.reserved_names.contains(&name) {
            format!("{name}_mcp").into()
        } else if self.has(Trap::NameIsIdentifier) {
            identifier(&name.replace(|c| !allowed(c), "_")).into()
        } else if name.chars().all(allowed) {
            name.into()
        } else {
            name.chars().map(|c| if allowed(c) { c } else { '_' }).collect()
        }
    }

    /// What the client tells entries apart by. Two names with one identity collide.
    #[doc(hidden)]
    pub fn identity<'a>(&self, entry_name: &'a str) -> Cow<'a, str> {
        let mut identity = Cow::Borrowed(entry_name);
        if let Some((chars, replacement)) = self.tool_prefix_chars {
            let is_replaced = |c: char| !c.is_ascii_alphanumeric() && !chars.contains(c);
            if entry_name.contains(is_replaced) {
                identity = entry_name.replace(is_replaced, &replacement.to_string()).into();
            }
        }
        if self.has(Trap::LowercasesNames) { identity.to_lowercase().into() } else { identity }
    }

    /// The top-level keys of an entry that say what is started or reached, and with what.
    #[doc(hidden)]
    pub fn launch_keys(&self) -> Vec<&'static str> {
        let addresses = [self.http, self.sse].into_iter().flatten();
        let tags = addresses
            .clone()
            .filter_map(|address| address.tag)
            .chain(self.stdio_tag)
            .map(|(key, _)| key);
        let listed = if let Environment::Listed(key) = self.environment { Some(key) } else { None };
        let optional = [
            self.cwd_key,
            self.env_file_key,
            self.name_key,
            self.nested_key,
            self.bearer_variable_key,
            self.header_format_keys.map(|(header_key, _)| header_key),
            self.header_format_keys.map(|(_, format_key)| format_key),
            self.header_variables_key,
            self.remote_variables_key,
            listed,
        ];
        let always = [
            "type",
            "transport",
            "args",
            "url",
            "cwd",
            "env",
            "headers",
            self.command_key,
            self.env_key,
            keypath::top(self.headers_key),
        ];
        let mut keys: Vec<_> = addresses
            .map(|address| address.key)
            .chain(tags)
            .chain(always)
            .chain(optional.into_iter().flatten())
            .collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The key of the list to which the client adds the tools that the user approves.
    #[doc(hidden)]
    pub fn approval_list_key(&self) -> Option<&'static str> {
        if let Some(Approval::List(key)) = self.approval { Some(key) } else { None }
    }
}

/// `name` with a letter or `_` first, no `__`, and no `_` at its end.
fn identifier(name: &str) -> String {
    let mut result = String::new();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        result.push('_');
    }
    for c in name.chars() {
        if c != '_' || !result.ends_with('_') {
            result.push(c);
        }
    }
    match result.trim_end_matches('_') {
        "" => "server".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
