//! Walks the stack of a thread that a signal has caught at any instruction, so that no safepoint biases the profile.

use std::iter::successors;
use std::ops::Range;

use jvm_abi::{CompiledFrame, Stub};
use jvm_runtime::{Crossing, Method, current_thread, vm};
use shujit_x64::{Blob, CodeCache};

/// The tiers that are no compiler's.
pub const INTERPRETER: &str = "interpreter";
pub const NATIVE: &str = "native";
pub const VM: &str = "vm";
/// Stands for a tier, where a method has no frame of its own in optimised code.
pub const INLINED: &str = "inlined";

const WORD: usize = size_of::<usize>();
/// How far up the stack a stub or an intrinsic can have its return address.
const LEAF_WORDS: usize = 128;
/// Kept for the frame that stands for those that did not fit.
const SPARE_BYTES: usize = 32;
const PUSH_RBP: u8 = 0x55;
const RET: u8 = 0xc3;

/// Where the thread was.
#[derive(Clone, Copy)]
pub struct Registers {
    pub rip: usize,
    pub rsp: usize,
    pub rbp: usize,
}

/// An address in compiled code.
#[derive(Clone, Copy)]
struct Place {
    blob: &'static Blob,
    address: usize,
}

/// A stack's text. Frames come newest first, so it grows from the end of its room.
struct Text<'a> {
    room: &'a mut [u8],
    start: usize,
    is_full: bool,
}

impl Text<'_> {
    fn prepend(&mut self, name: &[&[u8]], tier: &str) {
        let separator: &[u8] = if self.start == self.room.len() { b"" } else { b";" };
        for part in [separator, b"]", tier.as_bytes(), b" ["] {
            self.start -= part.len();
            self.room[self.start..][..part.len()].copy_from_slice(part);
        }
        for &byte in name.iter().rev().flat_map(|part| part.iter().rev()) {
            self.start -= 1;
            self.room[self.start] = if byte == b'/' { b'.' } else { byte };
        }
    }

    fn add(&mut self, method: &Method, tier: &str) {
        let name = [method.class().name, b".", method.name()];
        let length = name.iter().map(|part| part.len()).sum::<usize>() + tier.len() + " [];".len();
        if !self.is_full && length + SPARE_BYTES <= self.start {
            self.prepend(&name, tier);
        } else if !std::mem::replace(&mut self.is_full, true) {
            self.prepend(&[b"(older frames)"], VM);
        }
    }

    fn add_compiled(&mut self, Place { blob, address }: Place) {
        blob.code.inlined_at(address, &mut |method| self.add(method, INLINED));
        self.add(blob.code.method(), blob.code.tier());
    }
}

/// Writes the frames of the current thread to `room`, from the oldest on, as `Class.method [tier];...` in modified UTF-8.
///
/// # Safety
/// A signal has interrupted this thread at `registers`.
pub unsafe fn spell(registers: Registers, room: &mut [u8]) -> &[u8] {
    let mut text = Text { start: room.len(), room, is_full: false };
    if let Some(thread) = current_thread() {
        // SAFETY: the thread is this one, and only its anchors are read.
        let thread = unsafe { thread.as_ref() };
        let mut crossings = thread.crossings().peekable();
        let top = match (thread.context.anchor.get().addr(), thread.continuation_stack()) {
            // It is in the middle of a switch.
            (_, Some(stack)) if !stack.contains(&registers.rsp) => registers.rsp,
            (0, Some(stack)) => stack.end,
            // glibc keeps a thread's descriptor at the top of its stack.
            (0, None) => thread.peer().system_thread() as usize,
            (anchor, _) => anchor,
        };
        let is_compiled =
            Window(registers.rsp..top).add_running_code(&mut text, registers, thread.context.frame_past_barrier());
        if !is_compiled && matches!(crossings.peek(), Some(Crossing::Exit(_))) {
            text.prepend(&[b"(runtime)"], VM);
        }
        for crossing in crossings {
            match crossing {
                _ if text.is_full => break,
                Crossing::Interpreted(method) => text.add(method, INTERPRETER),
                Crossing::Native(method) => text.add(method, NATIVE),
                Crossing::Exit(frame) => add_suspended_code(&mut text, frame),
            }
        }
    }
    if text.start == text.room.len() {
        text.prepend(&[b"(outside Java)"], VM);
    }
    &text.room[text.start..]
}

