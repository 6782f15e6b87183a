//! Where a changed file has its entries.

use super::client_file::{self, invalid};
use crate::Project;
use crate::base::change::Role;
use crate::base::keys::PrivatePart;
use crate::base::layouts::{INPUTS, servers_layout};
use crate::base::records::Kind;
use mcp_model::Diagnostic;
use mcpsync_config_edit::Layout;

impl Project<'_> {
    /// Where the file `key` has its entries, of each kind.
    pub(crate) fn layouts(
        &self,
        role: &Role,
        key: &str,
        text: &str,
    ) -> Result<Vec<(Kind, Layout<'static>)>, Diagnostic> {
        let mut layouts = Vec::new();
        if let Some(place) = self.private_place_at(key) {
            let layout = match place.off_list() {
                Some((layout, _)) if PrivatePart::of(key) == Some(PrivatePart::OffList) => layout,
                _ => place.adapter.profile().layout(),
            };
            return Ok(vec![(Kind::Server, layout)]);
        }
        match role {
            Role::Clients(ids) => {
                let adapter = self.adapter(ids.first().map_or("", String::as_str))?;
                let (_, adapter) = client_file::parse(text, adapter)
                    .map_err(|error| invalid(key, text, &error))?;
                if let Some(layout) = adapter.profile().inputs_layout() {
                    layouts.push((Kind::Input, layout));
                }
                layouts.push((Kind::Server, adapter.profile().layout()));
            }
            Role::Manifest => {
                layouts.push((Kind::Input, INPUTS));
                layouts.push((Kind::Server, servers_layout(text)));
            }
            Role::Lock | Role::Record | Role::Copy => {}
        }
        Ok(layouts)
    }
}
