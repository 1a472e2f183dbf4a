//! The snippets that compute and move values, against the functions that the interpreter uses.

use jvm_classfile::{BasicType, BinaryOp, Kind, Shuffle};
use jvm_runtime::{Primitive, arithmetic};
use shujit_x64::float_remainder;

use super::bare_vm::with_vm;
use super::bench::{FAR_LOCAL, NEAR_LOCAL, Trial, Typed, expect, expect_fused};
use crate::frame::Frame;
use crate::table::{Finite, Function, Op, Source, State, Width};

const NUMBERS: [Kind; 4] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];

pub fn edge_values(kind: Kind) -> Vec<Typed> {
    let reals = [0.0, -0.0, 1.5, -7.25, 3e9, -3e9, 1e19, -1e19, f64::INFINITY, f64::NAN];
    let bits = match kind {
        Kind::Int => [0, 1, -1, 2, 7, -33, 200, 70_001, i32::MAX, i32::MIN].map(i32::to_slot),
        Kind::Long => [0, 1, -1, 7, -65, 70_001, 1 << 31, -5 << 40, i64::MAX, i64::MIN].map(i64::to_slot),
        Kind::Float => reals.map(|real| (real as f32).to_slot()),
        _ => reals.map(f64::to_slot),
    };
    bits.map(|bits| (kind, bits)).into()
}

fn pairs(left: Kind, right: Kind) -> Vec<[Typed; 2]> {
    edge_values(left)
        .into_iter()
        .flat_map(|left| edge_values(right).into_iter().map(move |right| [left, right]))
        .collect()
}

#[test]
fn every_transition_keeps_the_stack() {
    with_vm(|thread, _| State::ALL.iter().for_each(|&state| expect(thread, &[Op::Become(state)], [0; 3], &[], &[])));
}

#[test]
fn operators_agree_with_the_interpreter() {
    let all = NUMBERS.iter().flat_map(|&kind| BinaryOp::ALL.iter().map(move |&operator| (kind, operator)));
    with_vm(|thread, _| {
        for (kind, operator) in
            all.filter(|&(kind, operator)| Op::Binary(kind, operator, Source::Stack).row(State::EMPTY).is_some())
        {
            for operands @ [(_, left), (_, right)] in pairs(kind, if operator.is_shift() { Kind::Int } else { kind }) {
                let Some(expected) = arithmetic::binary(kind, operator, left, right) else { continue };
                let is_minus_one = right == u64::MAX || (kind, right) == (Kind::Int, u32::MAX.into());
                let may_be_constant = !(is_minus_one && matches!(operator, BinaryOp::Div | BinaryOp::Rem));
                let sources = if may_be_constant { Source::ALL } else { &[Source::Stack, Source::NearLocal] };
                let remainder = float_remainder as *const () as i64;
                Trial { operands: &operands, sources, results: 1 }.run(
                    thread,
                    |code, source, argument| {
                        code.add_with(Op::Binary(kind, operator, source), [argument, remainder, 0])
                    },
                    |_, results, way| assert_eq!(results, [expected], "{operator:?} of {operands:x?}, {way:?}"),
                );
            }
        }
    });
}

#[test]
fn negations_and_conversions_agree_with_the_interpreter() {
    with_vm(|thread, _| {
        for operand @ (kind, bits) in NUMBERS.into_iter().flat_map(edge_values) {
            expect(thread, &[Op::Negate(kind)], [0; 3], &[operand], &[arithmetic::negate(kind, bits)]);
            for &to in BasicType::ALL.iter().filter(|&&to| Op::Convert(kind, to).row(State::EMPTY).is_some()) {
                expect(thread, &[Op::Convert(kind, to)], [0; 3], &[operand], &[arithmetic::convert(kind, to, bits)]);
            }
        }
    });
}

