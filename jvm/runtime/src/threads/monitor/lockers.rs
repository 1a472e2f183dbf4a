//! Locking without atomic instructions, for as long as one thread alone locks a class's instances.
//!
//! The first thread to lock one becomes the class's *sole locker*. A second ends that for good, with the world stopped,
//! so that the first is not between testing the bit and setting it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use jvm_abi::{MANY_LOCKERS, NO_LOCKER_YET};

use crate::meta::Class;
use crate::threads::Thread;

impl Thread {
    /// Gives a platform thread its number, while there are any. The main thread's is the same in every run.
    pub(in crate::threads) fn number_as_locker(&self) {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let number = NEXT.fetch_update(Relaxed, Relaxed, |next| (next < MANY_LOCKERS).then_some(next + 1));
        self.context.locker.set(number.unwrap_or(0));
    }

    /// Whether it can lock instances of `class` at once. It claims a class that nobody has.
    #[inline]
    pub(crate) fn may_lock(&self, class: &Class) -> bool {
        let (sole_locker, own) = (&class.header.sole_locker, self.context.locker.get());
        if sole_locker.load(SeqCst) == NO_LOCKER_YET {
            let claim = if own == 0 { MANY_LOCKERS } else { own };
            let _another_was_first = sole_locker.compare_exchange(NO_LOCKER_YET, claim, SeqCst, SeqCst);
        }
        [own, MANY_LOCKERS].contains(&sole_locker.load(SeqCst))
    }

    /// Sees to it that locking an instance of `class` that nobody holds will not collect. This may.
    pub fn prepare_to_lock(&mut self, class: &Class) {
        if !self.may_lock(class) {
            self.stop_world(|_| class.header.sole_locker.store(MANY_LOCKERS, SeqCst));
        }
    }
}
