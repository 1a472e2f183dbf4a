//! When a kernel would see, or leave, other elements than the loop.
//!
//! A kernel does each access for all its lanes before the next. That swaps two accesses to one element only if the
//! later in the body reaches it in an earlier turn of the same vector: if it is ahead, by less than a vector.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use crate::build::{Builder, Test};
use crate::ir::{Action, Cond, Kernel, Place, Stream, Value};

/// An element that the loop reads in every turn, and the kernel only once.
pub struct FixedLoad {
    pub address: Value,
    pub stored: BasicType,
}

/// Tests, any of which forbids running the kernel for `turns`. `None` if it could never run.
pub fn hazards(
    build: &mut Builder<'_, '_>,
    kernel: &Kernel,
    inputs: &[Value],
    fixed_loads: &[FixedLoad],
    turns: Value,
) -> Option<Vec<Test>> {
    let accesses = kernel.lines.iter().filter_map(|line| match line.action {
        Action::Load(stream) => Some((stream, false)),
        Action::Store(stream) => Some((stream, true)),
        _ => None,
    });
    let (accesses, mut tests): (Vec<(Stream, bool)>, Vec<Test>) = (accesses.collect(), Vec::new());
    for (position, &(stream, is_store)) in accesses.iter().enumerate() {
        let (size, place) = (stream.stored.size() as i64, Place::elements(stream.stored));
        // Whether a place is ahead of the stream's start by at least `least` bytes, and by fewer than `bytes` more.
        let mut add_test = |build: &mut Builder<'_, '_>, place: (Value, i32), least: i32, bytes: Value| {
            let start = (inputs[stream.pointer], stream.offset);
            let [low, high] = if kernel.descends { [place, start] } else { [start, place] };
            let apart = build.binary(BinaryOp::Sub, high.0, low.0);
            let apart = build.binary_with(BinaryOp::Add, apart, (high.1 - low.1 - least).into());
            let test = Test::new(Cond::Below, apart, bytes);
            match build.simplify(test) {
                Err(true) => return None,
                Ok(_) if !tests.contains(&test) => tests.push(test),
                _ => {}
            }
            Some(())
        };
        for &(later, is_later_store) in &accesses[position + 1..] {
            if Place::elements(later.stored) == place && (is_store || is_later_store) {
                let bytes = build.integer(Kind::Long, kernel.lanes as i64 * size - 1);
                add_test(build, (inputs[later.pointer], later.offset), 1, bytes)?;
            }
        }
        for fixed in fixed_loads.iter().filter(|fixed| is_store && Place::elements(fixed.stored) == place) {
            let bytes = build.binary_with(BinaryOp::Mul, turns, size);
            add_test(build, (fixed.address, 0), 0, bytes)?;
        }
    }
    Some(tests)
}
