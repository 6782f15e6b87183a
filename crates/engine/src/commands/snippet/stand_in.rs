//! Turns what a README leaves for the reader to fill in, such as `YOUR_API_KEY`, into variables.

use std::ops::Range;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Field, Server, Variable, secret};

use crate::import::variable_for;

/// These are part of a longer path or host, so a variable for the word alone would not help.
const EXAMPLES: [&str; 7] = [
    "path/to",
    "path\\to",
    "/absolute/path",
    "yourname",
    "yourusername",
    "yourcompany",
    "yourdomain",
];
const FILLER: [&str; 8] = ["YOUR", "HERE", "INSERT", "ENTER", "PASTE", "REPLACE", "WITH", "ME"];

/// Whether this text, between `<` and `>`, names a value.
pub(super) fn is_label(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.len() <= 80
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c))
}

/// Adds a declaration to `variables` for each stand-in, and warns of what only looks like an example.
pub(super) fn replace(
    server: &mut Server,
    variables: &mut Vec<Variable>,
    warnings: &mut Vec<Diagnostic>,
) {
    let (name, mut example) = (server.name.clone(), None);
    server.for_each_template_mut(|field, key, template| {
        *template = template.replace(&mut |part| {
            let Part::Literal(text) = part else { return None };
            if EXAMPLES.iter().any(|word| text.to_lowercase().contains(word)) {
                example.get_or_insert(field);
                return None;
            }
            let (mut filled, mut rest) = (Template::default(), text.as_str());
            while let Some(range) = find(rest, field) {
                let stand_in = &rest[range.clone()];
                let is_whole_value = field == Field::Env && stand_in == text;
                let mut variable = Variable::default();
                variable.name =
                    if is_whole_value { variable_for(key) } else { name_for(&name, stand_in) };
                variable.secret = field == Field::Header || secret::is_secret_name(&variable.name);
                variable.description = Some(format!("What the README of {name} calls {stand_in}"));
                filled.extend([
                    Part::Literal(rest[..range.start].to_owned()),
                    Part::Variable(variable.name.clone()),
                ]);
                variables.push(variable);
                rest = &rest[range.end..];
            }
            filled.extend([Part::Literal(rest.to_owned())]);
            Some(filled)
        });
    });
    if let Some(field) = example {
        let warning = Diagnostic::warning(
            Code::STAND_IN,
            format!("`{field}` holds what looks like an example path or host"),
        );
        warnings.push(
            warning
                .with_server(name)
                .with_hint("write your own in the manifest, and run `mcpsync sync`"),
        );
    }
}

fn find(text: &str, field: Field) -> Option<Range<usize>> {
    if let Some(start) = text.find('<')
        && let Some((label, _)) = text[start + 1..].split_once('>')
        && is_label(label)
        && !text.contains("</")
    {
        return Some(start..start + label.len() + 2);
    }
    let mut start = 0;
    for word in
        text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' && c != '-')
    {
        // A package's or a flag's name may have such words too.
        let is_name = field == Field::Command
            || word.starts_with('-')
            || text.starts_with('@')
            || word.contains("mcp");
        if !is_name && is_stand_in(word) {
            return Some(start..start + word.len());
        }
        start += word.len() + 1;
    }
    None
}

fn is_stand_in(word: &str) -> bool {
    let word = word.to_lowercase();
    let parts: Vec<_> = word.split(['_', '-']).collect();
    let is_phrase = parts.len() > 1
        && (parts.contains(&"your") || word.ends_with("here") && word.contains(['k', 't']));
    is_phrase
        || word.contains("xxxxxx")
        || ["changeme", "replaceme"].contains(&parts.concat().as_str())
}

/// `YOUR_API_KEY` for the server `docs` gives `DOCS_API_KEY`.
fn name_for(server: &str, stand_in: &str) -> String {
    let (server, label) = (variable_for(server), variable_for(stand_in));
    let words: Vec<_> =
        label.split('_').filter(|word| !FILLER.contains(word) && !word.contains("XXXX")).collect();
    let label = if words.is_empty() { "TOKEN".to_owned() } else { words.join("_") };
    if label.starts_with(&server) { label } else { format!("{server}_{label}") }
}

/// Reads Gemini's `$NAME` as a variable, where that is a whole value or its last word.
pub(super) fn read_bare_variables(server: &mut Server) {
    server.for_each_template_mut(|field, _, template| {
        if let Some((before, name)) = template.as_literal().and_then(|text| text.rsplit_once('$'))
            && (before.is_empty() || (field == Field::Header && before.ends_with(' ')))
            && mcp_env_translate::is_variable_name(name)
            && name == name.to_uppercase()
        {
            *template = Template::from_iter([
                Part::Literal(before.to_owned()),
                Part::Variable(name.to_owned()),
            ]);
        }
    });
}
