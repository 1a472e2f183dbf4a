//! Operations on many elements of a remote array, each as one message.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvm_classfile::BasicType;
use jvm_runtime::hooks::ArrayCopy;
use jvm_runtime::{Method, Result, Thread};

use super::classes::program_loader;
use super::exchange::exchange;
use super::pack::Cargo;
use super::unpack::store_elements;
use crate::java::ARRAYS;
use crate::tables::Route;
use crate::wire::{Action, MAX_FRAME_BYTES, Operation};

/// A longer run takes several messages.
const RUN_BYTES: usize = MAX_FRAME_BYTES / 2;
const RUN_REFERENCES: usize = 1 << 16;

/// Whether a method of `java.util.Arrays` runs on the node of its array. These use no other array. Of the methods
/// for objects only `fill` does, since the rest would call back for each element that lives elsewhere.
pub fn is_bulk_method(method: &Method) -> bool {
    const NAMES: [&[u8]; 6] = [b"fill", b"sort", b"parallelSort", b"binarySearch", b"hashCode", b"toString"];
    let takes_array = method.is_static() && method.is_public() && method.descriptor().starts_with(b"([");
    ARRAYS.if_loaded() == Some(method.class())
        && takes_array
        && NAMES.contains(&method.name())
        && (method.name() == b"fill" || !method.descriptor().starts_with(b"([L"))
}

/// Has the runtime bring those methods to the proxy, before the first remote array.
pub fn offer_bulk_methods(thread: &mut Thread) -> Result<()> {
    static ARE_OFFERED: AtomicBool = AtomicBool::new(false);
    if !ARE_OFFERED.load(Relaxed) {
        let methods = ARRAYS.initialized(thread)?.methods.iter().filter(|method| is_bulk_method(method));
        thread.offer_to_hooks(&methods.collect::<Vec<_>>());
        ARE_OFFERED.store(true, Relaxed);
    }
    Ok(())
}

/// Does `part` for each run of `copy` that one message can carry.
fn in_runs(thread: &mut Thread, copy: ArrayCopy, part: impl Fn(&mut Thread, ArrayCopy) -> Result<()>) -> Result<()> {
    let longest = match copy.source.obj(thread).element_type().expect("it is an array") {
        BasicType::Object => RUN_REFERENCES,
        primitive => RUN_BYTES / primitive.size(),
    };
    (0..copy.count).step_by(longest).try_for_each(|offset| {
        let (from, to, count) = (copy.from + offset, copy.to + offset, longest.min(copy.count - offset));
        thread.scope(|thread| part(thread, ArrayCopy { from, to, count, ..copy }))
    })
}

/// Copies from the array at `source` to a plain one.
pub fn read_remotely(thread: &mut Thread, source: &Route, copy: ArrayCopy) -> Result<()> {
    in_runs(thread, copy, |thread, ArrayCopy { from, target, to, count, .. }| {
        let operation = Operation::On(source.id, Action::Read(from as u32, count as u32));
        exchange(thread, &source.link, operation, &Cargo::default(), program_loader, |thread, values, bulk| {
            store_elements(thread, &source.link, (target, to, count), values, bulk)
        })
    })
}

/// Copies from a plain array to the one at `target`.
pub fn write_remotely(thread: &mut Thread, target: &Route, copy: ArrayCopy) -> Result<()> {
    in_runs(thread, copy, |thread, ArrayCopy { source, from, to, count, .. }| {
        let operation = Operation::On(target.id, Action::Write(to as u32, count as u32));
        let cargo = Cargo::of_elements(thread, source, from..from + count);
        exchange(thread, &target.link, operation, &cargo, program_loader, |_, _, _| Ok(()))
    })
}
