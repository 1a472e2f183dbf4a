//! Bringing a copy's frames back to the stack, a few at a time.
//!
//! Resuming makes room for all frames, but brings back only the newest, so a switch costs the same at any depth.
//! The link above those is a *barrier*: its saved `rbp` is the address of the true link in the copy, and it returns
//! to code that brings back more. A walk follows it into the copy.
//!
//! ```text
//!          stack                copy
//!  older   link to call_java    link to call_java
//!    |     (room)               older frames
//!    |     barrier  --------->  link
//!  newer   newest frames        (stale)
//! ```

use std::ptr;

use crate::context::ThreadContext;
use crate::frames::{CompiledFrame, link_at};
use crate::stub_list::Stub;

/// Frames come back until they take this much, which costs about as much as passing a barrier.
pub(crate) const BATCH_BYTES: usize = 256;

/// The first link that is `bytes` or more above the one at `first`, or else the oldest.
///
/// # Safety
/// A chain of frames without a barrier starts there.
#[inline]
pub(crate) unsafe fn link_past(first: usize, bytes: usize) -> usize {
    let mut link = first;
    // SAFETY: the caller's promise.
    while let Some(next) = unsafe { link_at(link) }.next().filter(|_| link - first < bytes) {
        link = next;
    }
    link
}

/// Copies from the link at `first` up to that at `last`, and mends the chain for its new place at `to`.
///
/// # Safety
/// The chain leads from the one link to the other, and there is room elsewhere at `to`.
#[inline]
pub(crate) unsafe fn move_frames(first: usize, last: usize, to: usize) {
    // SAFETY: the caller's promise. Only machine code has seen any of the words as unwritten.
    unsafe {
        ptr::copy_nonoverlapping(first as *const u8, to as *mut u8, last - first);
        let mut link = first;
        while link != last {
            let next = link_at(link).frame_pointer.get();
            link_at(link - first + to).frame_pointer.set(next - first + to);
            link = next;
        }
    }
}

impl ThreadContext {
    /// Fills the room at `place` with `bytes` of the frames from the link `first` on, and ends them with a barrier.
    ///
    /// # Safety
    /// `first` is in a copy, and the room is for all that this thread has left there.
    #[inline]
    pub(crate) unsafe fn bring_back(&self, first: usize, place: usize, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let last = link_past(first, bytes);
            let (end, is_whole) = (last - first + place, link_at(last).next().is_none());
            if !is_whole {
                link_at(end).frame_pointer.set(last);
                link_at(end).return_address.set(Stub::PassBarrier.address());
            }
            move_frames(first, last, place);
            self.barrier.set(if is_whole { 0 } else { end });
        }
    }

    #[inline]
    fn move_barrier(&self, bytes: usize) {
        let barrier = self.barrier.get();
        if barrier != 0 {
            // SAFETY: a barrier leads to the copy's frames, and has their room above it.
            unsafe { self.bring_back(link_at(barrier).frame_pointer.get(), barrier, bytes) };
        }
    }

    /// Brings back the frames that this thread, which is current or parked, still has in a copy.
    #[inline]
    pub fn complete_stack(&self) {
        self.move_barrier(usize::MAX);
    }

    /// The newest of those frames. A signal handler on this thread may ask.
    pub fn frame_past_barrier(&self) -> Option<CompiledFrame> {
        // SAFETY: a barrier is a link.
        Some(self.barrier.get()).filter(|&link| link != 0).and_then(|link| unsafe { CompiledFrame::above(link) })
    }
}

/// What a return to a barrier calls.
pub(crate) extern "C" fn pass_barrier(thread: &ThreadContext) {
    thread.move_barrier(BATCH_BYTES);
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORD: usize = size_of::<usize>();
    const FRAME_WORDS: usize = 12;
    const FRAMES: usize = 10;

    #[test]
    fn frames_come_back_in_batches_and_a_walk_sees_all() {
        let [mut copy, mut stack] = [(); 2].map(|()| vec![7; FRAMES * FRAME_WORDS + 2]);
        let [first, place] = [&mut copy, &mut stack].map(|words| words.as_mut_ptr().expose_provenance());
        for frame in 0..FRAMES {
            copy[frame * FRAME_WORDS..][..2].copy_from_slice(&[first + (frame + 1) * FRAME_WORDS * WORD, 100 + frame]);
        }
        for words in [&mut copy, &mut stack] {
            words[FRAMES * FRAME_WORDS + 1] = Stub::ReturnedToRust.address();
        }
        let thread = ThreadContext::default();
        // SAFETY: the copy holds a chain, and the stack has room for it.
        unsafe { thread.bring_back(first, place, BATCH_BYTES) };
        for expected_on_stack in [3, 6, 9, 10] {
            // SAFETY: the stack starts with a link.
            let frames: Vec<_> =
                std::iter::successors(unsafe { CompiledFrame::above(place) }, CompiledFrame::caller).collect();
            assert!(frames.iter().map(CompiledFrame::return_address).eq(100..100 + FRAMES));
            assert!(frames.iter().zip(1..).all(|(frame, count)| frame.place() == place + count * FRAME_WORDS * WORD));
            let on_stack = frames.iter().filter(|frame| frame.frame_pointer().wrapping_sub(place) < stack.len() * WORD);
            assert_eq!(on_stack.count(), expected_on_stack);
            assert_eq!(thread.frame_past_barrier(), frames.get(expected_on_stack).copied());
            pass_barrier(&thread);
        }
    }
}
