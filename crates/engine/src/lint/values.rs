//! The variables that the entries use, and the values of this machine that a client would damage.
//!
//! Nothing that is written depends on a value. These are only reported.

use std::collections::{HashMap, HashSet};

use mcp_env_translate::{Dialect, Part};
use mcp_model::{Code, Diagnostic, Field, Manifest, Server};
use mcpsync_adapters_core::{Profile, Rung, Scope, Trap};

use crate::base::options::LocalValues;
use crate::base::report::{UsedVariable, ValueSources};
use crate::render::Job;
use crate::{Action, Report};

/// Fills in the variables of `report`, and gives an error for each value that would be damaged.
pub(super) fn check(job: Job<'_>, values: &dyn LocalValues, report: &mut Report) {
    let manifest = &job.source.manifest;
    let mut deliveries: HashMap<&str, Vec<(&Profile, Rung)>> = HashMap::new();
    for file in &report.files {
        let adapters = file.clients.iter().filter_map(|id| job.project.adapter(id).ok());
        for client in adapters.map(|adapter| adapter.profile()) {
            for entry in &file.entries {
                let is_ours = !matches!(entry.action, Action::Conflict | Action::Held);
                if let Some(rung) = entry.rung
                    && is_ours
                    && !entry.is_left_out_of(client.id())
                {
                    deliveries.entry(&entry.name).or_default().push((client, rung));
                }
            }
        }
    }
    let mut variables = Vec::new();
    let mut seen = HashSet::new();
    let mut errors = Vec::new();
    for server in manifest.servers.iter().filter(|server| server.enabled) {
        let Some(clients) = deliveries.get(server.name.as_str()) else { continue };
        // A client that can prompt needs no variable for an input.
        let needs_variables_for_inputs = !server.inputs().is_empty()
            && clients.iter().any(|(client, _)| client.inputs_layout().is_none());
        let without_prompts = needs_variables_for_inputs
            .then(|| job.source.declarations_for(server).without_prompts(server));
        let server = without_prompts.as_ref().unwrap_or(server);
        let is_launched = clients.iter().all(|(_, rung)| *rung == Rung::Mcpsync);
        let mut has_unusual_value = false;
        for variable in used_by(server, is_launched) {
            let value = values.exported(&variable.name);
            has_unusual_value |= value.is_some_and(|value| !UsedVariable::is_plain_value(&value));
            if seen.insert(variable.clone()) {
                variables.push(variable);
            }
        }
        if has_unusual_value {
            for (client, rung) in clients.iter().filter(|(client, _)| server.is_for(client.id())) {
                errors.extend(damaged(manifest, client, server, *rung, values));
            }
        }
    }
    report.variables = variables;
    report.diagnostics.extend(errors);
}

fn used_by(server: &Server, is_launched: bool) -> Vec<UsedVariable> {
    let sources = is_launched.then(|| {
        let dotenv = server.dotenv_in_use().iter().map(ToString::to_string).collect();
        Box::new(ValueSources { session: server.session.clone(), dotenv })
    });
    let mut variables = Vec::new();
    server.for_each_template(|_, _, template| {
        for name in template.variables() {
            let is_required =
                template.parts().any(|part| matches!(part, Part::Variable(own) if own == name));
            let (name, sources) = (name.to_owned(), sources.clone());
            variables.push(UsedVariable { name, is_required, sources });
        }
    });
    variables
}

