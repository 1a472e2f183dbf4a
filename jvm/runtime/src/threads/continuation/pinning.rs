//! Yielding, and what keeps a continuation from it.

use crate::exceptions::ILLEGAL_STATE;
use crate::object::Result;
use crate::threads::Thread;
use crate::threads::nesting::Departure;

/// Why a continuation cannot yield, with the numbers that the library knows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pinned {
    /// `Continuation.pin` is in force.
    CriticalSection = 2,
    /// Native code, or the VM, has called the Java code that runs.
    Native = 3,
    /// It holds a monitor.
    Monitor = 4,
}

impl Thread {
    /// Why this continuation cannot leave its carrier, with this many native methods that do not count.
    #[inline]
    pub(in crate::threads) fn pinned_below(&self, own_natives: u32) -> Option<Pinned> {
        if self.nesting.critical_sections.get() > 0 {
            Some(Pinned::CriticalSection)
        } else if !self.lock_entries().is_empty() && !self.owns_its_monitors() {
            Some(Pinned::Monitor)
        } else {
            (self.nesting.foreign_calls.get() > own_natives).then_some(Pinned::Native)
        }
    }

    /// Why this continuation cannot yield from the native method that it is in.
    #[inline]
    pub fn pinned(&self) -> Option<Pinned> {
        self.pinned_below(1)
    }

    /// `Continuation.doYield`. Gives the reason if it cannot.
    #[inline]
    pub fn yield_continuation(&mut self) -> Option<Pinned> {
        self.pinned().or_else(|| {
            self.unmount(Departure::Yield);
            None
        })
    }

    /// `Continuation.pin`, with 1, and `unpin`, with -1. Outside a continuation they do nothing. False if it cannot.
    #[inline]
    pub fn try_count_critical_section(&self, change: i32) -> bool {
        let sections = &self.nesting.critical_sections;
        self.parent().is_none() || sections.get().checked_add_signed(change).map(|count| sections.set(count)).is_some()
    }

    /// The same, but it throws.
    pub fn count_critical_section(&mut self, change: i32) -> Result<()> {
        if !self.try_count_critical_section(change) {
            return Err(self.throw(&ILLEGAL_STATE, if change < 0 { "pin underflow" } else { "pin overflow" }));
        }
        Ok(())
    }
}
