//! Compares the keys and types of two JSON values, and not what they hold.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// The types found at each path. All the items of an array share one path, which ends in `[]`.
type Shape = BTreeMap<String, BTreeSet<&'static str>>;

/// What a reader of `old` would miss in `new`. A `null` in `old` promises only its key.
pub(super) fn losses(old: &Value, new: &Value) -> Vec<String> {
    let (mut old_shape, mut new_shape) = (Shape::new(), Shape::new());
    collect(old, "$", &mut old_shape);
    collect(new, "$", &mut new_shape);
    let mut losses = Vec::new();
    for (path, old_types) in &old_shape {
        let Some(new_types) = new_shape.get(path) else {
            losses.push(format!("{path} is gone"));
            continue;
        };
        let may_be_null = old_types.contains("null");
        let is_lost = old_types.difference(new_types).any(|name| *name != "null");
        if is_lost || (!may_be_null && new_types != old_types) {
            losses.push(format!("{path} was {old_types:?}, and is {new_types:?}"));
        }
    }
    losses
}

/// Turns a JSON Schema's `"type": ["string", "null"]` into `"string"`. A schema that allows `null`
/// or an object as well still accepts every manifest that it did.
pub(super) fn ignore_widened_types(schema: &mut Value) {
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, added] = &types[..]
        && (added == "null" || added == "object")
    {
        schema["type"] = only.clone();
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(ignore_widened_types),
        Value::Array(items) => items.iter_mut().for_each(ignore_widened_types),
        _ => {}
    }
}

fn collect(value: &Value, path: &str, shape: &mut Shape) {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            for item in items {
                collect(item, &format!("{path}[]"), shape);
            }
            "array"
        }
        Value::Object(members) => {
            for (key, member) in members {
                collect(member, &format!("{path}.{key}"), shape);
            }
            "object"
        }
    };
    shape.entry(path.to_owned()).or_default().insert(type_name);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::losses;

    #[test]
    fn other_values_and_more_keys_are_no_loss() {
        let old = json!({ "ok": true, "hint": null, "files": [{ "path": "a" }] });
        let new = json!({ "ok": false, "hint": "x", "files": [{ "n": 1 }, { "path": "b" }] });
        assert_eq!(losses(&old, &new), [""; 0]);
    }

    #[test]
    fn a_missing_key_is_named_by_its_path() {
        let old = json!({ "hint": null, "files": [{ "n": 1 }, { "path": "a" }] });
        let new = json!({ "files": [{ "n": 1 }] });
        assert_eq!(losses(&old, &new), ["$.files[].path is gone", "$.hint is gone"]);
        assert_eq!(losses(&json!([1]), &json!([])), ["$[] is gone"]);
    }

    #[test]
    fn another_type_is_a_loss() {
        assert_eq!(
            losses(&json!({ "line": 1 }), &json!({ "line": "1" })),
            [r#"$.line was {"number"}, and is {"string"}"#]
        );
        assert_eq!(losses(&json!([1, 2]), &json!([1, null])).len(), 1);
        assert_eq!(losses(&json!([1, null]), &json!([null, null])).len(), 1);
    }
}
