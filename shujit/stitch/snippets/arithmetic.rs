//! Arithmetic, conversions and comparisons.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use crate::cache::twin;
use crate::op::{Flags, Function, Source, Width};
use crate::operands::{Operand, integral, is_floating};
use crate::snippet::{Gpr, RAX, RBX, RCX, RDI, RSI, Snippet};

pub fn binary(snippet: &mut Snippet, kind: Kind, operator: BinaryOp, source: Source) {
    match operator {
        BinaryOp::Rem if is_floating(kind) => floating_remainder(snippet, kind, source),
        _ if is_floating(kind) => floating_binary(snippet, kind, operator, source),
        BinaryOp::Div | BinaryOp::Rem => divide(snippet, kind, operator == BinaryOp::Rem, source),
        _ if operator.is_shift() => shift(snippet, kind, operator, source),
        _ => {
            let right = snippet.take_operand(kind, source);
            let left = snippet.pop();
            match operator {
                BinaryOp::Add => asm_with!(snippet, kind => add left, right),
                BinaryOp::Sub => asm_with!(snippet, kind => sub left, right),
                BinaryOp::And => asm_with!(snippet, kind => and left, right),
                BinaryOp::Or => asm_with!(snippet, kind => or left, right),
                BinaryOp::Xor => asm_with!(snippet, kind => xor left, right),
                _ => multiply(snippet, kind, left, right),
            }
            snippet.push(left);
        }
    }
}

fn multiply(snippet: &mut Snippet, kind: Kind, left: Gpr, right: Operand) {
    match right {
        Operand::Register(right) => asm!(snippet, kind => imul Rq(left), Rq(right)),
        Operand::Memory(place) => asm_at!(snippet, kind => (imul Rq(left),) place),
        Operand::Immediate(Width::Byte, value) => asm!(snippet, kind => imul Rq(left), Rq(left), BYTE value as i8),
        Operand::Immediate(Width::Word, value) => asm!(snippet, kind => imul Rq(left), Rq(left), value),
    }
}

/// The processor masks the count as Java does.
fn shift(snippet: &mut Snippet, kind: Kind, operator: BinaryOp, source: Source) {
    if !source.is_constant() {
        snippet.take_into(RCX, Kind::Int, source);
    }
    let (value, count) = (snippet.pop(), snippet.byte(0));
    match (operator, source.is_constant()) {
        (BinaryOp::Shl, true) => asm!(snippet, kind => shl Rq(value), count),
        (BinaryOp::Shr, true) => asm!(snippet, kind => sar Rq(value), count),
        (_, true) => asm!(snippet, kind => shr Rq(value), count),
        (BinaryOp::Shl, false) => asm!(snippet, kind => shl Rq(value), cl),
        (BinaryOp::Shr, false) => asm!(snippet, kind => sar Rq(value), cl),
        (_, false) => asm!(snippet, kind => shr Rq(value), cl),
    }
    snippet.push(value);
}

fn divide(snippet: &mut Snippet, kind: Kind, is_remainder: bool, source: Source) {
    snippet.take_into(RCX, kind, source);
    let value = snippet.pop();
    let usual = |snippet: &mut Snippet| {
        let exchange = |snippet: &mut Snippet| (value == RBX).then(|| asm!(snippet; xchg rax, rbx));
        exchange(snippet);
        asm!(snippet, kind => cqo);
        asm!(snippet, kind => idiv rcx);
        if is_remainder {
            asm!(snippet, kind => mov rax, rdx);
        }
        exchange(snippet);
    };
    // The processor faults on 0, and on the least value over -1, which Java wraps.
    let by_zero_or_minus_one = |snippet: &mut Snippet| {
        snippet.unless(Flags::Below, |snippet| call!(snippet, Service::DivisionByZero));
        if is_remainder { asm!(snippet; xor Rd(value), Rd(value)) } else { asm!(snippet, kind => neg Rq(value)) }
    };
    if source.is_constant() {
        usual(snippet);
    } else {
        asm!(snippet, kind => lea rdx, [rcx + 1]);
        asm!(snippet, kind => cmp rdx, DWORD 1);
        snippet.shorten_immediate();
        snippet.slow_if(Flags::BelowOrEqual, by_zero_or_minus_one, usual);
    }
    snippet.push(value);
}

fn floating_binary(snippet: &mut Snippet, kind: Kind, operator: BinaryOp, source: Source) {
    let right = twin(snippet.take_floating(kind, source));
    let left = snippet.pop_floating();
    match operator {
        BinaryOp::Add => asm!(snippet, kind => addsd Rx(twin(left)), Rx(right)),
        BinaryOp::Sub => asm!(snippet, kind => subsd Rx(twin(left)), Rx(right)),
        BinaryOp::Mul => asm!(snippet, kind => mulsd Rx(twin(left)), Rx(right)),
        _ => asm!(snippet, kind => divsd Rx(twin(left)), Rx(right)),
    }
    snippet.push_floating(left);
}

fn floating_remainder(snippet: &mut Snippet, kind: Kind, source: Source) {
    snippet.take_into(RSI, kind, source);
    snippet.pop_into(RDI);
    snippet.spill();
    asm!(snippet; mov edx, kind.is_wide().into());
    asm!(snippet; mov rax, QWORD snippet.wide(1));
    asm!(snippet; mov rbx, rsp);
    asm!(snippet; and rsp, BYTE -16);
    asm!(snippet; call rax);
    asm!(snippet; mov rsp, rbx);
    snippet.push(RAX);
}

fn sign_bit(kind: Kind) -> i8 {
    if kind.is_wide() { 63 } else { 31 }
}

