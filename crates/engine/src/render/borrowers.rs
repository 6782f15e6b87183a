//! The clients that also load a file which is written for another.

use mcp_model::Server;
use mcpsync_adapters_core::{Profile, Scope, TargetAdapter};

use super::{FileJob, Job};

pub(super) struct Borrower<'a> {
    /// The client's facts as they hold for the borrowed file.
    pub(super) profile: Profile,
    adapter: &'a dyn TargetAdapter,
    job: Job<'a>,
    /// Whether an entry in the client's own file hides one of the same name in the borrowed file.
    own_entry_wins: bool,
}

impl Borrower<'_> {
    /// Whether the client loads the server's entry, called `name`, from the borrowed file.
    pub(super) fn loads(&self, server: &Server, name: &str) -> bool {
        if !self.own_entry_wins || self.adapter.profile().entry_name(&server.name) != name {
            return true;
        }
        let readers = &[self.adapter];
        let has_shell = !self.job.source.manifest.systems.iter().any(|name| name == "windows");
        let borrowers = Vec::new();
        let own_file = FileJob {
            stored: Default::default(),
            job: self.job,
            key: "",
            readers,
            borrowers,
            has_shell,
            program: None,
        };
        own_file.render(server, &mut Vec::new()).is_none_or(|own| own.rendered.entry.is_none())
    }
}

impl<'a> Job<'a> {
    /// The targets that load the file `key`, which is written for `readers`, beside their own.
    pub(super) fn borrowers_of(
        self,
        key: &str,
        readers: &[&dyn TargetAdapter],
    ) -> Vec<Borrower<'a>> {
        let mut borrowers = Vec::new();
        let Some(author) = readers.first().filter(|_| self.project.scope == Scope::Project) else {
            return borrowers;
        };
        for adapter in self.project.adapters.iter().copied() {
            let client = adapter.profile();
            if let Some(file) = client.borrowed_files().into_iter().find(|file| file.path == key)
                && self.is_target(adapter)
            {
                let profile = client.reading(file, author.profile());
                let own_entry_wins = file.own_entry_wins;
                borrowers.push(Borrower { profile, adapter, job: self, own_entry_wins });
            }
        }
        borrowers
    }

    /// A run with `--target` must not undo what an entry does for the clients that it leaves alone.
    fn is_target(self, adapter: &dyn TargetAdapter) -> bool {
        let names = |ids: &Vec<String>| ids.iter().any(|id| id == adapter.profile().id());
        self.options.targets.as_ref().is_some_and(names)
            || match &self.source.manifest.targets {
                Some(ids) => names(ids),
                None => self.project.is_in_use(adapter, self.records),
            }
    }
}
