//! The README's picture: what the real program prints, with its colours.

use std::process::Command;

use anyhow::Result;

use crate::tools;

const MANIFEST: &str = r#"{ "targets": ["codex", "claude", "gemini"], "mcpServers": {} }"#;
const LINES: [&str; 3] = [
    "add docs https://example.com/mcp",
    "add memory -- npx -y @modelcontextprotocol/server-memory",
    "list",
];

pub(super) fn draw() -> Result<String> {
    let (program, scratch) = (tools::build("mcpsync", "dev")?, tempfile::tempdir()?);
    let project = scratch.path().join("project");
    tools::write(&project.join("mcpsync.jsonc"), MANIFEST)?;
    let mut screen = String::new();
    for line in LINES {
        let mut command = Command::new(&program);
        command.args(line.split(' ')).current_dir(&project).env_clear();
        command.env("HOME", scratch.path()).env("CLICOLOR_FORCE", "1");
        screen.push_str(&format!(
            "\x1b[1m$ mcpsync {line}\x1b[0m\n{}\n",
            tools::output(&mut command)?
        ));
    }
    Ok(anstyle_svg::Term::new().render_svg(screen.trim_end()))
}
