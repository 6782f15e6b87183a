//! Writes a server's entry in one way, or says why that way is not whole.
//!
//! `Attempt::meet` is where the rule is kept. Each demand of the server is either written, or
//! passed to `Losses::accept`, which fails unless the manifest has asked for that loss.

use mcp_env_translate::{Part, Template};
use mcp_model::{
    Code, Demand, Endpoint, Launcher, LoginSetting, Passthrough, Remote, Server, Stdio,
};

use super::draft::StdioDraft;
use super::launcher::{self, Handover};
use super::loss::{Consent, Loss, Losses};
use super::options::{self, FilteredBy, Options, ToolFilter};
use super::readers::Readers;
use super::reason::Reason;
use super::warnings::Warnings;
use super::{client_only, fragile, native, oauth, refusal, run};
use crate::keypath::{Entry, set};
use crate::{Context, Environment, Scope, Switch, Trap};

/// A key of `extra` with one of these in its name is about how the client connects or logs in.
const CONNECTION_WORDS: &[&str] = &["audience", "auth", "cert", "header", "ssl", "tls", "token"];

/// Who starts or reaches the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Native,
    Sh,
    Run,
}

/// An entry that meets every demand of its server, but for the `losses` that were asked for.
pub(super) struct Delivery<'s> {
    pub(super) entry: Entry,
    pub(super) way: Way,
    pub(super) losses: Vec<Loss>,
    pub(super) warnings: Warnings<'s>,
}

pub(super) fn attempt<'s>(
    way: Way,
    server: &'s Server,
    readers: Readers<'_>,
    context: &Context<'_>,
    consent: Consent<'_>,
) -> Result<Delivery<'s>, Reason> {
    let warnings = Warnings::new(&server.name);
    let mut losses = Losses::new(consent);
    let reduced = refusal::without_refused(server, readers, &mut losses)?;
    let mut server = reduced.as_ref().unwrap_or(server);
    let portable;
    if way != Way::Native {
        portable = client_only::for_launcher(server)?;
        server = &portable;
    }
    let entry = Entry::new();
    let mut attempt = Attempt { way, server, readers, context, entry, losses, warnings };
    for demand in server.demands() {
        attempt.meet(demand)?;
    }
    attempt.check_surroundings()?;
    let Attempt { entry, losses, warnings, .. } = attempt;
    Ok(Delivery { entry, way, losses: losses.into_accepted(), warnings })
}

struct Attempt<'a, 's> {
    way: Way,
    server: &'a Server,
    readers: Readers<'a>,
    context: &'a Context<'a>,
    entry: Entry,
    losses: Losses<'a>,
    warnings: Warnings<'s>,
}

impl Attempt<'_, '_> {
    fn meet(&mut self, demand: Demand<'_>) -> Result<(), Reason> {
        match (demand, self.way) {
            (Demand::Program(_) | Demand::Address(_), Way::Run) => self.start_run()?,
            (Demand::Program(stdio), Way::Native) => {
                let draft = native::stdio(stdio, self.readers, self.context)?;
                self.start(draft);
            }
            (Demand::Program(stdio), Way::Sh) => self.start_script(stdio)?,
            // A script cannot reach an address, so it is never tried for one.
            (Demand::Address(remote), Way::Native | Way::Sh) => self.reach(remote)?,

            // The arguments of `mcpsync run` hold all of these.
            (
                Demand::EnvFile(_)
                | Demand::Session(_)
                | Demand::Dotenv
                | Demand::Login
                | Demand::SharedLogin
                | Demand::LoginSetting(_),
                Way::Run,
            ) => {}
            (Demand::EnvFile(file), _) => self.env_file(file)?,
            (Demand::Session(name), _) => return Err(Reason::Session(name.to_owned())),
            (Demand::Dotenv, _) => return Err(Reason::Dotenv),
            (Demand::SharedLogin, _) => return Err(Reason::SharedLogin),
            (Demand::Login, _) => {
                for client in self.readers.all() {
                    oauth::switch_on(&mut self.entry, client);
                }
            }
            (Demand::LoginSetting(setting), _) => self.login_setting(setting)?,

            // Only `mcpsync run` does this, and it is tried first. A server that starts at once
            // loses nothing.
            (Demand::OnDemand, _) => {}
            (Demand::Off, _) => self.switch_off()?,
            (Demand::ToolFilter, _) => self.tool_filter()?,
            (Demand::Extra(client, keys), _) => self.extra(client, keys)?,
            (Demand::TimeLimits(..), _) => self.each_served(|mut options| options.timeouts()),
            // Without its filter, an approval would cover the very tools that were to be hidden.
            (Demand::Approval(_), _) if self.losses.has(Code::TOOLS_EXPOSED) => {}
            (Demand::Approval(_), _) => self.each_served(|mut options| options.approval()),
        }
        Ok(())
    }

    fn lose(
        &mut self,
        client: &'static str,
        code: Code,
        message: impl Into<String>,
        reason: Reason,
    ) -> Result<(), Reason> {
        self.losses.accept(Loss { client, code, message: message.into(), reason })
    }

