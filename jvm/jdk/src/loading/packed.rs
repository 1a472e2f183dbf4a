//! Taking a class from a pack instead of reading it.
//!
//! A loader searches as it always does. Only once it has found the file is a pack asked, by a key that stands for the
//! content. So no pack can be out of date.

use std::borrow::Cow;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvm_classfile::{ClassKey, Stored};
use jvm_runtime::{ClassSource, Module, packs};

use crate::settings::settings;

// The ways in which bytes determine a class file. A trusted file goes unchecked, so it has keys of its own.
const WHOLE: u64 = 0;
const WHOLE_AND_TRUSTED: u64 = 1;
/// A pack belongs to one JDK.
const NAME_IN_IMAGE: u64 = 2;
/// Plus the inflated size.
const DEFLATED: u64 = 3;

static COLLECTS: AtomicBool = AtomicBool::new(false);

/// From now on, classes from files keep their keys, so that a pack can be made of them.
pub fn collect_for_pack() {
    COLLECTS.store(true, Relaxed);
}

/// The packed class, or else the key to keep.
fn look_up(way: u64, bytes: &[u8]) -> Result<ClassSource<'static>, Option<ClassKey>> {
    let key = settings().cache.as_ref().map(|_| ClassKey::new(way, bytes));
    key.and_then(packs::find).map(ClassSource::Packed).ok_or(key.filter(|_| COLLECTS.load(Relaxed)))
}

/// The class file that a loader has read as `bytes`.
pub fn from_file(bytes: Cow<'_, [u8]>, is_trusted: bool) -> ClassSource<'_> {
    look_up(if is_trusted { WHOLE_AND_TRUSTED } else { WHOLE }, &bytes)
        .unwrap_or_else(|key| ClassSource::Bytes(bytes, key))
}

/// The class file in an entry of a jar.
pub fn from_jar(entry: Stored) -> io::Result<ClassSource<'static>> {
    let way = entry.inflated_size.map_or(WHOLE, |size| DEFLATED + size as u64);
    look_up(way, &entry.bytes).or_else(|key| Ok(ClassSource::Bytes(entry.into_contents()?.into(), key)))
}

/// The class `name` of `module` in the run-time image, which `read` reads if it is there.
pub fn from_image(
    module: &Module,
    name: &[u8],
    read: impl FnOnce() -> Option<io::Result<Vec<u8>>>,
) -> Option<io::Result<ClassSource<'static>>> {
    match look_up(NAME_IN_IMAGE, &[module.name, b"/", name].concat()) {
        Ok(packed) => Some(Ok(packed)),
        Err(key) => Some(read()?.map(|bytes| ClassSource::Bytes(bytes.into(), key))),
    }
}
