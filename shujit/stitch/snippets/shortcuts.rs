//! The usual case of some library methods. The arguments are passed as for a call, which any other case makes.

use jvm_classfile::{BasicType, Kind};
use jvm_heap::layout::{LENGTH_OFFSET, REF_SHIFT};

use crate::control::call_method;
use crate::op::{Flags, Shortcut};
use crate::operands::Place;
use crate::snippet::{RAX, RDI, RDX, RSI, Snippet};

const LENGTH: i32 = LENGTH_OFFSET as i32;

/// Makes the call if the flags hold, and else runs `usual`.
fn call_if(snippet: &mut Snippet, flags: Flags, usual: impl FnOnce(&mut Snippet)) {
    snippet.spill();
    snippet.slow_if(flags, |snippet| call_method(snippet, false), usual);
}

/// Does `access` to the UTF-16 unit that `esi` indexes in the byte array in `edi`.
fn access_wide_char(snippet: &mut Snippet, access: impl FnOnce(&mut Snippet, Place)) {
    asm!(snippet; mov ecx, [rdi * 8 + LENGTH]);
    asm!(snippet; shr ecx, 1);
    asm!(snippet; cmp esi, ecx);
    call_if(snippet, Flags::AboveOrEqual, |snippet| {
        asm!(snippet; shl rdi, REF_SHIFT as i8);
        access(snippet, Place::Element(RDI, RSI, size_of::<u16>()));
    });
}

pub fn shortcut(snippet: &mut Snippet, shortcut: Shortcut) {
    // A string's coder is 0 for Latin-1, and 1 for UTF-16.
    let (value, coder) = (Place::Field(RDI, snippet.word(1)), Place::Field(RDI, snippet.word(2)));
    match shortcut {
        Shortcut::StringLength => {
            let length = snippet.fresh();
            asm_at!(snippet, Kind::Int => (movzx ecx, BYTE) coder);
            asm_at!(snippet, Kind::Ref => (mov edi,) value);
            snippet.push_loaded(length, BasicType::Int, Place::Field(RDI, LENGTH));
            asm!(snippet; shr Rd(length), cl);
        }
        Shortcut::Coder | Shortcut::IsLatin1 => {
            let result = snippet.fresh();
            snippet.push_loaded(result, BasicType::Byte, coder);
            if shortcut == Shortcut::IsLatin1 {
                asm!(snippet; xor Rd(result), BYTE 1);
            }
        }
        Shortcut::CharAt => {
            // UTF-16 turns the index into -1.
            asm_at!(snippet, Kind::Int => (movzx ecx, BYTE) coder);
            asm_at!(snippet, Kind::Ref => (mov edx,) value);
            asm!(snippet; neg ecx);
            asm!(snippet; or ecx, esi);
            asm!(snippet; shl rdx, REF_SHIFT as i8);
            asm!(snippet; cmp ecx, [BYTE rdx + LENGTH as i8]);
            let latin1 = Place::Element(RDX, RSI, size_of::<u8>());
            call_if(snippet, Flags::AboveOrEqual, |snippet| snippet.push_loaded(RAX, BasicType::Boolean, latin1));
        }
        Shortcut::GetWideChar => {
            access_wide_char(snippet, |snippet, unit| snippet.push_loaded(RAX, BasicType::Char, unit))
        }
        Shortcut::PutWideChar => {
            access_wide_char(snippet, |snippet, unit| asm_at!(snippet, Kind::Int => (mov) unit, dx))
        }
        Shortcut::CheckIndex => {
            // None of the three is negative only if the index is within the length.
            asm!(snippet; lea ecx, [rsi - 1]);
            asm!(snippet; sub ecx, edi);
            asm!(snippet; or ecx, edi);
            asm!(snippet; or ecx, esi);
            call_if(snippet, Flags::Sign, return_first_argument);
        }
        Shortcut::RequireNonNull => {
            asm!(snippet; test edi, edi);
            call_if(snippet, Flags::Equal, return_first_argument);
        }
    }
}

fn return_first_argument(snippet: &mut Snippet) {
    asm!(snippet; mov eax, edi);
    snippet.push(RAX);
}
