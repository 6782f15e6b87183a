//! Gives the words of a command line the types that a tool's schema asks for.

use mcp_model::{Code, Diagnostic, did_you_mean};
use serde_json::{Map, Value};

/// A schema may refer to itself.
const DEEPEST_REFERENCE: usize = 8;

/// Adds `words` to `arguments`. No error shows a value, since one may be a secret.
pub(super) fn read(
    schema: &Value,
    mut arguments: Map<String, Value>,
    words: &[(String, String)],
) -> Result<Map<String, Value>, Diagnostic> {
    let refuse =
        |message: String, hint: String| Diagnostic::error(Code::USAGE, message).with_hint(hint);
    let names: Vec<_> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .collect();
    let takes_others =
        schema.get("additionalProperties").map_or(names.is_empty(), |others| others != false);
    for (name, text) in words {
        if !names.contains(&name.as_str()) && !takes_others {
            let hint = did_you_mean(name, names.iter().copied())
                .unwrap_or_else(|| format!("its arguments are: {}", names.join(", ")));
            return Err(refuse(
                format!("the tool has no argument `{}`", name.escape_debug()),
                hint,
            ));
        }
        let property = &schema["properties"][name];
        let types = types_of(property, schema, 0);
        let value = match (typed(text, &types), types.contains(&"array")) {
            (Some(value), _) => Some(value),
            // A list can also be given by naming the argument once for each item.
            (None, true) => typed(text, &types_of(&property["items"], schema, 0)).map(|item| {
                arguments
                    .get(name)
                    .and_then(Value::as_array)
                    .into_iter()
                    .flatten()
                    .cloned()
                    .chain([item])
                    .collect()
            }),
            (None, false) => None,
        };
        let wrong_type = || {
            refuse(
                format!("`{name}` must be of the type {}", types.join(" or ")),
                "write it as JSON, such as 3, true or [1, 2]".into(),
            )
        };
        arguments.insert(name.clone(), value.ok_or_else(wrong_type)?);
    }
    let mut required =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| !arguments.contains_key(*name)) {
        Some(name) => Err(refuse(
            format!("the tool needs the argument `{name}`"),
            format!("add {name}=VALUE"),
        )),
        None => Ok(arguments),
    }
}

/// It is empty if the schema allows anything.
fn types_of<'s>(schema: &'s Value, root: &'s Value, depth: usize) -> Vec<&'s str> {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let mut types: Vec<_> =
        list("type").chain([&schema["type"]]).filter_map(Value::as_str).collect();
    types.extend(
        list("enum")
            .chain(schema.get("const"))
            .filter(|choice| choice.is_string())
            .map(|_| "string"),
    );
    let referred = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
    // Only the outer choices are followed, so that the work cannot multiply.
    for part in list("anyOf")
        .chain(list("oneOf"))
        .chain(list("allOf"))
        .take(if depth < 2 { 32 } else { 0 })
        .chain(referred)
    {
        if depth < DEEPEST_REFERENCE {
            types.extend(types_of(part, root, depth + 1));
        }
    }
    types.dedup();
    types
}

/// Where a string is allowed, the text is one.
fn typed(text: &str, types: &[&str]) -> Option<Value> {
    let json = serde_json::from_str::<Value>(text).ok();
    if types.contains(&"string") || (types.is_empty() && json.is_none()) {
        return Some(text.into());
    }
    json.filter(|value| {
        let kinds: &[&str] = match value {
            Value::Null => &["null"],
            Value::Bool(_) => &["boolean"],
            Value::Number(number) if number.is_f64() => &["number"],
            Value::Number(_) => &["number", "integer"],
            Value::String(_) => &[],
            Value::Array(_) => &["array"],
            Value::Object(_) => &["object"],
        };
        types.is_empty() || kinds.iter().any(|kind| types.contains(kind))
    })
}
