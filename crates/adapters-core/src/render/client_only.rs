//! What becomes of an expression that only one client can evaluate.

use std::borrow::Cow;

use mcp_env_translate::{ClientOnly, Part, owner_of_name};
use mcp_model::{Field, Server};

use super::readers::Readers;
use super::reason::Reason;

/// The first such expression in `server` that passes `test`, and its field.
fn find(server: &Server, test: impl Fn(&ClientOnly) -> bool) -> Option<(Field, ClientOnly)> {
    let mut first = None;
    server.for_each_template(|field, _, template| {
        if first.is_none() {
            let found = template.client_only().into_iter().find(|expression| test(expression));
            first = found.map(|expression| (field, expression.clone()));
        }
    });
    first
}

pub(super) fn first_in(server: &Server) -> Option<(Field, ClientOnly)> {
    find(server, |_| true)
}

/// Says who can evaluate the expression, and never shows its arguments.
pub(super) fn describe(field: Field, expression: &ClientOnly) -> String {
    let form = expression.form();
    let name = form.trim_start_matches("${").trim_end_matches('}');
    let owner = match owner_of_name(name) {
        Some((client, who)) if client == expression.client() => who,
        _ => expression.client(),
    };
    format!("only {owner} can fill `{form}` in `{field}`")
}

pub(super) fn hint(expression: &ClientOnly) -> String {
    let (alternative, client) = (expression.alternative(), expression.client());
    format!(r#"{alternative}; or give the server `"targets": ["{client}"]`"#)
}

/// Gives each expression of another client the meaning that it has for `readers`, if it has one.
fn translate(server: &mut Server, readers: Readers<'_>) {
    let primary = readers.primary;
    server.for_each_template_mut(|field, _, template| {
        *template = template.replace(&mut |part| {
            let Part::ClientOnly(expression) = part else { return None };
            if readers.all().any(|reader| reader.id == expression.client()) {
                return None;
            }
            if primary.dialect_of(field, readers.scope).has_own_name(expression.text()) {
                return Some(Part::from(ClientOnly::new(primary.id, expression.text())).into());
            }
            expression.portable()
        });
    });
}

/// Gives the expressions of other clients their meaning. Fails if one is left that a reader of this
/// file cannot evaluate.
pub(super) fn settle(server: &mut Cow<'_, Server>, readers: Readers<'_>) -> Result<(), Reason> {
    if first_in(server).is_none() {
        return Ok(());
    }
    translate(server.to_mut(), readers);
    if readers.all().any(|reader| find(server, |found| found.client() != reader.id).is_some()) {
        *server = Cow::Owned(with_portable_meanings(server));
    }
    for reader in readers.all() {
        if let Some((field, expression)) = find(server, |found| found.client() != reader.id) {
            return Err(Reason::ClientOnly(field, expression));
        }
    }
    Ok(())
}

/// Readies `server` for a launcher, which is not the client and so evaluates nothing of its own.
/// Fails if an expression has no meaning apart from the client.
pub(super) fn for_launcher(server: &Server) -> Result<Cow<'_, Server>, Reason> {
    if let Some((field, expression)) = find(server, |found| found.portable().is_none()) {
        return Err(Reason::ClientOnlyInLauncher(field, expression));
    }
    if first_in(server).is_none() {
        return Ok(Cow::Borrowed(server));
    }
    Ok(Cow::Owned(with_portable_meanings(server)))
}

fn with_portable_meanings(server: &Server) -> Server {
    let mut server = server.clone();
    server.for_each_template_mut(|_, _, template| {
        *template = template.replace(&mut |part| match part {
            Part::ClientOnly(expression) => expression.portable(),
            _ => None,
        });
    });
    server
}
