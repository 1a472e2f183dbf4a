//! Operations on many elements of a remote array, each as one message.

use jvm_classfile::BasicType;
use jvm_runtime::hooks::ArrayCopy;
use jvm_runtime::{Result, Thread};

use super::exchange::exchange;
use crate::tables::Route;
use crate::values::{Cargo, program_loader, store_elements};
use crate::wire::{Action, MAX_FRAME_BYTES, Operation};

/// A longer run takes several messages.
const RUN_BYTES: usize = MAX_FRAME_BYTES / 2;
const RUN_REFERENCES: usize = 1 << 16;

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
