//! `mcpsync login` and `mcpsync logout`

use std::time::SystemTime;

use mcpsync::ops::LoginReport;
use mcpsync_runtime::{LoginState, Logout};

use crate::cli::output::{Output, printable};

pub(super) fn show_login(login: &LoginReport<LoginState>, output: &mut Output) {
    let name = printable(&login.server);
    output.sentence(format_args!("logged in to {name}; {}", expiry(&login.details)));
}

pub(super) fn show_logout(logout: &LoginReport<Logout>, output: &mut Output) {
    let name = printable(&logout.server);
    output.sentence(match (logout.details.removed, logout.details.revoked) {
        (false, _) => format!("not logged in to {name}"),
        (true, true) => format!("logged out of {name}, and the issuer revoked the token"),
        (true, false) => format!("logged out of {name}; the token was deleted, but not revoked"),
    });
}

/// Such as "the token expires in 59 min, and is renewed by itself".
pub(super) fn expiry(state: &LoginState) -> String {
    let Some(end) = state.expires_at else { return "the token has no known expiry".into() };
    let when = match end.duration_since(SystemTime::now()).map(|left| left.as_secs()) {
        Err(_) => "has expired".to_owned(),
        Ok(seconds @ ..120) => format!("expires in {seconds} s"),
        Ok(seconds @ ..7200) => format!("expires in {} min", seconds / 60),
        Ok(seconds @ ..172_800) => format!("expires in {} h", seconds / 3600),
        Ok(seconds) => format!("expires in {} days", seconds / 86_400),
    };
    format!("the token {when}{}", if state.renews { ", and is renewed by itself" } else { "" })
}
