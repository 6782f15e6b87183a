//! Random runs of manifest edits, user edits, syncs and undos, against a model of the user's bytes.
//! A second model adds secrets and git.

use std::collections::BTreeMap;

use mcpsync_adapters_core::{Host, Os, TargetAdapter};
use mcpsync_config_edit::Document;
use mcpsync_engine::{Project, SyncOptions};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::secrets::gate::TOKEN;
use crate::support::sandbox::{Sandbox, seeded};

static ADAPTERS: [&dyn TargetAdapter; 2] =
    [&mcpsync_adapters_toml::CODEX, &mcpsync_adapters_json::GEMINI];
const FILES: [&str; 2] = [".codex/config.toml", ".gemini/settings.json"];
const ORIGINALS: [&str; 2] = [
    "# top\nmodel = 'v0'\n\n#1\n[mcp_servers.own]  # why\ncommand   = 'own'\n\n[tui]\n#2\nx = 1",
    "{\n\t\"model\": \"v0\", /*1*/\n\t\"mcpServers\": {\n\t\t/*2*/\n\t\t\"own\" : {\"command\":\"own\"} // why\n\t}\n}",
];

#[derive(Debug, Clone)]
enum Step {
    Set(usize, Option<u8>),
    Targets(usize),
    /// In one file: a changed setting, a comment, or a server of the user's own.
    Edit(usize, usize),
    Sync(bool),
    Undo,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..3usize, prop::option::of(0..3u8)).prop_map(|(name, version)| Step::Set(name, version)),
        1 => (0..3usize).prop_map(Step::Targets),
        2 => (0..2usize, 0..3usize).prop_map(|(file, kind)| Step::Edit(file, kind)),
        4 => any::<bool>().prop_map(Step::Sync),
        2 => Just(Step::Undo),
    ]
}

