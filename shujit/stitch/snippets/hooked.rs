//! The paths that a hooked object takes.

use jvm_abi::TWIN_BIT;
use jvm_heap::layout::{CLASS_OFFSET, REF_SHIFT};

use crate::op::HookedAccess;
use crate::operands::Stored;
use crate::snippet::{Gpr, RAX, RDI, RDX, Snippet};
use crate::state::{Home, State};

pub fn test_hooked(snippet: &mut Snippet) {
    snippet.spill();
    asm!(snippet; mov ecx, [BYTE rsp + snippet.byte(0)]);
    asm!(snippet; test BYTE [rcx * 8 + CLASS_OFFSET as i32], TWIN_BIT as i8);
}

pub fn ask_hook(snippet: &mut Snippet, access: HookedAccess) {
    if access == HookedAccess::PutField {
        snippet.pop_into(RDX);
    }
    snippet.pop_into(RDI);
    snippet.spill();
    asm!(snippet; mov esi, snippet.word(0));
    match access {
        HookedAccess::GetField => call!(snippet, Service::GetField),
        HookedAccess::PutField => return call!(snippet, Service::PutField),
        HookedAccess::Length => call!(snippet, Service::ArrayLength),
    }
    snippet.cached = State::RESULT.homes().into();
}

/// What the slow path of a bounds check must do, if the array turns out to be hooked.
#[derive(Clone, Copy)]
pub enum ElementAccess {
    /// The element goes to this home.
    Load(Home),
    Store(Stored),
}

/// Follows a failed bounds check on the array whose address is in `array`. It leaves the cache as it was.
pub fn access_element(snippet: &mut Snippet, array: Gpr, index: Gpr, access: ElementAccess) {
    asm!(snippet; shr Rq(array), REF_SHIFT as i8);
    asm!(snippet; mov edi, Rd(array));
    asm!(snippet; mov esi, Rd(index));
    match access {
        ElementAccess::Load(_) => {}
        ElementAccess::Store(Stored::Register(value)) => asm!(snippet; mov rdx, Rq(value)),
        ElementAccess::Store(Stored::Twin(value)) => snippet.copy_out(Home::of(value, true), RDX),
        ElementAccess::Store(Stored::Immediate(value)) => asm!(snippet; mov rdx, DWORD value),
    }
    let cached = snippet.cached.clone();
    cached.iter().for_each(|&home| snippet.push_to_memory(home));
    if let ElementAccess::Load(result) = access {
        call!(snippet, Service::LoadElement);
        snippet.copy(Home::of(RAX, false), result);
    } else {
        call!(snippet, Service::StoreElement);
    }
    for &home in cached.iter().rev() {
        asm!(snippet; pop Rq(home.general()));
        snippet.copy(Home::of(home.general(), false), home);
    }
}
