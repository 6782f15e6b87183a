//! What the steps share. Nothing here touches the disk.

pub(crate) mod approvals;
pub(crate) mod change;
pub(crate) mod content;
pub(crate) mod displaced;
pub(crate) mod error;
pub(crate) mod fingerprint;
pub(crate) mod keys;
pub(crate) mod layouts;
pub(crate) mod mask;
pub(crate) mod merge_conflict;
pub(crate) mod options;
pub(crate) mod plan;
pub(crate) mod records;
pub(crate) mod report;
pub(crate) mod secrets;
