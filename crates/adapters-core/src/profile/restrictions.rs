//! The keys of an entry by which a person holds a server back.

use super::{Profile, Switch};

/// What a key of an entry holds back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Restriction {
    /// The whole server.
    Switch {
        /// The value that switches the server off.
        off: bool,
    },
    /// The tools that it lists.
    HiddenTools,
    /// The tools that it does not list.
    OfferedTools {
        /// Whether an empty list offers no tools. If not, it may offer all of them.
        may_be_empty: bool,
    },
}

impl Profile {
    /// The keys of an entry's switch and tool lists. In a key, a dot leads into an object.
    #[doc(hidden)]
    pub fn restriction_keys(&self) -> Vec<(&'static str, Restriction)> {
        let mut keys = Vec::new();
        match self.switch {
            Some(Switch::Enabled | Switch::RequiredEnabled) => {
                keys.push(("enabled", Restriction::Switch { off: false }));
            }
            Some(Switch::Disabled) => keys.push(("disabled", Restriction::Switch { off: true })),
            None => {}
        }
        if let Some(key) = self.disabled_tools_key {
            keys.push((key, Restriction::HiddenTools));
        }
        if let Some(key) = self.enabled_tools_key {
            let may_be_empty = self.empty_list_allows_none();
            keys.push((key, Restriction::OfferedTools { may_be_empty }));
        }
        keys
    }
}
