//! What is known to break a client in the tools that it is offered.
//!
//! These limits come from clients' documents and their users' reports, and change. So each is only
//! ever a warning.

use std::collections::HashSet;

use mcp_model::{Code, Diagnostic, shell_word};
use serde_json::Value;

use crate::Profile;

/// Something in a tool's schema that some clients refuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaFault {
    /// An `array` has no `items`.
    ArrayWithoutItems,
    /// `oneOf`, `anyOf` or `allOf` stands at the root.
    ChoiceAtRoot,
    /// A property's name has more than 64 characters, or others than letters, digits and `_.-`.
    OddPropertyName,
    /// `$ref` stands beside other keywords.
    ReferenceWithSiblings,
    /// `properties` or `required` stands on something that is no object.
    PropertiesOnNonObject,
    /// `outputSchema` is not of the type `object`.
    OutputIsNoObject,
    /// The `type` of an array's `items` is a list.
    ItemsOfSeveralTypes,
}

/// One tool that a client gets.
#[derive(Debug, Clone, Copy)]
pub struct OfferedTool<'a> {
    server: &'a str,
    definition: &'a Value,
}

impl<'a> OfferedTool<'a> {
    /// `definition` is an item of the server's `tools/list`.
    pub fn new(server: &'a str, definition: &'a Value) -> Self {
        Self { server, definition }
    }

    fn name(self) -> &'a str {
        self.definition["name"].as_str().unwrap_or_default()
    }
}

impl SchemaFault {
    fn describe(self) -> &'static str {
        match self {
            Self::ArrayWithoutItems => "an `array` with no `items`",
            Self::ChoiceAtRoot => "`oneOf`, `anyOf` or `allOf` at its root",
            Self::OddPropertyName => "a property whose name is too long or has odd characters",
            Self::ReferenceWithSiblings => "a `$ref` beside other keywords",
            Self::PropertiesOnNonObject => "`properties` or `required` on a non-object",
            Self::OutputIsNoObject => "an output that is no object",
            Self::ItemsOfSeveralTypes => "a list as the `type` of `items`",
        }
    }

    fn is_in(self, tool: &Value) -> bool {
        let input = &tool["inputSchema"];
        let has = |schema: &Value, keys: &[&str]| keys.iter().any(|key| !schema[key].is_null());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let is_odd = |name: &String| !(1..=64).contains(&name.len()) || !name.chars().all(is_plain);
        match self {
            Self::ArrayWithoutItems => any_part(input, &|part| {
                let types = part["type"]
                    .as_array()
                    .map_or(std::slice::from_ref(&part["type"]), Vec::as_slice);
                types.contains(&"array".into()) && !has(part, &["items", "prefixItems"])
            }),
            Self::ItemsOfSeveralTypes => any_part(input, &|part| part["items"]["type"].is_array()),
            Self::ChoiceAtRoot => has(input, &["oneOf", "anyOf", "allOf"]),
            Self::OddPropertyName => {
                input["properties"].as_object().is_some_and(|members| members.keys().any(is_odd))
            }
            Self::ReferenceWithSiblings => any_part(input, &|part| {
                has(part, &["$ref"]) && part.as_object().is_some_and(|keys| keys.len() > 1)
            }),
            Self::PropertiesOnNonObject => any_part(input, &|part| {
                let is_other = part["type"].as_str().is_some_and(|kind| kind != "object");
                is_other && has(part, &["properties", "required"])
            }),
            Self::OutputIsNoObject => {
                has(tool, &["outputSchema"]) && tool["outputSchema"]["type"] != "object"
            }
        }
    }
}

/// Looks only where a schema holds schemas, since a default or an example may look like one.
fn any_part(schema: &Value, test: &dyn Fn(&Value) -> bool) -> bool {
    let mut parts = vec![&schema["items"], &schema["additionalProperties"]];
    for key in ["properties", "$defs", "definitions"] {
        parts.extend(schema[key].as_object().into_iter().flat_map(|members| members.values()));
    }
    for key in ["oneOf", "anyOf", "allOf", "prefixItems"] {
        parts.extend(schema[key].as_array().into_iter().flatten());
    }
    test(schema) || parts.iter().any(|part| part.is_object() && any_part(part, test))
}

impl Profile {
    /// Warns of what is known to break this client, if it gets all of `tools`.
    #[doc(hidden)]
    pub fn warn_of_tools(&self, tools: &[OfferedTool<'_>]) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut warn = |tool: &OfferedTool<'_>, problem: String| {
            let (server, name) = (shell_word(tool.server), shell_word(tool.name()));
            let hint = format!("switch it off with `mcpsync disable {server} --tool {name}`");
            let message = format!("the tool `{}` {problem}", tool.name().escape_debug());
            let warning = Diagnostic::warning(Code::TOOL_LIMIT, message).with_hint(hint);
            warnings.push(warning.with_server(tool.server).with_client(self.id));
        };
        if let Some(most) = self.most_tools.filter(|most| tools.len() > *most)
            && let Some(largest) = tools.iter().max_by_key(|tool| tool.definition.to_string().len())
        {
            let all = tools.len();
            warn(largest, format!("is the largest of {all} tools, and the client takes {most}"));
        }
        let mut names = HashSet::new();
        for tool in tools {
            let (longest, form) = self.longest_tool_name.unwrap_or((usize::MAX, "SERVER/TOOL"));
            let start =
                form.trim_end_matches("TOOL").replace("SERVER", &self.entry_name(tool.server));
            let length = start.len() + tool.name().len();
            if length > longest {
                let limit = format!("the client cuts or drops a name over {longest}");
                warn(tool, format!("has {length} characters with its prefix, and {limit}"));
            }
            if !names.insert(start + tool.name()) {
                warn(tool, "has the same name as another".to_owned());
            }
            for fault in self.refused_schemas.unwrap_or_default() {
                if fault.is_in(tool.definition) {
                    let what = fault.describe();
                    warn(tool, format!("has {what} in its schema, which may fail every request"));
                }
            }
        }
        warnings
    }
}
