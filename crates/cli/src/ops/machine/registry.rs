//! The clients that mcpsync knows during one run.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_model::{Code, Diagnostic};
use mcpsync_adapters_core::{Evidence, Host, Profile, TargetAdapter};
use mcpsync_config_edit::Encoding;

use super::system;

/// These come first, in this order, and the other built-in clients follow by id.
const FIRST: [&str; 8] =
    ["codex", "claude", "gemini", "opencode", "copilot", "qwen", "kilo", "cline"];
const MAX_PROFILE_SIZE: u64 = 1 << 20;

/// The clients, in the order in which they are shown. Of two that share a file, the earlier is
/// served first.
pub(crate) struct Registry {
    profiles: Vec<&'static Profile>,
    /// The user's profile files that cannot be used, by id.
    pub(crate) faults: Vec<(String, Diagnostic)>,
}

impl Registry {
    /// The clients that come with the program.
    pub(crate) fn built_in() -> Self {
        let mut profiles =
            [mcpsync_adapters_toml::ALL, mcpsync_adapters_json::ALL, mcpsync_adapters_yaml::ALL]
                .concat();
        let place = |id| FIRST.iter().position(|first| *first == id).unwrap_or(FIRST.len());
        profiles.sort_by_key(|profile| (place(profile.id()), profile.id()));
        Self { profiles, faults: Vec::new() }
    }

    /// Adds the clients that the user describes in `ID.jsonc` files.
    pub(crate) fn with_own_clients(mut self, host: &Host) -> Self {
        let built_in = self.profiles.clone();
        for path in &profile_files(host) {
            // Editors leave hidden files beside the one that is open.
            let Some(id) = path.file_name().and_then(|name| name.strip_suffix(".jsonc")) else {
                continue;
            };
            if id.starts_with('.') {
                continue;
            }
            let profile = read_profile(id, path, &built_in).unwrap_or_else(|error| {
                self.faults.push((id.to_owned(), error));
                let id = id.to_owned().leak();
                Profile::json(id, id, &[]).known_from(Evidence::User)
            });
            // The user's profile takes the place of a built-in one, so that a new release which
            // learns of that client changes nothing for them.
            let profile = Box::leak(Box::new(profile));
            match self.profiles.iter_mut().find(|known| known.id() == id) {
                Some(known) => *known = profile,
                None => self.profiles.push(profile),
            }
        }
        self
    }

    pub(crate) fn ids(&self) -> Vec<&'static str> {
        self.profiles.iter().map(|profile| profile.id()).collect()
    }

    /// Tells the host of the variables that move these clients' files, such as `CODEX_HOME`.
    pub(crate) fn with_client_variables(&self, host: Host) -> Host {
        let home = host.home().to_owned();
        let from_pointer = |name: &str| {
            let file =
                home.join(self.profiles.iter().find_map(|profile| profile.pointer_for(name))?);
            let text = file.is_file().then(|| std::fs::read_to_string(file))?.ok()?;
            Some(text.trim().to_owned())
        };
        host.with_variables(self.profiles.iter().copied(), |name| {
            system::variable(name).or_else(|| from_pointer(name))
        })
    }

    /// The list is leaked, once a run, because `serve` needs a project that borrows nothing.
    pub(crate) fn into_adapters(self) -> &'static [&'static dyn TargetAdapter] {
        let mut adapters: Vec<&'static dyn TargetAdapter> = Vec::new();
        for profile in self.profiles {
            adapters.push(profile);
        }
        adapters.leak()
    }
}

/// Everything in the folder of the user's own profiles, sorted.
pub(crate) fn profile_files(host: &Host) -> Vec<Utf8PathBuf> {
    let Ok(files) = host.config_dir().join("mcpsync").join("clients").read_dir_utf8() else {
        return Vec::new();
    };
    let mut paths: Vec<_> = files.flatten().map(camino::Utf8DirEntry::into_path).collect();
    paths.sort();
    paths
}

fn read_profile(id: &str, path: &Utf8Path, built_in: &[&Profile]) -> Result<Profile, Diagnostic> {
    let failure = |code, problem: &str, hint: &str| {
        Diagnostic::error(code, format!("{path} {problem}")).with_file(path).with_hint(hint)
    };
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if !id.chars().all(is_allowed) {
        let hint = "name it with letters, digits, `-` and `_`";
        return Err(failure(Code::INVALID_VALUE, "has a name that cannot be a client's id", hint));
    }
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_PROFILE_SIZE) {
        return Err(failure(Code::LIMIT, "is not a regular file of at most 1 MiB", "replace it"));
    }
    let text = std::fs::read(path)
        .and_then(|bytes| Encoding::decode(bytes).map_err(std::io::Error::other));
    let (text, _) = text.map_err(|error| {
        failure(Code::IO, &format!("cannot be read: {error}"), "check the file and its permissions")
    })?;
    Profile::from_file(id, path, &text, built_in)
}
