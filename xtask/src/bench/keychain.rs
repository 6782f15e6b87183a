//! What encryption adds to a launch and to a sync, with a real gnome-keyring.

use std::time::Instant;

use anyhow::Result;
use mcpsync_mock::Keyring;
use serde_json::json;

use super::{Bench, race};
use crate::tools;

pub(super) fn cost(bench: &Bench) -> Result<()> {
    let keyring = Keyring::start(&bench.scratch.path().join("keyring"))?;
    let folders = [bench.folder()?, bench.folder()?];
    let milliseconds = |index: usize, line: &str| -> Result<f64> {
        let mut command = bench.command(&bench.mcpsync, &folders[index])?;
        command.env("DBUS_SESSION_BUS_ADDRESS", &keyring.address);
        command.env("MCPSYNC_KEYCHAIN", index.to_string()).args(line.split(' '));
        let start = Instant::now();
        tools::output(&mut command)?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    let server = json!({ "command": "true", "args": ["${TOKEN}"] });
    let manifest = json!({ "targets": ["claude", "codex"], "mcpServers": { "a": server } });
    for (index, folder) in folders.iter().enumerate() {
        tools::write(&folder.join("mcpsync.jsonc"), manifest.to_string())?;
        milliseconds(index, "env set TOKEN value")?;
        milliseconds(index, "sync")?;
    }
    race("The keychain", ["launch ms", "no-op sync ms"], &["plain", "encrypted"], 41, |index| {
        let launch = milliseconds(index, "run --entry=1 --name=a -- true $<TOKEN>")?;
        Ok([launch, milliseconds(index, "sync")?])
    })
}
