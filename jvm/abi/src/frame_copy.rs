//! Compiled frames that are kept off the stack, and go on at another address.
//!
//! :movable-frames: A compiled frame that is in a call holds no address of its stack or its thread, except for its
//! caller's `rbp`. So mending that chain is all that it takes to move such frames.

use std::arch::naked_asm;
use std::mem::{ManuallyDrop, offset_of};
use std::ptr;

use crate::barrier::{BATCH_BYTES, link_past, move_frames};
use crate::context::ThreadContext;
use crate::frames::{Anchor, AnchorKind, Exit, Link, link_at};
use crate::stub_list::Stub;
use crate::stubs::{Returned, call_java};

const WORD: usize = size_of::<usize>();
const LINK_BYTES: usize = size_of::<Link>();
/// Where an exit has its link.
const EXIT_LINK: usize = offset_of!(Exit, link);
const OLDEST_ANCHOR: Anchor = Anchor { previous: ptr::null(), kind: AnchorKind::Exit };
/// A copy keeps memory that it has no use for, up to its own size and this much.
const SPARE_BYTES: usize = 1024;

/// An [`Exit`] and the compiled frames above it, up to their link to [`call_java`]; or nothing.
#[derive(Default)]
pub struct FrameCopy {
    /// The frames end where its capacity does. It has no length, as they are reached by their addresses.
    memory: Vec<usize>,
    /// The address of the exit, or 0.
    start: usize,
}

impl FrameCopy {
    /// Whether it holds no frames. Those that a thread has yet to bring back count as the thread's.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == 0
    }

    /// Where its newest frames are, or else its memory.
    #[inline]
    pub fn address(&self) -> usize {
        self.start.max(self.memory.as_ptr().addr())
    }

    /// Makes it as good as new, but keeps its memory if `keeps_memory` and that is little. No thread runs from it.
    pub fn forget(&mut self, keeps_memory: bool) {
        if !keeps_memory || self.memory.capacity() * WORD > SPARE_BYTES {
            self.memory = Vec::new();
        }
        self.start = 0;
    }

    /// The address of the link to [`call_java`], if there is memory.
    #[inline]
    fn oldest_link(&mut self) -> usize {
        self.memory.as_mut_ptr().expose_provenance() + self.memory.capacity() * WORD - LINK_BYTES
    }

    /// Takes `exit` and its frames, which `thread` then abandons.
    ///
    /// # Safety
    /// A stub has built `exit`, which is the oldest anchor of `thread`, and has a caller. The thread stands still,
    /// and has been resumed from no other copy.
    #[inline]
    pub unsafe fn fill(&mut self, thread: &ThreadContext, exit: &Exit) {
        let first = ptr::from_ref(exit).expose_provenance() + EXIT_LINK;
        // SAFETY: the caller's promise. The memory has room for the frames below those that it has kept.
        unsafe {
            let (mut last, kept_bytes) = match thread.barrier.get() {
                0 => (link_past(first, usize::MAX), 0),
                barrier => (barrier, self.oldest_link() - link_at(barrier).frame_pointer.get()),
            };
            let frame_bytes = last - first + kept_bytes;
            let (bytes, capacity) = (frame_bytes + EXIT_LINK + LINK_BYTES, self.memory.capacity() * WORD);
            if !(bytes..=2 * bytes + SPARE_BYTES).contains(&capacity) {
                thread.complete_stack();
                last = first + frame_bytes;
                // A thread that has outgrown its copy may go on growing.
                self.memory = Vec::with_capacity(if capacity == 0 { bytes } else { bytes + bytes / 4 } / WORD);
                (self.oldest_link() as *mut Link).write(Link::new(0, Stub::ReturnedToRust.address()));
            }
            let to = self.oldest_link() - frame_bytes;
            self.start = to - EXIT_LINK;
            (self.start as *mut Anchor).write(OLDEST_ANCHOR);
            move_frames(first, last, to);
        }
        thread.barrier.set(0);
    }

    /// The exit, from which the frames can be walked and changed where they are now.
    #[inline]
    pub fn exit(&mut self) -> Option<&Exit> {
        // SAFETY: an exit starts there.
        unsafe { (self.start as *const Exit).as_ref() }
    }

    /// Goes on with the frames on the current stack. It ends as their [`call_java`] would have.
    ///
    /// `before_running` gets `copy`, which is empty by then, and the exit in its new place. It gives what that returns.
    ///
    /// # Safety
    /// `thread` is the current one, and its stack has room. `copy` is not empty, and its references are current.
    /// Nothing but [`FrameCopy::fill`] changes it while the thread has a barrier.
    #[inline]
    pub unsafe fn resume<C: AsMut<FrameCopy>, F: FnOnce(C, &Exit) -> u64>(
        thread: *mut ThreadContext,
        mut copy: C,
        before_running: F,
    ) -> Returned {
        unsafe extern "C" fn restore<C: AsMut<FrameCopy>, F: FnOnce(C, &Exit) -> u64>(
            state: *mut (C, F),
            place: *mut Exit,
            thread: *const ThreadContext,
        ) -> u64 {
            // SAFETY: it is the `state` below, which this alone reads, and `return_into_frames` has made the room.
            unsafe {
                let (mut owner, before_running) = state.read();
                let start = std::mem::take(&mut owner.as_mut().start);
                place.cast::<Anchor>().write(OLDEST_ANCHOR);
                (*thread).bring_back(start + EXIT_LINK, place.expose_provenance() + EXIT_LINK, BATCH_BYTES);
                before_running(owner, &*place)
            }
        }

        let bytes = copy.as_mut().oldest_link() - copy.as_mut().start;
        let mut state = ManuallyDrop::new((copy, before_running));
        let arguments = [(&raw mut state).expose_provenance(), bytes, restore::<C, F> as *const () as usize];
        // SAFETY: the caller's promise, and these are the arguments that the entry takes.
        unsafe {
            (*thread).arguments.iter().zip(arguments).for_each(|(place, bits)| place.set(bits as u64));
            call_java(thread, 0, return_into_frames as *const () as usize)
        }
    }
}

/// Makes the oldest link and `rsi` bytes of room, has `rdx(rdi, room, thread)` fill that, and leaves by its exit.
#[unsafe(naked)]
unsafe extern "C" fn return_into_frames() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, rsi",
        "mov rbx, rsp",
        "mov rsi, rsp",
        "mov rax, rdx",
        "mov rdx, r15",
        "and rsp, -16",
        "call rax",
        "lea rsp, [rbx + {link}]",
        "pop rbp",
        // A `ret` would be predicted to go to the caller.
        "pop rcx",
        "jmp rcx",
        link = const EXIT_LINK,
    )
}