fn user_edit(file: usize, kind: usize, number: usize) -> (&'static str, String) {
    match (file, kind) {
        (_, 0) => ("v0", format!("v0{number}")),
        (0, 1) => ("#2", format!("#2 note {number}")),
        (0, _) => ("#1", format!("[mcp_servers.own{number}]\ncommand='x'\n#1")),
        (_, 1) => ("/*1*/", format!("/*1*/ /* note {number} */")),
        _ => ("/*2*/", format!("\"own{number}\":{{\"command\":\"x\"}}, /*2*/")),
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn no_byte_that_is_not_ours_is_lost_or_altered(steps in vec(step(), 1..16), crlf in any::<bool>()) {
        let sandbox = Sandbox::new();
        let mut users = ORIGINALS.map(|text| if crlf { text.replace('\n', "\r\n") } else { text.to_owned() });
        FILES.iter().zip(&users).for_each(|(file, text)| sandbox.write(file, text));
        let host = Host::new(Os::CURRENT, sandbox.home.to_str().unwrap());
        let project = Project::discover(sandbox.root.to_str().unwrap().into(), host, &ADAPTERS).unwrap();
        let (mut servers, mut targets) = (BTreeMap::new(), &["codex", "gemini"][..]);

        let clear = [Step::Set(0, None), Step::Set(1, None), Step::Set(2, None), Step::Sync(false)];
        for (number, step) in steps.into_iter().chain(clear).enumerate() {
            match step {
                Step::Set(name, None) => drop(servers.remove(&format!("s{name}"))),
                Step::Set(name, Some(version)) => {
                    let env: Value = (0..version).map(|index| (format!("K{index}"), "x")).collect();
                    servers.insert(format!("s{name}"), json!({ "command": format!("c{version}"), "env": env }));
                }
                Step::Targets(choice) => targets = [&["codex", "gemini"][..], &["codex"], &["gemini"]][choice],
                Step::Edit(file, kind) => {
                    let (from, to) = user_edit(file, kind, number);
                    sandbox.edit(FILES[file], from, &to);
                    users[file] = users[file].replacen(from, &to, 1);
                }
                Step::Sync(force) => {
                    sandbox.manifest(targets, json!(servers));
                    let mut options = SyncOptions::default();
                    options.force = force;
                    let report = project.sync(&project.source().unwrap(), &options).unwrap();
                    prop_assert!(report.diagnostics.is_empty(), "{:?}", report.diagnostics);
                    for (file, adapter) in FILES.iter().zip(ADAPTERS) {
                        let text = sandbox.read(file);
                        let document = Document::parse(&text, adapter.profile().layout()).unwrap();
                        let ours: BTreeMap<_, _> = document.names().filter(|name| name.starts_with('s')).map(|name| (name, document.get(name).unwrap()["command"].clone())).collect();
                        let wanted = servers.iter().filter(|_| targets.contains(&adapter.profile().id()));
                        prop_assert_eq!(ours, wanted.map(|(name, entry)| (name.as_str(), entry["command"].clone())).collect::<BTreeMap<_, _>>());
                    }
                }
                Step::Undo => prop_assert!(!project.undo().is_ok_and(|report| report.has_errors())),
            }
            for (file, own) in FILES.iter().zip(&users) {
                let mut present = sandbox.read(file).into_bytes().into_iter();
                prop_assert!(own.bytes().all(|byte| present.any(|kept| kept == byte)), "{}", sandbox.read(file));
            }
        }
        prop_assert_eq!(FILES.map(|file| sandbox.read(file)), users);
    }
}

/// A variable's value, a token and a doubtful value of the manifest, and a personal password.
const PLANTED: [&str; 4] = ["plainword", TOKEN, "sunshine", "hunter2"];

#[derive(Debug, Clone)]
enum GitStep {
    /// Which of the three servers with a secret the manifest has, and whether there is a personal
    /// one.
    Servers([bool; 4]),
    /// Which of the clients' files `.gitignore` lists.
    Ignore([bool; 2]),
    Sync {
        resolves: bool,
        force: bool,
    },
    Run(&'static str),
    Stage,
}

fn git_step() -> impl Strategy<Value = GitStep> {
    let commands = ["undo", "undo", "undo", "import", "sync --from .codex/config.toml"];
    prop_oneof![
        2 => any::<[bool; 4]>().prop_map(GitStep::Servers),
        3 => any::<[bool; 2]>().prop_map(GitStep::Ignore),
        4 => any::<(bool, bool)>().prop_map(|(resolves, force)| GitStep::Sync { resolves, force }),
        4 => prop::sample::select(commands.to_vec()).prop_map(GitStep::Run),
        1 => Just(GitStep::Stage),
    ]
}

fn take(step: &GitStep, sandbox: &Sandbox) {
    let run = |line: &str| {
        let run = sandbox.run(line);
        assert!((0..=2).contains(&run.code), "{run}");
        for secret in PLANTED {
            run.lacks(secret);
        }
    };
    match step {
        GitStep::Servers(chosen) => {
            let all = [
                ("value", json!({ "url": "https://example.com/${KEY}" })),
                ("token", json!({ "command": "t", "env": { "GH_TOKEN": TOKEN } })),
                ("doubt", json!({ "command": "d", "env": { "DB_PASSWORD": "sunshine" } })),
            ];
            let servers = all.into_iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen);
            sandbox.manifest(&["codex", "gemini"], servers.map(|(server, _)| server).collect());
            let mine = json!({ "mine": { "command": "m", "args": ["--password=hunter2"] } });
            let personal = json!({ "mcpServers": if chosen[3] { mine } else { json!({}) } });
            sandbox.write("mcpsync.local.jsonc", personal.to_string());
        }
        GitStep::Ignore(chosen) => {
            let mut lines = vec!["mcpsync.jsonc", "mcpsync.local.jsonc"];
            lines.extend(FILES.iter().zip(chosen).filter(|(_, is)| **is).map(|(file, _)| *file));
            sandbox.write(".gitignore", lines.join("\n"));
            // The user may just have uncovered a secret, and a plain sync must take it out.
            if PLANTED.iter().any(|secret| !sandbox.shared_files_with(secret).is_empty()) {
                run("sync");
            }
        }
        GitStep::Sync { resolves, force } => {
            let mode = if *resolves { "resolve" } else { "reference" };
            run(&format!("sync --secrets {mode} {}", if *force { "--force" } else { "" }));
        }
        GitStep::Run(line) => run(line),
        GitStep::Stage => drop(sandbox.git("add -A")),
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn git_would_never_stage_a_secret(steps in vec(git_step(), 4..14)) {
        needs!("git", Ok(()));
        let mut sandbox = Sandbox::new();
        sandbox.git("init -q");
        sandbox.set("KEY", PLANTED[0]);
        let start = [GitStep::Ignore([true; 2]), GitStep::Servers([true; 4]), GitStep::Sync { resolves: true, force: false }];
        for step in &start {
            take(step, &sandbox);
        }
        prop_assert!(PLANTED.iter().all(|secret| sandbox.read(FILES[0]).contains(secret)));
        for step in &steps {
            take(step, &sandbox);
            for secret in PLANTED {
                prop_assert_eq!(sandbox.shared_files_with(secret), [""; 0], "{} after {:?}", secret, step);
            }
        }
    }
}
