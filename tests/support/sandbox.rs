//! A project and a home folder of their own, and an emptied environment.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Goose's file, which is in another folder on Windows.
pub(crate) const GOOSE: &str = if cfg!(windows) {
    "~/AppData/Roaming/Block/goose/config/config.yaml"
} else {
    "~/.config/goose/config.yaml"
};
/// The user's store, as `files_with` names it.
pub(crate) const STORE: &str = ".local/share/mcpsync/sessions.json";
pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_mcpsync");

/// Ends the test early, and says so, on a machine that lacks a program which it needs.
/// With `MCPSYNC_TEST_ALL` set, as in CI, the test fails instead.
macro_rules! needs {
    ($program:literal $(, $result:expr)?) => {
        if $crate::support::sandbox::lacks_program($program) {
            return $($result)?;
        }
    };
}

pub(crate) fn lacks_program(program: &str) -> bool {
    let is_missing = which::which(program).is_err();
    assert!(
        !is_missing || std::env::var_os("MCPSYNC_TEST_ALL").is_none(),
        "`{program}` is missing"
    );
    if is_missing {
        // The test runner would swallow `eprintln!` for a test that passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        writeln!(std::io::stderr(), "skipped {test}, since `{program}` is missing").unwrap();
    }
    is_missing
}

pub(crate) struct Sandbox {
    _scratch: TempDir,
    pub(crate) base: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) variables: Vec<(String, String)>,
}

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let (root, home) = (base.join("projét"), base.join("home"));
        fs::create_dir_all(root.join(".git")).unwrap();
        fs::create_dir_all(&home).unwrap();
        Self { _scratch: scratch, base, root, home, variables: Vec::new() }
    }

    /// A project whose manifest has these targets and servers.
    pub(crate) fn with(targets: &[&str], servers: Value) -> Self {
        let sandbox = Self::new();
        sandbox.manifest(targets, servers);
        sandbox
    }

    pub(crate) fn manifest(&self, targets: &[&str], servers: Value) {
        self.write(
            "mcpsync.jsonc",
            format!("{:#}\n", json!({ "targets": targets, "mcpServers": servers })),
        );
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.push((name.to_owned(), value.into()));
    }

    /// `~/` leads to the home folder.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.root.join(path), |rest| self.home.join(rest))
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{from:?} is not in {text}");
        self.write(path, text.replacen(from, to, 1));
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Windows has no modes, and keeps the whole home folder private.
    #[track_caller]
    pub(crate) fn assert_private(&self, path: &str) {
        let permissions = self.path(path).metadata().unwrap().permissions();
        assert!(!permissions.readonly());
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    }

    /// Every file and folder under `folder`, but for git's own.
    pub(crate) fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        fn visit(folder: &Path, prefix: &str, tree: &mut BTreeMap<String, Vec<u8>>) {
            for entry in
                fs::read_dir(folder).unwrap().flatten().filter(|entry| entry.file_name() != ".git")
            {
                let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
                tree.insert(name.clone(), fs::read(entry.path()).unwrap_or_default());
                if entry.path().is_dir() {
                    visit(&entry.path(), &format!("{name}/"), tree);
                }
            }
        }
        let mut tree = BTreeMap::new();
        visit(&self.path(folder), "", &mut tree);
        tree
    }

    /// The files, in the project or the home folder, that hold `text`.
    pub(crate) fn files_with(&self, text: &str) -> Vec<String> {
        let files = self.tree("").into_iter().chain(self.tree("~/"));
        files
            .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
            .map(|(name, _)| name)
            .collect()
    }

    /// As `files_with`, but for the user's store.
    pub(crate) fn leaks_of(&self, text: &str) -> Vec<String> {
        self.files_with(text).into_iter().filter(|name| name != STORE).collect()
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = Path::new(BINARY)
            .parent()
            .map(Path::to_owned)
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home);
        // No test may reach the official registry.
        command.env("MCPSYNC_REGISTRY", "http://127.0.0.1:1");
        // No test may reach the developer's own keychain.
        command.env("MCPSYNC_KEYCHAIN", "0");
        // On Windows, a program cannot use the network without this.
        command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command
            .env("PATH", std::env::join_paths(path).unwrap())
            .envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs git with the words of `line`, which must succeed.
    #[track_caller]
    pub(crate) fn git(&self, line: &str) -> Run {
        self.finish(self.program("git").args(line.split_whitespace()), "").exits(0)
    }

    /// Runs mcpsync with the words of `line`.
    pub(crate) fn run(&self, line: &str) -> Run {
        self.feed(&line.split_whitespace().collect::<Vec<_>>(), "")
    }

    pub(crate) fn feed(&self, args: &[&str], stdin: &str) -> Run {
        self.finish(self.program(BINARY).args(args), stdin)
    }

    pub(crate) fn finish(&self, command: &mut Command, stdin: &str) -> Run {
        let mut child = command.spawn().unwrap();
        // A command that fails early does not read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).replace(self.base.to_str().unwrap(), "[TMP]")
        };
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Run {
        self.run(line).exits(0)
    }

    /// A sync that must succeed, and have nothing to warn of.
    #[track_caller]
    pub(crate) fn sync(&self) {
        self.ok("sync").lacks("warning");
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "{text:?} is not in\n{self}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn lacks(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} is in\n{self}"
        );
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
