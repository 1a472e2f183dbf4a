//! The start of each frame, which says where the rest goes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Names one run of one VM. It is random, so a restarted node is another node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct NodeId(#[serde(with = "postcard::fixint::le")] pub u64);

/// Where a node can be dialled.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Address {
    /// A name, or an IP address with no brackets.
    pub host: String,
    /// The TCP port.
    pub port: u16,
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(out, "[{host}]:{port}") } else { write!(out, "{host}:{port}") }
    }
}

/// Names a logical thread, wherever it runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct StrandId {
    /// The node that started it.
    pub origin: NodeId,
    /// Its number there.
    pub serial: u64,
}

/// Names a call among those that one side of a connection makes.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct CallId {
    /// The logical thread that makes it.
    pub strand: StrandId,
    /// Its number.
    pub serial: u64,
}

/// The first frame in each direction.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// Who speaks.
    pub node: NodeId,
    /// The port that it listens on.
    pub port: Option<u16>,
}

/// What each later frame starts with.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Envelope {
    /// Asks for a sign of life.
    Ping,
    /// Is one.
    Pong,
    /// A request follows.
    Request(CallId),
    /// Its reply follows.
    Reply(CallId),
    /// The thread that waits for this call was interrupted.
    Interrupt(CallId),
    /// The sender makes no more calls for this logical thread.
    Retire(StrandId),
    /// Something follows that needs no reply.
    Notice,
}
