//! The one item that mcpsync keeps in the system's keychain.

use std::io::IsTerminal;
use std::sync::mpsc;
use std::time::Duration;

use keyring_core::{Entry, Error};

const SERVICE: &str = "mcpsync";
const ACCOUNT: &str = "key";
/// A client gives its server little time to start.
const WAIT: Duration = Duration::from_secs(8);
/// A person at a terminal may be typing the keychain's password.
const WAIT_FOR_PERSON: Duration = Duration::from_secs(60);

/// Why the keychain gave no answer.
#[derive(Clone)]
pub(crate) enum Fault {
    /// This system or session has none.
    Absent,
    Locked,
    Slow(Duration),
    Other(String),
}

/// The item's text; `None` if there is no such item.
pub(crate) fn read() -> Result<Option<String>, Fault> {
    with_entry(|entry| match entry.get_password() {
        Err(Error::NoEntry) => Ok(None),
        other => other.map(Some),
    })
}

pub(crate) fn write(text: String) -> Result<(), Fault> {
    with_entry(move |entry| entry.set_password(&text))
}

/// A call to the keychain cannot be cancelled, so after a timeout its thread is left behind.
fn with_entry<T: Send + 'static>(
    work: impl FnOnce(&Entry) -> Result<T, Error> + Send + 'static,
) -> Result<T, Fault> {
    let (send, answer) = mpsc::channel();
    let call = move || {
        work(&entry()?).map_err(|error| match error {
            Error::NoStorageAccess(_) => Fault::Locked,
            other => Fault::Other(other.to_string()),
        })
    };
    let thread = std::thread::Builder::new().spawn(move || send.send(call()).is_ok());
    thread.map_err(|error| Fault::Other(error.to_string()))?;
    let wait = if std::io::stdin().is_terminal() { WAIT_FOR_PERSON } else { WAIT };
    answer.recv_timeout(wait).unwrap_or(Err(Fault::Slow(wait)))
}

#[cfg(any(target_os = "linux", target_os = "macos", windows))]
fn entry() -> Result<Entry, Fault> {
    #[cfg(target_os = "macos")]
    use apple_native_keyring_store::keychain::Store;
    use keyring_core::api::CredentialStoreApi;
    #[cfg(windows)]
    use windows_native_keyring_store::Store;
    #[cfg(target_os = "linux")]
    use zbus_secret_service_keyring_store::Store;

    let store = Store::new().map_err(|_| Fault::Absent)?;
    store.build(SERVICE, ACCOUNT, None).map_err(|error| Fault::Other(error.to_string()))
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn entry() -> Result<Entry, Fault> {
    Err(Fault::Absent)
}
