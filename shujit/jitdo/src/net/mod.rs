//! Connections that are mutually authenticated and encrypted.

mod channel;
mod listener;
mod secret;
mod tls;

pub use channel::{Channel, Receiver};
pub use listener::accept_forever;
pub use secret::Secret;
pub use tls::Credentials;
