//! How the metadata region is divided.
//!
//! ```text
//! | globals | chunks ->          | boot pack | program pack | owners by id |
//! ```

use std::ops::Range;

use jvm_abi::memory_map::METADATA;

/// More owners than this do not fit the region.
pub(crate) const MAX_OWNERS: usize = 1 << 20;
/// The addresses of the owners, by id, end the region.
pub(super) const OWNERS: usize = METADATA.end - MAX_OWNERS * size_of::<u32>();

const PROGRAM_PACK: usize = OWNERS - (176 << 20);
pub(super) const BOOT_PACK: usize = PROGRAM_PACK - (16 << 20);

/// Where packs are mapped, by [`Shelf`](crate::packs::Shelf).
pub(crate) const PACK_ROOMS: [Range<usize>; 2] = [BOOT_PACK..PROGRAM_PACK, PROGRAM_PACK..OWNERS];
/// The room of the chunks, after the globals, and that of the owners by id.
pub(crate) const METADATA_PARTS: [Range<usize>; 2] = [METADATA.start..BOOT_PACK, OWNERS..METADATA.end];
