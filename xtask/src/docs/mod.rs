//! Writes the parts of the manual that stand between `<!-- generated: NAME -->` and `<!-- end -->`.

mod clients;
mod picture;
mod reference;

use anyhow::{Context, Result, ensure};

pub(crate) use self::clients::profiles;
use crate::tools;

pub(crate) fn generate(check: bool) -> Result<()> {
    let parts = [
        ("clients", "files", clients::files()),
        ("clients", "support", clients::support()),
        ("commands", "commands", reference::commands()?),
        ("diagnostics", "codes", reference::codes()),
        ("manifest", "keys", reference::keys()),
    ];
    for (page, name, content) in parts {
        let path = tools::root().join(format!("docs/{page}.md"));
        let old = std::fs::read_to_string(&path)?;
        let marker = format!("<!-- generated: {name} -->\n");
        let (before, rest) =
            old.split_once(&marker).with_context(|| format!("docs/{page}.md lacks {marker}"))?;
        let (_, after) = rest
            .split_once("<!-- end -->")
            .with_context(|| format!("docs/{page}.md lacks an end marker"))?;
        let new = format!("{before}{marker}{content}<!-- end -->{after}");
        if new != old {
            ensure!(!check, "docs/{page}.md is stale; run `cargo xtask docs`");
            tools::write(&path, new)?;
        }
    }
    let (path, picture) = (tools::root().join("docs/terminal.svg"), picture::draw()?);
    if !std::fs::read_to_string(&path).is_ok_and(|old| old == picture) {
        ensure!(!check, "docs/terminal.svg is stale; run `cargo xtask docs`");
        tools::write(&path, picture)?;
    }
    Ok(())
}

fn table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    line(titles.map(str::to_owned))
        + &"|---".repeat(N)
        + "|\n"
        + &rows.into_iter().map(line).collect::<String>()
}
