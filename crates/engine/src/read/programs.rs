//! Where the user's programs are, for the clients that are started without the shell's `PATH`.

use camino::{Utf8Path, Utf8PathBuf};
use mcp_env_translate::{Part, Template};
use mcp_model::command::CommandLine;
use mcp_model::{Endpoint, Server, Stdio};
use mcpsync_adapters_core::{Profile, Scope, Trap};

use crate::Project;

/// Any copy of one of these starts the same server.
const RUNNERS: [&str; 6] = ["npx", "pnpx", "bunx", "uvx", "uv", "docker"];

impl Project<'_> {
    /// The `PATH` with which `client` is started, if that is not the shell's.
    pub(crate) fn bare_path_of(&self, client: &Profile) -> Option<&'static str> {
        let applies = self.scope == Scope::User && client.has(Trap::Desktop);
        self.host.search_path().filter(|_| applies).and(self.host.os().desktop_path())
    }

    /// `stdio` with its program's full path, and a `PATH` on which that finds its interpreter. `None`
    /// if it starts as it is. `present` is what the entry starts now, which is kept while it exists,
    /// so that the entry does not follow each shell's `PATH`.
    pub(crate) fn with_full_path(
        &self,
        stdio: &Stdio,
        present: Option<&Stdio>,
        bare_path: &str,
    ) -> Option<Stdio> {
        if path_in(stdio).is_some() {
            return None;
        }
        let shell_path = self.host.search_path()?;
        let command = self.literal(&stdio.command)?;
        let old_path = present.and_then(|it| self.literal(path_in(it)?));
        let old_program = present.and_then(|it| self.literal(&it.command)).map(Utf8PathBuf::from);
        let old_program = old_program.filter(|old| old.is_absolute() && old.ends_with(&command));
        let is_moved = old_program.as_ref().is_some_and(|old| !self.reader.exists(old));
        let path = old_path.as_deref().filter(|_| !is_moved).unwrap_or(shell_path);

        let mut located = stdio.clone();
        let mut folders = Vec::new();
        if stdio.runtime.is_none() {
            let program = match old_program.filter(|_| !is_moved) {
                Some(old) => old,
                None => self
                    .find_program(&command, path)
                    .or_else(|| self.find_program(&command, shell_path))?,
            };
            let folder = program.parent()?;
            let is_found_anyway = if command.contains('/') {
                !self.reader.exists(&folder.join("node"))
            } else {
                self.find_program(&command, bare_path).as_ref() == Some(&program)
            };
            if is_found_anyway && old_path.is_none() && CommandLine::of(stdio).wrappers.is_empty() {
                return None;
            }
            if path.split(':').all(|known| known != folder) {
                folders.push(folder.to_string());
            }
            located.command = Template::literal(program.as_str());
        }
        for folder in path.split(':').filter(|folder| folder.starts_with('/')) {
            if folders.iter().all(|known| known != folder) {
                folders.push(folder.to_owned());
            }
        }
        located.env.push(("PATH".into(), Template::literal(folders.join(":"))));
        Some(located)
    }

    /// Takes out of a user's server what holds only on this machine: the way in which a desktop client
    /// finds its program, and the path of the home folder.
    pub(crate) fn make_portable(
        &self,
        server: &mut Server,
        client: &Profile,
        declared: Option<&Server>,
    ) {
        if self.scope != Scope::User {
            return;
        }
        let declared_program = declared.and_then(|server| match &server.endpoint {
            Endpoint::Stdio(stdio) => Some(stdio),
            Endpoint::Remote(_) => None,
        });
        if let Endpoint::Stdio(stdio) = &mut server.endpoint
            && self.bare_path_of(client).is_some()
            && declared_program.is_none_or(|declared| path_in(declared).is_none())
        {
            if declared_program.is_none_or(|declared| declared.command != stdio.command)
                && let Some(name) = self.name_on_path(&stdio.command)
            {
                stdio.command = Template::literal(name);
                stdio.env.retain(|(key, _)| key != "PATH");
            } else if declared_program.is_some() {
                stdio.env.retain(|(key, _)| key != "PATH");
            }
        }
        let has_home = |template: &Template| template.contains(|part| *part == Part::UserHome);
        if declared.is_none_or(|declared| declared.any_template(has_home)) {
            server.for_each_template_mut(|_, _, template| {
                *template = self.with_home_placeholder(template)
            });
        }
    }

    /// The name by which the shell finds this program, or one that is as good.
    fn name_on_path(&self, command: &Template) -> Option<String> {
        let command = Utf8PathBuf::from(self.literal(command)?);
        let name = command.file_name()?;
        let found = self.find_program(name, self.host.search_path()?)?;
        // A virtual environment is on `PATH` only while it is active.
        let is_in_environment = self.reader.exists(&found.parent()?.with_file_name("pyvenv.cfg"));
        let is_as_good = command == name || found == command || RUNNERS.contains(&name);
        (is_as_good && !is_in_environment).then(|| name.to_owned())
    }

    fn find_program(&self, command: &str, path: &str) -> Option<Utf8PathBuf> {
        if command.contains('/') {
            return command.starts_with('/').then(|| command.into());
        }
        let folders = path.split(':').map(Utf8Path::new).filter(|folder| folder.is_absolute());
        folders
            .map(|folder| folder.join(command))
            .find(|file| self.reader.exists(file) && !self.reader.is_folder(file))
    }

    /// The text, if the home folder is its only placeholder.
    fn literal(&self, template: &Template) -> Option<String> {
        let home = || Template::literal(self.host.home().as_str());
        template
            .replace(&mut |part| (*part == Part::UserHome).then(home))
            .as_literal()
            .map(str::to_owned)
    }

    /// Only a path that starts the text or follows a `=` counts. Elsewhere it may be a part of a script.
    fn with_home_placeholder(&self, template: &Template) -> Template {
        let home = self.host.home().as_str();
        let Some((before, after)) = template.as_literal().and_then(|text| text.split_once(home))
        else {
            return template.clone();
        };
        let starts_path = before.is_empty() || (before.starts_with('-') && before.ends_with('='));
        if home.len() < 2 || !starts_path || !(after.is_empty() || after.starts_with(['/', '\\'])) {
            return template.clone();
        }
        Template::from_iter([
            Part::Literal(before.into()),
            Part::UserHome,
            Part::Literal(after.into()),
        ])
    }
}

fn path_in(stdio: &Stdio) -> Option<&Template> {
    stdio.env.iter().find(|(key, _)| key == "PATH").map(|(_, value)| value)
}
