//! `sync` at three sizes, and in one large file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::measure::COLUMNS;
use super::peers::{self, TOOLS, Tool};
use super::{Bench, is_on_path, race};
use crate::tools;

const FILES: &str =
    "mcpsync.jsonc mcpsync.lock .codex/config.toml .mcp.json .gemini/settings.json opencode.json";

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

fn program(tool: &Tool) -> &'static str {
    tool.command.split(' ').next().unwrap_or_default()
}

impl Bench {
    fn project(&self, files: &[(&str, String)]) -> Result<PathBuf> {
        let folder = self.folder()?;

        files.iter().try_for_each(|(path, text)| tools::write(&folder.join(path), text))?;
        Ok(folder)
    }

    /// A tool that wrote nothing must not win.
    fn first_sync(&self, tool: &Tool, folder: &Path, count: usize) -> Result<[f64; 3]> {
        let figures = self.measure(&words(tool.command), folder)?;
        ensure!(
            std::fs::read_to_string(folder.join(".codex/config.toml"))?
                .contains(&format!("server-{}", count - 1)),
            "it left servers out"
        );
        Ok(figures)
    }
}

pub(super) fn sizes(bench: &Bench) -> Result<()> {
    for (count, rounds) in [(10, 21), (1000, 11), (10_000, 7)] {
        let tools: Vec<_> = TOOLS
            .iter()
            .filter(|tool| {
                count <= tool.at_most && (program(tool) == "mcpsync" || is_on_path(program(tool)))
            })
            .collect();
        let sources: Vec<_> =
            tools.iter().map(|tool| (tool.files)(&peers::servers(count))).collect();
        let mut names: Vec<_> = tools.iter().map(|tool| program(tool)).collect();
        let mut synced = vec![PathBuf::new(); tools.len()];
        race(&format!("First sync, {count} servers"), COLUMNS, &names, rounds, |index| {
            synced[index] = bench.project(&sources[index])?;
            bench.first_sync(tools[index], &synced[index], count)
        })?;

        let mut runs: Vec<_> =
            tools.iter().zip(&synced).map(|(tool, folder)| (words(tool.command), folder)).collect();
        // A clone has the committed files, and none of this machine's records.
        let committed =
            FILES.split(' ').map(|path| Ok((path, std::fs::read_to_string(synced[0].join(path))?)));
        let clone = bench.project(&committed.collect::<Result<Vec<_>>>()?)?;
        names.extend(["--check, fresh clone", "mcpsync sync --check", "cat"]);
        runs.extend([
            (words("mcpsync sync --check"), &clone),
            (words("mcpsync sync --check"), &synced[0]),
            (words(&format!("cat {FILES}")), &synced[0]),
        ]);
        race(&format!("No-op, {count} servers"), COLUMNS, &names, rounds, |index| {
            bench.measure(&runs[index].0, runs[index].1)
        })?;
        if count == 10 && is_on_path("script") {
            // The figures include `script` itself, which makes the terminal, and whose own cost `cat` shows.
            race("No-op in a terminal, 10 servers", COLUMNS, &names, rounds, |index| {
                let line = [
                    "script",
                    "--quiet",
                    "--return",
                    "--command",
                    &runs[index].0.join(" "),
                    "/dev/null",
                ];
                bench.measure(&line.map(str::to_owned), runs[index].1)
            })?;
        }
    }
    Ok(())
}

pub(super) fn large_file(bench: &Bench) -> Result<()> {
    let prompt = |n: usize| json!({ "display": format!("Explain why test {n} fails in \"src/module_{n}.rs\", and suggest a fix."), "pastedContents": {} });
    let project = |n: usize| {
        (
            format!("/home/user/project-{n}"),
            json!({ "allowedTools": [], "history": (0..100).map(prompt).collect::<Value>(), "lastCost": 0.25 }),
        )
    };
    let state = format!(
        "{:#}",
        json!({ "numStartups": 1, "projects": (0..1400).map(project).collect::<Value>() })
    );
    let title =
        format!("One server changed in a ~/.claude.json of {:.1} MB", state.len() as f64 / 1e6);
    let folder = bench.project(&[("../home/.claude.json", state)])?;
    let mut version = 0;
    race(&title, COLUMNS, &["mcpsync", "serde_json::Value"], 11, |index| {
        if index == 1 {
            return bench.measure(
                &[
                    bench.helper.display().to_string(),
                    "parse".into(),
                    "../home/.claude.json".into(),
                ],
                &folder,
            );
        }
        version += 1;
        let mut servers = peers::servers(10);
        servers["server-0"]["args"][1] = format!("server@{version}").into();
        tools::write(
            &folder.join("../home/.config/mcpsync/mcpsync.jsonc"),
            json!({ "targets": ["claude"], "mcpServers": servers }).to_string(),
        )?;
        bench.measure(&words("mcpsync sync --user"), &folder)
    })
}

pub(super) fn recursive(bench: &Bench) -> Result<()> {
    const PROJECTS: usize = 200;
    let root = bench.folder()?;
    tools::output(bench.command("git", &root)?.args(["init", "--quiet"]))?;
    for number in 0..PROJECTS {
        for (path, text) in (TOOLS[0].files)(&peers::servers(10)) {
            tools::write(&root.join(format!("p{number}/{path}")), text)?;
        }
    }
    tools::output(bench.command(&bench.mcpsync, &root)?.args(["sync", "--recursive"]))?;
    tools::output(bench.command("git", &root)?.args(["add", "--all"]))?;
    let names = ["--recursive", "one run for each"];
    race(&format!("Check of {PROJECTS} projects of 10 servers"), ["wall ms"], &names, 7, |index| {
        let lines: Vec<_> = match index {
            0 => vec!["sync --check --recursive".to_owned()],
            _ => (0..PROJECTS).map(|number| format!("sync --check -C p{number}")).collect(),
        };
        let start = std::time::Instant::now();
        for line in lines {
            tools::output(bench.command(&bench.mcpsync, &root)?.args(words(&line)))?;
        }
        Ok([start.elapsed().as_secs_f64() * 1e3])
    })
}
