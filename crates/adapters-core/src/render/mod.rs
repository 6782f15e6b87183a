//! The delivery ladder: the client's own syntax, then a launcher, then a warning.

mod draft;
mod inputs;
mod launcher;
mod native;
mod options;
mod readers;
mod refusal;
mod run;

use std::borrow::Cow;
use std::collections::HashSet;

use mcp_model::{Code, Diagnostic, Endpoint, Launcher, Remote, Server, Stdio, Transport};

pub(crate) use launcher::DATA_HOME;
use readers::{Obstacle, Readers};
pub use refusal::Refusal;
pub(crate) use run::NETWORK_VARIABLES;

use crate::keypath::Entry;
use crate::{Context, Environment, Profile, Rendered, Rung};

const USE_MCPSYNC: &str = r#"set `"launcher": "mcpsync"` in the manifest"#;

const USE_SESSION: &str = r#"store the value with `mcpsync env set NAME`, and set `"session": "default"` so that `mcpsync run` starts the server"#;

fn needs_login(server: &Server) -> bool {
    matches!(&server.endpoint, Endpoint::Remote(remote) if remote.oauth.is_some())
}

/// What to do about something that a client cannot do itself.
fn cure(server: &Server) -> &'static str {
    if needs_login(server) {
        "it needs an OAuth login, which `mcpsync run` cannot do; add it in the client, or use a token in `headers` in place of `oauth`"
    } else {
        USE_MCPSYNC
    }
}

pub(crate) fn render(profile: &Profile, server: &Server, context: &Context<'_>) -> Rendered {
    let readers = Readers { primary: profile, others: context.sharers, scope: context.scope };
    let notes = Notes { server: &server.name, found: Vec::new(), said: HashSet::new() };
    let mut ladder = Ladder { readers, context, notes };
    let (entry, inputs, rung, reason) = match ladder.climb(server) {
        Ok(Step { entry, rung, reason }) => {
            (Some(entry.into()), inputs::prompts(profile, server, context), rung, reason)
        }
        Err(reason) => (None, Vec::new(), Rung::LeftOut, Some(reason)),
    };
    // Nobody is affected by what a server that is switched off would lack.
    let diagnostics = if server.enabled { ladder.notes.found } else { Vec::new() };
    Rendered { entry, inputs, rung, reason, diagnostics }
}

/// The warnings about one server.
struct Notes<'a> {
    server: &'a str,
    found: Vec<Diagnostic>,
    /// The client and the message of each warning, so that each is given once.
    said: HashSet<(&'static str, String)>,
}

impl Notes<'_> {
    fn warn(
        &mut self,
        client: &Profile,
        code: Code,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        let warning = Diagnostic::warning(code, message)
            .with_server(self.server)
            .with_client(client.id)
            .with_hint(hint);
        if self.said.insert((client.id, warning.message().to_owned())) {
            self.found.push(warning);
        }
    }
}

struct Step {
    entry: Entry,
    rung: Rung,
    reason: Option<String>,
}

impl Step {
    fn native(entry: Entry) -> Self {
        Self { entry, rung: Rung::Native, reason: None }
    }
}

struct Ladder<'a> {
    readers: Readers<'a>,
    context: &'a Context<'a>,
    notes: Notes<'a>,
}