#[test]
fn comparisons_agree_with_the_interpreter() {
    with_vm(|thread, _| {
        for (kind, if_nan) in
            [(Kind::Long, -1), (Kind::Float, -1), (Kind::Float, 1), (Kind::Double, -1), (Kind::Double, 1)]
        {
            for operands @ [(_, left), (_, right)] in pairs(kind, kind) {
                let expected = arithmetic::compare(kind, if_nan, left, right);
                Trial { operands: &operands, sources: Source::ALL, results: 1 }.run(
                    thread,
                    |code, source, argument| {
                        code.add_with(Op::Compare(kind, if_nan > 0, source), [argument, 0, 0]);
                        code.add(Op::Order(kind, if_nan > 0));
                    },
                    |_, results, way| assert_eq!(results, [expected], "{operands:x?}, {way:?}"),
                );
            }
        }
        for operands @ [(_, left), (_, right)] in pairs(Kind::Int, Kind::Int) {
            for (count, other) in [(1, 0), (2, left)] {
                let test = |source| if count == 1 { Op::Test(source) } else { Op::Compare(Kind::Int, false, source) };
                Trial { operands: &operands[2 - count..], sources: Source::ALL, results: 1 }.run(
                    thread,
                    |code, source, argument| {
                        code.add_with(test(source), [argument, 0, 0]);
                        code.add(Op::PushEqual);
                    },
                    |_, results, way| assert_eq!(results, [(other == right).into()], "{operands:x?}, {way:?}"),
                );
            }
        }
    });
}

#[test]
fn library_functions_agree_with_their_definitions() {
    macro_rules! integers {
        ($thread:ident, $kind:expr, $type:ty) => {
            for operands @ [(_, left), (_, right)] in pairs($kind, $kind) {
                let (left, right) = (<$type>::from_slot(left), <$type>::from_slot(right));
                for (function, count, expected) in [
                    (Function::Absolute, 1, left.wrapping_abs()),
                    (Function::Minimum, 2, left.min(right)),
                    (Function::Maximum, 2, left.max(right)),
                    (Function::RotateLeft, 2, left.rotate_left(right as u32)),
                    (Function::RotateRight, 2, left.rotate_right(right as u32)),
                ] {
                    expect($thread, &[Op::Apply(function, $kind)], [0; 3], &operands[..count], &[expected.to_slot()]);
                }
            }
        };
    }
    with_vm(|thread, _| {
        integers!(thread, Kind::Int, i32);
        integers!(thread, Kind::Long, i64);
        for operand @ (kind, bits) in edge_values(Kind::Double) {
            let value = f64::from_bits(bits);
            expect(thread, &[Op::Apply(Function::SquareRoot, kind)], [0; 3], &[operand], &[value.sqrt().to_slot()]);
            expect(thread, &[Op::Apply(Function::Absolute, kind)], [0; 3], &[operand], &[value.abs().to_slot()]);
        }
    });
}

#[test]
fn locals_keep_what_is_stored() {
    with_vm(|thread, _| {
        for operand @ (kind, bits) in NUMBERS.into_iter().flat_map(edge_values) {
            for (slot, width, local) in
                [(NEAR_LOCAL + 1, Width::Byte, Source::NearLocal), (FAR_LOCAL - 1, Width::Word, Source::FarLocal)]
            {
                let (offset, amount) = (Frame::offset(slot) as i64, if width == Width::Byte { -3 } else { 30_000 });
                let expected = if kind == Kind::Int { (bits as u32).wrapping_add(amount as u32).into() } else { bits };
                Trial { operands: &[operand], sources: Source::ALL, results: 1 }.run(
                    thread,
                    |code, source, argument| {
                        code.add_with(Op::Store(kind, source, width), [argument, offset, 0]);
                        if kind == Kind::Int {
                            code.add_with(Op::Increment(width, Width::of(amount)), [offset, amount, 0]);
                        }
                        code.add_with(Op::Push(kind, local), [offset, 0, 0]);
                    },
                    |_, results, way| assert_eq!(results, [expected], "{operand:x?}, {way:?}"),
                );
            }
            let push = |source| {
                if source == Source::Stack { Op::Apply(Function::Identity, kind) } else { Op::Push(kind, source) }
            };
            expect_fused(thread, push, 0, &[operand], &[bits]);
        }
    });
}

#[test]
fn shuffles_agree_with_the_verifier() {
    let operands = [1, 2, 3, 4].map(|bits| (Kind::Int, bits));
    with_vm(|thread, _| {
        for (shuffle, op) in [
            (Shuffle::Pop, Op::Drop),
            (Shuffle::Dup, Op::Duplicate(false)),
            (Shuffle::Dup2, Op::Duplicate(true)),
            (Shuffle::DupX1, Op::Tuck(false, false)),
            (Shuffle::DupX2, Op::Tuck(false, true)),
            (Shuffle::Dup2X1, Op::Tuck(true, false)),
            (Shuffle::Dup2X2, Op::Tuck(true, true)),
            (Shuffle::Swap, Op::Swap),
        ] {
            let mut expected = operands.map(|(_, bits)| bits).to_vec();
            shuffle.apply(&mut expected, |_| false).unwrap();
            expect(thread, &[op], [0; 3], &operands, &expected);
        }
    });
}
