//! How far the process's one VM has come.

use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

/// A stage in the life of the VM.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Life {
    /// None has been made yet.
    Unborn,
    /// It runs for our launcher, and will end with the process.
    Launched,
    /// It runs for another program, which may destroy it.
    Embedded,
    /// It has been destroyed, or has failed to boot. There can be no other.
    Ended,
}

static LIFE: AtomicU8 = AtomicU8::new(Life::Unborn as u8);

impl Life {
    /// The stage that the VM is at.
    pub fn current() -> Life {
        [Life::Unborn, Life::Launched, Life::Embedded, Life::Ended][usize::from(LIFE.load(SeqCst))]
    }

    pub(crate) fn begin(self) {
        LIFE.store(self as u8, SeqCst);
    }

    pub(crate) fn is_running(self) -> bool {
        matches!(self, Life::Launched | Life::Embedded)
    }
}
