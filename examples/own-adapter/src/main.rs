//! Syncs a project through the libraries, for a client that mcpsync does not know.

use std::error::Error;
use std::fs;

use mcp_env_translate::Dialect;
use mcp_model::Server;
use mcpsync_adapters_core::{
    Address, Context, Environment, Host, Os, Profile, Rendered, TargetAdapter,
};
use mcpsync_engine::{Project, SyncOptions};

/// What a profile can say. For most clients that is all, and the profile is the adapter.
const PROFILE: Profile = Profile::json("acme", "Acme", &["tools", "mcp"])
    .project_files(&[".acme/config.json"])
    .http(Address::at("endpoint"))
    .dialect(Dialect::ENV_COLON)
    .environment(Environment::Inherited);

/// This client also wants a label in each entry.
#[derive(Debug)]
struct Acme;

impl TargetAdapter for Acme {
    fn profile(&self) -> &Profile {
        &PROFILE
    }

    fn render(&self, server: &Server, context: &Context<'_>) -> Rendered {
        let mut rendered = PROFILE.render(server, context);
        if let Some(entry) = &mut rendered.entry {
            entry["label"] = server.name.to_uppercase().into();
        }
        rendered
    }
}

const MANIFEST: &str = r#"{
  "targets": ["acme"],
  "mcpServers": { "docs": { "url": "https://example.com/mcp", "headers": { "X-Key": "${DOCS_KEY}" } } }
}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().to_str().ok_or("the path is not UTF-8")?;
    fs::write(scratch.path().join("mcpsync.jsonc"), MANIFEST)?;

    let adapters: [&dyn TargetAdapter; 1] = [&Acme];
    let project = Project::discover(root.into(), Host::new(Os::CURRENT, root), &adapters)?;
    let report = project.sync(&project.source()?, &SyncOptions::default())?;
    for diagnostic in &report.diagnostics {
        eprintln!("{diagnostic}");
    }

    let written = fs::read_to_string(scratch.path().join(".acme/config.json"))?;
    assert!(written.contains("${env:DOCS_KEY}") && written.contains("DOCS\""));
    print!("{written}");
    Ok(())
}
