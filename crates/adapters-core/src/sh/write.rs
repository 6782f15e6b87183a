//! Writes a launcher script.

use std::collections::{HashMap, HashSet};

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::secret::is_secret_name;
use mcp_model::{Invocation, Stdio};

use super::{Anchor, anchor, can_export, is_made_up_by_shell, templates, under_root};
use super::{EXTEND_PATH, FIND_RUNTIME, IN_RUNTIME, NOT_INSTALLED};

/// How the script finds the project root.
#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    /// The client passes it after the script.
    FirstArgument,
    /// The nearest folder upwards that holds this file.
    Above(&'a str),
    /// The repository in which the client was started, else its start folder.
    Repository,
}

/// The parts of a script that depend on the client.
pub(crate) struct Style<'a> {
    pub(crate) root: Root<'a>,
    /// The client turns an unset variable into an empty one on the way.
    pub(crate) empty_is_unset: bool,
    pub(crate) aliases: &'a [Alias],
}

/// A variable that the client passes under another name, and that may be inherited too.
pub(crate) enum Alias {
    /// The alias counts, unless it still holds the `unfilled` reference.
    UnlessUnfilled { name: String, unfilled: String },
    /// The alias counts only if nothing is inherited, since the client may have changed its value.
    Spare { name: String },
}

pub(crate) struct Script {
    pub(crate) text: String,
    pub(crate) uses_root: bool,
}

/// `None` if a shell cannot start this server exactly.
pub(crate) fn write(stdio: &Stdio, style: &Style<'_>) -> Option<Script> {
    let mut uses = HashMap::new();
    for name in templates(stdio).flat_map(Template::variables) {
        *uses.entry(name).or_default() += 1;
    }
    // `exec` would take such a command for a flag.
    if matches!(stdio.command.parts().next(), Some(Part::Literal(text)) if text.starts_with('-')) {
        return None;
    }
    let env_keys = stdio.env.iter().map(|(key, _)| key.as_str());
    if uses.keys().copied().chain(env_keys).any(is_script_variable) {
        return None;
    }
    if uses.keys().copied().any(is_made_up_by_shell) {
        return None;
    }
    let mut writer = Writer {
        style,
        uses,
        changes_folder: stdio.cwd.is_some(),
        prelude: Vec::new(),
        uses_root: false,
    };
    let body = writer.body(stdio)?;
    let mut statements = Vec::new();
    if writer.uses_root {
        statements.push(find_root(style.root));
    }
    for alias in style.aliases {
        statements.push(take_alias(alias));
    }
    statements.extend(writer.prelude.into_iter().chain(body));
    Some(Script { text: statements.join("; "), uses_root: writer.uses_root })
}

fn take_alias(alias: &Alias) -> String {
    let (Alias::UnlessUnfilled { name, .. } | Alias::Spare { name }) = alias;
    let value = format!("${{{}{name}-}}", Invocation::ALIAS_PREFIX);
    match alias {
        Alias::UnlessUnfilled { unfilled, .. } => {
            format!("[ \"{value}\" = {} ] || {name}=\"{value}\"", quote(unfilled))
        }
        Alias::Spare { .. } => format!("[ \"{value}\" = '' ] || : \"${{{name}:={value}}}\""),
    }
}

/// Whether the script may use this name itself, so that it cannot be one of the server's.
fn is_script_variable(name: &str) -> bool {
    let Some(rest) = name.strip_prefix('_') else { return false };
    ["root", "data", "bin"].contains(&rest) || rest.starts_with(|c: char| c.is_ascii_digit())
}

fn find_root(root: Root<'_>) -> String {
    match root {
        Root::FirstArgument => "_root=\"$0\"".into(),
        Root::Above(file) => format!(
            "_root=$(until [ -f {} ]; do [ . -ef .. ] && exit; cd -P .. || exit; done; pwd -P)",
            quote(file)
        ),
        Root::Repository => "_root=$(git rev-parse --show-toplevel 2>/dev/null || pwd -P)".into(),
    }
}

