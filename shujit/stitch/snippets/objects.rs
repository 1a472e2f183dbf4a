//! Fields, arrays, allocation, casts and monitors. The first access through a null reference traps.
//!
//! Whenever a snippet traps or calls out, memory holds the first of the instruction's operands, or all, and
//! nothing else: that is what the collector's map describes. One that goes on after a collection caches none.

use std::mem::offset_of;

use jvm_abi::{ClassHeader, ThreadContext};
use jvm_classfile::{BasicType, Kind};
use jvm_heap::layout::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE, CLASS_OFFSET, LENGTH_OFFSET, OBJECT_ALIGNMENT, REF_SHIFT};

use crate::control::check_receiver;
use crate::hooked::{ElementAccess, access_element};
use crate::op::{Flags, Source};
use crate::operands::{Place, Stored, is_floating};
use crate::snippet::{Gpr, RAX, RDI, RSI, Snippet};
use crate::state::Home;

const CLASS: i32 = CLASS_OFFSET as i32;
const LENGTH: i8 = LENGTH_OFFSET as i8;
const DEPTH: i32 = offset_of!(ClassHeader, depth) as i32;
const SHIFT: i8 = REF_SHIFT as i8;
const TLAB_TOP: i8 = ThreadContext::TLAB_TOP as i8;
const TLAB_END: i8 = ThreadContext::TLAB_END as i8;

/// Stores into an object, with the collector's barrier. A constant reference is null, and needs none.
fn store_in_heap(snippet: &mut Snippet, content: BasicType, place: Place, value: Stored) {
    snippet.store(content, place, value);
    if let (BasicType::Object, Stored::Register(_)) = (content, value) {
        asm_at!(snippet, Kind::Long => (lea rcx,) place);
        asm!(snippet; shr rcx, CARD_SHIFT as i8);
        asm!(snippet; mov BYTE [rcx + CARD_TABLE as i32], CARD_DIRTY as i8);
    }
}

pub fn get_field(snippet: &mut Snippet, content: BasicType, source: Source) {
    let object = snippet.take_cached(Kind::Ref, source);
    snippet.push_loaded(object, content, Place::Field(object, snippet.word(1)));
}

pub fn put_field(snippet: &mut Snippet, content: BasicType, source: Source) {
    let value = snippet.take_stored(content, source);
    let object = snippet.pop();
    store_in_heap(snippet, content, Place::Field(object, snippet.word(1)), value);
}

pub fn get_static(snippet: &mut Snippet, content: BasicType) {
    let register = snippet.fresh();
    snippet.push_loaded(register, content, Place::Absolute(snippet.word(0)));
}

/// Static fields are roots, and need no barrier.
pub fn put_static(snippet: &mut Snippet, content: BasicType, source: Source) {
    let value = snippet.take_stored(content, source);
    snippet.store(content, Place::Absolute(snippet.word(1)), value);
}

/// A locked instruction is quicker than `mfence`. Below the stack, it waits for no other access.
pub fn fence(snippet: &mut Snippet) {
    asm!(snippet; lock add DWORD [rsp - 64], DWORD 0);
    snippet.shorten_immediate();
}

pub fn array_length(snippet: &mut Snippet, source: Source) {
    let array = snippet.take_cached(Kind::Ref, source);
    snippet.push_loaded(array, BasicType::Int, Place::Field(array, LENGTH.into()));
}

/// Turns `array` into its address, and runs `in_bounds` if `index` is. No index is in a hooked array's bounds.
fn check_bounds(
    snippet: &mut Snippet,
    array: Gpr,
    index: Gpr,
    access: ElementAccess,
    in_bounds: impl FnOnce(&mut Snippet),
) {
    asm!(snippet; shl Rq(array), SHIFT);
    // Comparing without sign also rejects negative indices.
    asm!(snippet; cmp Rd(index), [BYTE Rq(array) + LENGTH]);
    snippet.slow_if(Flags::AboveOrEqual, |snippet| access_element(snippet, array, index, access), in_bounds);
}

