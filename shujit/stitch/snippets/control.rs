//! Frames, calls, polls and switches.

use jvm_abi::ThreadContext;
use jvm_classfile::{BasicType, Kind};

use crate::op::{Flags, Passing, Source, Width};
use crate::operands::Operand;
use crate::row::Filling;
use crate::snippet::{Gpr, R8, R9, R10, RAX, RCX, RDI, RDX, RSI, Reference, Snippet};
use crate::state::State;

const STACK_LIMIT: i8 = ThreadContext::STACK_LIMIT as i8;
const ARGUMENT_REGISTERS: [Gpr; 6] = [RDI, RSI, RDX, RCX, R8, R9];

pub fn enter(snippet: &mut Snippet) {
    asm!(snippet; push rbp);
    asm!(snippet; mov rbp, rsp);
}

pub fn parameter(snippet: &mut Snippet, passing: Passing) {
    match ARGUMENT_REGISTERS.get(passing as usize) {
        Some(&register) => asm!(snippet; push Rq(register)),
        None => asm!(snippet; push QWORD [r15 + snippet.word(0)]),
    }
}

pub fn reserve(snippet: &mut Snippet, bytes: Width) {
    match bytes {
        Width::Byte => asm!(snippet; sub rsp, BYTE snippet.byte(0)),
        Width::Word => asm!(snippet; sub rsp, snippet.word(0)),
    }
}

pub fn reset_stack(snippet: &mut Snippet) {
    asm!(snippet; lea rsp, [rbp + snippet.word(0)]);
}

pub fn test_limit(snippet: &mut Snippet) {
    snippet.spill();
    asm!(snippet; cmp rsp, [BYTE r15 + STACK_LIMIT]);
}

pub fn poll(snippet: &mut Snippet) {
    test_limit(snippet);
    snippet.slow_if(Flags::Below, |snippet| call!(snippet, Service::Poll), |_| {});
}

pub fn poll_for(snippet: &mut Snippet) {
    snippet.spill();
    asm!(snippet; lea rdi, [rbp + snippet.word(0)]);
    asm!(snippet; cmp rdi, [BYTE r15 + STACK_LIMIT]);
    snippet.unless(Flags::AboveOrEqual, |snippet| call!(snippet, Service::PollFor));
}

/// Pushes as many slots as `counter` says, from `rdi` on.
fn copy_slots(snippet: &mut Snippet, counter: Gpr) {
    let copy_one = |snippet: &mut Snippet| {
        asm!(snippet; push QWORD [rdi]);
        asm!(snippet; add rdi, BYTE 8);
        asm!(snippet; dec Rd(counter));
    };
    asm!(snippet; test Rd(counter), Rd(counter));
    snippet.unless(Flags::Equal, |snippet| snippet.repeat(copy_one, Flags::NotEqual));
}

pub fn copy_locals(snippet: &mut Snippet) {
    asm!(snippet; mov ecx, snippet.word(0));
    copy_slots(snippet, RCX);
}

pub fn copy_operands(snippet: &mut Snippet) {
    copy_slots(snippet, RSI);
}

/// It changes no other argument's register.
pub fn argument(snippet: &mut Snippet, passing: Passing, kind: Kind, source: Source) {
    if let Some(&register) = ARGUMENT_REGISTERS.get(passing as usize) {
        snippet.take_into(register, kind, source);
    } else {
        snippet.take_into(R10, kind, source);
        asm!(snippet; mov [r15 + snippet.word(1)], r10);
    }
}

pub fn check_receiver(snippet: &mut Snippet) {
    asm!(snippet; cmp eax, [rdi * 8]);
}

fn finish_call(snippet: &mut Snippet, has_result: bool) {
    asm!(snippet; call QWORD [rax]);
    if has_result {
        snippet.cached = State::RESULT.homes().into();
    }
}

pub fn call_method(snippet: &mut Snippet, has_result: bool) {
    snippet.spill();
    asm!(snippet; mov eax, snippet.word(0));
    finish_call(snippet, has_result);
}

/// The sequence that `InlineCache` asks for.
pub fn call_cached(snippet: &mut Snippet, has_result: bool) {
    snippet.spill();
    asm!(snippet; mov eax, snippet.word(0));
    asm!(snippet; mov ebx, [rdi * 8]);
    asm!(snippet; cmp ebx, [BYTE rax + snippet.byte(1)]);
    asm!(snippet; cmove eax, [BYTE rax + snippet.byte(2)]);
    finish_call(snippet, has_result);
}

pub fn leave(snippet: &mut Snippet, result: BasicType, source: Source) {
    if let Some(kind) = result.kind() {
        snippet.take_into(RAX, kind, source);
        snippet.narrow(result, RAX);
    }
    asm!(snippet; leave);
    asm!(snippet; ret);
    snippet.cached.clear();
}

pub fn throw(snippet: &mut Snippet, source: Source) {
    snippet.take_into(RDI, Kind::Ref, source);
    call!(snippet, Service::Throw);
    snippet.cached.clear();
}

pub fn call_address(snippet: &mut Snippet) {
    asm!(snippet; call 0);
    snippet.refer(Reference::Filled(Filling::Address(0)));
}

pub fn jump_address(snippet: &mut Snippet) {
    snippet.branch(Flags::Always, Width::Word);
    snippet.refer(Reference::Filled(Filling::Address(0)));
}

pub fn compare_key(snippet: &mut Snippet, key: Width) {
    let case = Operand::Immediate(key, snippet.word(0));
    asm_with!(snippet, Kind::Int => cmp RCX, case);
}

pub fn shift_key(snippet: &mut Snippet) {
    asm!(snippet; sub ecx, snippet.word(0));
}

pub fn jump_by_key(snippet: &mut Snippet) {
    asm!(snippet; mov ecx, [rcx * 4 + snippet.word(0)]);
    asm!(snippet; jmp rcx);
}

pub fn spill_under_return(snippet: &mut Snippet) {
    asm!(snippet; pop r11);
    snippet.spill();
    asm!(snippet; push r11);
}

pub fn resume(snippet: &mut Snippet) {
    asm!(snippet; jmp r10);
}
