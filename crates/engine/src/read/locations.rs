//! Where the clients and the user have their files, and which clients are in use.

use camino::{Utf8Path, Utf8PathBuf};
use mcpsync_adapters_core::{Location, Scope, TargetAdapter};

use mcpsync_adapters_core::Trap;

use crate::Project;
use crate::base::keys::PERSONAL;
use crate::base::records::Records;

impl<'a> Project<'a> {
    pub(crate) fn locations(&self, adapter: &dyn TargetAdapter) -> Vec<Location> {
        let mut locations = Vec::new();
        for location in adapter.locate(self.scope, &self.host) {
            let Some(star) = location.path.ancestors().find(|path| path.file_name() == Some("*"))
            else {
                locations.push(location);
                continue;
            };
            let (Some(parent), Ok(rest)) = (star.parent(), location.path.strip_prefix(star)) else {
                continue;
            };
            let mut folders = self.reader.list(parent);
            folders.sort();
            for folder in folders.iter().filter(|folder| self.reader.is_folder(folder)) {
                let mut found = location.clone();
                found.path = folder.join(rest);
                locations.push(found);
            }
        }
        locations
    }

    /// The first client that has a file at `key`.
    pub(crate) fn owner_of(&self, key: &str) -> Option<&'a dyn TargetAdapter> {
        self.adapters
            .iter()
            .copied()
            .find(|adapter| self.locations(*adapter).iter().any(|location| location.path == key))
    }

    /// Where the personal file is or would be.
    pub(crate) fn personal_path(&self) -> Utf8PathBuf {
        let root =
            self.lender_of_personal_layer().map_or_else(|| self.root.clone(), |main| main.root);
        root.join(PERSONAL)
    }

    /// The main checkout, if this is a linked worktree that uses its personal file for lack of one.
    pub(crate) fn lender_of_personal_layer(&self) -> Option<Self> {
        let has_file = |project: &Self| self.reader.exists(&project.root.join(PERSONAL));
        self.in_main_checkout().filter(|main| !has_file(self) && has_file(main))
    }

    /// The ids of the clients that seem to be installed for this user and have a file in this scope.
    #[doc(hidden)]
    pub fn installed(&self) -> Vec<&'static str> {
        // A client makes its own folder when it first runs, often before it has any servers.
        let shows_use = |path: &Utf8Path| {
            let own_folder = path.parent().filter(|folder| *folder != self.host.home());
            self.reader.exists(path)
                || own_folder.is_some_and(|folder| self.reader.is_folder(folder))
        };
        let mut ids = Vec::new();
        for adapter in self.adapters {
            let user_files = adapter.locate(Scope::User, &self.host);
            if user_files.iter().any(|location| shows_use(&location.path))
                && !self.locations(*adapter).is_empty()
            {
                ids.push(adapter.profile().id());
            }
        }
        ids
    }

    /// The ids of the clients that have a file.
    pub(crate) fn clients_in_use(&self, records: &Records) -> Vec<String> {
        let mut ids = Vec::new();
        for adapter in self.adapters.iter().copied() {
            if self.is_in_use(adapter, records) {
                ids.push(adapter.profile().id().to_owned());
            }
        }
        ids
    }

    pub(crate) fn is_in_use(&self, adapter: &dyn TargetAdapter, records: &Records) -> bool {
        self.locations(adapter).iter().any(|location| self.shows_use(adapter, location, records))
    }

    /// A file that several clients could use counts for those that it was written for, else for the
    /// first.
    pub(crate) fn shows_use(
        &self,
        adapter: &dyn TargetAdapter,
        location: &Location,
        records: &Records,
    ) -> bool {
        let mut path = self.root.join(&location.path);
        if adapter.profile().has(Trap::ReadsWholeFolder) {
            path.pop();
        }
        if !self.reader.exists(&path) {
            return false;
        }
        let key = location.path.as_str();
        match records.clients_of(key) {
            Some(_) if records.is_personal(key) => false,
            Some(clients) => clients.iter().any(|id| id == adapter.profile().id()),
            None => self
                .owner_of(key)
                .is_some_and(|owner| owner.profile().id() == adapter.profile().id()),
        }
    }
}
