//! What one node asks of another, and the answer.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::parcel::{ObjectId, Parcel, SpaceId};

/// A field or method of the object at hand.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Member<'a> {
    /// The name of the supertype that declares it.
    #[serde(with = "serde_bytes")]
    pub class: &'a [u8],
    /// Its name.
    #[serde(with = "serde_bytes")]
    pub name: &'a [u8],
    /// Its descriptor.
    #[serde(with = "serde_bytes")]
    pub descriptor: &'a [u8],
}

/// A variable of the object at hand.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Variable<'a> {
    /// A field.
    Field(#[serde(borrow)] Member<'a>),
    /// An array's element.
    Element(u32),
}

/// Something to do with an object. The values that it takes and gives are in the parcels.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Action<'a> {
    /// Gives a variable's value.
    Get(#[serde(borrow)] Variable<'a>),
    /// Takes its new value.
    Put(#[serde(borrow)] Variable<'a>),
    /// Takes the expected value and the new one, and gives what it had.
    CompareAndExchange(#[serde(borrow)] Variable<'a>),
    /// Takes the arguments after the receiver, and gives the result.
    Call(#[serde(borrow)] Member<'a>),
    /// Gives elements, by start and count: references as values, primitives as bulk.
    Read(u32, u32),
    /// Takes elements likewise.
    Write(u32, u32),
    /// Takes another array, and copies within the node: from where in this one, to where in that, and how many.
    CopyTo(u32, u32, u32),
    /// Calls this method of `java.util.Arrays` on it. Takes the other arguments, and gives the result.
    Bulk(#[serde(borrow)] Member<'a>),
    /// Enters its monitor.
    Lock,
    /// Leaves its monitor, and gives whether that was held.
    Unlock,
    /// Gives whether its monitor is held.
    HoldsLock,
    /// `Object.wait`.
    Wait(Option<Duration>),
    /// `Object.notifyAll`, or else `notify`.
    Notify(bool),
    /// Lends it to the caller, who has heard of it from a third node.
    Borrow,
}

/// What a request asks for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Operation<'a> {
    /// An action on an object that the receiver has lent.
    On(ObjectId, #[serde(borrow)] Action<'a>),
    /// Takes a class and an array's lengths, and gives a new object that no constructor has run on.
    Create,
    /// Gives the node's registry.
    Registry,
    /// Gives the class file of this name as bulk; or the class, if another loader defines it; or nothing.
    Fetch(SpaceId, #[serde(with = "serde_bytes")] &'a [u8]),
}

/// A call.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Request<'a> {
    /// What to do.
    #[serde(borrow)]
    pub operation: Operation<'a>,
    /// The logical thread's interrupt flag, which goes where the thread goes.
    pub is_interrupted: bool,
    /// What the operation takes.
    #[serde(borrow)]
    pub parcel: Parcel<'a>,
}

/// How a call ended.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The parcel has what it gives.
    Returned,
    /// The parcel has a throwable, and how many of its frames belong to the call.
    Threw,
    /// It threw, and there was no stack left to pack the throwable.
    OutOfStack,
    /// It threw, and there was no room to pack the throwable.
    OutOfMemory,
}

/// The end of a call.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Reply<'a> {
    /// How it ended.
    pub outcome: Outcome,
    /// The logical thread's interrupt flag.
    pub is_interrupted: bool,
    /// How many of the interrupts sent after the request came in time.
    pub interrupts: u32,
    /// What it gives.
    #[serde(borrow)]
    pub parcel: Parcel<'a>,
}

/// The notice that ends loans: each object, with how often it was received.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Release(pub Vec<(ObjectId, u64)>);
