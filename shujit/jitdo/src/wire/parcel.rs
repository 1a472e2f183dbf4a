//! Java values in a message.
//!
//! Objects lie in a flat table and name each other by position, so cycles need no special case and decoding
//! never recurses.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::envelope::{Address, NodeId};

/// Names an object on all nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct ObjectId {
    /// Where it lives.
    pub home: NodeId,
    /// Its number there.
    pub serial: u64,
}

/// Names a class loader, and so one version of its classes, on all nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct SpaceId {
    /// The node that has the loader.
    pub origin: NodeId,
    /// Its number there.
    pub serial: u64,
}

/// Where a class comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum ClassSource {
    /// It is a primitive type.
    Primitive,
    /// Each node's own JDK.
    Library,
    /// A program.
    Program {
        /// The defining loader.
        space: SpaceId,
        /// Of its class file.
        digest: [u8; 16],
    },
}

/// Names a class on all nodes.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct ClassName<'a> {
    /// With slashes, and without array dimensions.
    #[serde(with = "serde_bytes")]
    pub element: &'a [u8],
    /// How many array dimensions it has.
    pub dimensions: u8,
    /// Where `element` comes from.
    pub source: ClassSource,
}

/// A Java value.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Datum {
    /// The result of a `void` method.
    Void,
    /// The null reference.
    Null,
    /// An `int`, or something narrower.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// The bits of a `float`.
    Float(u32),
    /// The bits of a `double`.
    Double(u64),
    /// A position in [`Parcel::items`].
    Item(u32),
}

/// How the sender of a loan knows the node that the object lives on.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Home {
    /// Where it listens, or else where it called from.
    pub address: Address,
    /// Whether it listens.
    pub is_dialable: bool,
}

/// An object that passes by reference. The sender keeps it alive until the receiver releases it.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Loan {
    /// Which object it is.
    pub id: ObjectId,
    /// `None` if it lives on the sender.
    pub home: Option<Home>,
    /// Its class, or the superclass of that if it is hidden, as a lambda's is.
    pub class: u32,
    /// The interfaces of a hidden class.
    pub interfaces: Vec<u32>,
    /// Its identity hash.
    pub hash: i32,
    /// An array's length.
    pub length: i32,
}

/// An object. A class is a position in [`Parcel::classes`], and text is in modified UTF-8.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Item<'a> {
    /// One that the receiver has lent to the sender, who holds it until the call ends.
    Yours(ObjectId),
    /// One that passes by reference.
    Lent(Loan),
    /// A `String`.
    Text(#[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>),
    /// A `Class`.
    Class(u32),
    /// A box of this class.
    Boxed(u32, Datum),
    /// The constant of this enum with this name.
    Constant(u32, #[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>),
    /// A copy of an instance or of an array of references, with its fields or elements.
    Copy(u32, Vec<Datum>),
    /// A copy of an array of primitives, in little-endian.
    Primitives(u32, #[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>),
}

/// How much the sender wants its loans back.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Serialize, Deserialize)]
pub enum Pressure {
    /// No more than usual.
    #[default]
    Low,
    /// Its heap has grown.
    Rising,
    /// Its heap is filling up.
    High,
}

/// Values, with all that they refer to.
#[derive(Clone, PartialEq, Eq, Default, Debug, Serialize, Deserialize)]
pub struct Parcel<'a> {
    /// The arguments, or the results.
    pub values: Vec<Datum>,
    /// The objects among them.
    #[serde(borrow)]
    pub items: Vec<Item<'a>>,
    /// The classes of those.
    #[serde(borrow)]
    pub classes: Vec<ClassName<'a>>,
    /// Whether the receiver should look for dead proxies.
    pub pressure: Pressure,
    /// A class file, or a run of an array's primitives in little-endian.
    #[serde(with = "serde_bytes")]
    pub bulk: &'a [u8],
}
