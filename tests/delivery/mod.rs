//! What each client gets for a server.

pub(crate) mod adapters;
pub(crate) mod client_habits;
pub(crate) mod client_only;
pub(crate) mod clients;
pub(crate) mod declarations;
pub(crate) mod own_clients;
pub(crate) mod round_trip;
pub(crate) mod systems;
pub(crate) mod whole;
