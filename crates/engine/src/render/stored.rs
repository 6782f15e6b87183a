//! Which of a server's variables its entry is to take from the user's store.

use std::cell::OnceCell;
use std::rc::Rc;

use mcp_model::{Diagnostic, Endpoint, Manifest, Server};

use super::Job;

/// What is known for one file. The store and git are each asked once, and only if it matters.
#[derive(Clone, Default)]
pub(super) struct StoredNames {
    names: Rc<OnceCell<Result<Vec<String>, Diagnostic>>>,
    is_private: Rc<OnceCell<bool>>,
}

impl StoredNames {
    /// It is empty for a shared file, which must not depend on one person's store.
    pub(super) fn of(
        &self,
        job: Job<'_>,
        key: &str,
        server: &Server,
        declarations: &Manifest,
    ) -> Result<Vec<String>, Diagnostic> {
        let Job { project, options, .. } = job;
        let Some(store) = project.store else { return Ok(Vec::new()) };
        // A server that names a session goes through the launcher in any case.
        if options.is_for_lock || options.secrets.is_some() || server.session.is_some() {
            return Ok(Vec::new());
        }
        let names = self.names.get_or_init(|| {
            let mut names = store.names(project)?;
            names.extend_from_slice(options.about_to_be_stored);
            names.sort_unstable();
            Ok(names)
        });
        if names.as_ref().is_ok_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let server = declarations.without_prompts(server);
        let mut used: Vec<_> = server.variables().into_iter().map(str::to_owned).collect();
        if let Endpoint::Stdio(stdio) = &server.endpoint {
            used.extend(stdio.unforwarded_variables());
        }
        if let Ok(names) = names {
            used.retain(|name| names.binary_search(name).is_ok());
        }
        if used.is_empty() || !self.is_private.get_or_init(|| project.is_private_file(key)) {
            return Ok(Vec::new());
        }
        names.as_ref().map(|_| used).map_err(Clone::clone)
    }
}
