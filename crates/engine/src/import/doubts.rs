//! Decides which doubtful values count as secrets: those that would go from a private file into
//! git.

use std::collections::HashSet;

use mcp_model::Server;
use mcp_model::secret::Lifter;
use mcpsync_adapters_core::Scope;

use crate::read::servers::Reading;
use crate::{Project, Tracking};

/// What an import knows of doubtful values before it looks at any entry.
#[derive(Default)]
pub(super) struct Doubts {
    /// The files whose doubtful values count as secrets.
    private_files: HashSet<String>,
    /// The values that the manifest or a shared file has already, and that are thus no secrets.
    public_values: HashSet<String>,
}

impl Doubts {
    /// For an import into the manifest `key`, which has the servers `declared`.
    pub(super) fn of(
        project: &Project<'_>,
        key: &str,
        declared: &[Server],
        readings: &[Reading<'_>],
    ) -> Self {
        let mut doubts = Self::default();
        // A project's manifest feeds clients' files that git may add, even if git ignores it.
        let is_shared = project.scope == Scope::Project
            || tracking_of(project, key).is_some_and(Tracking::may_be_committed);
        if !is_shared {
            return doubts;
        }
        let mut public: Vec<_> = declared.iter().collect();
        for reading in readings {
            if is_private(project, &reading.key) {
                doubts.private_files.insert(reading.key.clone());
            } else {
                public.extend(reading.servers.iter().flat_map(|found| &found.imported.server));
            }
        }
        if !doubts.private_files.is_empty() {
            let mut values = Vec::new();
            let mut lifter = Lifter::new(&mut values);
            for server in public {
                lifter.lift_with_doubts(&mut server.clone(), &|_| true);
            }
            doubts.public_values.extend(values.iter().map(|value| value.expose().to_owned()));
        }
        doubts
    }

    /// Whether a doubtful `value` in the file `key` counts as a secret.
    pub(super) fn is_secret(&self, key: &str, value: &str) -> bool {
        self.private_files.contains(key) && !self.public_values.contains(value)
    }
}

fn tracking_of(project: &Project<'_>, key: &str) -> Option<Tracking> {
    project.reader.tracking(&project.reader.real_path(&project.root.join(key)).ok()?)
}

fn is_private(project: &Project<'_>, key: &str) -> bool {
    match project.scope {
        Scope::Project => {
            project.is_private(&project.root.join(key))
                || tracking_of(project, key) == Some(Tracking::Ignored)
        }
        _ => tracking_of(project, key) != Some(Tracking::Tracked),
    }
}
