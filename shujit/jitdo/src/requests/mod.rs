//! The request manager: calls between nodes, with no knowledge of what they ask for.
//!
//! Two nodes share one [`Link`], which carries the calls of all threads in both directions. A call belongs to a
//! logical thread, or [`Strand`], and on each node one thread runs all of a strand's calls. So a callback runs on
//! the thread that waits for the outer call, and finds its monitors already held.
//!
//! A waiting thread *attends* its link: it reads the socket itself, so a call costs no hand-off between threads.
//! While nobody attends, the link's own thread, its keeper, reads. A request is sent once and a link is never
//! reopened, so a call runs at most once.

mod connecting;
mod keeper;
mod link;
mod manager;
mod strand;
mod waiting;

pub use link::{Engagement, Link};
pub use manager::{Event, Manager};
pub use strand::{Incoming, Strand};
pub use waiting::Outgoing;