pub fn array_load(snippet: &mut Snippet, element: BasicType, source: Source) {
    let index = snippet.take(Kind::Int, source);
    let array = snippet.pop();
    let access = ElementAccess::Load(Home::of(array, element.kind().is_some_and(is_floating)));
    check_bounds(snippet, array, index, access, |snippet| {
        snippet.push_loaded(array, element, Place::Element(array, index, element.size()));
    });
}

pub fn array_store(snippet: &mut Snippet, element: BasicType, source: Source) {
    let value = snippet.take_stored(element, source);
    let index = snippet.pop();
    let array = snippet.pop();
    let store = |snippet: &mut Snippet| store_element(snippet, element, array, index, value);
    check_bounds(snippet, array, index, ElementAccess::Store(value), store);
}

fn store_element(snippet: &mut Snippet, element: BasicType, array: Gpr, index: Gpr, value: Stored) {
    match (element, value) {
        (BasicType::Object, Stored::Register(value)) => check_store(snippet, array, value),
        (BasicType::Boolean, Stored::Register(value)) => {
            asm!(snippet; mov esi, Rd(value));
            asm!(snippet; and esi, BYTE 1);
            asm!(snippet; cmp DWORD [BYTE Rq(array) + CLASS as i8], snippet.word(1));
            asm!(snippet; cmove Rd(value), esi);
        }
        _ => {}
    }
    let content = if element == BasicType::Boolean { BasicType::Byte } else { element };
    store_in_heap(snippet, content, Place::Element(array, index, element.size()), value);
}

/// Null, an instance of exactly the component class, and any value for an `Object[]` pass without a call.
fn check_store(snippet: &mut Snippet, array: Gpr, value: Gpr) {
    asm!(snippet; mov r11d, [BYTE Rq(array) + CLASS as i8]);
    asm!(snippet; mov r11d, [BYTE r11 + ClassHeader::COMPONENT as i8]);
    asm!(snippet; cmp DWORD [BYTE r11 + DEPTH as i8], DWORD 0);
    snippet.shorten_immediate();
    let takes_any = snippet.skip(Flags::Equal);
    asm!(snippet; test Rd(value), Rd(value));
    let is_null = snippet.skip(Flags::Equal);
    asm!(snippet; mov r10d, [Rq(value) * 8 + CLASS]);
    asm!(snippet; cmp r10d, r11d);
    snippet.unless(Flags::Equal, |snippet| {
        call!(snippet, Stub::IsSubtype);
        snippet.fail_if(Flags::NotEqual, |snippet| {
            asm!(snippet; mov edi, Rd(value));
            call!(snippet, Service::ArrayStore);
        });
    });
    snippet.land(takes_any);
    snippet.land(is_null);
}

/// Pushes the object that starts at `rax` and ends at `rcx`, if the thread's buffer has room, or else calls out.
fn allocate(snippet: &mut Snippet, class: i32, is_array: bool) {
    let call_out = |snippet: &mut Snippet| {
        asm!(snippet; mov edi, class);
        if is_array { call!(snippet, Service::NewArray) } else { call!(snippet, Service::NewInstance) }
    };
    let bump = |snippet: &mut Snippet| {
        asm!(snippet; mov [BYTE r15 + TLAB_TOP], rcx);
        asm!(snippet; mov DWORD [BYTE rax + CLASS as i8], class);
        if is_array {
            asm!(snippet; mov [BYTE rax + LENGTH], esi);
        }
        asm!(snippet; shr rax, SHIFT);
    };
    asm!(snippet; cmp rcx, [BYTE r15 + TLAB_END]);
    snippet.slow_if(Flags::Above, call_out, bump);
    snippet.push(RAX);
}

pub fn new_instance(snippet: &mut Snippet) {
    snippet.spill();
    asm!(snippet; mov rax, [BYTE r15 + TLAB_TOP]);
    asm!(snippet; lea rcx, [rax + snippet.word(1)]);
    allocate(snippet, snippet.word(0), false);
}

