//! What people read: reports, hints, questions and the manual.

pub(crate) mod audit;
pub(crate) mod docs;
pub(crate) mod export;
pub(crate) mod hints;
pub(crate) mod inherited_views;
pub(crate) mod output;
pub(crate) mod terminal;
pub(crate) mod views;
