//! Hooks in stitched code, which never tests for one where it stands.
//!
//! Instead it lists the instructions that take their object for plain. Once that may be wrong, the instruction
//! is overwritten by a jump to a *detour*, which tests, does the work either way, and jumps back. No frame is
//! ever suspended inside such an instruction, so this serves the frames that are running too.

use jvm_classfile::Instruction;
use jvm_runtime::Method;
use jvm_runtime::hooks::{has_hooked_arrays, has_hooked_objects};
use jvm_runtime::resolve::Callee;
use shujit_x64::Blob;

use crate::assembly::Part;
use crate::link::Link;
use crate::stitched::{PlainAccess, Stitched};
use crate::table::{Op, State};
use crate::translate::{Draft, Tools, Translator};

/// Whether the instruction at `bci` can meet a hooked object by now.
fn may_meet_hook(method: &'static Method, bytecode: &[u8], bci: usize) -> bool {
    match Instruction::decode(bytecode, bci).0 {
        Instruction::ArrayLength => has_hooked_arrays(None),
        instruction => match Link::known(method, bci, instruction) {
            Some(Link::Field(field)) => field.class().has_twins(),
            Some(Link::Call(Callee::Direct(callee))) => callee.is_guarded(),
            _ => unreachable!("{instruction:?} assumes nothing"),
        },
    }
}

/// Gives a detour to each access from the `first` on that needs one. No thread is running those.
pub fn divert(tools: &Tools, draft: &mut Draft, blob: &Blob, first: usize) {
    let Some(stitched) = blob.code_as::<Stitched>().filter(|_| has_hooked_objects()) else { return };
    let (method, additions) = (stitched.method, &mut *stitched.additions.lock().unwrap());
    let bytecode = method.code().bytecode;
    let is_stale = |access: &mut PlainAccess| may_meet_hook(method, bytecode, access.bci.into());
    for access in additions.plain_accesses.extract_if(first.., is_stale) {
        let start = access.offset as usize;
        let mut translator = Translator::new(tools, draft, method);
        translator.keeps_receiver = stitched.keeps_receiver;
        translator.translate_detour(access, stitched.entry() + start + usize::from(access.length));
        let detour = draft.code.install(tools.cache).expect("the code cache has room for a detour");
        blob.adopt(&detour);

        draft.code.restart(State::EMPTY, 0);
        draft.code.add_with(Op::JumpAddress, [detour.range().start as i64, 0, 0]);
        assert!(draft.code.part(Part::Hot).len() <= access.length.into(), "no room for a jump in {method}");
        draft.code.write(&blob.space, [start, start]);
        additions.detours.push((access.bci, detour));
    }
}
