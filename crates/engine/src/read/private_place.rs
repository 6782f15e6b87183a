//! The part of a client's user file that holds one person's servers for one project.
//!
//! Its keys stand only in this machine's record. They are worked out from the project's own folder,
//! so nothing that is committed can lead a write to another project's place.

use std::sync::{Mutex, PoisonError};

use camino::Utf8PathBuf;
use mcp_model::Diagnostic;
use mcpsync_adapters_core::{Os, Profile, Scope, TargetAdapter};
use mcpsync_config_edit::{Document, Layout};

use super::client_file::ClientFile;
use super::repository::Checkout;
use crate::Project;
use crate::base::keys::{PrivatePart, is_private_key};

/// A client's private place for this project.
pub(crate) struct PrivatePlace {
    /// What messages and this machine's record call its servers.
    pub(crate) key: String,
    /// The same for its list of servers that are switched off.
    pub(crate) off_key: String,
    /// Under this key the record notes that the user let mcpsync write here.
    pub(crate) consent_key: String,
    /// The user file, with every link followed.
    pub(crate) path: Utf8PathBuf,
    /// The client, with a layout that leads to this project's servers.
    pub(crate) adapter: &'static dyn TargetAdapter,
}

impl PrivatePlace {
    pub(crate) fn open(&self, project: &Project<'_>) -> Result<ClientFile<'static>, Diagnostic> {
        ClientFile::at(&project.reader, self.path.clone(), &self.key, self.adapter)
    }

    /// The object that holds the list of servers that are switched off, and the list's key in it.
    pub(crate) fn off_list(&self) -> Option<(Layout<'static>, &'static str)> {
        let client = self.adapter.profile();
        let (_, project_keys) = client.layout().path().split_last()?;
        Some((Layout::map(client.layout().syntax(), project_keys), client.private_list_off()?))
    }

    /// The names on that list, given the user file's text. A list that cannot be read has none.
    pub(crate) fn switched_off(&self, text: &str) -> Vec<String> {
        let list =
            self.off_list().and_then(|(layout, key)| Document::parse(text, layout).ok()?.get(key));
        list.and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default()
    }
}

impl Project<'_> {
    /// `None` if the client has no such place, and in user scope.
    pub(crate) fn private_place(&self, adapter: &dyn TargetAdapter) -> Option<PrivatePlace> {
        if self.scope != Scope::Project {
            return None;
        }
        let keys = adapter.profile().private_servers()?;
        let file = adapter.locate(Scope::User, &self.host).into_iter().next()?.path;
        let checkout = Checkout::holding(&self.reader, &self.root);
        let mut root = checkout.as_ref().map_or(&*self.root, Checkout::main_root).to_string();
        if self.host.os() == Os::Windows {
            root = root.replace('\\', "/");
        }
        let keys: Vec<_> = keys.iter().map(|key| key.replace("{root}", &root)).collect();
        Some(PrivatePlace {
            key: PrivatePart::Servers.key_in(&file),
            off_key: PrivatePart::OffList.key_in(&file),
            consent_key: PrivatePart::Consent.key_in(&file),
            path: self.reader.real_path(&file).ok()?,
            adapter: with_container(adapter.profile(), keys),
        })
    }

    /// The place of this project whose servers, or whose list of servers that are off, `key` names.
    pub(crate) fn private_place_at(&self, key: &str) -> Option<PrivatePlace> {
        if !is_private_key(key) {
            return None;
        }
        let mut places = self.adapters.iter().filter_map(|adapter| self.private_place(*adapter));
        places.find(|place| place.key == key || place.off_key == key)
    }
}

/// A profile's layout lives as long as the program, so each is made once and then kept.
fn with_container(client: &Profile, keys: Vec<String>) -> &'static Profile {
    static MADE: Mutex<Vec<&'static Profile>> = Mutex::new(Vec::new());
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let fits = |known: &&&Profile| known.id() == client.id() && known.layout().path() == keys;
    if let Some(known) = made.iter().find(fits) {
        return known;
    }
    let keys: Vec<&'static str> = keys.into_iter().map(|key| &*key.leak()).collect();
    let layout = Layout::map(client.layout().syntax(), keys.leak());
    let profile = Box::leak(Box::new(client.recast(client.id(), client.name(), layout)));
    made.push(profile);
    profile
}
