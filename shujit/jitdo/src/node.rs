//! All that this VM keeps as a node. It is made when a program first uses JITDO.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, OnceLock};

use jvm_runtime::{Global, Thread};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::requests::{Event, Link, Manager};
use crate::tables::{Exports, Imports, Spaces};
use crate::wire::{Envelope, NodeId, ObjectId, Release, SpaceId, encode};

/// Keeps a notice well within a frame.
const RELEASES_PER_NOTICE: usize = 1 << 16;

/// What is known of the node at the end of one link.
#[derive(Default)]
pub struct Acquaintance {
    /// The nodes that it knows and that we could not reach, so that it relays for us.
    pub unreachable: FxHashSet<NodeId>,
    /// The space of the first object that it looked up here, if it had brought no classes of its own by then.
    pub joined: Option<SpaceId>,
}

/// This VM, as a node.
pub struct Node {
    pub manager: &'static Manager,
    pub events: Mutex<Receiver<Event>>,
    pub exports: Mutex<Exports>,
    pub imports: Mutex<Imports>,
    pub spaces: Mutex<Spaces>,
    /// By link.
    pub acquaintances: Mutex<FxHashMap<u64, Acquaintance>>,
    /// The loader of the program that made this VM listen. A plain node has none.
    pub host_loader: OnceLock<Global>,
}

static NODE: OnceLock<Node> = OnceLock::new();

/// The node, which `jitdo.Engine` starts before anything else can need it.
pub fn node() -> &'static Node {
    NODE.get().expect("the node has been started")
}

impl Node {
    /// Makes the node.
    pub fn start(manager: &'static Manager, events: Receiver<Event>) {
        let (exports, imports, spaces, acquaintances, host_loader) = Default::default();
        let events = Mutex::new(events);
        NODE.get_or_init(|| Node { manager, events, exports, imports, spaces, acquaintances, host_loader });
    }

    /// Uses what is known of a link's peer. Nothing is kept for a link that has closed.
    pub fn acquaintance<R>(&self, link: &Link, work: impl FnOnce(&mut Acquaintance) -> R) -> R {
        let mut all = self.acquaintances.lock().unwrap();
        if link.is_open() { work(all.entry(link.id).or_default()) } else { work(&mut Acquaintance::default()) }
    }

    /// Forgets a link that has closed, and all that it held.
    pub fn forget_link(&self, link: &Link) {
        self.exports.lock().unwrap().release_all(link);
        self.spaces.lock().unwrap().forget_link(link);
        self.acquaintances.lock().unwrap().remove(&link.id);
    }

    /// Gives back the loans of the proxies that have died.
    pub fn sweep(&self, thread: &mut Thread) {
        self.spaces.lock().unwrap().sweep(thread);
        let mut dead = self.imports.lock().unwrap().sweep(thread);
        dead.sort_by_key(|(route, _)| route.link.id);
        for batch in dead.chunk_by(|(one, _), (other, _)| one.link.id == other.link.id) {
            let loans: Vec<_> = batch.iter().map(|(route, loans)| (route.id, *loans)).collect();
            give_back(thread, &batch[0].0.link, &loans);
        }
    }
}

/// Tells `link` that these loans are over.
pub fn give_back(thread: &mut Thread, link: &Arc<Link>, loans: &[(ObjectId, u64)]) {
    for batch in loans.chunks(RELEASES_PER_NOTICE) {
        let frame = encode(&(Envelope::Notice, Release(batch.to_vec()))).expect("the batch is small");
        thread.blocking(|| link.send(&frame));
    }
}
