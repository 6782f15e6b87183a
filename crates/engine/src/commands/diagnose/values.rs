//! Values that a client would change on their way to a server. A sync cannot see these, since it reads none.

use std::collections::HashSet;

use mcp_env_translate::Part;
use mcp_model::{Code, Diagnostic, Field, Server};
use mcpsync_adapters_core::{Profile, Rung, Trap};

pub(super) fn faults(
    client: &Profile,
    server: &Server,
    rung: Rung,
    environment: &dyn Fn(&str) -> Option<String>,
    is_stored: &dyn Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut said = HashSet::new();
    server.for_each_template(|field, _, template| {
        template.walk(&mut |part| {
            let (Part::Variable(name) | Part::VariableOr(name, _)) = part else { return };
            let fault = match environment(name) {
                Some(value) => damage(client, field, rung, &value, part)
                    .map(|(effect, hint)| (format!("the value of {name} {effect}"), hint)),
                None if rung != Rung::Mcpsync && is_stored(name) => Some((
                    format!("{name} is only in a session, which this entry does not read"),
                    USE_SESSION,
                )),
                None if rung == Rung::Native && client.has(Trap::UnsetVoidsFile) => Some((
                    format!("{name} is not set, which makes it ignore its whole file"),
                    "set the variable",
                )),
                None => None,
            };
            if let Some((message, hint)) = fault
                && said.insert(message.clone())
            {
                found.push(Diagnostic::warning(Code::DAMAGED_VALUE, message).with_hint(hint));
            }
        });
    });
    found
}

const USE_SESSION: &str = r#"set `"session": "default"` in the manifest, and sync"#;
const USE_NAMED_SESSION: &str = "use another value, or keep it in a named session (`mcpsync env set`, and `session` in the manifest)";

fn damage(
    client: &Profile,
    field: Field,
    rung: Rung,
    value: &str,
    part: &Part,
) -> Option<(&'static str, &'static str)> {
    let is_required = matches!(part, Part::Variable(_));
    let has_default =
        matches!(part, Part::VariableOr(_, default) if default.as_literal() != Some(""));
    let is_native = rung == Rung::Native;
    // A launcher gets its variables through `env`.
    let is_expanded_twice = client.has(Trap::CutsValueAtDollar)
        && (!is_native || matches!(field, Field::Env | Field::Header));
    let has_reference = value
        .split('$')
        .skip(1)
        .any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "_{".contains(c)))
        || value.contains("\\$");
    let effect = match field {
        _ if is_expanded_twice && has_reference => "holds a `$`, at which it is cut",
        _ if is_native
            && client.has(Trap::PastesValuesIntoJson)
            && value.contains(|c: char| c == '"' || c == '\\' || c.is_control()) =>
        {
            "holds a quote, backslash or line break, which breaks its whole file"
        }
        _ if is_native && client.has(Trap::SubstitutesRawText) && value.contains("{file:") => {
            "holds `{file:`, so it would read that file"
        }
        _ if is_native && client.has(Trap::ExpandsValues) && is_expanded(client, field, value) => {
            "holds a placeholder, which it expands too"
        }
        _ if value.is_empty() && is_required && client.takes_empty_for_unset(rung) => {
            return Some(("is empty, which it takes for unset", "give it a value"));
        }
        Field::Url if is_native && client.has(Trap::DecodesUrl) && value.contains('%') => {
            return Some(("holds a percent escape, which it decodes", "write each `%` as `%25`"));
        }
        Field::Header
            if is_native
                && client.dialect_of(field, mcpsync_adapters_core::Scope::User)
                    == mcp_env_translate::Dialect::CLAUDE_HEADER
                && value.contains("${") =>
        {
            "holds `${`, which it expands again"
        }
        _ if is_native
            && value.is_empty()
            && has_default
            && client.has(Trap::EmptyGetsNoDefault) =>
        {
            return Some(("is empty, and it then gets no default", "unset the variable"));
        }
        Field::Url if value.contains([' ', '#']) => {
            return Some((
                "holds a space or `#`, which is not encoded in a URL",
                "percent-encode the value",
            ));
        }
        _ => return None,
    };
    Some((effect, USE_NAMED_SESSION))
}

fn is_expanded(client: &Profile, field: Field, value: &str) -> bool {
    let (meaning, _) = client.dialect_of(field, mcpsync_adapters_core::Scope::User).read(value);
    meaning.as_literal() != Some(value)
}
