//! The way to the keychain on Linux, for a launcher whose client passes on no environment.
//!
//! With systemd the session's bus is at a fixed place, where the keychain's library looks by itself.
//! Elsewhere only a variable leads there, so its last value is kept beside the store.

use camino::Utf8Path;

use super::files;

pub(crate) const ADDRESS: &str = "DBUS_SESSION_BUS_ADDRESS";
/// It is set where the launcher gave itself the address, which the server is then not to get.
pub(crate) const IS_BORROWED: &str = "MCPSYNC_VAR_BUS";

/// Is called once the keychain has answered.
pub(super) fn remember(file: &Utf8Path) {
    if let Ok(address) = std::env::var(ADDRESS)
        && !address.starts_with("unix:path=/run/user/")
        && files::read(file).ok().flatten().as_ref() != Some(&address)
    {
        // Without it, such a launcher says that it cannot reach the keychain.
        let _ = files::write(file, &address, true);
    }
}

/// The variables that this process lacks to reach the keychain, if its bus is still there.
pub(super) fn lacking(file: &Utf8Path) -> Option<[(&'static str, String); 2]> {
    if std::env::var_os(ADDRESS).is_some() {
        return None;
    }
    let address = files::read(file).ok()??;
    let socket = address.strip_prefix("unix:path=").and_then(|rest| rest.split(',').next());
    let is_there = socket.is_none_or(|socket| Utf8Path::new(socket).exists());
    is_there.then(|| [(ADDRESS, address), (IS_BORROWED, "1".to_owned())])
}
