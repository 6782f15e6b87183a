//! Turns what a README leaves for the reader to fill in, such as `YOUR_API_KEY`, into variables.

use std::ops::Range;

use mcp_env_translate::{Part, Template};
use mcp_model::{Code, Diagnostic, Field, Server, Variable, secret};

use mcp_model::Input;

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
/// These words of a stand-in say nothing about its value, so its variable's name goes without them.
const FILLER: [&str; 8] = ["YOUR", "HERE", "INSERT", "ENTER", "PASTE", "REPLACE", "WITH", "ME"];
const LONGEST_LABEL: usize = 80;

/// Where the text of a server comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Readme,
    /// Someone who types `<b>` or `changeme` means it, so only text that says "your" is replaced.
    User,
}

/// Whether this text, between `<` and `>`, names a value.
pub(super) fn is_label(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.len() <= LONGEST_LABEL
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c))
}

/// Adds a declaration to `variables` for each stand-in, and warns of what only looks like an
/// example.
pub(super) fn replace(
    server: &mut Server,
    author: Author,
    variables: &mut Vec<Variable>,
) -> Option<Diagnostic> {
    let server_name = server.name.clone();
    let mut field_with_example = None;
    server.for_each_template_mut(|field, key, template| {
        let place = Place { server: &server_name, field, key, author };
        *template = template.replace(&mut |part| {
            let Part::Literal(text) = part else { return None };
            let lower_case = text.to_lowercase();
            if EXAMPLES.iter().any(|example| lower_case.contains(example)) {
                field_with_example.get_or_insert(field);
                return None;
            }
            Some(place.with_variables(text, variables))
        });
    });
    let message =
        format!("`{}` holds what looks like an example path or host", field_with_example?);
    let warning = Diagnostic::warning(Code::STAND_IN, message).with_server(server_name);
    Some(warning.with_hint("write your own in the manifest, and run `mcpsync sync`"))
}

/// One value of a server.
struct Place<'a> {
    server: &'a str,
    field: Field,
    /// Its name in `env` or `headers`.
    key: &'a str,
    author: Author,
}

impl Place<'_> {
    fn with_variables(&self, text: &str, variables: &mut Vec<Variable>) -> Template {
        let mut parts = Vec::new();
        let mut copied = 0;
        for range in self.stand_ins(text) {
            // A word inside `<…>` has been replaced with it.
            if range.start < copied {
                continue;
            }
            let stand_in = &text[range.clone()];
            let mut variable = Variable::default();
            variable.name = if self.field == Field::Env && stand_in == text {
                Input::variable_for(self.key)
            } else {
                name_for(self.server, stand_in)
            };
            variable.secret = self.field == Field::Header || secret::is_secret_name(&variable.name);
            variable.description =
                Some(format!("What the README of {} calls {stand_in}", self.server));
            parts.push(Part::Literal(text[copied..range.start].to_owned()));
            parts.push(Part::Variable(variable.name.clone()));
            variables.push(variable);
            copied = range.end;
        }
        parts.push(Part::Literal(text[copied..].to_owned()));
        parts.into_iter().collect()
    }

    /// Their places, in order.
    fn stand_ins(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = labels_in_brackets(text);
        // A program's or a package's name may have such words too.
        if self.field != Field::Command && !text.starts_with('@') {
            ranges.extend(stand_in_words(text));
        }
        if self.author == Author::User {
            ranges.retain(|range| text[range.clone()].to_lowercase().contains("your"));
        }
        ranges.sort_by_key(|range| range.start);
        ranges
    }
}

/// Each `<label>`, unless it is a tag, a type's parameter or the name of a regular expression's
/// group.
fn labels_in_brackets(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    if text.contains("</") {
        return ranges;
    }
    for (start, _) in text.match_indices('<') {
        let is_attached =
            text[..start].ends_with(|c: char| c.is_alphanumeric() || "?<".contains(c));
        let inside = &text[start + 1..];
        let length = inside.bytes().take(LONGEST_LABEL + 1).position(|byte| byte == b'>');
        if let Some(length) = length
            && is_label(&inside[..length])
            && (!is_attached || inside[..length].to_lowercase().starts_with("your"))
        {
            ranges.push(start..start + length + "<>".len());
        }
    }
    ranges
}

fn stand_in_words(text: &str) -> Vec<Range<usize>> {
    let ends_word = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    let mut ranges = Vec::new();
    let mut start = 0;
    for word in text.split(ends_word) {
        let is_flag_or_package = word.starts_with('-') || word.contains("mcp");
        if !is_flag_or_package && is_stand_in(&word.to_lowercase()) {
            ranges.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    ranges
}

/// Such as `your-token`, `api_key_here`, `sk-xxxxxxxx` or `change-me`.
fn is_stand_in(word: &str) -> bool {
    let parts: Vec<_> = word.split(['_', '-']).collect();
    let names_secret = ["key", "token", "secret", "password"].iter().any(|it| word.contains(it));
    let is_phrase = parts.contains(&"your") || (word.ends_with("here") && names_secret);
    (parts.len() > 1 && is_phrase)
        || word.contains("xxxxxx")
        || ["changeme", "replaceme"].contains(&parts.concat().as_str())
}

/// `YOUR_API_KEY` for the server `docs` gives `DOCS_API_KEY`.
fn name_for(server: &str, stand_in: &str) -> String {
    let server = Input::variable_for(server);
    let label = Input::variable_for(stand_in);
    let says_something =
        |word: &&str| !FILLER.contains(word) && !word.contains("XXXX") && !word.starts_with("YOUR");
    let words: Vec<_> = label.split('_').filter(says_something).collect();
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
