//! Measures mcpsync beside whichever peers are on `PATH`. The contestants of a row take turns, so
//! that a busy machine slows them alike. Each figure is a median.

mod audit;
mod axes;
mod check;
mod growth;
mod keychain;
mod launch;
mod lazy;
mod measure;
mod peers;
mod sync;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub(crate) use self::measure::measure;
use crate::tools;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these parts. `bridge`, `call` and `pin` need npm and its registry
    #[arg(value_parser = ["sync", "large", "recursive", "growth", "bridge", "call", "pin", "keychain", "check", "audit", "lazy"])]
    parts: Vec<String>,
    /// The Cargo profile to build and measure. `dev` is quicker to build, and shows growth too
    #[arg(long, default_value = "release")]
    profile: String,
    /// Measure this file named `mcpsync`, such as the one that `cargo xtask dist` builds
    #[arg(long)]
    program: Option<PathBuf>,
}

struct Bench {
    mcpsync: PathBuf,
    /// This program, built like mcpsync, as a small parent for what is measured, and as the plain parser.
    helper: PathBuf,
    scratch: tempfile::TempDir,
}

impl Bench {
    /// A new, empty project, with a home folder beside it.
    fn folder(&self) -> Result<PathBuf> {
        let parent = tempfile::tempdir_in(self.scratch.path())?.keep();
        ["project/.git", "home"]
            .iter()
            .try_for_each(|path| std::fs::create_dir_all(parent.join(path)))?;
        Ok(parent.join("project"))
    }

    /// A command in such a project.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Result<Command> {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", tools::path_with(&[self.mcpsync.parent().context("no folder")?])?)
            .env("HOME", folder.with_file_name("home"))
            .env("MCPSYNC_KEYCHAIN", "0")
            .current_dir(folder);
        Ok(command)
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let bench = Bench {
        mcpsync: match &options.program {
            Some(program) => std::path::absolute(program)?,
            None => tools::build("mcpsync", &options.profile)?,
        },
        helper: tools::build("xtask", &options.profile)?,
        scratch: tempfile::tempdir()?,
    };
    type Part = fn(&Bench) -> Result<()>;
    let parts: [(&str, Part); 11] = [
        ("sync", sync::sizes),
        ("large", sync::large_file),
        ("recursive", sync::recursive),
        ("growth", growth::commands),
        ("bridge", launch::bridge),
        ("call", launch::call),
        ("pin", launch::pin),
        ("check", check::side_by_side),
        ("audit", audit::projects),
        ("lazy", lazy::servers),
        ("keychain", keychain::cost),
    ];
    parts
        .iter()
        .filter(|(name, _)| {
            options.parts.is_empty() || options.parts.iter().any(|part| part == name)
        })
        .try_for_each(|(_, part)| part(&bench))
}

/// Runs each contestant once to warm up and then `rounds` times, and prints a row of medians for each.
fn race<const N: usize>(
    title: &str,
    columns: [&str; N],
    names: &[&str],
    rounds: usize,
    mut run: impl FnMut(usize) -> Result<[f64; N]>,
) -> Result<()> {
    let mut samples = vec![Vec::new(); names.len()];
    for round in 0..=rounds {
        for index in (0..names.len()).map(|turn| (turn + round) % names.len()) {
            let sample = run(index).with_context(|| format!("{title}: {}", names[index]))?;
            samples[index].extend((round > 0).then_some(sample));
        }
    }
    println!(
        "\n{title}, {rounds} rounds\n{:24}{}",
        "",
        columns.map(|column| format!("{column:>14}")).concat()
    );
    for (name, samples) in names.iter().zip(samples) {
        let medians: [f64; N] = std::array::from_fn(|column| {
            median(samples.iter().map(|sample| sample[column]).collect())
        });
        println!("  {name:22}{}", medians.map(|figure| format!("{figure:14.2}")).concat());
    }
    Ok(())
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() / 2).copied().unwrap_or(f64::NAN)
}

fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}
