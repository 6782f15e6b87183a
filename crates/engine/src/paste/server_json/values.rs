//! Turns the inputs of a `server.json`, its arguments, variables and headers, into templates.

use std::collections::BTreeMap;

use mcp_env_translate::{Part, Template, is_variable_name};
use mcp_model::Variable;

use super::schema::Input;

/// A flag that ends so takes a value, even if its author said nothing of one.
const ENDINGS_WITH_VALUE: [&str; 12] =
    ["path", "dir", "file", "url", "id", "name", "key", "token", "port", "host", "org", "project"];

/// Makes one server's values, and keeps a declaration of each variable that they use.
pub(super) struct Values<'a> {
    server: &'a str,
    pub(super) variables: Vec<Variable>,
}

impl<'a> Values<'a> {
    pub(super) fn new(server: &'a str) -> Self {
        Self { server, variables: Vec::new() }
    }

    /// The words of one argument. There are none if it is optional and has no value.
    pub(super) fn words(&mut self, input: &Input) -> Vec<String> {
        let flag = input.flag();
        if let Some(flag) = flag
            && let Some(is_on) = state_of_switch(flag, input)
        {
            return if is_on { vec![literal(flag)] } else { Vec::new() };
        }
        if input.given_value().is_none() && !input.is_required {
            return Vec::new();
        }
        let label = input.value_hint.as_deref().or(input.name.as_deref()).unwrap_or("argument");
        match (flag, self.value(input, self.name_for(label))) {
            (_, None) => Vec::new(),
            (None, Some(value)) => vec![value.to_string()],
            (Some(flag), Some(value)) => vec![literal(flag), value.to_string()],
        }
    }

    /// `name` is the variable for a value that the user is to give. Returns `None` for an input
    /// that the server can do without.
    pub(super) fn value(&mut self, input: &Input, name: String) -> Option<Template> {
        if let Some(value) = &input.value {
            return Some(self.fill(value, &input.variables, Some(input)));
        }
        let part = match &input.default {
            // The default of a secret is only an example.
            Some(default) if !input.is_secret => {
                Part::VariableOr(name.clone(), Box::new(Template::literal(default)))
            }
            _ if input.is_required => Part::Variable(name.clone()),
            _ if input.is_secret => Part::VariableOr(name.clone(), Box::default()),
            _ => return None,
        };
        let mut variable = Variable::default();
        variable.name = name;
        variable.secret = input.is_secret;
        variable.description.clone_from(&input.description);
        self.variables.push(variable);
        Some(part.into())
    }

    /// Replaces each `{label}` with a placeholder. `owner` is the input whose value this is.
    pub(super) fn fill(
        &mut self,
        text: &str,
        declared: &BTreeMap<String, Input>,
        owner: Option<&Input>,
    ) -> Template {
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, inside)) = rest.split_once('{')
            && let Some((label, after)) = inside.split_once('}')
        {
            // The schema leaves an undeclared label as text. In a secret or a required value, its author meant an input.
            let needs_input = owner.is_none_or(|owner| owner.is_secret || owner.is_required);
            let mut value = None;
            if declared.contains_key(label)
                || (needs_input && is_variable_name(&label.replace('-', "_")))
            {
                let input = input_for_label(declared.get(label), owner);
                value = self.value(&input, self.name_for(label));
            }
            match value {
                Some(value) => {
                    // Some authors write `${label}`.
                    parts.push(Part::Literal(before.strip_suffix('$').unwrap_or(before).into()));
                    parts.extend(value.parts().cloned());
                }
                None => parts.push(Part::Literal(format!("{before}{{{label}}}"))),
            }
            rest = after;
        }
        parts.push(Part::Literal(rest.to_owned()));
        parts.into_iter().collect()
    }

    /// A label in capitals is a variable's name already. Any other gets the server's name before
    /// it.
    pub(super) fn name_for(&self, label: &str) -> String {
        if is_variable_name(label) && !label.contains(|c: char| c.is_ascii_lowercase()) {
            label.to_owned()
        } else {
            mcp_model::Input::variable_for(&format!("{} {label}", self.server))
        }
    }
}

/// Whether a flag that takes no value is to be passed. `None` if it takes one.
fn state_of_switch(flag: &str, input: &Input) -> Option<bool> {
    let is_boolean = input.format.as_deref() == Some("boolean")
        || matches!(input.default.as_deref(), Some("true" | "false"));
    match input.given_value() {
        Some(value) if is_boolean && !value.contains('{') => Some(value == "true"),
        Some(_) => None,
        None if is_boolean => Some(input.is_required),
        None => {
            let speaks_of_value = input.value_hint.is_some()
                || input.format.is_some()
                || input.is_secret
                || ENDINGS_WITH_VALUE.iter().any(|end| flag.ends_with(end));
            // A flag that is only described is an option, which the user may or may not want.
            let is_wanted = input.is_required || input.description.is_none();
            (is_wanted && !speaks_of_value).then_some(true)
        }
    }
}

/// What is known of a `{label}`, from its declaration or else from the input that holds it.
fn input_for_label(declared: Option<&Input>, owner: Option<&Input>) -> Input {
    let mut input = Input { is_required: true, ..Input::default() };
    if let Some(described) = declared.or(owner) {
        input.description.clone_from(&described.description);
        input.is_secret = described.is_secret;
    }
    if let Some(declared) = declared {
        // A label in a label's own value could lead round in a circle.
        input.value = declared.value.clone().filter(|value| !value.contains('{'));
        input.default.clone_from(&declared.default);
        let is_in_optional_value = owner.is_some_and(|owner| !owner.is_required);
        input.is_required = declared.is_required || !declared.is_secret || !is_in_optional_value;
    }
    input
}

/// Text as the manifest spells it, so that nothing in it is taken for a placeholder.
pub(super) fn literal(text: &str) -> String {
    Template::literal(text).to_string()
}
