//! The frames that Rust keeps for the methods that it runs.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use jvm_abi::{Anchor, AnchorKind, MAX_ARGUMENTS};
use jvm_classfile::BasicType;
use jvm_heap::{Ref, Slot};

use crate::meta::Method;
use crate::object::Result;
use crate::threads::Thread;
use crate::vm::vm;

/// An interpreted method's frame. Its slots are the locals and then the operands, and a long or double takes
/// two, with its value in the first.
#[repr(C)]
pub struct InterpretedFrame {
    anchor: Anchor,
    /// The method.
    pub method: &'static Method,
    /// The first slot.
    pub locals: *mut u64,
    /// The instruction that is running. Up to date whenever the interpreter calls out.
    pub pc: Cell<*const u8>,
    /// The end of the operands that are still in use; never past those that the instruction started with.
    pub top: Cell<*mut u64>,
    /// The object that a synchronized method has locked.
    pub lock: Slot,
}

impl InterpretedFrame {
    /// Runs `body` with a frame at the start of `method` on the thread's chain.
    ///
    /// # Safety
    /// `locals` has the method's slots. Whenever `body` lets a collection pass, they hold what `pc` implies.
    #[inline(always)]
    pub unsafe fn enter<R>(
        thread: &mut Thread,
        method: &'static Method,
        locals: *mut u64,
        body: impl FnOnce(&mut Thread, &InterpretedFrame) -> R,
    ) -> R {
        let frame = Self::new(thread, method, locals);
        // SAFETY: the caller's promise, and the frame is unlinked before it goes.
        unsafe { frame.link(thread) };
        let result = body(thread, &frame);
        // SAFETY: `body` has unlinked what it linked.
        unsafe { frame.unlink(thread) };
        result
    }

    /// A frame at the start of `method`, to follow the thread's newest anchor.
    #[inline(always)]
    pub fn new(thread: &Thread, method: &'static Method, locals: *mut u64) -> Self {
        let anchor = Anchor { previous: thread.context.anchor.get(), kind: AnchorKind::Interpreted };
        let (pc, top) = (Cell::new(method.bytecode_start()), Cell::new(locals));
        InterpretedFrame { anchor, method, locals, pc, top, lock: Slot::new(0) }
    }

    /// Puts it on the thread's chain.
    ///
    /// # Safety
    /// As for [`InterpretedFrame::enter`]. It was made just now, and stays where it is until it is unlinked.
    #[inline(always)]
    pub unsafe fn link(&self, thread: &Thread) {
        thread.set_anchor(std::ptr::from_ref(self).cast());
    }

    /// Takes it off the chain, and gives the anchor that is then the newest.
    ///
    /// # Safety
    /// It is the thread's newest anchor.
    #[inline(always)]
    pub unsafe fn unlink(&self, thread: &Thread) -> *const Anchor {
        let previous = self.anchor.previous;
        thread.set_anchor(previous);
        previous
    }

    /// The running instruction's position in `Method::code`.
    #[inline]
    pub fn bci(&self) -> usize {
        self.pc.get() as usize - self.method.bytecode_start() as usize
    }
}

/// A native method's frame.
#[repr(C)]
pub(super) struct NativeFrame {
    anchor: Anchor,
    pub method: &'static Method,
    arguments: *const [Cell<u64>],
}

impl NativeFrame {
    /// The roots of its reference arguments.
    pub fn references(&self) -> impl Iterator<Item = &Slot> {
        // SAFETY: the arguments outlast `in_native_frame`, and a reference is the low half of its own.
        unsafe {
            let arguments = (*self.arguments).iter().zip(self.method.argument_types());
            let references = arguments.filter(|&(_, &basic_type)| basic_type == BasicType::Object);
            references.map(|(argument, _)| Slot::from_ptr(argument.as_ptr().cast()))
        }
    }
}

impl Thread {
    /// Changes the chain so that a signal handler never finds half a frame on it. The fences are no instructions.
    #[inline(always)]
    fn set_anchor(&self, anchor: *const Anchor) {
        compiler_fence(SeqCst);
        self.context.anchor.set(anchor);
        compiler_fence(SeqCst);
    }

