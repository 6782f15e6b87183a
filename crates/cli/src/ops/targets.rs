//! `mcpsync targets` and `mcpsync schema`

use mcp_model::Manifest;
use serde::Serialize;
use serde_json::Value;

use super::machine::registry::Registry;
use super::machine::system;
use super::{Context, Failure, Outcome};

/// Every client that is known.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Clients {
    /// In the order in which they are served.
    pub clients: Vec<Client>,
}

/// One client, in this project or for this user.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Client {
    /// Its id.
    pub id: &'static str,
    /// What people call it.
    pub name: &'static str,
    /// The file that it gets; `None` if it has none in this scope.
    pub file: Option<String>,
    /// Whether a sync writes it.
    pub targeted: bool,
    /// Whether it has a file here.
    pub in_use: bool,
    /// Whether it seems to be installed.
    pub installed: bool,
    /// How its profile is known.
    pub evidence: &'static str,
    /// Whether the user's profile for it cannot be used.
    #[serde(skip)]
    pub is_faulty: bool,
}

/// Lists the clients.
///
/// # Errors
/// If the manifest is invalid.
pub fn targets(context: &Context<'_>) -> Result<Outcome<Clients>, Failure> {
    let project = &context.project;
    let (mut clients, mut faults) = (Vec::new(), Vec::new());
    for status in project.clients()? {
        let profile = project.adapter(status.id)?.profile();
        let fault = project.fault_of_profile(status.id);
        faults.extend(fault.cloned());
        clients.push(Client {
            id: status.id,
            name: profile.name(),
            file: status.file,
            targeted: status.targeted,
            in_use: status.in_use,
            installed: status.installed,
            evidence: profile.evidence().as_str(),
            is_faulty: fault.is_some(),
        });
    }
    Ok(Outcome::new(Clients { clients }, faults))
}

/// The manifest's JSON Schema, with the ids of the user's own clients too.
pub fn schema() -> Value {
    let mut registry = Registry::built_in();
    if let Ok(host) = system::host() {
        registry = registry.with_own_clients(&host);
    }
    Manifest::json_schema(&registry.ids())
}
