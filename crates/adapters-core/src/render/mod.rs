//! Turns a server into one client's entry, which is whole or does not exist.
//!
//! Start at `Ladder::climb`. It tries the client's own syntax (`native`), then a script
//! (`launcher`), then `mcpsync run` (`run`), and takes the first that `attempt` finds whole.

mod attempt;
mod audience;
mod client_only;
mod draft;
mod fragile;
mod inputs;
mod launcher;
mod loss;
mod native;
mod oauth;
mod options;
mod readers;
mod reason;
mod refusal;
mod run;
mod warnings;

use std::borrow::Cow;

use mcp_model::{Code, Endpoint, Launcher, Server};

use attempt::{Delivery, Way, attempt};
use audience::Audience;
pub(crate) use launcher::DATA_HOME;
use loss::{Consent, Loss};
pub(crate) use native::can_send;
use readers::{Obstacle, Readers};
use reason::Reason;
pub use refusal::Refusal;
pub(crate) use run::{KEYCHAIN_VARIABLES, NETWORK_VARIABLES};
use warnings::Warnings;

use crate::{Context, Environment, Profile, Rendered, Rung, Scope};

pub(crate) fn render(profile: &Profile, server: &Server, context: &Context<'_>) -> Rendered {
    let mut warnings = Warnings::new(&server.name);
    let audience = Audience::of(profile, server, context, &mut warnings);
    let readers = audience.readers();
    let mut outcome = deliver(server, readers, context, &mut warnings);
    if outcome.is_err()
        && !readers.others.is_empty()
        && Consent::of(server, context).covers(Code::SHARED_FILE)
    {
        outcome = deliver_to_primary(server, readers, context, outcome, &mut warnings);
    }
    let mut rendered = Rendered {
        entry: None,
        inputs: Vec::new(),
        rung: Rung::LeftOut,
        reason: None,
        off_for: Vec::new(),
        diagnostics: Vec::new(),
    };
    match outcome {
        Ok(mut written) => {
            rendered.off_for = audience.switch_off_others(&mut written.entry);
            rendered.entry = Some(written.entry.into());
            rendered.inputs = inputs::prompts(&written.server, readers, context);
            rendered.rung = written.rung;
            rendered.reason = written.reason.map(|reason| reason.to_string());
        }
        Err(LeftOut { reason, hint }) => {
            for client in readers.served() {
                warnings.warn(client.id, reason.code(), format!("left out, since {reason}"), &hint);
            }
            rendered.reason = Some(reason.to_string());
        }
    }
    // Nobody is affected by what a server that is switched off would lack.
    if server.enabled {
        rendered.diagnostics = warnings.into_diagnostics();
    }
    rendered
}

/// An entry, and how it delivers its server.
struct Written<'s> {
    /// The server, less the placeholders that these readers cannot fill.
    server: Cow<'s, Server>,
    entry: crate::keypath::Entry,
    rung: Rung,
    /// Why a launcher is needed, if one is.
    reason: Option<Reason>,
}

struct LeftOut {
    reason: Reason,
    hint: String,
}

impl From<Reason> for LeftOut {
    fn from(reason: Reason) -> Self {
        Self { hint: reason.hint(), reason }
    }
}

fn deliver<'s>(
    server: &'s Server,
    readers: Readers<'_>,
    context: &Context<'_>,
    warnings: &mut Warnings<'_>,
) -> Result<Written<'s>, LeftOut> {
    if !server.enabled && readers.all().any(|reader| reader.switch.is_none()) {
        return Err(Reason::NoSwitch.into());
    }
    // A prompt is no variable here, so that an entry which logs in by itself keeps its login.
    let asks_for_run = context.launcher == Launcher::Mcpsync && !server.variables().is_empty();
    let mut server = Cow::Borrowed(server);
    client_only::settle(&mut server, readers)?;
    inputs::replace_unsupported(&mut server, readers, context, warnings);
    forward_container_variables(&mut server, readers, context);

    let ladder = Ladder { server: &server, readers, context, asks_for_run };
    let (delivery, reason) = ladder.climb()?;
    let Delivery { mut entry, way, losses, warnings: of_entry } = delivery;
    warnings.append(of_entry);
    for Loss { client, code, message, reason } in losses {
        warnings.warn(client, code, message, ladder.hint(&reason));
    }
    let client = readers.primary;
    if context.scope == Scope::Project
        && let (Some(key), Some(way_to_root)) = (client.cwd_key, client.way_to_root)
        && entry.contains_key(client.command_key)
    {
        entry.entry(key).or_insert(way_to_root.into());
    }
    if let Some((message, hint)) = client.edition_without_file {
        warnings.warn(client.id, Code::OTHER_EDITION, message, hint);
    }
    let rung = match way {
        Way::Native => Rung::Native,
        Way::Sh => Rung::Sh,
        Way::Run => Rung::Mcpsync,
    };
    Ok(Written { server, entry, rung, reason })
}

