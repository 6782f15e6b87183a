//! Turns a server into one client's entry.
//!
//! Start at `Renderer::choose_delivery`. It takes the first way that is exact: the client's own
//! syntax (`native`), then a launcher (`launcher` for `sh`, `run` for `mcpsync run`). If none is
//! exact, it warns, and leaves out the server or the part that cannot be delivered.

mod client_only;
mod draft;
mod editions;
mod inputs;
mod launcher;
mod native;
mod oauth;
mod options;
mod readers;
mod reason;
mod refusal;
mod run;
mod warnings;

use std::borrow::Cow;

use mcp_model::{Code, Endpoint, Launcher, Remote, Server, Stdio};

pub(crate) use launcher::DATA_HOME;
pub(crate) use native::can_send;
use options::FilteredBy;
use readers::{Obstacle, Readers};
use reason::Reason;
pub use refusal::Refusal;
pub(crate) use run::NETWORK_VARIABLES;
use warnings::{USE_MCPSYNC, USE_SESSION, Warnings, workaround_hint};

use crate::keypath::Entry;
use crate::{Context, Environment, Profile, Rendered, Rung, Scope, Trap};

pub(crate) fn render(profile: &Profile, server: &Server, context: &Context<'_>) -> Rendered {
    let readers = Readers { primary: profile, others: context.sharers, scope: context.scope };
    let mut renderer = Renderer { readers, context, warnings: Warnings::new(&server.name) };
    let mut delivery = renderer.choose_delivery(server);
    if let Ok(delivery) = &mut delivery {
        renderer.settle_start_folder(server, delivery);
        editions::warn(server, &delivery.entry, readers, &mut renderer.warnings);
    }
    // Nobody is affected by what a server that is switched off would lack.
    let diagnostics =
        if server.enabled { renderer.warnings.into_diagnostics() } else { Vec::new() };
    match delivery {
        Ok(delivery) => Rendered {
            entry: Some(delivery.entry.into()),
            inputs: inputs::prompts(profile, server, context),
            rung: delivery.rung,
            reason: delivery.reason.map(|reason| reason.to_string()),
            diagnostics,
        },
        Err(reason) => Rendered {
            entry: None,
            inputs: Vec::new(),
            rung: Rung::LeftOut,
            reason: Some(reason.to_string()),
            diagnostics,
        },
    }
}

/// The server's session, unless it has no variable to take from one.
fn session_in_use(server: &Server) -> Option<&str> {
    let session = server.session.as_deref()?;
    if server.variables().is_empty() { None } else { Some(session) }
}

/// An entry, and the way in which it delivers its server.
struct Delivery {
    entry: Entry,
    rung: Rung,
    /// Why a launcher is needed, if one is.
    reason: Option<Reason>,
}

impl Delivery {
    fn native(entry: Entry) -> Self {
        Self { entry, rung: Rung::Native, reason: None }
    }
}

/// Renders one server for one file.
struct Renderer<'a> {
    readers: Readers<'a>,
    context: &'a Context<'a>,
    warnings: Warnings<'a>,
}

