//! Runs git on a bare repository of its own, within limits of size and time.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use mcp_model::{Diagnostic, GitBase};

use super::{Fetcher, failure};
use crate::Repository;
use crate::launch::Mask;
use crate::system::files;

const MAX_DOWNLOAD: u64 = 256 << 20;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
const BETWEEN_REPORTS: Duration = Duration::from_secs(2);

pub(super) struct Git<'a> {
    fetcher: &'a Fetcher,
    base: &'a GitBase,
    progress: &'a dyn Fn(&str),
    scratch: tempfile::TempDir,
    /// The user's settings that hold in the project alone, as under `includeIf "gitdir:…"`.
    settings: Vec<(String, String)>,
}

impl<'a> Git<'a> {
    pub(super) fn new(
        fetcher: &'a Fetcher,
        base: &'a GitBase,
        progress: &'a dyn Fn(&str),
    ) -> Result<Self, Diagnostic> {
        let scratch = tempfile::tempdir()
            .map_err(|error| files::failure("create", "a temporary folder".into(), &error))?;
        let mut git = Self { fetcher, base, progress, scratch, settings: Vec::new() };
        git.run(&["init", "--quiet", "--bare", "--template="])?;
        git.settings = git.settings_of_project()?;
        Ok(git)
    }

    /// The settings for reaching an address that git has in the project, and lacks in the scratch repository.
    fn settings_of_project(&self) -> Result<Vec<(String, String)>, Diagnostic> {
        const LIST: [&str; 4] =
            ["config", "-z", "--get-regexp", r"^(url|http|credential|ssh)\.|^core\.sshcommand$"];
        let git = Repository::holding_or_at(self.fetcher.root.clone()).command();
        let in_project = git
            .and_then(|mut git| git.args(LIST).output().ok())
            .map(|output| output.stdout)
            .unwrap_or_default();
        let here = self.run(&["config", "-z", "--list"])?;
        let (in_project, here) =
            (String::from_utf8_lossy(&in_project), String::from_utf8_lossy(&here));
        let mut settings = Vec::new();
        for setting in in_project.split_terminator('\0') {
            if !here.split('\0').any(|known| known == setting) {
                let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
                settings.push((key.to_owned(), value.to_owned()));
            }
        }
        Ok(settings)
    }

    /// A relative path starts at the project root.
    fn url(&self) -> String {
        let url = self.base.url();
        if self.base.is_local() && !url.starts_with("file://") {
            self.fetcher.root.join(url).into()
        } else {
            url.to_owned()
        }
    }

    /// Returns the commit's id.
    pub(super) fn fetch(&self, reference: &str) -> Result<String, Diagnostic> {
        let failure = match self.fetch_once(reference) {
            Ok(id) => return Ok(id),
            Err(failure) if failure.code() == mcp_model::Code::INTERRUPTED => return Err(failure),
            Err(failure) => failure,
        };
        // Git's words depend on the user's language, so its list of references tells the cause.
        let Ok(references) = self.list_references() else { return Err(failure) };
        if references.split_whitespace().next().is_some_and(|id| id.len() == 64) {
            self.run(&["config", "core.repositoryformatversion", "1"])?;
            self.run(&["config", "extensions.objectformat", "sha256"])?;
            return self.fetch_once(reference);
        }
        if (7..40).contains(&reference.len()) && reference.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(failure.with_hint(format!("git cannot fetch by a short commit id; give `ref` the whole one, from `git rev-parse {reference}`")));
        }
        Err(failure)
    }

    fn fetch_once(&self, reference: &str) -> Result<String, Diagnostic> {
        self.run(&[
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            &self.url(),
            reference,
        ])?;
        let id = self.run(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?;
        Ok(String::from_utf8_lossy(&id).trim().to_owned())
    }

    pub(super) fn list_references(&self) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.run(&["ls-remote", "--", &self.url()])?).into_owned())
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<Vec<u8>, Diagnostic> {
        let refuse = |cause: &dyn std::fmt::Display| {
            let hint = "check `git` and `ref` in `extends`, and that `git ls-remote` works for that address";
            failure(
                format!("cannot fetch {} of {}: {cause}", self.base.reference(), self.base.url()),
                hint,
            )
        };
        let command = Repository::holding_or_at(self.fetcher.root.clone()).command();
        let mut git = command.ok_or_else(|| {
            failure("`git` is not on PATH", "install git, and run the command again")
        })?;
        git.current_dir(self.scratch.path())
            .env("GIT_DIR", self.scratch.path())
            .env("GIT_ALLOW_PROTOCOL", "https:ssh:file");
        git.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.unpackLimit=1"])
            .args(args);
        // A setting may hold a token, which every user could read in an argument.
        let given: usize = std::env::var("GIT_CONFIG_COUNT")
            .ok()
            .and_then(|count| count.parse().ok())
            .unwrap_or(0);
        for (number, (key, value)) in (given..).zip(&self.settings) {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        git.env("GIT_CONFIG_COUNT", (given + self.settings.len()).to_string());
        if !self.fetcher.may_prompt {
            git.env("GIT_TERMINAL_PROMPT", "0")
                .env("GIT_ASKPASS", "")
                .env("GCM_INTERACTIVE", "never");
            // ssh would otherwise open the terminal by itself.
            git.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
        }
        git.stdin(Stdio::null());
        let work = async {
            let mut git = tokio::process::Command::from(git);
            tokio::select! {
                output = git.kill_on_drop(true).output() => output.map_err(|error| refuse(&error)),
                cause = self.watch() => Err(refuse(&cause)),
            }
        };
        let output = self.fetcher.executor.block_on(work)??;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = Mask::default().apply(&String::from_utf8_lossy(&output.stderr));
        let first = said
            .lines()
            .find(|line| !line.starts_with("warning") && !line.is_empty())
            .unwrap_or("git failed");
        Err(refuse(&first.trim_start_matches("fatal: ").chars().take(300).collect::<String>()))
    }

    /// Reports the download's progress, and returns only if that passes a limit.
    async fn watch(&self) -> &'static str {
        let (mut known, mut grew_at, mut reported_at) = (0, Instant::now(), Instant::now());
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            let size = size_of(&self.scratch.path().join("objects/pack"));
            if size > MAX_DOWNLOAD {
                return "the commit is over the limit of 256 MiB";
            }
            if size != known {
                (known, grew_at) = (size, Instant::now());
                if reported_at.elapsed() > BETWEEN_REPORTS {
                    reported_at = Instant::now();
                    (self.progress)(&format!("received {} KiB", size >> 10));
                }
            } else if !self.fetcher.may_prompt && grew_at.elapsed() > LONGEST_SILENCE {
                return "nothing came for 30 s";
            }
        }
    }
}

fn size_of(folder: &Path) -> u64 {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}
