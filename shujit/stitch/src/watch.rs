//! Telling an optimiser what is hot, and handing running loops over to it.

use std::sync::OnceLock;

use jvm_abi::{CallOut, CompiledFrame, MAX_ARGUMENTS, REGISTER_ARGUMENTS};
use jvm_runtime::Thread;
use shujit_x64::{CodeCache, Space};

use crate::assembly::Assembly;
use crate::frame::Frame;
use crate::stitched::Stitched;
use crate::table::Op;

/// Hears from stitched code now and then. Neither method may collect.
pub trait Watcher: Sync + std::fmt::Debug {
    /// `code` has been called [`CALLS_PER_TICK`](crate::CALLS_PER_TICK) more times, this time by what `caller` finds.
    fn called(&self, thread: &Thread, code: &'static Stitched, caller: &dyn Fn() -> Option<&'static Stitched>);

    /// Its loops have turned [`TURNS_PER_TICK`](crate::TURNS_PER_TICK) more times, this time back to `bci`.
    ///
    /// May give code to take over, as `Compiler::loop_entry` does.
    fn looped(&self, thread: &Thread, code: &'static Stitched, bci: usize) -> Option<usize>;
}

/// The code between stitched methods and their watcher.
pub struct Watch {
    watcher: &'static dyn Watcher,
    cache: &'static CodeCache,
    on_calls: Space,
    on_turns: Space,
    /// Drops the frame, and jumps to `r10`.
    replace: Space,
}

static WATCH: OnceLock<Watch> = OnceLock::new();

impl Watch {
    pub fn create(cache: &'static CodeCache, watcher: &'static dyn Watcher) -> Option<&'static Self> {
        let mut code = Assembly::default();
        code.add(Op::DropFrame);
        code.add(Op::Resume);
        let (on_calls, on_turns) = (cache.thunk(called)?, cache.thunk(looped)?);
        let watch = Self { watcher, cache, on_calls, on_turns, replace: code.install(cache)? };
        Some(WATCH.get_or_init(|| watch))
    }

    /// What code calls when a tick for calls is due, and when one for turns is.
    pub fn tick_addresses(&self) -> [i64; 2] {
        [&self.on_calls, &self.on_turns].map(|thunk| thunk.range().start as i64)
    }

    fn code_of(&self, frame: CompiledFrame) -> Option<&'static Stitched> {
        self.cache.blob_at(frame.return_address() - 1)?.code_as()
    }

    /// Makes the frame give way to `entry`. Its slots travel where further arguments would, if they fit.
    fn hand_over(&self, thread: &Thread, call: &CallOut, (frame, layout): (CompiledFrame, Frame), entry: usize) {
        let count = (frame.frame_pointer() - frame.stack_pointer()) / Frame::bytes(1);
        if count > MAX_ARGUMENTS - REGISTER_ARGUMENTS {
            return;
        }
        // SAFETY: the frame has that many slots.
        let read =
            |slot: usize| unsafe { *(frame.frame_pointer().wrapping_add_signed(Frame::offset(slot)) as *const u64) };
        let room = &thread.context.arguments[REGISTER_ARGUMENTS..];
        (0..count).filter(|&slot| Some(slot) != layout.lock).zip(room).for_each(|(slot, place)| place.set(read(slot)));
        let arguments = [room.as_ptr() as u64, (count - layout.first_operand()) as u64, layout.lock.map_or(0, read)];
        call.registers.arguments.iter().zip(arguments).for_each(|(register, bits)| register.set(bits));
        call.registers.r10.set(entry as u64);
        // SAFETY: nothing walks the stack before that code has dropped the frame.
        unsafe { frame.redirect(self.replace.range().start) };
    }
}

fn ticking(call: &CallOut) -> (&'static Watch, CompiledFrame, &'static Stitched) {
    let (watch, frame) = WATCH.get().zip(call.exit.caller()).expect("stitched code has called");
    (watch, frame, watch.code_of(frame).expect("only stitched code ticks"))
}

extern "C" fn called(thread: &mut Thread, call: &CallOut) {
    let (watch, frame, code) = ticking(call);
    code.profile().inspect(|profile| profile.note_call_tick());
    watch.watcher.called(thread, code, &|| watch.code_of(frame.caller()?));
}

unsafe extern "C" fn looped(thread: &mut Thread, call: &CallOut) {
    let (watch, frame, code) = ticking(call);
    if let Some(entry) = code.bci(frame).and_then(|bci| watch.watcher.looped(thread, code, bci)) {
        watch.hand_over(thread, call, (frame, Frame::of(code.method)), entry);
    }
}
