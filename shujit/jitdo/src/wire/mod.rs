//! What travels between nodes, as plain data. Nothing here touches a socket or the VM.
//!
//! A frame holds an [`Envelope`] and, by its kind, a [`Request`], a [`Reply`] or a [`Release`].

mod envelope;
mod frame;
mod message;
mod parcel;
#[cfg(test)]
mod tests;

pub use envelope::{Address, CallId, Envelope, Hello, NodeId, StrandId};
pub use frame::{Frame, Frames, MAX_FRAME_BYTES, Malformed, TooLarge, decode, encode};
pub use message::{Action, Member, Operation, Outcome, Release, Reply, Request, Variable};
pub use parcel::{ClassName, ClassSource, Datum, Home, Item, Loan, ObjectId, Parcel, Pressure, SpaceId};