fn code_at(address: usize) -> Option<Place> {
    // With a compiler the cache exists, so asking for it does not make it.
    vm().compiler.and_then(|_| CodeCache::get().ok())?.blob_at(address).map(|blob| Place { blob, address })
}

fn caller_at(return_address: usize) -> Option<Place> {
    code_at(return_address.wrapping_sub(1))
}

fn add_suspended_code(text: &mut Text<'_>, mut frame: Option<CompiledFrame>) {
    while let Some((place, current)) = frame.and_then(|frame| Some((caller_at(frame.return_address())?, frame))) {
        if text.is_full {
            return;
        }
        text.add_compiled(place);
        frame = current.caller();
    }
}

/// The part of this thread's stack that is newer than its newest anchor. All of it can be read.
struct Window(Range<usize>);

impl Window {
    fn word(&self, address: usize) -> Option<usize> {
        // SAFETY: it is on the stack.
        (address.is_multiple_of(WORD) && self.0.contains(&address)).then(|| unsafe { *(address as *const usize) })
    }

    /// The return addresses along the chain from `frame` on, whatever that is.
    fn returns(&self, frame: usize) -> impl Iterator<Item = usize> {
        let frames = successors(Some(frame), |&frame| self.word(frame).filter(|&caller| caller > frame));
        frames.map_while(|frame| self.word(frame.checked_add(WORD)?))
    }

    /// Whether a chain of compiled frames leads from `frame` to where Rust called Java, or to a barrier.
    fn is_compiled_frame(&self, frame: usize) -> bool {
        let end = self.returns(frame).find(|&address| caller_at(address).is_none());
        [Stub::ReturnedToRust, Stub::PassBarrier].iter().any(|stub| end == Some(stub.address()))
    }

    /// The code that has called a stub or an intrinsic, and its frame. Those leave no anchor, and may have saved
    /// `rbp` anywhere below their return address.
    fn caller_of_leaf(&self, rbp: usize) -> Option<(Place, usize)> {
        self.0.clone().step_by(WORD).take(LEAF_WORDS).find_map(|slot| {
            let caller = caller_at(self.word(slot)?)?;
            let saved = (self.0.start..slot).step_by(WORD).rev().filter_map(|below| self.word(below));
            let frame = [rbp].into_iter().chain(saved).find(|&frame| frame > slot && self.is_compiled_frame(frame))?;
            Some((caller, frame))
        })
    }

    /// Adds the compiled frames in it, and tells whether there are any.
    fn add_running_code(
        &self,
        text: &mut Text<'_>,
        Registers { rip, rsp, mut rbp }: Registers,
        past_barrier: Option<CompiledFrame>,
    ) -> bool {
        let mut newest_return = None;
        if let Some(place) = code_at(rip) {
            text.add_compiled(place);
            // At its very start and end, a method runs in its caller's frame. Optimised code may do so for longer.
            let (code, offset) = (&place.blob.code, rip - place.blob.space.range().start);
            // SAFETY: code is readable.
            let pushed = match unsafe { *(rip as *const u8) } {
                PUSH_RBP | RET => Some(0),
                _ if !code.has_frame_at(offset) => Some(0),
                // SAFETY: an instruction that has a frame is not the first.
                _ => (unsafe { *(rip as *const u8).sub(1) } == PUSH_RBP && !code.has_frame_at(offset - 1))
                    .then_some(WORD),
            };
            newest_return = pushed.map(|pushed| self.word(rsp + pushed).unwrap_or(0));
        } else {
            let Some((caller, frame)) = self.caller_of_leaf(rbp) else { return false };
            text.prepend(&[b"(stub or intrinsic)"], VM);
            text.add_compiled(caller);
            rbp = frame;
        }
        for address in newest_return.into_iter().chain(self.returns(rbp)) {
            let Some(place) = caller_at(address).filter(|_| !text.is_full) else {
                add_suspended_code(text, past_barrier.filter(|_| address == Stub::PassBarrier.address()));
                break;
            };
            text.add_compiled(place);
        }
        true
    }
}
