//! `audit` of a machine with many projects, beside one run for each.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Map, json};

use super::{Bench, race};
use crate::tools;

pub(super) fn projects(bench: &Bench) -> Result<()> {
    let (small, roots) = machine(bench, 200)?;
    let (large, _) = machine(bench, 2000)?;
    let names = ["200 projects", "200 separate runs", "2,000 projects"];
    race("Audit of projects with ten servers", ["wall ms"], &names, 5, |index| {
        let start = Instant::now();
        if index == 1 {
            for root in &roots {
                tools::output(bench.command(&bench.mcpsync, &small)?.arg("audit").arg(root))?;
            }
        } else {
            tools::output(
                bench
                    .command(&bench.mcpsync, if index == 0 { &small } else { &large })?
                    .arg("audit"),
            )?;
        }
        Ok([start.elapsed().as_secs_f64() * 1e3])
    })
}

/// A folder whose home remembers this many projects, and their roots.
fn machine(bench: &Bench, count: usize) -> Result<(PathBuf, Vec<PathBuf>)> {
    let folder = bench.folder()?;
    let home = folder.with_file_name("home");
    let server = |n| {
        (
            format!("s{n}"),
            json!({ "command": "npx", "args": ["-y", format!("demo{n}@1.0.0")], "env": { "TOKEN": "${TOKEN}" } }),
        )
    };
    let file = json!({ "mcpServers": (0..10).map(server).collect::<Map<_, _>>() }).to_string();
    let roots: Vec<_> = (0..count).map(|n| home.join(format!("p{n}"))).collect();
    for root in &roots {
        tools::write(&root.join(".mcp.json"), &file)?;
    }
    let remembered: Map<_, _> =
        roots.iter().map(|root| (root.display().to_string(), json!({}))).collect();
    tools::write(&home.join(".claude.json"), json!({ "projects": remembered }).to_string())?;
    Ok((folder, roots))
}
