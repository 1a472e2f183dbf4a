//! The collections. All of this runs in a stopped world, on roots and objects that `Heap::collect`'s
//! caller has promised to be sound.

pub mod buffers;
pub mod compact;
pub mod crew;
mod evacuate;
pub mod mark;
pub mod minor;
pub mod references;
pub mod stack;
pub mod verify;
