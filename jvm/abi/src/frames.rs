//! What a crossing from Java into Rust leaves on the stack.
//!
//! ```text
//!  older   call_java's frame         Rust called compiled code
//!    |     compiled frames           chained by rbp
//!    |     Exit            <-----+   compiled code called Rust
//!    |     interpreted frame  ---+   anchors chain by `previous`
//!  newer   native frame              <- ThreadContext::anchor
//! ```

use std::cell::Cell;

use crate::stub_list::Stub;

/// Tells what structure an [`Anchor`] is the first field of.
#[repr(u64)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AnchorKind {
    /// An [`Exit`].
    Exit,
    /// The frame of a method that an interpreter runs.
    Interpreted,
    /// The frame of a native method.
    Native,
}

/// A link in a thread's chain of crossings.
#[repr(C)]
pub struct Anchor {
    /// The next older anchor, or null.
    pub previous: *const Anchor,
    /// What this anchor starts.
    pub kind: AnchorKind,
}

/// What a compiled frame starts with.
#[repr(C)]
pub(crate) struct Link {
    /// The caller's `rbp`.
    pub frame_pointer: Cell<usize>,
    pub return_address: Cell<usize>,
}

impl Link {
    pub fn new(frame_pointer: usize, return_address: usize) -> Self {
        Self { frame_pointer: frame_pointer.into(), return_address: return_address.into() }
    }

    /// The address of the caller's link, unless Rust is the caller.
    #[inline]
    pub fn next(&self) -> Option<usize> {
        (self.return_address.get() != Stub::ReturnedToRust.address()).then_some(self.frame_pointer.get())
    }
}

/// The link at `address`.
///
/// # Safety
/// There is one for `'a`.
#[inline]
pub(crate) unsafe fn link_at<'a>(address: usize) -> &'a Link {
    // SAFETY: the caller's promise.
    unsafe { &*std::ptr::with_exposed_provenance(address) }
}

/// Where compiled code called Rust. The stub returns to wherever this then says.
#[repr(C)]
pub struct Exit {
    pub(crate) anchor: Anchor,
    pub(crate) link: Link,
}

impl Exit {
    /// One that no stub has built, from which to walk frames that a signal has interrupted.
    pub fn new(previous: *const Anchor, frame_pointer: usize, return_address: usize) -> Self {
        let anchor = Anchor { previous, kind: AnchorKind::Exit };
        Self { anchor, link: Link::new(frame_pointer, return_address) }
    }

    /// The frame that called out, or `None` if Rust called the stub directly.
    #[inline]
    pub fn caller(&self) -> Option<CompiledFrame> {
        // SAFETY: the stubs build an exit so that its link is a frame's.
        unsafe { CompiledFrame::above(std::ptr::from_ref(&self.link).expose_provenance()) }
    }

    /// Makes the stub continue at `address` in `frame`. The code there must set `rsp` from `rbp`.
    ///
    /// # Safety
    /// `frame` is on the stack and reachable from [`Exit::caller`], and `address` is code that expects it.
    pub unsafe fn resume_in(&self, frame: CompiledFrame, address: usize) {
        self.link.frame_pointer.set(frame.frame_pointer);
        self.link.return_address.set(address);
    }

    /// Makes the stub drop all compiled frames, so that their [`call_java`](crate::call_java) reports a throw.
    /// None of them may be past a barrier.
    pub fn throw_to_rust(&self) {
        if let Some(oldest) = std::iter::successors(self.caller(), CompiledFrame::caller).last() {
            // SAFETY: a compiled frame starts with its caller's frame pointer.
            self.link.frame_pointer.set(unsafe { link_at(oldest.frame_pointer) }.frame_pointer.get());
        }
        self.link.return_address.set(Stub::ThrownToRust.address());
    }
}

/// The registers that [`Stub::CallRuntime`] saves and restores. It clobbers all others.
#[repr(C)]
pub struct Registers {
    /// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
    pub arguments: [Cell<u64>; 6],
    /// `rax`, which receives the result.
    pub rax: Cell<u64>,
    /// `rbx`.
    pub rbx: Cell<u64>,
    /// `r10`.
    pub r10: Cell<u64>,
    /// The low halves of `xmm0` and `xmm1`.
    pub xmm: [Cell<u64>; 2],
}

/// What [`Stub::CallRuntime`] hands to Rust. The collector does not see the registers.
#[repr(C)]
pub struct CallOut {
    /// The caller's registers.
    pub registers: Registers,
    /// The way back.
    pub exit: Exit,
}

/// A frame of compiled code, suspended in a call. Valid while its thread stays below it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct CompiledFrame {
    /// The callee's saved `rbp` and return address.
    link: usize,
    frame_pointer: usize,
    /// Past a barrier, how far it is from the frame to its room on the stack.
    displacement: usize,
}

impl CompiledFrame {
    /// # Safety
    /// `link` points to a saved `rbp` with a return address above it.
    #[inline]
    pub(crate) unsafe fn above(place: usize) -> Option<Self> {
        // SAFETY: the caller's promise, and a barrier has the address of the true link.
        unsafe {
            let is_barrier = link_at(place).return_address.get() == Stub::PassBarrier.address();
            let link = if is_barrier { link_at(place).frame_pointer.get() } else { place };
            link_at(link).next().map(|frame_pointer| Self {
                link,
                frame_pointer,
                displacement: place.wrapping_sub(link),
            })
        }
    }

    /// The calling frame, or `None` if Rust called this one.
    #[inline]
    pub fn caller(&self) -> Option<Self> {
        // SAFETY: every compiled frame starts with a link.
        let caller = unsafe { Self::above(self.frame_pointer) }?;
        Some(Self { displacement: self.displacement.wrapping_add(caller.displacement), ..caller })
    }

    /// The frame's `rbp`.
    #[inline]
    pub fn frame_pointer(&self) -> usize {
        self.frame_pointer
    }

    /// What its `rbp` is when it runs, which differs while it is past a barrier.
    #[inline]
    pub fn place(&self) -> usize {
        self.frame_pointer.wrapping_add(self.displacement)
    }

    /// The frame's `rsp` just before it called.
    pub fn stack_pointer(&self) -> usize {
        self.link + size_of::<Link>()
    }

    /// Where the frame's code continues.
    #[inline]
    pub fn return_address(&self) -> usize {
        // SAFETY: the link is on a live stack.
        unsafe { link_at(self.link) }.return_address.get()
    }

    /// Makes the frame continue at `address` when its callee returns.
    ///
    /// # Safety
    /// The thread is stopped or current, and `address` is code of the same compiler that expects this frame.
    pub unsafe fn redirect(&self, address: usize) {
        // SAFETY: the link is on a live stack, which nothing else is using.
        unsafe { link_at(self.link) }.return_address.set(address);
    }
}