    fn each_served(&mut self, write: impl Fn(Options<'_, '_>)) {
        for client in self.readers.served() {
            let (server, readers) = (self.server, self.readers);
            let (entry, warnings) = (&mut self.entry, &mut self.warnings);
            write(Options { entry, server, client, readers, warnings });
        }
    }

    fn start(&mut self, draft: StdioDraft) {
        let name = self.readers.entry_name(&self.server.name);
        self.begin_with(draft.into_entry(self.readers.primary, &name));
    }

    fn begin_with(&mut self, entry: Entry) {
        self.entry = entry;
        if self.readers.primary.switch == Some(Switch::RequiredEnabled) {
            set(&mut self.entry, "enabled", true);
        }
    }

    fn start_script(&mut self, stdio: &Stdio) -> Result<(), Reason> {
        let (draft, handover) = launcher::sh(stdio, self.readers, self.context)?;
        if !handover.withheld.is_empty() {
            let client = self.readers.primary.id;
            return Err(Reason::NotPassedOn { client, variables: handover.withheld });
        }
        self.warn_of_unknown_environment(&handover);
        self.start(draft);
        Ok(())
    }

    fn start_run(&mut self) -> Result<(), Reason> {
        let (server, client) = (self.server, self.readers.primary.id);
        let filtered_by = self.who_filters();
        let (draft, mut handover) = run::draft(server, filtered_by, self.readers, self.context)?;
        handover.withheld.retain(|name| !self.context.stored.contains(name));
        handover.inherited.retain(|name| !self.context.stored.contains(name));
        self.start(draft);
        if server.session.is_some() || !server.dotenv_in_use().is_empty() {
            return Ok(());
        }
        self.warn_of_unknown_environment(&handover);
        if handover.withheld.is_empty() {
            return Ok(());
        }
        let reason = Reason::NotPassedOn { client, variables: handover.withheld };
        let message = format!("{reason}, so it starts only with stored values");
        // The launcher refuses to start without a value, but would take a default for a value that
        // the user has exported.
        let is_optional = |part: &Part| matches!(part, Part::VariableOr(..));
        if self.context.launcher == Launcher::Mcpsync
            && !server.any_template(|template| template.contains(is_optional))
        {
            self.warnings.warn(client, Code::ENVIRONMENT_UNKNOWN, message, reason.hint());
            return Ok(());
        }
        self.lose(client, Code::ENVIRONMENT_UNKNOWN, message, reason)
    }

    fn warn_of_unknown_environment(&mut self, handover: &Handover) {
        if handover.inherited.is_empty() {
            return;
        }
        for client in self.readers.served() {
            if client.environment == Environment::Unknown {
                let (id, names) = (client.id, handover.inherited.join(", "));
                let message = format!(
                    "it is not known whether {id} passes {names} on, so the server may not start"
                );
                let variables = handover.inherited.clone();
                let hint = Reason::NotPassedOn { client: id, variables }.hint();
                self.warnings.warn(id, Code::ENVIRONMENT_UNKNOWN, message, hint);
            }
        }
    }

    fn reach(&mut self, remote: &Remote) -> Result<(), Reason> {
        let primary = self.readers.primary;
        let lacking = self.readers.all().find(|reader| reader.address_of(remote).is_none());
        let (Some(address), None) = (primary.address_of(remote), lacking) else {
            let client = lacking.unwrap_or(primary);
            let (transport, supported) = (self.server.transport(), client.transports());
            return Err(Reason::NoTransport { client: client.id, transport, supported });
        };
        let draft = native::remote(remote, address, self.readers)?;
        if let Some((_, obstacle)) = draft.skipped.first() {
            // A header is not taken from one reader for the sake of another.
            if !self.readers.others.is_empty() {
                let alone = native::remote(remote, address, self.readers.primary_alone())?;
                if alone.skipped.len() < draft.skipped.len() {
                    return Err(obstacle.clone().into());
                }
            }
            let headers: Vec<_> = draft.skipped.iter().map(|(name, _)| name.as_str()).collect();
            let message = format!("header(s) skipped: {}; {obstacle}", headers.join(", "));
            for client in self.readers.served() {
                self.lose(client.id, Code::HEADER_SKIPPED, &message, obstacle.clone().into())?;
            }
        }
        self.begin_with(draft.into_entry(primary, &self.readers.entry_name(&self.server.name)));
        Ok(())
    }

    fn env_file(&mut self, file: &Template) -> Result<(), Reason> {
        let obstacle = match native::env_file(file, self.readers, self.context) {
            Ok((key, path)) if self.way == Way::Native => {
                set(&mut self.entry, key, path);
                return Ok(());
            }
            // The script would take the file's variables for the user's own.
            Ok(_) => super::Obstacle::Habit(self.readers.primary.id, "has no `envFile` for `sh`"),
            Err(obstacle) => obstacle,
        };
        let message = "`envFile` is left out, so the server lacks that file's variables";
        for client in self.readers.served() {
            self.lose(client.id, Code::OPTION_UNSUPPORTED, message, obstacle.clone().into())?;
        }
        Ok(())
    }

