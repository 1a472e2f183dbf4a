//! The boot image: a VM after `initPhase3`, which later runs read back instead of booting. See `docs/start-up.md`.

mod record;
mod recording;
mod restore;
mod saved;
mod warm_up;

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::OnceLock;

use jvm_cache::{Cache, Section};
use jvm_runtime::packs::Shelf;
use jvm_runtime::{Config, load_snapshot};

pub use self::recording::{defer_start, is_recording, note_library_call};
pub use self::restore::resume;
use self::saved::UNSAVABLE;
pub use self::saved::is_restored;
use super::key::Key;
use crate::settings::Settings;

/// The image that this run has found missing.
static ORDERED: OnceLock<(Cache, Key)> = OnceLock::new();

/// Whether the pack of this run's image is sound and mapped, once that is known.
static HAS_PACK: OnceLock<bool> = OnceLock::new();

/// The half of this run's image that holds class files. Two threads can read the halves at once.
pub struct PackHalf(File);

/// The half that holds the metadata and the heap.
pub struct SnapshotHalf {
    cache: Cache,
    key: Key,
    file: File,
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
pub fn find_or_order(settings: &mut Settings, config: &Config) -> Option<(PackHalf, SnapshotHalf)> {
    let (cache, key) = (settings.cache.clone()?, Key::of_boot(settings, config)?);
    let Ok(file) = cache.open(key.file_name()) else {
        let _this_run_needs_no_image = record::in_background(&cache, &key, settings, config);
        ORDERED.get_or_init(|| (cache, key));
        return None;
    };
    let [pack, file] = find_halves(&cache, &key, file).inspect_err(|_| cache.discard(key.file_name())).ok()??;
    Some((PackHalf(pack), SnapshotHalf { cache, key, file }))
}

/// An image's file twice, at the start of each half. `None` if it says that there can be no image, or is being replaced.
fn find_halves(cache: &Cache, key: &Key, mut first: File) -> io::Result<Option<[File; 2]>> {
    key.skip(&mut first)?;
    let (mut next, start) = ([0; UNSAVABLE.len()], key.bytes().len() as u64);
    first.read_exact_at(&mut next, start)?;
    let mut second = cache.open(key.file_name())?;
    if next == UNSAVABLE || first.metadata()?.ino() != second.metadata()?.ino() {
        return Ok(None);
    }
    second.seek(SeekFrom::Start(start))?;
    Section::<1>::open(&mut second)?.skip(&mut second)?;
    Ok(Some([first, second]))
}

impl PackHalf {
    /// Checks it, and maps it into the new VM.
    pub fn map(mut self) {
        // SAFETY: the VM is new, the key names this build, only this user can write the file, and no VM does.
        HAS_PACK.get_or_init(|| unsafe { Shelf::Boot.map(&mut self.0) }.is_ok());
    }
}

impl SnapshotHalf {
    /// Reads it into the new VM, or leaves that as it is. It waits for [`PackHalf::map`].
    pub fn load(mut self) {
        // SAFETY: the VM is new, the key names this build, only this user can write the file, and no VM does.
        if unsafe { load_snapshot(&mut self.file, || *HAS_PACK.wait()) }.is_err() {
            self.cache.discard(self.key.file_name());
        }
    }
}
