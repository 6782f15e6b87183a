//! How much more each command takes for ten times the input.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::axes::{AXES, Axis};
use super::{Bench, median, peers};
use crate::tools;

const SIZES: [usize; 2] = [1000, 10_000];
const ROUNDS: usize = 3;
/// The most that CPU time and memory may grow from the first size to the second.
const LIMIT: f64 = 12.0;

const COMMANDS: [&str; 5] = ["init", "import", "check --offline", "env", "list"];
const CLIENTS: [&str; 4] = ["codex", "claude", "gemini", "opencode"];
const CLIENT_FILES: [&str; 4] =
    [".codex/config.toml", ".mcp.json", ".gemini/settings.json", "opencode.json"];
const MANIFEST: &str = "mcpsync.jsonc";

/// What the runs of one command took at one size.
#[derive(Default)]
struct Samples {
    cpu_ms: Vec<f64>,
    peak_mb: Vec<f64>,
}

/// Prints a row for each command, and fails if one of them grows past the limit.
pub(super) fn commands(bench: &Bench) -> Result<()> {
    let projects = [synced_project(bench, SIZES[0])?, synced_project(bench, SIZES[1])?];
    println!("\nGrowth with ten times the input, {ROUNDS} rounds");
    println!("{:18}{:>27}{:>27}", "", "CPU ms", "peak MB");
    let mut too_steep = Vec::new();
    for command in COMMANDS {
        if !grows_within_limit(command, |index| {
            run(bench, command, &projects[index], SIZES[index])
        })? {
            too_steep.push(command);
        }
    }
    for axis in &AXES {
        if !grows_within_limit(axis.name, |index| {
            run_axis(bench, axis, [1, 10][index] * axis.size)
        })? {
            too_steep.push(axis.name);
        }
    }
    ensure!(too_steep.is_empty(), "these grew more than {LIMIT} times: {}", too_steep.join(", "));
    Ok(())
}

/// Prints one row. `run` gets 0 for the smaller input, and 1 for the larger.
fn grows_within_limit(name: &str, run: impl Fn(usize) -> Result<[f64; 3]>) -> Result<bool> {
    let mut samples = [Samples::default(), Samples::default()];
    for _ in 0..ROUNDS {
        for (index, samples) in samples.iter_mut().enumerate() {
            let [_, cpu_ms, peak_mb] = run(index)?;
            samples.cpu_ms.push(cpu_ms);
            samples.peak_mb.push(peak_mb);
        }
    }
    let [small, large] = samples;
    let mut row = format!("  {name:16}");
    let mut is_within_limit = true;
    for (small, large) in [(small.cpu_ms, large.cpu_ms), (small.peak_mb, large.peak_mb)] {
        let (small, large) = (median(small), median(large));
        row.push_str(&format!("{small:10.1}{large:10.1}{:6.1}×", large / small));
        is_within_limit &= large / small <= LIMIT;
    }
    println!("{row}");
    Ok(is_within_limit)
}

fn run_axis(bench: &Bench, axis: &Axis, size: usize) -> Result<[f64; 3]> {
    let folder = bench.folder()?;
    tools::output(bench.command("git", &folder)?.args(["init", "--quiet"]))?;
    for (path, text) in (axis.files)(size) {
        tools::write(&folder.join(path), text)?;
    }
    if let Some(command) = axis.preparation {
        mcpsync(bench, command, &folder)?;
    }
    bench.measure_ending_with(axis.exit_code, &words(axis.command), &folder)
}

/// A project in step with four clients. Each server has a declared variable of its own, whose
/// value is in the store.
fn synced_project(bench: &Bench, count: usize) -> Result<PathBuf> {
    let mut servers = peers::servers(count);
    let mut variables = json!({});
    let mut dotenv = String::new();
    for n in 0..count {
        let variable = format!("SETTING_{n}");
        let server = &mut servers[format!("server-{n}")];
        if server.get("command").is_some() {
            // `check` looks the command up, and npx may not be installed.
            server["command"] = "mcpsync".into();
            server["env"] = json!({ &variable: format!("${{{variable}}}") });
        } else {
            server["headers"] = json!({ "X-Setting": format!("${{{variable}}}") });
        }
        dotenv.push_str(&format!("{variable}=value-{n}\n"));
        variables[variable] = json!({ "type": "string", "description": "A setting" });
    }
    let manifest = json!({ "targets": CLIENTS, "variables": variables, "mcpServers": servers });
    let folder = bench.folder()?;
    tools::write(&folder.join(MANIFEST), format!("{manifest:#}"))?;
    tools::write(&folder.join("values.env"), dotenv)?;
    // A stored value reaches only the files that git ignores.
    tools::output(bench.command("git", &folder)?.args(["init", "--quiet"]))?;
    tools::write(&folder.join(".gitignore"), CLIENT_FILES.join("\n"))?;
    mcpsync(bench, "env import values.env", &folder)?;
    mcpsync(bench, "sync", &folder)?;
    Ok(folder)
}

/// `init` and `import` change the project, so each run gets a new one with the clients' files.
fn run(bench: &Bench, command: &str, synced: &Path, count: usize) -> Result<[f64; 3]> {
    if !["init", "import"].contains(&command) {
        return mcpsync(bench, command, synced);
    }
    let folder = bench.folder()?;
    for file in CLIENT_FILES {
        tools::write(&folder.join(file), std::fs::read(synced.join(file))?)?;
    }
    if command == "import" {
        let empty = json!({ "targets": CLIENTS, "mcpServers": {} });
        tools::write(&folder.join(MANIFEST), format!("{empty:#}"))?;
    }
    let figures = mcpsync(bench, command, &folder)?;
    let manifest = std::fs::read_to_string(folder.join(MANIFEST))?;
    ensure!(manifest.contains(&format!("server-{}", count - 1)), "{command} left servers out");
    Ok(figures)
}

fn mcpsync(bench: &Bench, command: &str, folder: &Path) -> Result<[f64; 3]> {
    bench.measure(&words(command), folder)
}

fn words(command: &str) -> Vec<String> {
    ["mcpsync"].into_iter().chain(command.split(' ')).map(Into::into).collect()
}