pub fn negate(snippet: &mut Snippet, kind: Kind) {
    let value = snippet.pop();
    if is_floating(kind) {
        asm!(snippet, integral(kind) => btc Rq(value), BYTE sign_bit(kind));
    } else {
        asm!(snippet, kind => neg Rq(value));
    }
    snippet.push(value);
}

pub fn convert(snippet: &mut Snippet, from: Kind, to: BasicType) {
    let result = to.kind().expect("it is a number");
    let value = if is_floating(from) { snippet.pop_floating() } else { snippet.pop() };
    let vector = twin(value);
    match (from, result) {
        (Kind::Int, Kind::Int) => snippet.narrow(to, value),
        (Kind::Int, Kind::Long) => asm!(snippet; movsxd Rq(value), Rd(value)),
        (Kind::Long, Kind::Int) => asm!(snippet; mov Rd(value), Rd(value)),
        (Kind::Int | Kind::Long, _) => {
            asm!(snippet; xorps Rx(vector), Rx(vector));
            if result.is_wide() {
                asm!(snippet, from => cvtsi2sd Rx(vector), Rq(value));
            } else {
                asm!(snippet, from => cvtsi2ss Rx(vector), Rq(value));
            }
        }
        (_, Kind::Double) => asm!(snippet; cvtss2sd Rx(vector), Rx(vector)),
        (_, Kind::Float) => {
            // Converting in place would leave the double's upper half.
            asm!(snippet; xorps xmm2, xmm2);
            asm!(snippet; cvtsd2ss xmm2, Rx(vector));
            asm!(snippet; movaps Rx(vector), xmm2);
        }
        _ => truncate(snippet, from, result, value),
    }
    if is_floating(result) { snippet.push_floating(value) } else { snippet.push(value) }
}

/// The processor gives the least value for whatever does not fit. Java saturates, and makes NaN 0.
fn truncate(snippet: &mut Snippet, from: Kind, to: Kind, value: Gpr) {
    if from.is_wide() {
        asm!(snippet, to => cvttsd2si Rq(value), Rx(twin(value)));
    } else {
        asm!(snippet, to => cvttss2si Rq(value), Rx(twin(value)));
    }
    let saturate = |snippet: &mut Snippet| {
        asm!(snippet; xorps xmm2, xmm2);
        asm!(snippet, from => ucomisd Rx(twin(value)), xmm2);
        snippet.unless(Flags::BelowOrEqual, |snippet| asm!(snippet, to => not Rq(value)));
        snippet.unless(Flags::NoParity, |snippet| asm!(snippet; xor Rd(value), Rd(value)));
    };
    asm!(snippet, to => cmp Rq(value), DWORD 1);
    snippet.shorten_immediate();
    snippet.slow_if(Flags::Overflow, saturate, |_| {});
}

pub fn apply(snippet: &mut Snippet, function: Function, kind: Kind) {
    if function == Function::SquareRoot {
        let value = snippet.pop_floating();
        asm!(snippet; sqrtsd Rx(twin(value)), Rx(twin(value)));
        return snippet.push_floating(value);
    }
    if function != Function::Absolute {
        snippet.pop_into(RCX);
    }
    let value = snippet.pop();
    match function {
        Function::Absolute if is_floating(kind) => asm!(snippet, integral(kind) => btr Rq(value), BYTE sign_bit(kind)),
        Function::Absolute => {
            asm!(snippet, kind => mov rcx, Rq(value));
            asm!(snippet, kind => neg rcx);
            asm!(snippet, kind => cmovns Rq(value), rcx);
        }
        Function::RotateLeft => asm!(snippet, kind => rol Rq(value), cl),
        Function::RotateRight => asm!(snippet, kind => ror Rq(value), cl),
        _ => {
            asm!(snippet, kind => cmp Rq(value), rcx);
            if function == Function::Minimum {
                asm!(snippet, kind => cmovg Rq(value), rcx);
            } else {
                asm!(snippet, kind => cmovl Rq(value), rcx);
            }
        }
    }
    snippet.push(value);
}

/// Floating values set the flags as unsigned ones do, and NaN counts as below and equal.
pub fn compare(snippet: &mut Snippet, kind: Kind, is_reversed: bool, source: Source) {
    if is_floating(kind) {
        let right = twin(snippet.take_floating(kind, source));
        let left = twin(snippet.pop_floating());
        let (first, second) = if is_reversed { (right, left) } else { (left, right) };
        asm!(snippet, kind => ucomisd Rx(first), Rx(second));
    } else {
        let right = snippet.take_operand(kind, source);
        let left = snippet.pop();
        asm_with!(snippet, kind => cmp left, right);
    }
}

pub fn test(snippet: &mut Snippet, source: Source) {
    if let Some(place) = snippet.place_of(source) {
        asm_at!(snippet, Kind::Int => (cmp DWORD) place, DWORD 0);
        snippet.shorten_immediate();
    } else {
        let value = snippet.take(Kind::Int, source);
        asm!(snippet; test Rd(value), Rd(value));
    }
}

pub fn order(snippet: &mut Snippet, kind: Kind, is_reversed: bool) {
    let result = snippet.fresh();
    let (above, below) = if is_reversed { (RCX, result) } else { (result, RCX) };
    if is_floating(kind) {
        asm!(snippet; seta Rb(above));
        asm!(snippet; setb Rb(below));
    } else {
        asm!(snippet; setg Rb(above));
        asm!(snippet; setl Rb(below));
    }
    asm!(snippet; sub Rb(result), cl);
    snippet.narrow(BasicType::Byte, result);
    snippet.push(result);
}

pub fn push_equal(snippet: &mut Snippet) {
    let result = snippet.fresh();
    asm!(snippet; sete cl);
    asm!(snippet; movzx Rd(result), cl);
    snippet.push(result);
}
