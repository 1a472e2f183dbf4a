//! What loads and stores have shown memory to hold.

use crate::ir::{Access, Place, Value, Writes};

/// How many locations a path remembers.
const CAPACITY: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Location {
    pub access: Access,
    pub base: Value,
    pub index: Value,
}

/// Locations and their contents, the newest last.
#[derive(Clone, Default)]
pub(super) struct Memory(Vec<(Location, Value)>);

impl Memory {
    pub fn find(&self, location: Location) -> Option<Value> {
        self.0
            .iter()
            .rev()
            .find(|(known, _)| known.base == location.base && *known == location)
            .map(|&(_, value)| value)
    }

    pub fn remember(&mut self, location: Location, value: Value) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push((location, value));
    }

    pub fn keep(&mut self, holds: impl Fn(&Location) -> bool) {
        self.0.retain(|(known, _)| holds(known));
    }

    pub fn forget(&mut self, place: Place) {
        self.keep(|known| if place == Place::ANY { known.access.is_final } else { known.access.place != place });
    }

    pub fn forget_all(&mut self, writes: &Writes) {
        self.keep(|known| !writes.affect(known.access));
    }

    pub fn intersect(&mut self, other: &Memory) {
        self.0.retain(|&(location, value)| other.find(location) == Some(value));
    }
}