/// An error for each value that `client` would change on its way to `server`.
fn damaged(
    manifest: &Manifest,
    client: &Profile,
    server: &Server,
    rung: Rung,
    values: &dyn LocalValues,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if manifest.allow.iter().chain(&server.allow).any(|code| code == Code::DAMAGED_VALUE.as_str()) {
        return errors;
    }
    let mut said = HashSet::new();
    server.for_each_template(|field, _, template| {
        template.walk(&mut |part| {
            let (Part::Variable(name) | Part::VariableOr(name, _)) = part else { return };
            let Some(value) = values.exported(name) else { return };
            let reference = Reference { client, field, rung, name, part, values };
            let Some(damage) = reference.damage_to(&value) else { return };
            let is_bypassed = rung == Rung::Mcpsync
                && damage != Damage::BreaksFile
                && values.is_overridden(server, name);
            if !is_bypassed && said.insert((name, damage)) {
                let message = format!("the value of {name} {}", damage.effect());
                let error = Diagnostic::error(Code::DAMAGED_VALUE, message)
                    .with_hint(damage.cure(name))
                    .with_server(&server.name);
                errors.push(error.with_client(client.id()));
            }
        });
    });
    errors
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Damage {
    CutAtDollar,
    BreaksFile,
    ReadsFile,
    Expanded,
    EmptyIsUnset,
    EmptyGetsNoDefault,
    PercentDecoded,
    NotEncodedInUrl,
}

impl Damage {
    fn effect(self) -> &'static str {
        match self {
            Self::CutAtDollar => "holds a `$`, at which it is cut",
            Self::BreaksFile => {
                "holds a quote, backslash or line break, which breaks its whole file"
            }
            Self::ReadsFile => "holds `{file:`, so it would read that file",
            Self::Expanded => "holds a placeholder, which it expands too",
            Self::EmptyIsUnset => "is empty, which it takes for unset",
            Self::EmptyGetsNoDefault => "is empty, and it then gets no default",
            Self::PercentDecoded => "holds a percent escape, which it decodes",
            Self::NotEncodedInUrl => "holds a space or `#`, which is not encoded in a URL",
        }
    }

    fn cure(self, name: &str) -> String {
        match self {
            Self::EmptyIsUnset => format!("give it a value, or write `${{{name}:-}}`"),
            Self::EmptyGetsNoDefault => "unset the variable".to_owned(),
            Self::NotEncodedInUrl => "percent-encode the value".to_owned(),
            _ => format!(
                "store it with `mcpsync env set {name}`, and stop exporting it; for a shared file, \
                 give the server `\"session\": \"default\"`"
            ),
        }
    }
}

/// One reference to a variable, in one client's entry.
struct Reference<'a> {
    client: &'a Profile,
    field: Field,
    rung: Rung,
    name: &'a str,
    part: &'a Part,
    values: &'a dyn LocalValues,
}

impl Reference<'_> {
    fn damage_to(&self, value: &str) -> Option<Damage> {
        let client = self.client;
        let is_native = self.rung == Rung::Native;
        if value.is_empty() {
            return match self.part {
                Part::Variable(_) if client.takes_empty_for_unset(self.rung) => {
                    Some(Damage::EmptyIsUnset)
                }
                Part::VariableOr(_, default)
                    if is_native
                        && default.as_literal() != Some("")
                        && client.has(Trap::EmptyGetsNoDefault) =>
                {
                    Some(Damage::EmptyGetsNoDefault)
                }
                _ => None,
            };
        }
        if self.field == Field::Url && value.contains([' ', '#']) {
            return Some(Damage::NotEncodedInUrl);
        }
        if !is_native && self.is_inherited(value) {
            return None;
        }
        // A launcher that does not inherit a variable gets it through `env`.
        let field = if is_native { self.field } else { Field::Env };
        let dialect = client.dialect_of(field, Scope::User);
        let expands_twice = client.has(Trap::ExpandsValues) || dialect == Dialect::CLAUDE_HEADER;
        if client.has(Trap::CutsValueAtDollar)
            && matches!(field, Field::Env | Field::Header)
            && has_reference(value)
        {
            Some(Damage::CutAtDollar)
        } else if client.has(Trap::PastesValuesIntoJson)
            && value.contains(|c: char| c == '"' || c == '\\' || c.is_control())
        {
            Some(Damage::BreaksFile)
        } else if client.substitutes_raw_text() && value.contains("{file:") {
            Some(Damage::ReadsFile)
        } else if expands_twice && dialect.read(value).0.as_literal() != Some(value) {
            Some(Damage::Expanded)
        } else if field == Field::Url && client.has(Trap::DecodesUrl) && value.contains('%') {
            Some(Damage::PercentDecoded)
        } else {
            None
        }
    }

    /// Whether a launcher gets the value from its environment, untouched by the client.
    fn is_inherited(&self, value: &str) -> bool {
        if !self.client.has(Trap::CutsValueAtDollar) {
            return self.client.lets_inherit(self.name);
        }
        // Such a client keeps back a URL with a password under any name, and in GitHub Actions it
        // keeps back nearly everything.
        let schemes = ["http://", "https://", "ftp://", "smtp://"];
        let is_login_url = value.contains('@') && schemes.iter().any(|it| value.contains(it));
        self.client.spares_variable(self.name, self.rung)
            && !is_login_url
            && self.values.exported("GITHUB_SHA").is_none()
    }
}

fn has_reference(value: &str) -> bool {
    let starts_name = |c: char| c.is_ascii_alphabetic() || "_{".contains(c);
    value.split('$').skip(1).any(|rest| rest.starts_with(starts_name)) || value.contains("\\$")
}