/// No entry suits every reader of the file, and the manifest accepts one that suits the first.
fn deliver_to_primary<'s>(
    server: &'s Server,
    readers: Readers<'_>,
    context: &Context<'_>,
    for_all: Result<Written<'s>, LeftOut>,
    warnings: &mut Warnings<'_>,
) -> Result<Written<'s>, LeftOut> {
    let Err(LeftOut { reason, hint }) = &for_all else { return for_all };
    if matches!(reason, Reason::NoSwitch) {
        return for_all;
    }
    let written = deliver(server, readers.primary_alone(), context, warnings)?;
    let primary = readers.primary.id;
    for other in readers.others {
        let (code, message) = if other.id == primary {
            (Code::OTHER_EDITION, format!("another edition will misread its entry: {reason}"))
        } else {
            let shares = format!("the entry that it shares with {primary}");
            (Code::SHARED_FILE, format!("{shares} will not work as meant: {reason}"))
        };
        warnings.warn(other.id, code, message, hint);
    }
    Ok(written)
}

/// `docker run -e NAME` takes the variable from its own environment. So `env` must name it, unless
/// the program inherits it from every reader.
fn forward_container_variables(
    server: &mut Cow<'_, Server>,
    readers: Readers<'_>,
    context: &Context<'_>,
) {
    let Endpoint::Stdio(stdio) = &server.endpoint else { return };
    let names = stdio.unforwarded_variables();
    let is_inherited = |name: &String| {
        readers.all().all(|reader| {
            reader.environment == Environment::Inherited && !reader.withholds.contains(&&**name)
        })
    };
    let has_own_source =
        server.session.is_some() || server.dotenv.is_some() || !context.stored.is_empty();
    if names.is_empty() || (!has_own_source && names.iter().all(is_inherited)) {
        return;
    }
    if let Endpoint::Stdio(stdio) = &mut server.to_mut().endpoint {
        stdio.forward_container_variables();
    }
}

/// The ways in which one server may reach the readers of one file.
#[derive(Clone, Copy)]
struct Ladder<'a> {
    server: &'a Server,
    readers: Readers<'a>,
    context: &'a Context<'a>,
    /// Whether `launcher` sends this server through `mcpsync run` even if it needs none.
    asks_for_run: bool,
}

