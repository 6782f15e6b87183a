//! The manifest's JSON Schema, made from the table of keys that the reader uses.

use serde_json::{Map, Value, json};

use crate::keys::{self, Key, Shape};
use crate::{Code, Manifest};

const COMMENT_KEY: &str = r"^(_|\$|//|x-)";

impl Manifest {
    /// A JSON Schema with which editors complete and check a manifest. `clients` are the known ids.
    pub fn json_schema(clients: &[&str]) -> Value {
        let mut schema = object(keys::TOP, clients);
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = "mcpsync manifest".into();
        for container in ["mcpServers", "servers"] {
            allow_null_members(&mut schema["properties"][container]["additionalProperties"]);
        }
        schema["allowComments"] = true.into();
        schema["allowTrailingCommas"] = true.into();
        schema
    }
}

/// In a patch, `null` removes a key of a server, or of an object in it that merges by key.
fn allow_null_members(server: &mut Value) {
    let keys = &mut server["properties"];
    for key in keys::SERVER {
        allow_null(&mut keys[key.name]);
    }
    for key in keys::OAUTH {
        allow_null(&mut keys["oauth"]["properties"][key.name]);
    }
    for map in ["env", "headers", "extra"] {
        allow_null(&mut keys[map]["additionalProperties"]);
    }
}

fn allow_null(schema: &mut Value) {
    match &mut schema["type"] {
        Value::Array(types) => types.push("null".into()),
        single => *single = json!([single.take(), "null"]),
    }
    if let Some(Value::Array(forms)) = schema.get_mut("anyOf") {
        forms.push(json!({ "type": "null" }));
    }
}

fn properties(keys: &[Key], clients: &[&str]) -> Map<String, Value> {
    let describe = |key: &Key| {
        let mut schema = shape(&key.shape, clients);
        schema["description"] = key.description.into();
        (key.name.to_owned(), schema)
    };
    keys.iter().map(describe).collect()
}

fn object(keys: &[Key], clients: &[&str]) -> Value {
    json!({
        "type": "object",
        "properties": properties(keys, clients),
        "patternProperties": { COMMENT_KEY: {} },
        "additionalProperties": false,
    })
}

fn shape(shape: &Shape, clients: &[&str]) -> Value {
    let list = |items: Value| json!({ "type": "array", "items": items });
    let map = |values: Value| json!({ "type": "object", "additionalProperties": values });
    let word = || json!({ "type": ["string", "number", "boolean"] });
    match shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Switch => json!({ "type": "boolean" }),
        Shape::Seconds => json!({ "type": "number", "exclusiveMinimum": 0 }),
        Shape::Port => json!({ "type": "integer", "minimum": 1, "maximum": u16::MAX }),
        Shape::Version => json!({ "type": "integer", "minimum": 1, "maximum": Manifest::VERSION }),
        Shape::OneOf(names) => json!({ "enum": names }),
        Shape::Texts => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
        Shape::TextsOr(keys) => {
            let mut item = object(keys, clients);
            item["type"] = json!(["string", "object"]);
            json!({ "type": ["array", "string"], "items": item })
        }
        Shape::SomeOf(names) => list(json!({ "enum": names })),
        Shape::Clients => list(json!({ "enum": clients })),
        Shape::Codes => {
            list(json!({ "enum": Code::ALL.iter().map(|code| code.as_str()).collect::<Vec<_>>() }))
        }
        Shape::TextOrFalse => json!({ "anyOf": [{ "type": "string" }, { "const": false }] }),
        Shape::Words => list(word()),
        Shape::WordMap => map(word()),
        Shape::SwitchOrTexts => {
            json!({ "type": ["boolean", "array"], "items": { "type": "string" } })
        }
        Shape::Object(keys) => object(keys, clients),
        Shape::AnyObject => json!({ "type": "object" }),
        Shape::ObjectOr(keys, short) => {
            let mut schema = object(keys, clients);
            schema["type"] = json!(["object", "string", "boolean"]);
            schema["anyOf"] =
                json!([{ "type": "object" }, { "const": short.parse::<Value>().ok() }]);
            schema
        }
        Shape::MapOf(keys) => map(object(keys, clients)),
        Shape::ListOf(keys) => {
            list(json!({ "type": "object", "properties": properties(keys, clients) }))
        }
        Shape::ByClient => {
            json!({
                "type": "object",
                "propertyNames": { "anyOf": [{ "enum": clients }, { "pattern": COMMENT_KEY }] },
                "patternProperties": { COMMENT_KEY: {} },
                "additionalProperties": { "type": "object" },
            })
        }
    }
}
