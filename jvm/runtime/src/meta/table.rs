//! A hash table in an arena.

use std::hash::Hasher;
use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHasher;

use super::address::{Addr, address_of};
use super::owner::Owner;

const FIRST_CAPACITY: usize = 8;

/// Hashes a name, the same way in every run.
#[inline]
pub fn hash_name(name: &[u8]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(name);
    hasher.finish() as u32
}

/// Pairs of a hash and an address, probed linearly. Address 0 marks a free pair.
struct Entries {
    pairs: &'static [[AtomicU32; 2]],
    used: usize,
}

impl Entries {
    fn probes(&self, hash: u32) -> impl Iterator<Item = &'static [AtomicU32; 2]> + use<> {
        let (before, after) = self.pairs.split_at(hash as usize & self.pairs.len().saturating_sub(1));
        after.iter().chain(before)
    }

    fn find(&self, hash: u32, matches: impl Fn(u32) -> bool) -> Option<u32> {
        let used = self.probes(hash).map(|pair| pair.each_ref().map(|word| word.load(Relaxed)));
        used.take_while(|&[_, item]| item != 0)
            .find(|&[stored, item]| stored == hash && matches(item))
            .map(|pair| pair[1])
    }

    fn place(&self, hash: u32, item: u32) {
        let pair = self.probes(hash).find(|pair| pair[1].load(Relaxed) == 0).expect("the table is never full");
        pair[0].store(hash, Relaxed);
        pair[1].store(item, Relaxed);
    }

    fn insert(&mut self, owner: &Owner, hash: u32, item: u32) {
        self.used += 1;
        if self.used * 4 > self.pairs.len() * 3 {
            let capacity = (2 * self.pairs.len()).max(FIRST_CAPACITY);
            for [hash, item] in std::mem::replace(&mut self.pairs, owner.words(2 * capacity).as_chunks().0) {
                if item.load(Relaxed) != 0 {
                    self.place(hash.load(Relaxed), item.load(Relaxed));
                }
            }
        }
        self.place(hash, item);
    }
}

/// A set of metadata that only grows. Its user hashes and compares the items.
pub struct Table<T: 'static>(Mutex<Entries>, PhantomData<&'static T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Mutex::new(Entries { pairs: &[], used: 0 }), PhantomData)
    }
}

impl<T> Table<T> {
    /// The item with this hash that `matches`.
    pub fn find(&self, hash: u32, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        self.0.lock().unwrap().find(hash, |item| matches(Self::item(item))).map(Self::item)
    }

    /// As [`Table::find`], but adds what `make` gives if there is none. `owner` holds the table.
    pub fn find_or_add(
        &self,
        owner: &Owner,
        hash: u32,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> &'static T,
    ) -> &'static T {
        let mut entries = self.0.lock().unwrap();
        entries.find(hash, |item| matches(Self::item(item))).map(Self::item).unwrap_or_else(|| {
            let item = make();
            entries.insert(owner, hash, address_of(item));
            item
        })
    }

    /// Every item, in no order.
    pub fn items(&self) -> Vec<&'static T> {
        let entries = self.0.lock().unwrap();
        entries.pairs.iter().map(|pair| pair[1].load(Relaxed)).filter(|&item| item != 0).map(Self::item).collect()
    }

    fn item(address: u32) -> &'static T {
        Addr::promised(address).get()
    }
}
