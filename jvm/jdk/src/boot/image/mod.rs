//! The boot image: a VM after `initPhase3`, which later runs read back instead of booting. See `docs/start-up.md`.

mod record;
mod restore;
mod warm_up;

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use jvm_cache::Cache;
use jvm_heap::Slot;
use jvm_runtime::meta::{Addr, globals};
use jvm_runtime::packs::Shelf;
use jvm_runtime::{Config, Method, load_snapshot};

pub use self::record::{defer_start, is_recording, note_library_call};
pub use self::restore::resume;
use super::key::Key;
use crate::settings::Settings;

/// What follows the key if such a boot cannot be saved, so that no run tries again.
const UNSAVABLE: [u8; 8] = *b"no image";

/// The image that this run has found missing.
static ORDERED: OnceLock<(Cache, Key)> = OnceLock::new();

/// What the library's side keeps in the image's metadata.
#[derive(Clone, Copy)]
struct Saved {
    main_thread: &'static Slot,
    main_group: &'static Slot,
    /// The threads that booting asked for, which have not run yet.
    unstarted: &'static [&'static Slot],
    /// The natives that set up `libjava` itself, in the order of their calls.
    initializers: &'static [&'static Method],
}

impl Saved {
    fn get() -> Option<&'static Saved> {
        // SAFETY: only the recorder writes the word.
        unsafe { Addr::at(globals().library_state.load(Relaxed)) }
    }
}

/// Whether this VM was read from an image.
pub fn is_restored() -> bool {
    Saved::get().is_some()
}

/// The image for this run, opened.
pub struct Image {
    cache: Cache,
    key: Key,
    file: std::fs::File,
}

/// Whether later runs will be spared the boot, although this one is not.
pub fn is_ordered() -> bool {
    ORDERED.get().is_some()
}

/// Waits for the image that this run has ordered, and puts its classes on the boot shelf.
///
/// # Safety
/// The shelf is empty.
pub unsafe fn map_ordered_classes() -> io::Result<()> {
    let (cache, key) = ORDERED.get().ok_or(io::ErrorKind::NotFound)?;
    cache.await_writer(key.file_name());
    let mut file = cache.open(key.file_name())?;
    key.skip(&mut file)?;
    // SAFETY: the caller's promise; the key names this build, only this user can write the file, and no VM does.
    unsafe { Shelf::Boot.map(&mut file) }
}

/// Opens the image that suits this run. If there is none, starts a process that makes it for later runs.
///
/// The process must have one thread, and no VM yet.
pub fn find_or_order(settings: &mut Settings, config: &Config) -> Option<Image> {
    let (cache, key) = (settings.cache.clone()?, Key::of_boot(settings, config)?);
    match cache.open(key.file_name()) {
        Ok(file) => Some(Image { cache, key, file }),
        Err(_) => {
            let _this_run_needs_no_image = record::in_background(&cache, &key, settings, config);
            ORDERED.get_or_init(|| (cache, key));
            None
        }
    }
}

impl Image {
    /// Reads it into the new VM, or leaves that as it is.
    pub fn load(mut self) {
        if self.try_load().is_err() {
            self.cache.discard(self.key.file_name());
        }
    }

    fn try_load(&mut self) -> io::Result<()> {
        self.key.skip(&mut self.file)?;
        let mut next = [0; UNSAVABLE.len()];
        self.file.read_exact_at(&mut next, self.key.bytes().len() as u64)?;
        if next == UNSAVABLE {
            return Ok(());
        }
        // SAFETY: the VM is new, the key names this build, only this user can write the file, and no VM does.
        unsafe { Shelf::Boot.map(&mut self.file).and_then(|()| load_snapshot(&mut self.file)) }
    }
}
