//! The time and memory of one process.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use super::Bench;
use crate::tools;

pub(super) const COLUMNS: [&str; 3] = ["wall ms", "CPU ms", "peak MB"];

impl Bench {
    /// A child's peak memory starts from its parent's, so a fresh, small process does the measuring.
    pub(super) fn measure(&self, words: &[String], folder: &Path) -> Result<[f64; 3]> {
        self.measure_ending_with(0, words, folder)
    }

    pub(super) fn measure_ending_with(
        &self,
        exit_code: i32,
        words: &[String],
        folder: &Path,
    ) -> Result<[f64; 3]> {
        let mut helper = self.command(&self.helper, folder)?;
        helper.arg("measure").arg(exit_code.to_string()).args(words);
        Ok(serde_json::from_str(&tools::output(&mut helper)?)?)
    }
}

pub(crate) fn measure(exit_code: i32, words: &[String]) -> Result<()> {
    let (program, args) = words.split_first().context("no command")?;
    let start = Instant::now();
    let used = Command::new(program)
        .args(args)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?
        .wait4()?;
    let wall = start.elapsed();
    ensure!(used.status.code() == Some(exit_code), "{words:?} failed: {}", used.status);
    println!(
        "{:?}",
        [
            wall.as_secs_f64() * 1e3,
            (used.rusage.utime + used.rusage.stime).as_secs_f64() * 1e3,
            used.rusage.maxrss as f64 / 1e6
        ]
    );
    Ok(())
}
