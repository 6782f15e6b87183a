//! The only way in which an entry can lack a part of its server.

use mcp_model::{Code, Launcher, Server};

use super::reason::Reason;
use crate::Context;

/// A part of a server that one client would not get.
pub(super) struct Loss {
    pub(super) client: &'static str,
    /// The code by which a manifest accepts it.
    pub(super) code: Code,
    /// What to say if the entry is written all the same.
    pub(super) message: String,
    /// What to say if it is not.
    pub(super) reason: Reason,
}

/// Which losses a manifest has asked for.
#[derive(Clone, Copy)]
pub(super) enum Consent<'a> {
    Nothing,
    /// Those whose codes are in the manifest's `allow` or in the server's.
    Allowed([&'a [String]; 2]),
    /// `"launcher": "none"` asks for whatever the client can do by itself.
    Everything,
}

impl<'a> Consent<'a> {
    pub(super) fn of(server: &'a Server, context: &Context<'a>) -> Self {
        if context.launcher == Launcher::None {
            Self::Everything
        } else if context.allow.is_empty() && server.allow.is_empty() {
            Self::Nothing
        } else {
            Self::Allowed([context.allow, &server.allow])
        }
    }

    pub(super) fn covers(self, code: Code) -> bool {
        match self {
            Self::Nothing => false,
            Self::Allowed(lists) => lists.into_iter().flatten().any(|name| name == code.as_str()),
            Self::Everything => true,
        }
    }
}

/// The losses of one entry. A writer that cannot deliver a part passes it here, and so fails unless
/// the manifest has asked for that loss.
pub(super) struct Losses<'a> {
    consent: Consent<'a>,
    accepted: Vec<Loss>,
}

impl<'a> Losses<'a> {
    pub(super) fn new(consent: Consent<'a>) -> Self {
        Self { consent, accepted: Vec::new() }
    }

    pub(super) fn accept(&mut self, loss: Loss) -> Result<(), Reason> {
        if !self.consent.covers(loss.code) {
            return Err(loss.reason);
        }
        self.accepted.push(loss);
        Ok(())
    }

    pub(super) fn has(&self, code: Code) -> bool {
        self.accepted.iter().any(|loss| loss.code == code)
    }

    pub(super) fn into_accepted(self) -> Vec<Loss> {
        self.accepted
    }
}
