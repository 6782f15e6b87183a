//! The release archive, the Python wheel and the npm packages, for the system that this runs on.

mod npm;
pub(crate) mod program;
mod wheel;

use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::tools;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str = "Writes every AI client's MCP configuration from one manifest";
const LICENSE: &str = env!("CARGO_PKG_LICENSE");
/// Empty until `Cargo.toml` names it.
const REPOSITORY: &str = env!("CARGO_PKG_REPOSITORY");
const DOCUMENTS: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "mcpsync.bash"),
    ("zsh", "_mcpsync"),
    ("fish", "mcpsync.fish"),
    ("powershell", "_mcpsync.ps1"),
    ("elvish", "mcpsync.elv"),
];

pub(crate) fn build() -> Result<()> {
    let target = program::target()?;
    let binary = program::build(&target)?;
    let name = format!("mcpsync-{VERSION}-{target}");
    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(&name);

    let generate = |path: &str, args: &[&str]| {
        tools::write(&folder.join(path), tools::output(Command::new(&binary).args(args))?)
    };
    generate("man/mcpsync.1", &["man"])?;
    generate("mcpsync.schema.json", &["schema"])?;
    COMPLETIONS.iter().try_for_each(|(shell, file)| {
        generate(&format!("completions/{file}"), &["completions", shell])
    })?;
    let documents = DOCUMENTS.map(|file| tools::root().join(file));
    for file in documents.iter().chain([&binary]) {
        std::fs::copy(file, folder.join(file.file_name().context("no name")?))?;
    }

    let out = binary.ancestors().nth(3).context("no target folder")?.join("dist");
    std::fs::create_dir_all(&out)?;
    let archive = out.join(format!("{name}.tar.gz"));
    tools::output(
        Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(staging.path()),
    )?;
    let mut files = vec![archive, wheel::build(&binary, &out)?];
    files.extend(npm::build(&binary, &out)?);
    for file in files {
        let name = file.file_name().context("no name")?.display();
        let hash: String = Sha256::digest(std::fs::read(&file)?)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        tools::write(&file.with_added_extension("sha256"), format!("{hash}  {name}\n"))?;
        println!("{}", file.display());
    }
    Ok(())
}