impl<'a> Ladder<'a> {
    /// The ways that the manifest permits, the preferred one first.
    fn ways(self) -> &'static [Way] {
        let server = self.server;
        let has_variable = || !server.variables().is_empty();
        let has_own_source =
            server.session.is_some() || server.dotenv.as_ref().is_some_and(|all| !all.is_empty());
        let shares_login = oauth::of(server).is_some_and(|oauth| oauth.shared);
        let is_program = matches!(server.endpoint, Endpoint::Stdio(_));
        match self.context.launcher {
            // These keys ask for `mcpsync run` themselves, whatever `launcher` says.
            _ if shares_login || (has_own_source && has_variable()) => &[Way::Run],
            Launcher::Any | Launcher::Sh if server.starts_on_demand() => {
                &[Way::Run, Way::Native, Way::Sh]
            }
            _ if self.asks_for_run || server.starts_on_demand() => &[Way::Run, Way::Native],
            Launcher::Any if self.has_stored_value() && is_program => {
                &[Way::Run, Way::Native, Way::Sh]
            }
            Launcher::Any if self.has_stored_value() => &[Way::Run, Way::Native],
            Launcher::Sh if is_program => &[Way::Native, Way::Sh],
            Launcher::Sh | Launcher::None => &[Way::Native],
            Launcher::Any if is_program => &[Way::Native, Way::Sh, Way::Run],
            _ => &[Way::Native, Way::Run],
        }
    }

    fn has_stored_value(self) -> bool {
        let stored = self.context.stored;
        !stored.is_empty()
            && self.server.variables().iter().any(|name| stored.iter().any(|it| it == name))
    }

    fn attempt(self, way: Way, consent: Consent<'_>) -> Result<Delivery<'a>, Reason> {
        attempt(way, self.server, self.readers, self.context, consent)
    }

    /// The first whole entry, and why it is not native. If none is whole, it is the entry with the
    /// fewest losses among those that the manifest has asked for.
    fn climb(self) -> Result<(Delivery<'a>, Option<Reason>), LeftOut> {
        let mut reasons = Vec::new();
        let mut starts_only_from_store = None;
        for way in self.ways() {
            match self.attempt(*way, Consent::Nothing) {
                // The client may do by itself what it keeps a launcher from doing.
                Ok(delivery)
                    if *way == Way::Run && self.passes_nothing_on() && !self.has_stored_value() =>
                {
                    starts_only_from_store = Some(delivery);
                }
                Ok(delivery) => return Ok(self.with_reason(delivery, reasons)),
                Err(reason) => reasons.push(reason),
            }
        }
        if let Some(delivery) = starts_only_from_store {
            return Ok(self.with_reason(delivery, reasons));
        }
        let consent = Consent::of(self.server, self.context);
        if !matches!(consent, Consent::Nothing) {
            let partial = self.ways().iter().filter_map(|way| self.attempt(*way, consent).ok());
            if let Some(delivery) = partial.min_by_key(|delivery| delivery.losses.len()) {
                return Ok(self.with_reason(delivery, reasons));
            }
        }
        let last = reasons.pop().unwrap_or(Reason::NoSwitch);
        let reason = match (reasons.into_iter().next(), last) {
            (Some(first), last @ Reason::ClientOnlyInLauncher(..)) => {
                Reason::Both(Box::new([first, last]))
            }
            (_, last) => last,
        };
        Err(LeftOut { hint: self.hint(&reason), reason })
    }

    fn passes_nothing_on(self) -> bool {
        let needs_nothing = self.server.starts_on_demand() && self.server.variables().is_empty();
        self.readers.primary.environment == Environment::Withheld && !needs_nothing
    }

    /// `reasons` are those of the ways that were tried before.
    fn with_reason(
        self,
        delivery: Delivery<'a>,
        reasons: Vec<Reason>,
    ) -> (Delivery<'a>, Option<Reason>) {
        let reason = match (delivery.way, self.ways()) {
            (Way::Native, _) => None,
            (_, [Way::Native, ..]) => reasons.into_iter().next(),
            (_, [Way::Run]) => Some(self.why_run_is_asked_for()),
            (Way::Run, _) if self.server.starts_on_demand() => Some(Reason::OnDemand),
            _ if self.has_stored_value() => Some(Reason::StoredValue),
            _ => Some(Reason::HasVariable),
        };
        (delivery, reason)
    }

    fn why_run_is_asked_for(self) -> Reason {
        match &self.server.session {
            _ if oauth::of(self.server).is_some_and(|oauth| oauth.shared) => Reason::SharedLogin,
            Some(name) => Reason::Session(name.clone()),
            None => Reason::Dotenv,
        }
    }

    /// What to do about `reason`. If only the `launcher` setting stands in the way, it says so.
    fn hint(self, reason: &Reason) -> String {
        if !self.ways().contains(&Way::Run) && self.attempt(Way::Run, Consent::Nothing).is_ok() {
            return "take `launcher` out of the manifest, so that mcpsync delivers it whole".into();
        }
        reason.hint()
    }
}