    fn login_setting(&mut self, setting: LoginSetting<'_>) -> Result<(), Reason> {
        for client in self.readers.all() {
            match oauth::place(setting, client, self.readers) {
                Some((key, value)) => set(&mut self.entry, key, value),
                None => {
                    let key = setting.key();
                    let message =
                        format!("`{key}` is left out, since an entry has no place for it");
                    let reason = Reason::LoginSetting(key);
                    self.lose(client.id, Code::OPTION_UNSUPPORTED, message, reason)?;
                }
            }
        }
        Ok(())
    }

    fn switch_off(&mut self) -> Result<(), Reason> {
        for client in self.readers.all() {
            client.switch.ok_or(Reason::NoSwitch)?.turn_off(&mut self.entry);
        }
        Ok(())
    }

    /// To a client, `mcpsync run` is a stdio server, whatever stands behind it.
    fn as_clients_see_it(&self) -> Server {
        let mut server = Server::new("", Endpoint::Stdio(Stdio::default()));
        server.enabled_tools.clone_from(&self.server.enabled_tools);
        server.disabled_tools.clone_from(&self.server.disabled_tools);
        server
    }

    fn who_filters(&self) -> FilteredBy {
        if self.way == Way::Run && !options::can_filter(&self.as_clients_see_it(), self.readers) {
            FilteredBy::Launcher
        } else {
            FilteredBy::Client
        }
    }

    fn tool_filter(&mut self) -> Result<(), Reason> {
        if self.who_filters() == FilteredBy::Launcher {
            return Ok(());
        }
        let launched = (self.way == Way::Run).then(|| self.as_clients_see_it());
        for client in self.readers.all() {
            let server = launched.as_ref().unwrap_or(self.server);
            let filter = ToolFilter::new(server, client, self.readers);
            if !filter.is_complete {
                let but = if filter.lists.is_empty() { "" } else { ", but for `disabledTools`" };
                let message =
                    format!("it cannot enforce the tool filter, so all tools are exposed{but}");
                self.lose(client.id, Code::TOOLS_EXPOSED, message, Reason::NoToolFilter)?;
            }
            for (key, tools) in filter.lists {
                set(&mut self.entry, key, tools);
            }
        }
        Ok(())
    }

    fn extra(&mut self, client_id: &str, keys: &Passthrough) -> Result<(), Reason> {
        let Some(client) = self.readers.served().find(|client| client.id == client_id) else {
            return Ok(());
        };
        let is_bridged =
            self.way == Way::Run && matches!(self.server.endpoint, Endpoint::Remote(_));
        for (key, value) in keys.as_map() {
            let name = key.to_ascii_lowercase();
            // The manifest's reader refuses the usual keys that change what is started, but
            // cannot know those of this client alone.
            if client.guards(key) {
                let message = format!("reserved passthrough key(s) ignored: {key}");
                let reason = Reason::GuardedExtra { key: key.clone() };
                self.lose(client.id, Code::RESERVED_PASSTHROUGH, message, reason)?;
            } else if is_bridged && CONNECTION_WORDS.iter().any(|word| name.contains(word)) {
                let reason = Reason::ExtraBehindBridge { key: key.clone() };
                let message = format!("{reason}, so it is left out");
                self.lose(client.id, Code::OPTION_UNSUPPORTED, message, reason)?;
            } else {
                self.entry.entry(key).or_insert_with(|| value.clone());
            }
        }
        Ok(())
    }

    /// An entry can say all of the server, and still give it something else on some machine, in
    /// some folder, or with some value.
    fn check_surroundings(&mut self) -> Result<(), Reason> {
        let (server, client) = (self.server, self.readers.primary);
        if !self.context.has_shell && (self.way == Way::Sh || self.is_quoted_for_shell()) {
            let message = "its entry needs `sh`, which Windows lacks";
            self.lose(client.id, Code::POSIX_ONLY, message, Reason::NoShell)?;
        }
        if self.context.scope == Scope::User
            && client.has(Trap::StartsUserServersAnywhere)
            && run::uses_root(server)
        {
            let reason = Reason::NoRoot { client: client.id };
            self.lose(client.id, Code::RELATIVE_PATH, reason.to_string(), reason)?;
        }
        // Where no launcher can stand in, the values on each machine are checked instead.
        if self.way == Way::Native
            && self.context.launcher != Launcher::None
            && let Some(fragility) = fragile::first_in(server, self.readers)
            && client_only::for_launcher(server).is_ok()
        {
            let (client, message) = (fragility.client, fragility.to_string());
            self.lose(client, Code::DAMAGED_VALUE, message, Reason::Fragile(fragility))?;
        }
        Ok(())
    }

    /// Whether the client has a shell run the entry's command line, and a word of it has quotes.
    fn is_quoted_for_shell(&self) -> bool {
        if !self.readers.primary.has(Trap::RunsLineInShell) {
            return false;
        }
        let args = self.entry.get("args").and_then(|args| args.as_array());
        let command = self.entry.get(self.readers.primary.command_key);
        let words = command.into_iter().chain(args.into_iter().flatten());
        words.filter_map(|word| word.as_str()).any(|word| word.starts_with('\''))
    }
}