impl Renderer<'_> {
    /// The error says why the server is left out.
    fn choose_delivery(&mut self, server: &Server) -> Result<Delivery, Reason> {
        if !server.enabled && self.readers.all().any(|reader| reader.switch.is_none()) {
            return Err(Reason::NoSwitch);
        }
        let mut server = Cow::Borrowed(server);
        self.settle_client_only(&mut server)?;
        inputs::replace_unsupported(&mut server, self.readers, self.context, &mut self.warnings);
        refusal::remove_refused(&mut server, self.readers, &mut self.warnings)
            .map_err(Reason::Refused)?;

        if let Some(reason) = self.reason_for_mcpsync(&server) {
            // The bridge has a login of its own, so a server that the client may be logged in to
            // goes there only if the manifest asks for the bridge.
            let stays_with_client = self.context.launcher != Launcher::Mcpsync
                && oauth::of(&server).is_some_and(|oauth| !oauth.shared);
            if !stays_with_client {
                return self.through_mcpsync(&server, reason);
            }
            if matches!(reason, Reason::Session(_) | Reason::Dotenv) {
                let key = if matches!(reason, Reason::Dotenv) { "dotenv" } else { "session" };
                self.warnings.warn(
                    self.readers.primary,
                    Code::OPTION_UNSUPPORTED,
                    format!(
                        "`{key}` is left out, so its variables come from the client's environment"
                    ),
                    workaround_hint(&server),
                );
            }
        }

        self.drop_unsupported_env_file(&mut server);
        let mut delivery = match &server.endpoint {
            Endpoint::Stdio(stdio) => self.deliver_stdio(&server, stdio)?,
            Endpoint::Remote(remote) => self.deliver_remote(&server, remote)?,
        };
        let entry = &mut delivery.entry;
        options::write(entry, &server, self.readers, FilteredBy::Client, &mut self.warnings);
        Ok(delivery)
    }

    /// Makes a project's server start in the root where a key can say so, and warns of a user's
    /// server that needs a project which its client does not name.
    fn settle_start_folder(&mut self, server: &Server, delivery: &mut Delivery) {
        let client = self.readers.primary;
        if self.context.scope == Scope::User {
            if client.has(Trap::StartsUserServersAnywhere) && run::uses_root(server) {
                self.warn_every_reader(
                    Code::RELATIVE_PATH,
                    "it may start a user's server outside the project, so the project's \
                     root may not be found",
                    "use an absolute path, or move the server to the project's manifest",
                );
            }
        } else if let (Some(key), Some(way)) = (client.cwd_key, client.way_to_root)
            && delivery.entry.contains_key(client.command_key)
        {
            delivery.entry.entry(key).or_insert(way.into());
        }
    }

    /// Why the server should go through `mcpsync run`, if it should.
    fn reason_for_mcpsync(&self, server: &Server) -> Option<Reason> {
        if oauth::of(server).is_some_and(|oauth| oauth.shared) {
            return Some(Reason::SharedLogin);
        }
        if let Some(session) = session_in_use(server) {
            return Some(Reason::Session(session.to_owned()));
        }
        if !server.dotenv_in_use().is_empty() {
            return Some(Reason::Dotenv);
        }
        if self.context.launcher != Launcher::Mcpsync {
            return None;
        }
        let primary = self.readers.primary;
        let obstacle = match &server.endpoint {
            Endpoint::Stdio(stdio) => native::stdio(stdio, self.readers, self.context).err(),
            Endpoint::Remote(remote) => {
                let Some(address) = primary.address_of(remote) else {
                    let transport = server.transport();
                    return Some(Reason::NeedsBridge { client: primary.id, transport });
                };
                match native::remote(remote, address, self.readers) {
                    Ok(mut draft) => draft.skipped.pop().map(|(_header, obstacle)| obstacle),
                    Err(obstacle) => Some(obstacle),
                }
            }
        };
        if let Some(obstacle) = obstacle {
            return Some(Reason::Obstacle(obstacle));
        }
        if !options::can_filter(server, self.readers) {
            return Some(Reason::NoToolFilter);
        }
        oauth::first_lacking(server, self.readers).map(Reason::LoginSetting)
    }

    fn through_mcpsync(&mut self, server: &Server, reason: Reason) -> Result<Delivery, Reason> {
        let server = &*self.without_client_only(server, &reason)?;
        // To the client, `mcpsync run` is a stdio server, whatever stands behind it.
        let mut as_client_sees_it = server.clone();
        as_client_sees_it.endpoint = Endpoint::Stdio(Stdio::default());
        let filtered_by = if options::can_filter(&as_client_sees_it, self.readers) {
            FilteredBy::Client
        } else {
            FilteredBy::Launcher
        };
        let readers = self.readers;
        let draft = match run::draft(server, filtered_by, readers, self.context, &mut self.warnings)
        {
            Ok(draft) => draft,
            Err(obstacle) => {
                let hint = "change that value, or limit the server's `targets`";
                return Err(self.leave_out(Code::INEXPRESSIBLE, Reason::Obstacle(obstacle), hint));
            }
        };
        let mut entry = draft.into_entry(readers.primary, &readers.entry_name(&server.name));
        options::write(&mut entry, &as_client_sees_it, readers, filtered_by, &mut self.warnings);
        Ok(Delivery { entry, rung: Rung::Mcpsync, reason: Some(reason) })
    }

    /// A shell would run the file as a script, so `envFile` is native or not delivered.
    fn drop_unsupported_env_file(&mut self, server: &mut Cow<'_, Server>) {
        let Endpoint::Stdio(stdio) = &server.endpoint else { return };
        if stdio.env_file.is_none() || native::stdio(stdio, self.readers, self.context).is_ok() {
            return;
        }
        if let Endpoint::Stdio(stdio) = &mut server.to_mut().endpoint {
            stdio.env_file = None;
        }
        let message = "`envFile` is left out, so the server lacks that file's variables";
        self.warn_every_reader(Code::OPTION_UNSUPPORTED, message, USE_MCPSYNC);
    }

    fn deliver_stdio(&mut self, server: &Server, stdio: &Stdio) -> Result<Delivery, Reason> {
        let primary = self.readers.primary;
        let name = self.readers.entry_name(&server.name);
        let mut obstacle = match native::stdio(stdio, self.readers, self.context) {
            Ok(draft) => return Ok(Delivery::native(draft.into_entry(primary, &name))),
            Err(obstacle) => obstacle,
        };
        if let Some((_, expression)) = client_only::first_in(server)
            && let Ok(draft) = native::stdio(stdio, self.readers.primary_alone(), self.context)
        {
            // A launcher would suit the other readers, but would lose the expression.
            self.warn_other_readers(&obstacle, expression.alternative());
            return Ok(Delivery::native(draft.into_entry(primary, &name)));
        }
        let portable = self.without_client_only(server, &obstacle)?;
        if self.context.launcher != Launcher::None
            && let Endpoint::Stdio(stdio) = &portable.endpoint
        {
            match launcher::sh(stdio, self.readers, self.context, &mut self.warnings) {
                Ok(draft) => {
                    let entry = draft.into_entry(primary, &name);
                    let reason = Some(Reason::Obstacle(obstacle));
                    return Ok(Delivery { entry, rung: Rung::Sh, reason });
                }
                Err(sh_obstacle) => obstacle = sh_obstacle,
            }
        }

        let hint = if primary.environment == Environment::Withheld && !server.variables().is_empty()
        {
            USE_SESSION
        } else if self.context.launcher == Launcher::None {
            r#"set `launcher` to "sh" or "mcpsync""#
        } else {
            USE_MCPSYNC
        };
        match native::stdio(stdio, self.readers.primary_alone(), self.context) {
            Ok(draft) => {
                self.warn_other_readers(&obstacle, hint);
                Ok(Delivery::native(draft.into_entry(primary, &name)))
            }
            Err(_) => Err(self.leave_out(Code::INEXPRESSIBLE, Reason::Obstacle(obstacle), hint)),
        }
    }

    fn deliver_remote(&mut self, server: &Server, remote: &Remote) -> Result<Delivery, Reason> {
        let primary = self.readers.primary;
        let hint = workaround_hint(server);
        let Some(address) = primary.address_of(remote) else {
            let reason = Reason::NoTransport {
                client: primary.id,
                transport: server.transport(),
                supported: primary.transports(),
            };
            return Err(self.leave_out(Code::TRANSPORT_UNSUPPORTED, reason, hint));
        };
        let name = self.readers.entry_name(&server.name);
        let shared_obstacle = match native::remote(remote, address, self.readers) {
            Ok(draft) => match draft.skipped.first() {
                None => return Ok(Delivery::native(draft.into_entry(primary, &name))),
                Some((_header, obstacle)) => obstacle.clone(),
            },
            Err(obstacle) => obstacle,
        };

        // No entry is exact for every reader, so try for the primary one alone.
        let draft = match native::remote(remote, address, self.readers.primary_alone()) {
            Ok(draft) => draft,
            Err(obstacle) => {
                return Err(self.leave_out(Code::INEXPRESSIBLE, Reason::Obstacle(obstacle), hint));
            }
        };
        match draft.skipped.first() {
            None => self.warn_other_readers(&shared_obstacle, hint),
            Some((_header, obstacle)) => {
                let headers: Vec<_> = draft.skipped.iter().map(|(name, _)| name.as_str()).collect();
                let message = format!("header(s) skipped: {}; {obstacle}", headers.join(", "));
                self.warn_every_reader(Code::HEADER_SKIPPED, &message, hint);
            }
        }
        Ok(Delivery::native(draft.into_entry(primary, &name)))
    }

    /// Says that the entry of a shared file is exact only for the primary reader.
    fn warn_other_readers(&mut self, obstacle: &Obstacle, hint: &str) {
        for other in self.readers.others {
            let message = format!(
                "the entry that it shares with {} will not work as meant: {obstacle}",
                self.readers.primary.id
            );
            self.warnings.warn(other, Code::SHARED_FILE, message, hint);
        }
    }

    fn warn_every_reader(&mut self, code: Code, message: &str, hint: &str) {
        for reader in self.readers.all() {
            self.warnings.warn(reader, code, message, hint);
        }
    }

    /// Warns that the server is left out, and returns `reason` for the caller to fail with.
    fn leave_out(&mut self, code: Code, reason: Reason, hint: &str) -> Reason {
        self.warn_every_reader(code, &format!("left out, since {reason}"), hint);
        reason
    }
}
