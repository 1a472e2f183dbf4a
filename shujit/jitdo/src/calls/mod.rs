//! Making and serving calls. Making one comes above serving, for a caller serves callbacks while it waits.

mod bulk;
mod exchange;
mod perform;
mod proxy;
mod serve;
mod workers;

pub use exchange::{Caller, ask, connect};
pub use proxy::RemoteCreation;
pub use workers::{dispatch_event, work};
