//! Making and serving calls.
//!
//! These files form one recursion, as the protocol does: a call unpacks its reply, unpacking may fetch a class or
//! borrow an object, that is a call, and a call serves callbacks while it waits.

mod bulk;
mod classes;
mod copies;
mod exchange;
mod fetch;
mod pack;
mod perform;
mod proxy;
mod serve;
mod unpack;

pub use classes::program_loader;
pub use exchange::{ask, connect};
pub use fetch::{find_remote_class, preload_classes};
pub use proxy::{RemoteCreation, route_of};
pub use serve::{dispatch_event, work};
