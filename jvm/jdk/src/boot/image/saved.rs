//! What an image holds beside the VM.

use std::sync::atomic::Ordering::Relaxed;

use jvm_heap::Slot;
use jvm_runtime::Method;
use jvm_runtime::meta::{Addr, globals};

/// What follows the key if such a boot cannot be saved, so that no run tries again.
pub(super) const UNSAVABLE: [u8; 8] = *b"no image";

/// What the library's side keeps in the image's metadata.
#[derive(Clone, Copy)]
pub(super) struct Saved {
    pub main_thread: &'static Slot,
    pub main_group: &'static Slot,
    /// The threads that booting asked for, which have not run yet.
    pub unstarted: &'static [&'static Slot],
    /// The natives that set up `libjava` itself, in the order of their calls.
    pub initializers: &'static [&'static Method],
}

impl Saved {
    pub fn get() -> Option<&'static Saved> {
        // SAFETY: only the recorder writes the word.
        unsafe { Addr::at(globals().library_state.load(Relaxed)) }
    }
}

/// Whether this VM was read from an image.
pub fn is_restored() -> bool {
    Saved::get().is_some()
}