    /// # Safety
    /// The arguments of `method` are in `self.context.arguments`.
    pub(crate) unsafe fn run_native(&mut self, method: &'static Method) -> Result<u64> {
        /// Few natives take more, and a parked continuation should not hold room for all.
        const USUAL_ARGUMENTS: usize = 8;
        // SAFETY: the caller's promise.
        unsafe {
            match method.argument_types().len() {
                ..=USUAL_ARGUMENTS => self.run_native_with_room::<USUAL_ARGUMENTS>(method),
                _ => self.run_native_with_room::<MAX_ARGUMENTS>(method),
            }
        }
    }

    /// # Safety
    /// As for [`Thread::run_native`].
    #[inline(never)]
    unsafe fn run_native_with_room<const ROOM: usize>(&mut self, method: &'static Method) -> Result<u64> {
        let (mut room, count) = ([const { MaybeUninit::uninit() }; ROOM], method.argument_types().len());
        // Volatile, so that a few words are not handed to `memcpy`.
        // SAFETY: the pointer comes from a reference.
        let read = |argument: &Cell<u64>| Cell::new(unsafe { argument.as_ptr().read_volatile() });
        room[..count]
            .iter_mut()
            .zip(&self.context.arguments)
            .for_each(|(place, argument)| _ = place.write(read(argument)));
        // SAFETY: that many were written just now. They are the method's, and the frame roots them.
        unsafe {
            let arguments = room[..count].assume_init_ref();
            self.in_native_frame(method, arguments, |thread| {
                if !method.is_synchronized() {
                    return vm().library.invoke_native(thread, method, arguments);
                }
                let lock = thread.root(thread.assume(method.lock_for(|| arguments[0].get())));
                thread.lock(lock)?;
                let result = vm().library.invoke_native(thread, method, arguments);
                thread.leave_synchronized(lock.obj(thread).raw(), method, result)
            })
        }
    }

    /// Runs `body` as the native `method`, in a scope of its own, with `arguments` for roots.
    ///
    /// # Safety
    /// They are the method's, and current.
    #[inline(always)]
    pub unsafe fn in_native_frame(
        &mut self,
        method: &'static Method,
        arguments: &[Cell<u64>],
        body: impl FnOnce(&mut Thread) -> Result<u64>,
    ) -> Result<u64> {
        self.check_stack()?;
        // SAFETY: the caller's promise.
        unsafe { self.under_native_frame(method, arguments, |thread| thread.foreign(|thread| thread.scope(body))) }
    }

    /// Runs `body` with a frame for `native` on the chain, if there is such a method. Its arguments are dead.
    pub(crate) fn as_if_in<R>(&mut self, native: Option<&'static Method>, body: impl FnOnce(&mut Thread) -> R) -> R {
        match native {
            // SAFETY: there is no argument to be wrong.
            Some(method) => unsafe { self.under_native_frame(method, &[], body) },
            None => body(self),
        }
    }

    /// # Safety
    /// The `arguments` are the method's first, and current.
    #[inline(always)]
    unsafe fn under_native_frame<R>(
        &mut self,
        method: &'static Method,
        arguments: &[Cell<u64>],
        body: impl FnOnce(&mut Thread) -> R,
    ) -> R {
        let anchor = Anchor { previous: self.context.anchor.get(), kind: AnchorKind::Native };
        let frame = NativeFrame { anchor, method, arguments };
        self.set_anchor((&raw const frame).cast());
        let result = body(self);
        self.set_anchor(frame.anchor.previous);
        result
    }
}

impl Method {
    /// The object that this synchronized method locks, given the bits of its receiver if it has one.
    #[inline]
    pub fn lock_for(&self, receiver: impl FnOnce() -> u64) -> Ref {
        let mirror = self.class().mirror_slot().load(std::sync::atomic::Ordering::Relaxed);
        Ref(if self.is_static() { mirror } else { receiver() as u32 })
    }
}
