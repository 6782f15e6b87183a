//! Proves that what the last release offered and stored still works.
//!
//! Every check returns a list of what broke, so that one run shows all of it.

mod api;
mod flags;
mod output;
mod release;
mod scratch;
mod serve;
mod shape;
mod stored;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::release::Release;
use crate::tools;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Check only this part [default: both]
    part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// The published libraries' public items and features
    Libraries,
    /// The program's stored files, JSON output, flags and MCP tools
    Program,
}

/// The two builds of `mcpsync` that are compared.
struct Programs {
    released: PathBuf,
    current: PathBuf,
}

pub(crate) fn check(options: &Options) -> Result<()> {
    let release = Release::open()?;
    let mut broken = Vec::new();
    if options.part != Some(Part::Libraries) {
        let programs =
            Programs { released: release.program()?, current: tools::build("mcpsync", "dev")? };
        broken.extend(stored::check(&programs)?);
        broken.extend(output::check(&programs)?);
        broken.extend(flags::check(&programs)?);
        broken.extend(serve::check(&programs)?);
    }
    if options.part != Some(Part::Program) {
        broken.extend(api::check(&release)?);
    }
    ensure!(
        broken.is_empty(),
        "this breaks the release {}:\n- {}",
        release::COMMIT,
        broken.join("\n- ")
    );
    println!("compatible with the release {}", release::COMMIT);
    Ok(())
}
