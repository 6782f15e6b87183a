//! Where a client's files are on a machine.

use camino::{Utf8Path, Utf8PathBuf};

use crate::Profile;

/// Whose configuration is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// One project's.
    Project,
    /// The user's, for every project.
    User,
}

/// An operating system, as far as paths differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Os {
    /// Linux, and any Unix but macOS.
    Linux,
    /// macOS.
    Macos,
    /// Windows.
    Windows,
}

impl Os {
    /// The system that this program was built for.
    pub const CURRENT: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::Macos,
        _ => Self::Linux,
    };
}

/// A machine, as plain data: its system, its home folder and the variables that move files.
///
/// ```
/// use mcpsync_adapters_core::{Host, Os, Profile, Scope, TargetAdapter};
///
/// const ACME: Profile = Profile::json("acme", "Acme", &["mcpServers"])
///     .user_files(&["{ACME_HOME}/mcp.json", "{home}/.acme/mcp.json"]);
///
/// let host = Host::new(Os::Linux, "/home/me");
/// assert_eq!(ACME.locate(Scope::User, &host)[0].path, "/home/me/.acme/mcp.json");
///
/// let host = host.with_variables([&ACME], |name| (name == "ACME_HOME").then(|| "/acme".into()));
/// assert_eq!(ACME.locate(Scope::User, &host)[0].path, "/acme/mcp.json");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Host {
    os: Os,
    home: Utf8PathBuf,
    variables: Vec<(String, Utf8PathBuf)>,
    program: Option<Utf8PathBuf>,
    search_path: Option<String>,
}

/// A file that a client may read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Relative to the project root in project scope, and absolute in user scope.
    pub path: Utf8PathBuf,
    /// Whether its folder may be created. If not, the place counts only where the folder exists.
    pub may_create_folder: bool,
}

impl Location {
    /// A file that may be created, with its folder.
    pub fn new(path: impl Into<Utf8PathBuf>) -> Self {
        Self { path: path.into(), may_create_folder: true }
    }
}

impl Host {
    /// A machine on which no variable moves any file.
    pub fn new(os: Os, home: impl Into<Utf8PathBuf>) -> Self {
        Self { os, home: home.into(), variables: Vec::new(), program: None, search_path: None }
    }

    /// Says where mcpsync is, for the clients that could not find it.
    #[must_use]
    pub fn with_program(self, path: impl Into<Utf8PathBuf>) -> Self {
        Self { program: Some(path.into()), ..self }
    }

    /// Says what `PATH` is in the user's shell, for the clients that are started without it.
    #[must_use]
    pub fn with_search_path(self, path: impl Into<String>) -> Self {
        Self { search_path: Some(path.into()), ..self }
    }

    /// The shell's `PATH`, if that was said.
    pub fn search_path(&self) -> Option<&str> {
        self.search_path.as_deref()
    }

    /// Where mcpsync is, if that was said.
    pub fn program(&self) -> Option<&Utf8Path> {
        self.program.as_deref()
    }

