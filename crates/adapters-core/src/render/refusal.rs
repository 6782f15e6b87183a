//! What a client deliberately refuses to pass on. It is reported, and never worked around.

use std::borrow::Cow;
use std::collections::HashSet;

use mcp_env_translate::Template;
use mcp_model::{Code, Endpoint, Field, Server};

use super::Notes;
use super::readers::Readers;
use crate::Profile;

/// Warns of each refusal, and takes out of `server` what no reader would deliver. The error says
/// why the server cannot go without it.
pub(super) fn respect(
    server: &mut Cow<'_, Server>,
    readers: Readers<'_>,
    notes: &mut Notes<'_>,
) -> Result<(), String> {
    let mut refused_by_all = Vec::new();
    server.for_each_template(|field, key, template| {
        let causes: Vec<_> = readers
            .all()
            .filter_map(|reader| Some((reader, cause(reader, field, key, template)?)))
            .collect();
        let by_all = causes.len() == readers.all().count();
        for (reader, (cause, hint)) in &causes {
            let outcome = match field {
                Field::Env | Field::Header if by_all => format!("`{key}` is left out"),
                Field::Env | Field::Header => format!("`{key}` will not get its value"),
                _ if by_all => "the server is left out".into(),
                _ => format!("`{field}` will not get its value"),
            };
            notes.warn(reader, Code::WITHHELD, format!("{cause}, so {outcome}"), *hint);
        }
        if let Some((_, (cause, _))) = causes.into_iter().next().filter(|_| by_all) {
            refused_by_all.push((field, key.to_owned(), cause));
        }
    });
    let mut refused_keys = HashSet::new();
    for (field, key, cause) in refused_by_all {
        if !matches!(field, Field::Env | Field::Header) {
            return Err(cause);
        }
        refused_keys.insert(key);
    }
    if !refused_keys.is_empty() {
        let pairs = match &mut server.to_mut().endpoint {
            Endpoint::Stdio(stdio) => &mut stdio.env,
            Endpoint::Remote(remote) => &mut remote.headers,
        };
        pairs.retain(|(key, _)| !refused_keys.contains(key));
    }
    Ok(())
}

fn cause(
    reader: &Profile,
    field: Field,
    key: &str,
    template: &Template,
) -> Option<(String, &'static str)> {
    if field == Field::Env && reader.refuses_env_key(key) {
        return Some((
            format!("{} drops {key} from `env`", reader.id),
            "let the server set it, or limit the server's `targets`",
        ));
    }
    let withheld = template.variables().into_iter().find(|name| reader.is_withheld(name, field))?;
    Some((
        format!("{} withholds {withheld} from servers", reader.id),
        "keep the value in a variable of another name",
    ))
}