/// A negative length counts as a huge one, which no buffer has room for.
pub fn new_array(snippet: &mut Snippet, element: BasicType, source: Source) {
    const ALIGNMENT: i8 = OBJECT_ALIGNMENT as i8;
    snippet.take_into(RSI, Kind::Int, source);
    snippet.spill();
    asm!(snippet; mov rax, [BYTE r15 + TLAB_TOP]);
    asm_at!(snippet, Kind::Long => (lea rcx,) Place::Element(RAX, RSI, element.size()));
    if element.size() < OBJECT_ALIGNMENT {
        asm!(snippet; add rcx, BYTE ALIGNMENT - 1);
        asm!(snippet; and rcx, BYTE -ALIGNMENT);
    }
    allocate(snippet, snippet.word(1), true);
}

pub fn new_multi_array(snippet: &mut Snippet) {
    snippet.spill();
    asm!(snippet; mov edi, snippet.word(0));
    asm!(snippet; mov rsi, rsp);
    asm!(snippet; mov edx, snippet.word(1));
    call!(snippet, Service::NewMultiArray);
    asm!(snippet; lea rsp, [rsi + rdx * 8]);
    snippet.push(RAX);
}

/// Caches the top in a general register, and returns that.
fn peek_reference(snippet: &mut Snippet) -> Gpr {
    let reference = snippet.pop();
    snippet.push(reference);
    reference
}

pub fn test_null(snippet: &mut Snippet) {
    let reference = peek_reference(snippet);
    asm!(snippet; cmp Rd(reference), DWORD 1);
    snippet.shorten_immediate();
}

pub fn test_class(snippet: &mut Snippet, is_in_display: bool) {
    let object = peek_reference(snippet);
    if is_in_display {
        asm!(snippet; mov ecx, [Rq(object) * 8 + CLASS]);
        asm!(snippet; cmp DWORD [BYTE rcx + snippet.byte(1)], snippet.word(0));
    } else {
        asm!(snippet; mov r10d, [Rq(object) * 8 + CLASS]);
        asm!(snippet; mov r11d, snippet.word(0));
        call!(snippet, Stub::IsSubtype);
    }
}

pub fn confirm_cast(snippet: &mut Snippet) {
    let object = peek_reference(snippet);
    snippet.fail_if(Flags::NotEqual, |snippet| {
        asm!(snippet; mov edi, Rd(object));
        asm!(snippet; mov esi, snippet.word(0));
        call!(snippet, Service::ClassCast);
    });
}

pub fn monitor_enter(snippet: &mut Snippet, source: Source) {
    snippet.take_into(RDI, Kind::Ref, source);
    snippet.spill();
    check_receiver(snippet);
    call!(snippet, Stub::TryLock);
    snippet.slow_if(Flags::NotEqual, |snippet| call!(snippet, Service::MonitorEnter), |_| {});
}

pub fn monitor_exit(snippet: &mut Snippet, source: Source) {
    snippet.take_into(RDI, Kind::Ref, source);
    snippet.spill();
    check_receiver(snippet);
    call!(snippet, Stub::TryUnlock);
    snippet.slow_if(Flags::NotEqual, |snippet| call!(snippet, Service::MonitorExit), |_| {});
}

pub fn finish_construction(snippet: &mut Snippet, source: Source) {
    snippet.take_into(RDI, Kind::Ref, source);
    snippet.spill();
    asm!(snippet; mov ecx, [rdi * 8 + CLASS]);
    asm!(snippet; cmp BYTE [BYTE rcx + ClassHeader::HAS_FINALIZER as i8], 0);
    snippet.slow_if(Flags::NotEqual, |snippet| call!(snippet, Service::FinishConstruction), |_| {});
}

pub fn class_of(snippet: &mut Snippet) {
    let object = peek_reference(snippet);
    asm!(snippet; mov ecx, [Rq(object) * 8 + CLASS]);
    asm!(snippet; mov ecx, [BYTE rcx + ClassHeader::MIRROR as i8]);
    asm!(snippet; mov Rd(object), [rcx]);
}

pub fn current_thread(snippet: &mut Snippet) {
    let thread = snippet.fresh();
    asm!(snippet; mov Rd(thread), [r15 + ThreadContext::JAVA_THREAD]);
    snippet.push(thread);
}

const _: () = assert!(size_of::<ClassHeader>() <= i8::MAX as usize, "its fields are reached with 8-bit offsets");
