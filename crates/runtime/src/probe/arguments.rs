//! Gives the words of a command line the types that a tool's schema asks for.

use mcp_model::{Code, Diagnostic, did_you_mean};
use serde_json::{Map, Value};

/// A schema may refer to itself.
const DEEPEST_REFERENCE: usize = 8;
/// Only the outer choices of a schema are followed, and only so many, so that the work cannot multiply.
const DEEPEST_CHOICE: usize = 2;
const MOST_CHOICES: usize = 32;

/// Adds `words` to `arguments`. No error shows a value, since one may be a secret.
pub(super) fn read(
    schema: &Value,
    mut arguments: Map<String, Value>,
    words: &[(String, String)],
) -> Result<Map<String, Value>, Diagnostic> {
    for (name, text) in words {
        refuse_unknown(name, schema)?;
        let property = &schema["properties"][name];
        let types = types_of(property, schema, 0);
        if let Some(value) = typed(text, &types) {
            arguments.insert(name.clone(), value);
        } else if types.contains(&"array")
            && let Some(item) = typed(text, &types_of(&property["items"], schema, 0))
        {
            // A list can also be given by naming the argument once for each item.
            match arguments.entry(name).or_insert(Value::Null) {
                Value::Array(items) => items.push(item),
                other => *other = vec![item].into(),
            }
        } else {
            let message = format!("`{name}` must be of the type {}", types.join(" or "));
            return Err(refusal(message, "write it as JSON, such as 3, true or [1, 2]".into()));
        }
    }
    for name in items(schema, "required").iter().filter_map(Value::as_str) {
        if !arguments.contains_key(name) {
            let message = format!("the tool needs the argument `{name}`");
            return Err(refusal(message, format!("add {name}=VALUE")));
        }
    }
    Ok(arguments)
}

fn refusal(message: String, hint: String) -> Diagnostic {
    Diagnostic::error(Code::USAGE, message).with_hint(hint)
}

fn refuse_unknown(name: &str, schema: &Value) -> Result<(), Diagnostic> {
    let properties = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let known: Vec<_> = properties.map(String::as_str).collect();
    // JSON Schema allows other names unless it says not, but such a name is nearly always a slip.
    let takes_others = match schema.get("additionalProperties") {
        Some(others) => others != false,
        None => known.is_empty(),
    };
    if takes_others || known.contains(&name) {
        return Ok(());
    }
    let hint = did_you_mean(name, known.iter().copied())
        .unwrap_or_else(|| format!("its arguments are: {}", known.join(", ")));
    Err(refusal(format!("the tool has no argument `{}`", name.escape_debug()), hint))
}

fn items<'s>(schema: &'s Value, keyword: &str) -> &'s [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

/// It is empty if the schema allows anything.
fn types_of<'s>(schema: &'s Value, root: &'s Value, depth: usize) -> Vec<&'s str> {
    let mut types = Vec::from_iter(schema["type"].as_str());
    types.extend(items(schema, "type").iter().filter_map(Value::as_str));
    if schema["const"].is_string() || items(schema, "enum").iter().any(Value::is_string) {
        types.push("string");
    }
    if depth < DEEPEST_CHOICE {
        let choices = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|key| items(schema, key));
        for choice in choices.take(MOST_CHOICES) {
            types.extend(types_of(choice, root, depth + 1));
        }
    }
    if depth < DEEPEST_REFERENCE
        && let Some(pointer) = schema["$ref"].as_str().and_then(|path| path.strip_prefix('#'))
        && let Some(referred) = root.pointer(pointer)
    {
        types.extend(types_of(referred, root, depth + 1));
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
