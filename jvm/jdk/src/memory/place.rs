//! What a base and an offset mean.
//!
//! | base | offset |
//! | --- | --- |
//! | null | an address outside the heap |
//! | an object | that of a field or element in it |
//! | a `Class` | a static field's address, with the sign bit set |

use jvm_runtime::exceptions::INTERNAL;
use jvm_runtime::{Field, Local, Result, Thread};

/// The offset of a static field from its class's mirror.
pub fn static_offset(field: &Field) -> i64 {
    i64::from(field.offset) | Field::STATIC_BIT
}

/// Runs `access` on the addresses of some places. Every `Unsafe` access goes through here.
///
/// Memory outside the heap may be a mapped file that has shrunk, which makes an `InternalError`.
#[inline(always)]
pub fn with_addresses<const COUNT: usize, R>(
    thread: &mut Thread,
    places: [(Option<Local>, i64); COUNT],
    access: impl FnOnce([usize; COUNT]) -> R + Copy,
) -> Result<R> {
    let addresses = places.map(|(base, offset)| match base {
        None => offset as usize,
        Some(_) if offset & Field::STATIC_BIT != 0 => (offset & !Field::STATIC_BIT) as usize,
        Some(base) => base.obj(thread).raw().address() + offset as usize,
    });
    if places.iter().all(|(base, _)| base.is_some()) {
        return Ok(access(addresses));
    }
    // SAFETY: an access only loads and stores, so it can be abandoned.
    let result = unsafe { thread.survive_bus_error(move || access(addresses)) };
    result.ok_or_else(|| thread.throw(&INTERNAL, "a fault occurred in an unsafe memory access operation"))
}
