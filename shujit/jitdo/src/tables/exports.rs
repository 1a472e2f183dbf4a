//! The objects that this node has lent.
//!
//! Each time an object is sent, it is counted against the link; the receiver later releases as many as it got.
//! So a release that crosses another loan does no harm, and a closed link's loans simply end.

use std::collections::hash_map::Entry;

use jvm_runtime::{Global, Local, Obj, Thread, vm};
use rustc_hash::FxHashMap;

use crate::requests::Link;
use crate::wire::{ObjectId, Pressure};

/// The heap may grow by at least this much between two requests to give loans back.
const LEAST_GROWTH: usize = 32 << 20;

struct Export {
    root: Global,
    hash: i32,
    /// By link, the loans that are not released.
    loans: Vec<(u64, u64)>,
}

/// Our own objects, and the proxies that we have handed on.
#[derive(Default)]
pub struct Exports {
    by_id: FxHashMap<ObjectId, Export>,
    /// Objects move, so the way from one to its name is its identity hash.
    by_hash: FxHashMap<i32, Vec<ObjectId>>,
    /// The least that the old generation has held since loans were last asked back.
    heap_floor: usize,
}

impl Exports {
    /// The object with this name, rooted.
    pub fn find(&self, thread: &Thread, id: ObjectId) -> Option<Local> {
        thread.load(self.by_id.get(&id)?.root.slot()).map(|object| thread.root(object))
    }

    /// The name that `object` is lent under.
    pub fn id_of(&self, thread: &Thread, object: Obj<'_>, hash: i32) -> Option<ObjectId> {
        self.by_hash.get(&hash)?.iter().copied().find(|id| thread.load(self.by_id[id].root.slot()) == Some(object))
    }

    /// Counts a loan. A link that has closed has had its loans ended, and gets no more.
    pub fn lend(&mut self, id: ObjectId, object: Obj<'_>, hash: i32, link: &Link) {
        if !link.is_open() {
            return;
        }
        let export = self.by_id.entry(id).or_insert_with(|| {
            self.by_hash.entry(hash).or_default().push(id);
            Export { root: Global::new(object, false), hash, loans: Vec::with_capacity(1) }
        });
        match export.loans.iter_mut().find(|(holder, _)| *holder == link.id) {
            Some((_, count)) => *count += 1,
            None => export.loans.push((link.id, 1)),
        }
    }

    /// Ends up to `released` of a link's loans of one object.
    pub fn release(&mut self, id: ObjectId, link: &Link, released: u64) {
        let Entry::Occupied(mut export) = self.by_id.entry(id) else { return };
        export.get_mut().loans.retain_mut(|(holder, count)| {
            *count = count.saturating_sub(if *holder == link.id { released } else { 0 });
            *count > 0
        });
        if export.get().loans.is_empty()
            && let Entry::Occupied(mut namesakes) = self.by_hash.entry(export.remove().hash)
        {
            namesakes.get_mut().retain(|&other| other != id);
            if namesakes.get().is_empty() {
                namesakes.remove();
            }
        }
    }

    /// Ends all loans to a link.
    pub fn release_all(&mut self, link: &Link) {
        let is_held = |export: &Export| export.loans.iter().any(|&(holder, _)| holder == link.id);
        let held: Vec<ObjectId> = self.by_id.iter().filter(|(_, export)| is_held(export)).map(|(&id, _)| id).collect();
        held.into_iter().for_each(|id| self.release(id, link, u64::MAX));
    }

    /// What to tell the receiver of a loan. A proxy is small, so its holder may never collect of its own accord
    /// while the objects behind its dead proxies fill our heap.
    pub fn pressure(&mut self) -> Pressure {
        let usage = vm().heap.usage();
        self.heap_floor = self.heap_floor.min(usage.old_used);
        let room = usage.max.saturating_sub(self.heap_floor);
        if usage.old_used - self.heap_floor <= (self.heap_floor / 2).max(LEAST_GROWTH).min(room / 8) {
            return Pressure::Low;
        }
        self.heap_floor = usage.old_used;
        if usage.old_used > usage.max / 2 { Pressure::High } else { Pressure::Rising }
    }
}
