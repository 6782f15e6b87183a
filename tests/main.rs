//! The `mcpsync` binary, and every client's profile, as users meet them.
#![cfg(test)]

#[macro_use]
mod sandbox;

mod adapters;
mod add;
mod adoption;
mod bridge;
mod bridge_recovery;
mod canary;
mod check;
mod client_only;
mod clients;
mod cloned;
mod declarations;
mod docs;
mod dotenv;
mod editing;
mod entry_meaning;
mod field_reports;
mod files;
mod formats;
mod git_bases;
mod hints;
mod import;
mod inherited_views;
mod layers;
mod login;
mod model;
mod nothing_lost;
mod output;
mod own_clients;
mod ownership;
mod pasted;
mod pasted_secrets;
mod personal_layer;
mod pin;
mod pin_registries;
mod placement;
mod policy;
mod quirks;
mod recursive;
mod registry;
mod resolve;
mod round_trip;
mod run;
mod servers;
mod sessions;
mod sync;
mod systems;
mod terminal;
mod undo;
mod untrusted_runtime;
mod user_scope;
mod views;
