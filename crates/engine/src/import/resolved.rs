//! Keeps the values that `--secrets resolve` wrote into a client's file out of the manifest.
//!
//! Such a value need not look like a secret. It is known by its place: where the manifest has a
//! variable and the entry has text.

use std::collections::HashSet;

use mcp_env_translate::{Part, Template, Values};
use mcp_model::{Endpoint, Field, Server};

/// A shorter value is too likely to be part of some other word.
const SHORTEST_VALUE_INSIDE_TEXT: usize = 6;

/// What became of the values in an entry.
#[derive(Default)]
pub(super) struct Restored {
    /// Whether the entry held any variable's value.
    pub(super) had_values: bool,
    /// The fields that are left as the manifest has them, although the entry differs in more than values.
    pub(super) not_taken: Vec<String>,
}

/// Puts placeholders back into `imported`.
///
/// `declared` is the manifest's server of the same name, and `variables` are all that the manifest uses.
pub(super) fn restore_placeholders(
    imported: &mut Server,
    declared: Option<&Server>,
    variables: &HashSet<&str>,
) -> Restored {
    let before = imported.endpoint.clone();
    let values = take_forwarded_values(imported, declared, variables);
    replace_values(imported, declared, &values);
    let mut restored = Restored::default();
    if let Some(declared) = declared {
        restored.not_taken = keep_lost_placeholders(imported, declared);
    }
    restored.had_values = imported.endpoint != before;
    restored
}

/// Resolving also sets each variable that it filled in under its own name in `env`.
/// Removes those items, and returns the variables with their values.
fn take_forwarded_values(
    imported: &mut Server,
    declared: Option<&Server>,
    variables: &HashSet<&str>,
) -> Vec<(String, String)> {
    let mut values = Vec::new();
    let Endpoint::Stdio(stdio) = &mut imported.endpoint else { return values };
    let own_variables = declared.map(Server::variables);
    stdio.env.retain_mut(|(key, template)| {
        let is_variable = match &own_variables {
            Some(own) => own.contains(&key.as_str()),
            None => variables.contains(key.as_str()),
        };
        if !is_variable {
            return true;
        }
        let Some(value) = template.as_literal() else { return true };
        let Some(declared) = declared else {
            values.push((key.clone(), value.to_owned()));
            *template = Part::Variable(key.clone()).into();
            return true;
        };
        match template_at(declared, Field::Env, key) {
            Some(own) if own.as_variable() != Some(key) => true,
            own => {
                values.push((key.clone(), value.to_owned()));
                own.is_some()
            }
        }
    });
    values
}

/// Turns each text that `values` explain back into what it was made from.
fn replace_values(imported: &mut Server, declared: Option<&Server>, values: &[(String, String)]) {
    let lookup = |name: &str| {
        values.iter().find(|(variable, _)| variable == name).map(|(_, value)| value.clone())
    };
    let mut originals = Vec::new();
    let mut texts_of_manifest = Vec::new();
    if let Some(declared) = declared {
        declared.for_each_template(|field, key, template| {
            if template.variables().is_empty() {
                texts_of_manifest.push((field, key, template));
            } else {
                originals.push((field, key, template.fill(&Values::new(&lookup)).0, template));
            }
        });
    }
    imported.for_each_template_mut(|field, key, template| {
        if texts_of_manifest.contains(&(field, key, &*template)) {
            return;
        }
        let is_its_original = |(own_field, own_key, filled, _): &&(Field, &str, Template, _)| {
            *own_field == field && *own_key == key && filled == template
        };
        if let Some((.., original)) = originals.iter().find(is_its_original) {
            *template = (*original).clone();
            return;
        }
        for (variable, value) in values {
            *template = with_variable_for(template, variable, value);
        }
    });
}

fn with_variable_for(template: &Template, variable: &str, value: &str) -> Template {
    let is_whole = !value.is_empty() && template.as_literal() == Some(value);
    if !is_whole && value.len() < SHORTEST_VALUE_INSIDE_TEXT {
        return template.clone();
    }
    template.replace(&mut |part| {
        let Part::Literal(text) = part else { return None };
        let mut parts = Vec::new();
        for (index, piece) in text.split(value).enumerate() {
            if index > 0 {
                parts.push(Part::Variable(variable.to_owned()));
            }
            parts.push(Part::Literal(piece.to_owned()));
        }
        Some(parts.into_iter().collect())
    })
}

/// Where a variable is still missing, its value is not known and could be any of the text there.
/// So that field stays as the manifest has it. Returns the fields in which that drops an edit.
fn keep_lost_placeholders(imported: &mut Server, declared: &Server) -> Vec<String> {
    let mut not_taken = Vec::new();
    if let (Endpoint::Stdio(theirs), Endpoint::Stdio(ours)) =
        (&mut imported.endpoint, &declared.endpoint)
    {
        let present: Vec<_> = theirs.args.iter().flat_map(Template::variables).collect();
        if ours.args.iter().flat_map(Template::variables).any(|name| !present.contains(&name)) {
            let differs_only_in_values = ours.args.len() == theirs.args.len()
                && ours
                    .args
                    .iter()
                    .zip(&theirs.args)
                    .all(|(ours, theirs)| could_give(ours, theirs));
            if !differs_only_in_values {
                not_taken.push("`args`".to_owned());
            }
            theirs.args.clone_from(&ours.args);
        }
    }
    imported.for_each_template_mut(|field, key, theirs| {
        if field == Field::Arg {
            return;
        }
        let Some(ours) = template_at(declared, field, key) else {
            return;
        };
        // Text beside another variable is an edit by hand, since resolving fills in all or nothing.
        if ours.variables().is_empty() || !theirs.variables().is_empty() {
            return;
        }
        if !could_give(ours, theirs) {
            not_taken.push(format!("`{field}`"));
        }
        *theirs = ours.clone();
    });
    not_taken.dedup();
    not_taken
}

fn template_at<'a>(server: &'a Server, field: Field, key: &str) -> Option<&'a Template> {
    let mut found = None;
    server.for_each_template(|own_field, own_key, template| {
        if own_field == field && own_key == key {
            found = Some(template);
        }
    });
    found
}

/// Whether filling in `template` could give `filled`, going by the text at its two ends.
fn could_give(template: &Template, filled: &Template) -> bool {
    let (None, Some(text)) = (template.as_literal(), filled.as_literal()) else {
        return template == filled;
    };
    let literal = |part: Option<&Part>| match part {
        Some(Part::Literal(text)) => text.clone(),
        _ => String::new(),
    };
    text.starts_with(&literal(template.parts().next()))
        && text.ends_with(&literal(template.parts().next_back()))
}
