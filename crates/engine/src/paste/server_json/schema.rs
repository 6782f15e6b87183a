//! The parts of the registry's `server.json` schema that decide how a server starts. Its earliest
//! versions spell their keys in snake case.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Deserialize)]
pub(super) struct Description {
    pub(super) name: String,
    pub(super) description: Option<String>,
    pub(super) packages: Option<Vec<Package>>,
    pub(super) remotes: Option<Vec<Transport>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Package {
    #[serde(alias = "registry_type", alias = "registry_name", alias = "registryName")]
    pub(super) registry_type: String,
    #[serde(alias = "registry_base_url")]
    pub(super) registry_base_url: Option<String>,
    #[serde(alias = "name")]
    pub(super) identifier: String,
    pub(super) version: Option<String>,
    pub(super) transport: Option<Transport>,
    #[serde(alias = "runtime_arguments")]
    pub(super) runtime_arguments: Option<Vec<Input>>,
    #[serde(alias = "package_arguments")]
    pub(super) package_arguments: Option<Vec<Input>>,
    #[serde(alias = "environment_variables")]
    pub(super) environment_variables: Option<Vec<Input>>,
}

impl Package {
    pub(super) fn version(&self) -> Option<&str> {
        self.version.as_deref().filter(|version| !version.is_empty())
    }
}

#[derive(Deserialize)]
pub(super) struct Transport {
    #[serde(rename = "type", alias = "transport_type", alias = "transportType")]
    pub(super) kind: String,
    pub(super) url: Option<String>,
    pub(super) headers: Option<Vec<Input>>,
    #[serde(default)]
    pub(super) variables: BTreeMap<String, Input>,
}

/// An argument, a variable or a header.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Input {
    #[serde(rename = "type")]
    pub(super) kind: Option<String>,
    pub(super) name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) format: Option<String>,
    #[serde(deserialize_with = "as_text")]
    pub(super) value: Option<String>,
    #[serde(deserialize_with = "as_text")]
    pub(super) default: Option<String>,
    #[serde(alias = "value_hint")]
    pub(super) value_hint: Option<String>,
    #[serde(alias = "is_required")]
    pub(super) is_required: bool,
    #[serde(alias = "is_secret")]
    pub(super) is_secret: bool,
    pub(super) variables: BTreeMap<String, Input>,
}

impl Input {
    /// The name of a named argument.
    pub(super) fn flag(&self) -> Option<&str> {
        if self.kind.as_deref() == Some("named") { self.name.as_deref() } else { None }
    }

    pub(super) fn given_value(&self) -> Option<&str> {
        self.value.as_deref().or(self.default.as_deref())
    }
}

/// The schema asks for a string, but published files also have numbers and booleans.
fn as_text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::Null => None,
        Value::String(text) => Some(text).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    })
}
