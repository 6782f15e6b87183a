//! Reading and editing the manifest and its layers.

pub(crate) mod detours;
pub(crate) mod editing;
pub(crate) mod git_bases;
pub(crate) mod groups;
pub(crate) mod layers;
pub(crate) mod personal_layer;
pub(crate) mod placement;
pub(crate) mod policy;
pub(crate) mod typos;
