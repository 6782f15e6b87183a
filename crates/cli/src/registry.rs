//! The clients that mcpsync knows during one run.

use mcpsync_adapters_core::{Evidence, Host, Profile, TargetAdapter};

use crate::system;

/// The clients, in the order in which they are shown. Of two that share a file, the earlier is
/// served first.
pub(crate) struct Registry {
    profiles: Vec<&'static Profile>,
}

impl Registry {
    /// The clients that come with the program. Those that were measured by running them come
    /// first, in their crates' order, and the rest follow by id.
    pub(crate) fn built_in() -> Self {
        let all =
            [mcpsync_adapters_toml::ALL, mcpsync_adapters_json::ALL, mcpsync_adapters_yaml::ALL];
        let (mut profiles, mut unmeasured): (Vec<&Profile>, Vec<&Profile>) =
            all.concat().into_iter().partition(|profile| profile.evidence() == Evidence::Run);
        unmeasured.sort_by_key(|profile| profile.id());
        profiles.extend(unmeasured);
        Self { profiles }
    }

    pub(crate) fn ids(&self) -> Vec<&'static str> {
        self.profiles.iter().map(|profile| profile.id()).collect()
    }

    /// Tells the host of the variables that move these clients' files, such as `CODEX_HOME`.
    pub(crate) fn with_client_variables(&self, host: Host) -> Host {
        host.with_variables(self.profiles.iter().copied(), system::variable)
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