    /// Asks `lookup` for the standard folder variables and for those that `profiles` name, and for
    /// no other, so that an adapter cannot write a value that it never receives.
    #[must_use]
    pub fn with_variables<'a>(
        mut self,
        profiles: impl IntoIterator<Item = &'a Profile>,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let standard =
            ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA"];
        let patterns = profiles.into_iter().flat_map(|profile| profile.user_files);
        let named = patterns
            .map(|pattern| Pattern::parse(pattern))
            .filter(Pattern::starts_with_variable)
            .map(|pattern| pattern.base);
        for name in standard.into_iter().chain(named) {
            let Some(value) = lookup(name) else { continue };
            // The XDG specification says to ignore a relative path.
            let is_relative_xdg = name.starts_with("XDG_") && !Utf8Path::new(&value).has_root();
            if !value.is_empty() && !is_relative_xdg {
                self.variables.push((name.to_owned(), value.into()));
            }
        }
        self
    }

    /// Its system.
    pub fn os(&self) -> Os {
        self.os
    }

    /// The user's home folder.
    pub fn home(&self) -> &Utf8Path {
        &self.home
    }

    /// `$XDG_CONFIG_HOME`, or `~/.config`.
    pub fn config_dir(&self) -> Utf8PathBuf {
        self.folder("XDG_CONFIG_HOME", ".config")
    }

    /// `$XDG_STATE_HOME`, or `~/.local/state`.
    pub fn state_dir(&self) -> Utf8PathBuf {
        self.folder("XDG_STATE_HOME", ".local/state")
    }

    /// `$XDG_DATA_HOME`, or `~/.local/share`.
    pub fn data_dir(&self) -> Utf8PathBuf {
        self.folder("XDG_DATA_HOME", ".local/share")
    }

    fn variable(&self, name: &str) -> Option<Utf8PathBuf> {
        self.variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone())
    }

    fn folder(&self, variable: &str, in_home: &str) -> Utf8PathBuf {
        self.variable(variable).unwrap_or_else(|| self.home.join(in_home))
    }

    pub(crate) fn locate(&self, profile: &Profile, scope: Scope) -> Vec<Location> {
        if scope == Scope::Project {
            return profile.project_files.iter().map(|path| Location::new(*path)).collect();
        }
        let patterns = profile.user_files.iter().map(|pattern| Pattern::parse(pattern));
        let patterns: Vec<_> = patterns.filter(|pattern| pattern.applies_on(self.os)).collect();
        // The first variable that is set moves the files, and the client then looks nowhere else.
        let moved_by = patterns.iter().find(|pattern| {
            pattern.starts_with_variable() && self.variable(pattern.base).is_some()
        });
        let in_force = patterns
            .iter()
            .filter(|pattern| moved_by.is_none_or(|moved| moved.base == pattern.base));
        in_force.filter_map(|pattern| self.fill(pattern)).collect()
    }

    fn fill(&self, pattern: &Pattern<'_>) -> Option<Location> {
        let base = match (pattern.base, self.os) {
            ("home", _) => self.home.clone(),
            ("config", _) | ("app", Os::Linux) => self.config_dir(),
            ("app", Os::Macos) => self.home.join("Library/Application Support"),
            ("app", Os::Windows) => self.folder("APPDATA", "AppData/Roaming"),
            ("local", _) => self.folder("LOCALAPPDATA", "AppData/Local"),
            (variable, _) => self.variable(variable)?,
        };
        let path = if pattern.rest.is_empty() { base } else { base.join(pattern.rest) };
        Some(Location { path, may_create_folder: !pattern.optional })
    }
}

/// One item of [`Profile::user_files`].
struct Pattern<'a> {
    /// The system that it is for, or `""` for all.
    system: &'a str,
    /// Whether it is marked with `?`, and so counts only if its folder exists.
    optional: bool,
    /// The name between the braces: a known folder, or a variable.
    base: &'a str,
    /// The path from there.
    rest: &'a str,
}

impl<'a> Pattern<'a> {
    fn parse(text: &'a str) -> Self {
        let (marks, path) = text.split_once('{').unwrap_or(("", text));
        let (base, rest) = path.split_once('}').unwrap_or(("home", path));
        Self {
            system: marks.trim_matches(['?', ':']),
            optional: marks.contains('?'),
            base,
            rest: rest.trim_start_matches('/'),
        }
    }

    fn starts_with_variable(&self) -> bool {
        self.base.starts_with(|c: char| c.is_ascii_uppercase())
    }

    fn applies_on(&self, os: Os) -> bool {
        matches!(
            (self.system, os),
            ("", _)
                | ("linux", Os::Linux)
                | ("macos", Os::Macos)
                | ("windows", Os::Windows)
                | ("unix", Os::Linux | Os::Macos)
        )
    }
}