struct Writer<'a> {
    style: &'a Style<'a>,
    /// How often each variable is referred to.
    uses: HashMap<&'a str, usize>,
    changes_folder: bool,
    /// The assignments to the script's own variables, which come before the body.
    prelude: Vec<String>,
    uses_root: bool,
}

impl Writer<'_> {
    /// The statements that find the runtime, change folder, set variables and start the server.
    fn body(&mut self, stdio: &Stdio) -> Option<Vec<String>> {
        let mut body = Vec::new();
        if let Some(runtime) = &stdio.runtime {
            body.push(format!("{FIND_RUNTIME}{}/{}\"", runtime.as_str(), runtime.programs(false)));
            body.push(format!(
                "[ -x {IN_RUNTIME}{} ] || {NOT_INSTALLED}",
                self.word(&stdio.command)?
            ));
        }
        if let Some(cwd) = &stdio.cwd {
            match anchor(cwd) {
                Anchor::Absolute => body.push(format!("cd -P {} || exit", self.word(cwd)?)),
                Anchor::Root(relative) => {
                    body.push(format!("cd -P {} || exit", self.word(&under_root(&relative))?))
                }
                Anchor::Unknown => {
                    body.push(format!(
                        "cd -P {} || exit",
                        self.word(&Part::WorkspaceFolder.into())?
                    ));
                    // With CDPATH set, `cd` would search it, and print to the protocol's stream.
                    body.push(format!("CDPATH= cd -P -- {} >&2 || exit", self.word(cwd)?));
                }
            }
        }
        let command_line = || std::iter::once(&stdio.command).chain(&stdio.args);
        let mut words =
            command_line().map(|word| self.word(word)).collect::<Option<Vec<_>>>()?.join(" ");
        if stdio.runtime.is_some() {
            words.insert_str(0, IN_RUNTIME);
        }

        let (exported, unexportable): (Vec<_>, Vec<_>) =
            stdio.env.iter().partition(|(key, _)| can_export(key));
        let reassigned: HashSet<_> = exported
            .iter()
            .filter(|(key, value)| value.as_variable() != Some(key))
            .map(|(key, _)| key.as_str())
            .collect();
        let is_reassigned = |name: &str| reassigned.contains(name);
        let sets_home = is_reassigned("HOME")
            && command_line().any(|word| word.contains(|part| *part == Part::UserHome));
        if sets_home || command_line().flat_map(Template::variables).any(is_reassigned) {
            // The command line must see the values from before `export`, so it is expanded first.
            body.push(format!("set -- {words}"));
            words = "\"$@\"".into();
        }
        if !exported.is_empty() {
            // One command expands all its words before it assigns any, so no value sees another.
            let pairs =
                exported.iter().map(|(key, value)| Some(format!("{key}={}", self.word(value)?)));
            body.push(format!("export {}", pairs.collect::<Option<Vec<_>>>()?.join(" ")));
        }
        if stdio.runtime.is_some() {
            body.push(EXTEND_PATH.to_owned());
        }
        if !unexportable.is_empty() {
            // `env` would take a command that holds `=` for one more assignment.
            if stdio.command.as_literal()?.contains('=') {
                return None;
            }
            let mut pairs = Vec::new();
            for (key, value) in unexportable {
                // Every user can see the arguments of `env` until it starts the server. So a
                // variable goes there only for a shell's own name, such as USERNAME, and never a
                // secret one.
                let may_be_seen = |name: &&str| {
                    is_variable_name(key) && !is_secret_name(name) && !is_reassigned(name)
                };
                if !value.variables().iter().all(may_be_seen) {
                    return None;
                }
                let mut pair = Template::literal(format!("{key}="));
                pair.extend(value.parts().cloned());
                pairs.push(self.word(&pair)?);
            }
            words = format!("env -- {} {words}", pairs.join(" "));
        }
        body.push(format!("exec {words}"));
        Some(body)
    }

    /// One shell word. References stand in double quotes, and text that is unsafe there stands in
    /// single quotes between them.
    fn word(&mut self, template: &Template) -> Option<String> {
        if let Some(text) = template.as_literal() {
            return Some(quote(text));
        }
        let mut word = String::new();
        let mut in_double_quotes = false;
        for part in template.parts() {
            let (text, needs_double_quotes) = match part {
                Part::Literal(text) if !is_plain_in_quotes(text) => (quote(text), false),
                _ => (self.in_quotes(part)?, true),
            };
            if in_double_quotes != needs_double_quotes {
                word.push('"');
                in_double_quotes = needs_double_quotes;
            }
            word.push_str(&text);
        }
        if in_double_quotes {
            word.push('"');
        }
        Some(word)
    }

    /// How `part` is written between double quotes.
    fn in_quotes(&mut self, part: &Part) -> Option<String> {
        let required = if self.style.empty_is_unset { ":?is not set" } else { "?is not set" };
        Some(match part {
            Part::Literal(text) if is_plain_in_quotes(text) => text.clone(),
            // Shells disagree on quotes inside a default.
            Part::Literal(text) => format!("${{{}-}}", self.define("", &quote(text))),
            Part::Variable(name) => format!("${{{}{required}}}", self.name_to_read(name)),
            Part::VariableOr(name, default) if default.as_literal() == Some("") => {
                format!("${{{}-}}", self.name_to_read(name))
            }
            Part::VariableOr(name, default) => {
                let name = self.name_to_assign(name);
                format!(
                    "${{{name}:={}}}",
                    default.parts().map(|part| self.in_quotes(part)).collect::<Option<String>>()?
                )
            }
            Part::WorkspaceFolder => {
                self.uses_root = true;
                "${_root:?project not found}".into()
            }
            Part::UserHome => "${HOME?is not set}".into(),
            _ => return None,
        })
    }

    /// The variable itself, or a copy if `cd` would change it before it is read.
    fn name_to_read(&mut self, name: &str) -> String {
        if self.changes_folder && ["PWD", "OLDPWD"].contains(&name) {
            return self.copy(name);
        }
        name.to_owned()
    }

    /// `${V:=…}` assigns its default to `V`. If anything else reads `V`, a copy takes that instead.
    fn name_to_assign(&mut self, name: &str) -> String {
        let is_read_elsewhere =
            ["HOME", "PATH"].contains(&name) || self.uses.get(name).is_some_and(|count| *count > 1);
        if is_read_elsewhere { self.copy(name) } else { self.name_to_read(name) }
    }

    fn copy(&mut self, name: &str) -> String {
        self.define(&format!("_{name}"), &format!("\"${{{name}-}}\""))
    }

    /// Adds a numbered variable to the prelude, and returns its name.
    fn define(&mut self, suffix: &str, value: &str) -> String {
        let name = format!("_{}{suffix}", self.prelude.len() + 1);
        self.prelude.push(format!("{name}={value}"));
        name
    }
}

pub(super) fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)
}

fn is_plain_in_quotes(text: &str) -> bool {
    text.chars().all(|c| is_plain(c) || " ?&#".contains(c)) && !text.contains(":-")
}

/// `text` as one shell word. An empty `''` splits whatever a client could take for a placeholder.
pub(crate) fn quote(text: &str) -> String {
    if !text.is_empty() && text.chars().all(is_plain) && !text.contains(":-") {
        return text.to_owned();
    }
    let replacements = [
        ("'", r"'\''"),
        ("$", "$''"),
        ("{env:", "{''env:"),
        ("{file:", "{''file:"),
        (":-", ":''-"),
    ];
    let mut quoted = text.to_owned();
    for (from, to) in replacements {
        quoted = quoted.replace(from, to);
    }
    format!("'{quoted}'")
}