impl Ladder<'_> {
    /// The error says why the server is left out.
    fn climb(&mut self, server: &Server) -> Result<Step, String> {
        if !server.enabled && self.readers.all().any(|reader| reader.switch.is_none()) {
            return Err("it is switched off, and an entry here has no switch".into());
        }
        let mut server = Cow::Borrowed(server);
        inputs::settle(&mut server, self.readers, self.context, &mut self.notes);
        refusal::remove_refused(&mut server, self.readers, &mut self.notes)
            .map_err(|refusal| refusal.to_string())?;
        if let Some(reason) = self.reason_to_run(&server) {
            if !needs_login(&server) {
                return self.run(&server, reason);
            }
            if server.session.is_some() && !server.variables().is_empty() {
                self.notes.warn(
                    self.readers.primary,
                    Code::OPTION_UNSUPPORTED,
                    "`session` is left out, so its variables come from the client's environment",
                    cure(&server),
                );
            }
        }
        self.drop_env_file(&mut server);
        let mut step = match &server.endpoint {
            Endpoint::Stdio(stdio) => self.stdio(&server, stdio),
            Endpoint::Remote(remote) => self.remote(&server, remote),
        }?;
        options::write(&mut step.entry, &server, self.readers, false, &mut self.notes);
        Ok(step)
    }

    /// Why the server should go through `mcpsync run`, if it should.
    fn reason_to_run(&self, server: &Server) -> Option<String> {
        if let Some(session) = server.session.as_ref().filter(|_| !server.variables().is_empty()) {
            return Some(format!("its variables come from the session `{session}`"));
        }
        (self.context.launcher == Launcher::Mcpsync).then_some(())?;
        let primary = self.readers.primary;
        let obstacle = match &server.endpoint {
            Endpoint::Stdio(stdio) => native::stdio(stdio, self.readers, self.context).err(),
            Endpoint::Remote(remote) => match primary.address_of(remote) {
                None => {
                    return Some(format!("{} has no {} transport", primary.id, server.transport()));
                }
                Some(address) => native::remote(remote, address, self.readers)
                    .map_or_else(Some, |mut draft| {
                        draft.skipped.pop().map(|(_, obstacle)| obstacle)
                    }),
            },
        };
        obstacle.map(|obstacle| obstacle.to_string()).or_else(|| {
            (!options::can_filter(server, self.readers))
                .then(|| "an entry here cannot hold its tool filter".into())
        })
    }

    fn run(&mut self, server: &Server, reason: String) -> Result<Step, String> {
        let mut as_started = server.clone();
        as_started.endpoint = Endpoint::Stdio(Stdio::default());
        let filters = !options::can_filter(&as_started, self.readers);
        let draft = run::draft(server, filters, self.readers, self.context, &mut self.notes)
            .map_err(|obstacle| {
                self.leave_out(
                    Code::INEXPRESSIBLE,
                    &obstacle.to_string(),
                    "change that value, or limit the server's `targets`",
                )
            })?;
        let mut entry =
            draft.into_entry(self.readers.primary, &self.readers.entry_name(&server.name));
        options::write(&mut entry, &as_started, self.readers, filters, &mut self.notes);
        Ok(Step { entry, rung: Rung::Mcpsync, reason: Some(reason) })
    }

    /// A shell would run the file as a script, so `envFile` is native or not delivered.
    fn drop_env_file(&mut self, server: &mut Cow<'_, Server>) {
        if matches!(&server.endpoint, Endpoint::Stdio(stdio) if stdio.env_file.is_some() && native::stdio(stdio, self.readers, self.context).is_err())
            && let Endpoint::Stdio(stdio) = &mut server.to_mut().endpoint
        {
            stdio.env_file = None;
            for reader in self.readers.all() {
                self.notes.warn(
                    reader,
                    Code::OPTION_UNSUPPORTED,
                    "`envFile` is left out, so the server lacks that file's variables",
                    USE_MCPSYNC,
                );
            }
        }
    }

    fn stdio(&mut self, server: &Server, stdio: &Stdio) -> Result<Step, String> {
        let name = self.readers.entry_name(&server.name);
        let obstacle = match native::stdio(stdio, self.readers, self.context) {
            Ok(draft) => return Ok(Step::native(draft.into_entry(self.readers.primary, &name))),
            Err(obstacle) => obstacle,
        };
        let obstacle = match self.context.launcher {
            Launcher::None => obstacle,
            _ => match launcher::sh(stdio, self.readers, self.context, &mut self.notes) {
                Ok(draft) => {
                    let entry = draft.into_entry(self.readers.primary, &name);
                    return Ok(Step { entry, rung: Rung::Sh, reason: Some(obstacle.to_string()) });
                }
                Err(obstacle) => obstacle,
            },
        };
        let hint = match self.context.launcher {
            _ if self.readers.primary.environment == Environment::Withheld
                && !server.variables().is_empty() =>
            {
                USE_SESSION
            }
            Launcher::None => r#"set `launcher` to "sh" or "mcpsync""#,
            _ => USE_MCPSYNC,
        };
        match native::stdio(stdio, self.readers.primary_alone(), self.context) {
            Ok(draft) => Ok(self.serve_primary(
                draft.into_entry(self.readers.primary, &name),
                &obstacle,
                hint,
            )),
            Err(_) => Err(self.leave_out(Code::INEXPRESSIBLE, &obstacle.to_string(), hint)),
        }
    }

    fn remote(&mut self, server: &Server, remote: &Remote) -> Result<Step, String> {
        let primary = self.readers.primary;
        let Some(address) = primary.address_of(remote) else {
            let has: Vec<_> = primary.transports().into_iter().map(Transport::as_str).collect();
            let reason = format!(
                "{} has no {} transport, only {}",
                primary.id,
                server.transport(),
                has.join(" and ")
            );
            return Err(self.leave_out(Code::TRANSPORT_UNSUPPORTED, &reason, cure(server)));
        };
        let name = self.readers.entry_name(&server.name);
        let obstacle = match native::remote(remote, address, self.readers) {
            Ok(draft) => match draft.skipped.first() {
                None => return Ok(Step::native(draft.into_entry(primary, &name))),
                Some((_, obstacle)) => obstacle.clone(),
            },
            Err(obstacle) => obstacle,
        };
        let draft =
            native::remote(remote, address, self.readers.primary_alone()).map_err(|obstacle| {
                self.leave_out(Code::INEXPRESSIBLE, &obstacle.to_string(), cure(server))
            })?;
        let Some((_, cause)) = draft.skipped.first() else {
            return Ok(self.serve_primary(
                draft.into_entry(primary, &name),
                &obstacle,
                cure(server),
            ));
        };
        let headers: Vec<_> = draft.skipped.iter().map(|(header, _)| header.as_str()).collect();
        for reader in self.readers.all() {
            let message = format!("header(s) skipped: {}; {cause}", headers.join(", "));
            self.notes.warn(reader, Code::HEADER_SKIPPED, message, cure(server));
        }
        Ok(Step::native(draft.into_entry(primary, &name)))
    }

    /// No entry is exact for every client of a shared file, so the first one is served.
    fn serve_primary(&mut self, entry: Entry, obstacle: &Obstacle, hint: &str) -> Step {
        for other in self.readers.others {
            let message = format!(
                "the entry that it shares with {} will not work as meant: {obstacle}",
                self.readers.primary.id
            );
            self.notes.warn(other, Code::SHARED_FILE, message, hint);
        }
        Step::native(entry)
    }

    fn leave_out(&mut self, code: Code, reason: &str, hint: &str) -> String {
        for reader in self.readers.all() {
            self.notes.warn(reader, code, format!("left out, since {reason}"), hint);
        }
        reason.to_owned()
    }
}
