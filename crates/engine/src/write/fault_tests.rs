//! Fails, kills or interrupts a sync at each of its write steps.
#![expect(clippy::disallowed_methods, reason = "the tests look at real files")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::{fs, io, panic};

use camino::Utf8PathBuf;
use mcpsync_adapters_core::{Host, Os, TargetAdapter};

use crate::{Project, Report, SyncOptions};

type Hook = Box<dyn FnMut() -> io::Result<()>>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
}

pub(crate) fn fault_point() -> io::Result<()> {
    HOOK.with_borrow_mut(|hook| hook.as_mut().map_or(Ok(()), |hook| hook()))
}

static ADAPTERS: [&dyn TargetAdapter; 3] =
    [&mcpsync_adapters_toml::CODEX, &mcpsync_adapters_json::CLAUDE, &mcpsync_adapters_json::GEMINI];
const OWN: &str = "{\n  \"theme\": \"dark\"\n}\n";

struct Scene {
    _scratch: tempfile::TempDir,
    root: Utf8PathBuf,
}

impl Scene {
    /// A project that is synced, and whose manifest has changed since.
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8PathBuf::try_from(scratch.path().join("project")).unwrap();
        fs::create_dir(&root).unwrap();
        fs::write(root.join(".mcp.json"), OWN).unwrap();
        let scene = Self { _scratch: scratch, root };
        scene.manifest(
            r#""codex", "claude""#,
            r#""a": { "command": "old" }, "b": { "command": "b" }"#,
        );
        scene.sync();
        scene.manifest(
            r#""claude", "gemini""#,
            r#""a": { "command": "new" }, "c": { "command": "c" }"#,
        );
        scene
    }

    fn manifest(&self, targets: &str, servers: &str) {
        fs::write(
            self.root.join("mcpsync.jsonc"),
            format!(r#"{{ "targets": [{targets}], "mcpServers": {{ {servers} }} }}"#),
        )
        .unwrap();
    }

    fn sync(&self) -> Report {
        let project = Project::discover(
            &self.root,
            Host::new(Os::Linux, self.root.with_file_name("home")),
            &ADAPTERS,
        )
        .unwrap();
        project.sync(&project.source().unwrap(), &SyncOptions::default()).unwrap()
    }

    /// Syncs with `fault` at the given step. Returns whether there was such a step.
    fn sync_with(&self, step: usize, mut fault: impl FnMut() -> io::Result<()> + 'static) -> bool {
        let seen = std::rc::Rc::new(std::cell::Cell::new(0));
        let counter = seen.clone();
        HOOK.set(Some(Box::new(move || {
            if counter.replace(counter.get() + 1) == step { fault() } else { Ok(()) }
        })));
        let _ = panic::catch_unwind(panic::AssertUnwindSafe(|| self.sync()));
        HOOK.set(None);
        seen.get() > step
    }

    fn files(&self) -> BTreeMap<String, String> {
        let folders = ["", ".codex", ".gemini"]
            .into_iter()
            .filter_map(|folder| self.root.join(folder).read_dir_utf8().ok());
        let name = |path: &camino::Utf8Path| path.strip_prefix(&self.root).unwrap().to_string();
        folders
            .flatten()
            .flatten()
            .map(|entry| (name(entry.path()), fs::read_to_string(entry.path()).unwrap_or_default()))
            .collect()
    }
}

#[test]
fn after_a_kill_or_a_full_disk_every_file_is_whole_and_the_next_run_finishes() {
    let clean = Scene::new();
    let before = clean.files();
    clean.sync();
    let after = clean.files();
    // Unwinding skips the clean-up that an error gets, as a kill does.
    let faults: [fn() -> io::Result<()>; 2] =
        [|| panic::resume_unwind(Box::new(())), || Err(io::ErrorKind::StorageFull.into())];
    for fault in faults {
        let mut steps = 0;
        while let scene = Scene::new()
            && scene.sync_with(steps, fault)
        {
            for (name, text) in scene.files().iter().filter(|(name, _)| {
                name.contains("json") && !name.ends_with("-new") || name.ends_with("toml")
            }) {
                assert!(
                    [before.get(name), after.get(name)].contains(&Some(text)),
                    "step {steps}: {name} is {text}"
                );
            }
            let report = scene.sync();
            assert!(!report.has_errors(), "step {steps}: {:?}", report.diagnostics);
            assert_eq!(scene.files(), after, "step {steps}");
            steps += 1;
        }
        assert!(steps >= 19, "only {steps} steps");
    }
}

#[test]
fn a_manifest_that_changes_again_after_a_kill_leaves_no_stale_entry() {
    let mut steps = 0;
    while let scene = Scene::new()
        && scene.sync_with(steps, || panic::resume_unwind(Box::new(())))
    {
        scene.manifest("", "");
        assert!(!scene.sync().has_errors(), "step {steps}");
        assert_eq!(scene.files()[".mcp.json"], OWN, "step {steps}");
        assert!(!scene.root.join(".gemini/settings.json").exists(), "step {steps}");
        steps += 1;
    }
}

#[test]
fn what_a_kill_leaves_of_an_old_or_a_new_file_is_ignored_by_git() {
    for place in ["..mcp.json.mcpsync-new", ".gemini/.settings.json.mcpsync-new"] {
        let mut leftovers = 0;
        let mut steps = 0;
        while let scene = Scene::new()
            && scene.sync_with(steps, || panic::resume_unwind(Box::new(())))
        {
            let staged = scene.root.join(place);
            if staged.exists() {
                assert_eq!(fs::read_to_string(staged.join(".gitignore")).unwrap(), "*\n");
                leftovers += 1;
            }
            steps += 1;
        }
        assert!(leftovers > 0);
    }
}

#[cfg(unix)]
#[test]
fn a_write_in_place_that_is_cut_short_is_mended_by_the_next_run() {
    let mut broken = 0;
    for step in 0.. {
        let scene = Scene::new();
        let other = scene.root.join("other");
        fs::hard_link(scene.root.join(".mcp.json"), &other).unwrap();
        scene.manifest(r#""claude""#, "");
        if !scene.sync_with(step, || panic::resume_unwind(Box::new(()))) {
            break;
        }
        if serde_json::from_slice::<serde_json::Value>(&fs::read(&other).unwrap()).is_err() {
            broken += 1;
        }
        assert!(!scene.sync().has_errors(), "step {step}");
        assert_eq!(fs::read_to_string(&other).unwrap(), OWN, "step {step}");
    }
    assert_eq!(broken, 1);
}

#[test]
fn a_clients_write_at_any_step_is_kept() {
    for step in 0.. {
        let scene = Scene::new();
        let path = scene.root.join(".mcp.json");
        let edit = move || fs::write(&path, fs::read_to_string(&path)?.replace("dark", "light"));
        if !scene.sync_with(step, edit) {
            break;
        }
        let text = &scene.files()[".mcp.json"];
        assert!(
            text.contains("light") && text.contains("new") && !text.contains("old"),
            "step {step}: {text}"
        );
    }
}
