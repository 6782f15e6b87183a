//! The `mcpsync` binary, and every client's profile, as users meet them.
#![cfg(test)]

mod adapters;
mod add;
mod adoption;
mod bridge;
mod canary;
mod check;
mod client_only;
mod clients;
mod cloned;
mod declarations;
mod docs;
mod field_reports;
mod files;
mod formats;
mod import;
mod inherited_views;
mod layers;
mod model;
mod nothing_lost;
mod output;
mod ownership;
mod pasted_secrets;
mod pin;
mod placement;
mod resolve;
mod round_trip;
mod run;
mod sandbox;
mod servers;
mod sessions;
mod sync;
mod undo;
mod untrusted_runtime;
mod user_scope;
mod views;
