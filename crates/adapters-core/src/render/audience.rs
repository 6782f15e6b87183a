//! Which clients an entry must be whole for, and which it is switched off for.

use mcp_model::{Code, Launcher, Server};

use super::loss::Consent;
use super::readers::Readers;
use super::refusal::refuses_anything;
use super::warnings::Warnings;
use crate::keypath::Entry;
use crate::{Context, Profile, Scope};

pub(super) struct Audience<'a> {
    primary: &'a Profile,
    /// The sharers, then the bystanders and the other editions.
    others: Vec<&'a Profile>,
    sharers: usize,
    /// The clients of the file that are kept from the server by a switch which only they obey.
    switched_off: Vec<&'a Profile>,
    scope: Scope,
}

impl<'a> Audience<'a> {
    pub(super) fn of(
        primary: &'a Profile,
        server: &Server,
        context: &Context<'a>,
        warnings: &mut Warnings<'_>,
    ) -> Self {
        let mut served = Vec::new();
        let mut refusing = Vec::new();
        for sharer in context.sharers.iter().copied() {
            let refusals =
                if refuses_anything(sharer) { sharer.refusals(server) } else { Vec::new() };
            match refusals.into_iter().next() {
                Some(refusal) => refusing.push((sharer, refusal)),
                None => served.push(sharer),
            }
        }
        let obeyed: Vec<_> = served.iter().chain([&primary]).map(|client| client.switch).collect();
        let has_own_switch =
            |client: &Profile| client.switch.is_some() && !obeyed.contains(&client.switch);

        let mut switched_off = Vec::new();
        for (sharer, refusal) in refusing {
            if has_own_switch(sharer) {
                let message = format!("left out, since {refusal}");
                warnings.warn(sharer.id, Code::WITHHELD, message, refusal.hint());
                switched_off.push(sharer);
            } else {
                served.push(sharer);
            }
        }
        let sharers = served.len();
        let mut others = served;
        for bystander in context.bystanders.iter().copied() {
            if has_own_switch(bystander) {
                switched_off.push(bystander);
            } else {
                others.push(bystander);
            }
        }
        let is_accepted = context.launcher != Launcher::None
            && Consent::of(server, context).covers(Code::OTHER_EDITION);
        if !is_accepted {
            others.extend(primary.other_edition.map(|(_, edition)| edition));
        }
        Self { primary, others, sharers, switched_off, scope: context.scope }
    }

    pub(super) fn readers(&self) -> Readers<'_> {
        let Self { primary, ref others, sharers, scope, .. } = *self;
        Readers { primary, others, sharers, scope }
    }

    /// Returns the ids of the clients for which `entry` is now off.
    pub(super) fn switch_off_others(&self, entry: &mut Entry) -> Vec<&'static str> {
        for switch in self.switched_off.iter().filter_map(|client| client.switch) {
            switch.turn_off(entry);
        }
        self.switched_off.iter().map(|client| client.id).collect()
    }
}
