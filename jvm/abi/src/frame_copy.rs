//! Compiled frames that are kept off the stack, and go on at another address.
//!
//! :movable-frames: A compiled frame that is in a call holds no address of its stack or its thread, except for its
//! caller's `rbp`. So mending that chain is all that it takes to move such frames.

use std::arch::naked_asm;
use std::mem::{ManuallyDrop, offset_of};
use std::{ptr, slice};

use crate::context::ThreadContext;
use crate::frames::{CompiledFrame, Exit};
use crate::stubs::{Returned, call_java};

const WORD: usize = size_of::<usize>();
/// A saved `rbp` and a return address.
const LINK_WORDS: usize = 2;
const EXIT_LINK: usize = offset_of!(Exit, frame_pointer) / WORD;

/// An [`Exit`] and the compiled frames above it, up to their link to [`call_java`]; or nothing.
#[derive(Default)]
pub struct FrameCopy {
    words: Vec<usize>,
    /// Where the chain takes the words to end. While there are none, where their frames end on the stack, or 0.
    end: usize,
}

/// Mends the chain in `frames`, whose first word has moved from one address to another. They lack their last link.
#[inline]
fn relocate(frames: &mut [usize], from: usize, to: usize) {
    let mut position = EXIT_LINK;
    while let Some(link) = frames.get_mut(position) {
        let offset = *link - from;
        (*link, position) = (to + offset, offset / WORD);
    }
}

impl FrameCopy {
    /// Whether it holds no frames.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Makes it as good as new, but keeps its memory if that is at most `spare_bytes`.
    pub fn forget(&mut self, spare_bytes: usize) {
        if self.words.capacity() * WORD > spare_bytes {
            self.words = Vec::new();
        }
        self.words.clear();
        self.end = 0;
    }

    /// Where the words are.
    #[inline]
    pub fn address(&self) -> usize {
        self.words.as_ptr().addr()
    }

    /// The address that the chain takes the first word to have.
    #[inline]
    fn origin(&self) -> usize {
        self.end - size_of_val(&self.words[..])
    }

    /// Mends `frames`, which are these but for their last link, for where they are. Gives their end.
    #[inline]
    fn settle(origin: usize, frames: &mut [usize]) -> usize {
        let here = frames.as_mut_ptr().expose_provenance();
        if origin != here {
            relocate(frames, origin, here);
        }
        here + (frames.len() + LINK_WORDS) * WORD
    }

    /// Copies `exit` and its frames. It keeps its memory from one copy to the next, unless that is far too much.
    ///
    /// # Safety
    /// A stub has built `exit`, which is the oldest anchor of a thread that stands still, and has a caller. This is
    /// new, or that thread is inside its [`FrameCopy::resume`].
    #[inline]
    pub unsafe fn fill(&mut self, exit: &Exit) {
        if self.end == 0 {
            let oldest = std::iter::successors(exit.caller(), CompiledFrame::caller).last().expect("it has a caller");
            self.end = oldest.frame_pointer() + LINK_WORDS * WORD;
        }
        let start = ptr::from_ref(exit).expose_provenance();
        let count = (self.end - start) / WORD;
        if !(count..=2 * count).contains(&self.words.capacity()) {
            self.words = Vec::with_capacity(count);
        }
        // SAFETY: the words are on that thread's stack. Only machine code has seen any of them as unwritten.
        self.words.extend_from_slice(unsafe { slice::from_raw_parts(start as *const usize, count) });
    }

    /// The exit, from which the frames can be walked and changed where they are now.
    pub fn exit(&mut self) -> Option<&Exit> {
        let count = self.words.len().checked_sub(LINK_WORDS)?;
        self.end = Self::settle(self.origin(), &mut self.words[..count]);
        // SAFETY: the words start with an exit.
        Some(unsafe { &*self.words.as_mut_ptr().cast() })
    }

    /// Moves the frames to the current stack, and makes their exit return 0. It ends as their [`call_java`] would have.
    ///
    /// `before_running` gets `copy`, which is empty by then, and the exit in its new place.
    ///
    /// # Safety
    /// `thread` is the current one, and its stack has room. `copy` is not empty, and its references are current.
    #[inline]
    pub unsafe fn resume<C: AsMut<FrameCopy>, F: FnOnce(C, &Exit)>(
        thread: *mut ThreadContext,
        mut copy: C,
        before_running: F,
    ) -> Returned {
        unsafe extern "C" fn restore<C: AsMut<FrameCopy>, F: FnOnce(C, &Exit)>(state: *mut (C, F), place: *mut usize) {
            // SAFETY: it is the `state` below, which this alone reads.
            let (mut owner, before_running) = unsafe { state.read() };
            let copy = owner.as_mut();
            // SAFETY: `return_into_frames` has made that much room.
            let frames = unsafe { slice::from_raw_parts_mut(place, copy.words.len() - LINK_WORDS) };
            frames.copy_from_slice(&copy.words[..frames.len()]);
            copy.end = FrameCopy::settle(copy.origin(), frames);
            copy.words.clear();
            // SAFETY: the frames start with an exit.
            before_running(owner, unsafe { &*place.cast() });
        }

        let bytes = (copy.as_mut().words.len() - LINK_WORDS) * WORD;
        let mut state = ManuallyDrop::new((copy, before_running));
        let arguments = [(&raw mut state).expose_provenance(), bytes, restore::<C, F> as *const () as usize];
        // SAFETY: the caller's promise, and these are the arguments that the entry takes.
        unsafe {
            (*thread).arguments.iter().zip(arguments).for_each(|(place, bits)| place.set(bits as u64));
            call_java(thread, 0, return_into_frames as *const () as usize)
        }
    }
}

/// Makes the oldest frame's link and `rsi` bytes of room, has `rdx(rdi, room)` fill that, and leaves by its exit.
#[unsafe(naked)]
unsafe extern "C" fn return_into_frames() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, rsi",
        "mov rbx, rsp",
        "mov rsi, rsp",
        "and rsp, -16",
        "call rdx",
        "lea rsp, [rbx + {link}]",
        "xor eax, eax",
        "pop rbp",
        // A `ret` would be predicted to go to the caller.
        "pop rcx",
        "jmp rcx",
        link = const EXIT_LINK * WORD,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_links_are_relocated() {
        let frames = |at: usize| [0, 0, at + 5 * WORD, 71, 1000 + WORD, at + 8 * WORD, 72, 1000];
        let mut moved = frames(1000);
        relocate(&mut moved, 1000, 64);
        assert_eq!(moved, frames(64));
    }
}
