//! Random runs of the real commands, some at the same time, with secrets that must go nowhere.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::sandbox::{Sandbox, seeded};

const CODEX: &str = ".codex/config.toml";
/// The value of a variable. Nothing about it looks like a secret.
const VALUE: &str = "canary-in-a-variable";
const PASTED: &str = "canaryZx81kqPw7Hn2Lm5t";
const OWN_SETTING: &str = "model = 'own'  # stays\n";

const COMMANDS: [&str; 14] = [
    "sync",
    "sync --force",
    "sync --secrets resolve",
    "sync --secrets resolve --force",
    "sync --secrets resolve --dry-run --json",
    "sync --dry-run --force",
    "import",
    "import --force",
    "import --store",
    "add licensed --force --secrets resolve -- srv ${LICENSE}",
    "remove licensed",
    "remove pasted --force",
    "explain licensed",
    "undo",
];

#[derive(Debug, Clone)]
enum Step {
    Run(&'static str),
    RunTogether(&'static str, &'static str),
    /// A change by hand to every command in Codex's file.
    Edit,
    /// What copying the project's folder does.
    ForgetRecord,
}

fn step() -> impl Strategy<Value = Step> {
    let command = || prop::sample::select(&COMMANDS[..]);
    prop_oneof![
        6 => command().prop_map(Step::Run),
        2 => (command(), command()).prop_map(|(one, other)| Step::RunTogether(one, other)),
        2 => Just(Step::Edit),
        1 => Just(Step::ForgetRecord),
    ]
}

fn run(sandbox: &Sandbox, line: &str) {
    let run = sandbox.run(line);
    assert!((0..=2).contains(&run.lacks("canary").code), "{line}: {run}");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_secret_reaches_no_tracked_file_and_no_output_and_is_never_lost(steps in vec(step(), 1..12)) {
        needs!("git", Ok(()));
        let mut sandbox = Sandbox::new();
        sandbox.set("LICENSE", VALUE);
        sandbox.git("init -q");
        sandbox.write(".gitignore", format!("{CODEX}\n"));
        let pasted = format!("[mcp_servers.pasted]\ncommand = \"srv\"\nenv = {{ API_KEY = \"{PASTED}\" }}\n");
        sandbox.write(CODEX, format!("{OWN_SETTING}{pasted}"));
        run(&sandbox, "init --target codex,claude");
        run(&sandbox, "add licensed --secrets resolve -- srv ${LICENSE}");
        prop_assert!(sandbox.read(CODEX).contains(VALUE));

        for step in steps {
            match step {
                Step::Run(line) => run(&sandbox, line),
                Step::RunTogether(one, other) => std::thread::scope(|scope| {
                    scope.spawn(|| run(&sandbox, one));
                    run(&sandbox, other);
                }),
                Step::Edit => sandbox.write(CODEX, sandbox.read(CODEX).replace("\"srv", "\"srv2")),
                Step::ForgetRecord => {
                    let state = sandbox.path("~/.local/state");
                    std::fs::create_dir_all(&state).unwrap();
                    std::fs::remove_dir_all(&state).unwrap();
                }
            }
            for (name, bytes) in sandbox.tree("") {
                let text = String::from_utf8_lossy(&bytes);
                prop_assert!(name == CODEX || !text.contains("canary"), "{name}: {text}");
            }
            let holders = sandbox.files_with(PASTED);
            let is_kept = |name: &String| name == CODEX || name.ends_with("sessions.json");
            prop_assert!(holders.iter().any(is_kept), "{holders:?}");
            prop_assert!(sandbox.read(CODEX).starts_with(OWN_SETTING));
        }
    }
}
