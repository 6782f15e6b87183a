//! A scratch project and home for one client.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::model::Model;
use crate::tools;

/// The values at launch.
pub(super) const VARIABLES: [(&str, &str); 3] =
    [("CASE_TOKEN", "t0ken"), ("CASE_WORD", "word"), ("CASE_SPACED", "two words; 'quoted'")];
const MOST_SECONDS: u32 = 180;
const QUIET_SECONDS: u32 = 10;

pub(super) struct Lab {
    pub(super) home: PathBuf,
    pub(super) project: PathBuf,
    pub(super) logs: PathBuf,
    pub(super) path: OsString,
    pub(super) model: Model,
}

impl Lab {
    /// The words of `line` as a command in the project, with a time limit and no variable of the user's.
    pub(super) fn command(&self, line: &str) -> Command {
        let mut command = Command::new("timeout");
        command.arg(MOST_SECONDS.to_string()).args(line.split(' '));
        command.env_clear().envs(VARIABLES).env("HOME", &self.home).env("PATH", &self.path);
        command.env("LANG", "C.UTF-8").env("PWD", &self.project).current_dir(&self.project);
        command.stdin(Stdio::null());
        command
    }

    /// Runs a command to its end, and returns what it printed.
    pub(super) fn run(&self, line: &str, variables: &[(&str, &str)]) -> Result<String> {
        let output = self.command(line).envs(variables.iter().copied()).output()?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    pub(super) fn project(&self) -> String {
        self.project.display().to_string()
    }

    /// Writes a file of the home folder.
    pub(super) fn write(&self, path: &str, content: impl ToString) -> Result<()> {
        tools::write(&self.home.join(path), content.to_string())
    }

    /// Adds to the end of a file of the home folder, which the sync may have written.
    pub(super) fn append(&self, path: &str, text: &str) -> Result<()> {
        self.write(path, std::fs::read_to_string(self.home.join(path)).unwrap_or_default() + text)
    }

    /// Adds keys to a JSON file of the home folder, which the sync may have written.
    pub(super) fn add_settings(&self, path: &str, settings: &Value) -> Result<()> {
        let text = std::fs::read_to_string(self.home.join(path)).unwrap_or_else(|_| "{}".into());
        let mut all: Value = serde_json::from_str(&text)?;
        for (key, value) in settings.as_object().into_iter().flatten() {
            all[key] = value.clone();
        }
        self.write(path, all)
    }

    /// Calls `each_second` until servers have been reached, and no more follow. An editor never says that it is done.
    pub(super) fn wait_for_servers(
        &self,
        mut each_second: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let (mut known, mut quiet) = (0, 0);
        for _ in 0..MOST_SECONDS {
            each_second()?;
            std::thread::sleep(Duration::from_secs(1));
            let count = self.logs.read_dir()?.count();
            quiet = if count > 0 && count == known { quiet + 1 } else { 0 };
            known = count;
            if quiet == QUIET_SECONDS {
                break;
            }
        }
        Ok(())
    }
}

/// A command of the lab that runs until this is dropped.
pub(super) struct Running(pub(super) Child);

impl Drop for Running {
    fn drop(&mut self) {
        // `timeout` passes this signal on to everything that it started.
        let _ = Command::new("sh").args(["-c", "kill $0"]).arg(self.0.id().to_string()).status();
        let _ = self.0.wait();
    }
}
