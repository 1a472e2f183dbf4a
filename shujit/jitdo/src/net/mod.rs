//! Connections that are mutually authenticated and encrypted.

mod channel;
mod listener;
mod rings;
mod secret;
mod sockets;
mod tls;
mod transport;

pub use channel::{Channel, Receiver};
pub use listener::accept_forever;
pub use secret::Secret;
pub use sockets::{dial_locally, listen_locally, peer_address};
pub use tls::Credentials;
