//! References that a client can spell, but that it would turn into something else if a value were
//! missing or unusual. A launcher takes any value whole, and does not start without one.

use std::fmt;

use mcp_env_translate::{Part, Template};
use mcp_model::secret::is_secret_name;
use mcp_model::{Field, Server};

use super::readers::Readers;
use crate::{Environment, Profile, Rung, Trap};

/// These are set wherever a client runs, and hold nothing unusual.
const ALWAYS_SET: &[&str] = &["HOME", "LOGNAME", "PATH", "PWD", "SHELL", "USER"];
const SEPARATORS: [char; 2] = ['/', '\\'];

#[derive(Clone)]
pub(super) struct Fragility {
    pub(super) client: &'static str,
    variable: String,
    danger: Danger,
}

#[derive(Clone, Copy)]
enum Danger {
    BreaksFile,
    CutAtDollar,
    LeavesOtherPlace,
}

impl fmt::Display for Fragility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { client, variable, danger } = self;
        match danger {
            Danger::BreaksFile => {
                write!(f, "a quote or backslash in {variable} would break {client}'s file")
            }
            Danger::CutAtDollar => write!(f, "{client} would cut {variable} at a `$`"),
            Danger::LeavesOtherPlace => {
                write!(f, "{client} would use another path or address if {variable} were not set")
            }
        }
    }
}

/// The first reference of `server` that is safer in a launcher than in a reader's own syntax.
pub(super) fn first_in(server: &Server, readers: Readers<'_>) -> Option<Fragility> {
    let mut first = None;
    server.for_each_template(|field, _, template| {
        if first.is_none() && template.as_literal().is_none() && !is_token(field, template) {
            first = readers.all().find_map(|client| in_value(client, field, template));
        }
    });
    first
}

/// A header that is one variable, with or without `Bearer`, is a token. A token has no unusual
/// characters, and a server refuses a missing one.
fn is_token(field: Field, template: &Template) -> bool {
    let parts: Vec<_> = template.parts().collect();
    match parts[..] {
        _ if field != Field::Header => false,
        [Part::Variable(_)] => true,
        [Part::Literal(scheme), Part::Variable(_)] => scheme.eq_ignore_ascii_case("Bearer "),
        _ => false,
    }
}

fn in_value(client: &Profile, field: Field, template: &Template) -> Option<Fragility> {
    // A launcher is no safer where it would get nothing.
    if matches!(client.environment, Environment::Unknown | Environment::Withheld) {
        return None;
    }
    let parts: Vec<_> = template.parts().collect();
    for (index, part) in parts.iter().enumerate() {
        let (Part::Variable(name) | Part::VariableOr(name, _)) = part else { continue };
        let is_required = matches!(part, Part::Variable(_));
        let danger = if ALWAYS_SET.contains(&name.as_str()) {
            continue;
        } else if client.has(Trap::PastesValuesIntoJson) && client.lets_inherit(name) {
            Danger::BreaksFile
        } else if field == Field::Env && client.spares_variable(name, Rung::Sh) {
            Danger::CutAtDollar
        } else if is_required && leaves_other_place(client, field, &parts, index) {
            Danger::LeavesOtherPlace
        } else {
            continue;
        };
        return Some(Fragility { client: client.id, variable: name.clone(), danger });
    }
    None
}

/// Whether the value still names a usable place if the variable at `index` is not set.
fn leaves_other_place(client: &Profile, field: Field, parts: &[&Part], index: usize) -> bool {
    let text_at = |index: usize| match parts.get(index) {
        Some(Part::Literal(text)) => text.as_str(),
        _ => "",
    };
    if client.has(Trap::UnsetStopsServer) {
        return false;
    }
    if !client.unset_is_empty_in.contains(&field) {
        // The placeholder stays as text. That names no file and no host, but a server that is
        // given a folder would create one of that name.
        return matches!(field, Field::Arg | Field::Env)
            && text_at(parts.len() - 1).ends_with(SEPARATORS);
    }
    if field == Field::Url {
        // Nothing is reached without the start of a URL, and nothing answers without its key.
        let is_key = matches!(parts[index], Part::Variable(name) if is_secret_name(name));
        return index > 0 && !is_key;
    }
    let before = index.checked_sub(1).map_or("", text_at);
    before.ends_with(SEPARATORS) || text_at(index + 1).starts_with(SEPARATORS)
}
