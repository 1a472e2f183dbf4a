//! The logical thread.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::marker::PhantomPinned;
use std::mem::offset_of;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jvm_abi::{LockEntry, ThreadContext};
use jvm_heap::Slot;

use super::event::Event;
use super::handles::{HandleMark, Handles};
use super::monitor::SpinRecord;
use super::nesting::Nesting;
use crate::hooks::CreationHooks;
use crate::meta::Loader;
use crate::object::Obj;
use crate::statistics::Contention;

/// What a `JNIEnv*` points to.
#[repr(C)]
pub struct JniState {
    /// The function table.
    pub functions: Cell<*const c_void>,
    /// How many critical regions are open. The thread stays unsafe for collection while any is.
    pub critical_depth: Cell<u32>,
    /// What closes each scope that `PushLocalFrame` has opened.
    pub local_frames: RefCell<Vec<HandleMark>>,
}

impl JniState {
    /// Forgets what native code did on the system thread that had it before.
    pub(super) fn reset(&self, functions: *const c_void) {
        self.functions.set(functions);
        self.critical_depth.set(0);
        self.local_frames.borrow_mut().clear();
    }
}

/// Goes with a thread, and hears what happens to it.
pub trait Companion: Any + Send + Sync {
    /// The thread was interrupted: end any wait of the plug-in's own. It runs on another thread, and must not block.
    fn interrupted(&self);

    /// The thread is ending. It can run no more Java code.
    fn ended(&self, thread: &mut Thread);
}

/// A thread of the VM.
///
/// Whatever can collect takes it by `&mut`, and an [`Obj`](crate::Obj) borrows it, so a reference that is not
/// rooted cannot be held across a collection. Other threads reach it through a [`Peer`].
#[repr(C)]
pub struct Thread {
    /// What generated code reads.
    pub context: ThreadContext,
    /// What native code knows it by.
    pub jni: JniState,
    /// The exception in flight.
    pub(crate) exception: Slot,
    /// An exception that another thread has asked it to throw.
    pub(crate) sent_exception: Slot,
    /// Whether it must wait at its next poll.
    pub(super) is_suspended: AtomicBool,
    /// The object whose monitor it is waiting on or for.
    pub(crate) blocked_on: Slot,
    /// What `Thread.scopedValueCache()` returns.
    pub scoped_value_cache: Slot,
    pub(crate) handles: Handles,
    /// The memory of its lock stack, once it needs some. The first entry stays empty.
    pub(super) lock_room: RefCell<Vec<LockEntry>>,
    pub(super) spin_record: SpinRecord,
    /// What `stack_limit` is when no safepoint is asked for.
    pub(crate) true_stack_limit: Cell<usize>,
    /// How far [`Thread::with_spare_stack`] can lower that.
    pub(super) spare_stack: Cell<usize>,
    /// 1 while it counts as stopped. Only the thread itself writes this.
    pub(super) safe: AtomicU32,
    /// What a stopper asks of it, in the bits of `safepoint`.
    pub(super) requests: AtomicU32,
    pub(super) nesting: Nesting,
    /// Ends a sleep, or a wait on or for a monitor.
    pub(super) wakeup: Event,
    /// `LockSupport`'s permit.
    pub(super) permit: Event,
    /// Its `pthread_t`.
    pub(super) system_thread: AtomicU64,
    /// The system's id for it, and when it attached.
    pub(super) origin: Cell<Option<(libc::pid_t, Instant)>>,
    pub(crate) hash_state: Cell<u32>,
    /// The classes whose supertypes it is loading, to detect a circle.
    pub(crate) defining: RefCell<Vec<(&'static Loader, Vec<u8>)>>,
    /// Set while it makes an `OutOfMemoryError`, which is not worth another collection.
    pub(crate) is_out_of_memory: Cell<bool>,
    /// While it runs [`Thread::survive_bus_error`], the stack pointer to go back to.
    pub(crate) recovery_stack: Cell<usize>,
    pub(super) contention: Contention,
    pub(crate) creation_hooks: CreationHooks,
    pub(super) companion: Mutex<Option<Arc<dyn Companion>>>,
    pub(super) has_companion: Cell<bool>,
    pub(super) mounted_companion: Mutex<Option<Arc<dyn Companion>>>,
    /// Others read the cells while it is stopped, so `&mut Thread` must not promise exclusive access.
    _shared: PhantomPinned,
}

impl Thread {
    #[inline(always)]
    pub(super) fn blank() -> Self {
        Self {
            context: ThreadContext::default(),
            jni: JniState {
                functions: Cell::new(ptr::null()),
                critical_depth: Cell::new(0),
                local_frames: RefCell::default(),
            },
            exception: Slot::new(0),
            sent_exception: Slot::new(0),
            is_suspended: AtomicBool::new(false),
            blocked_on: Slot::new(0),
            scoped_value_cache: Slot::new(0),
            handles: Handles::default(),
            lock_room: RefCell::default(),
            spin_record: SpinRecord::default(),
            true_stack_limit: Cell::new(0),
            spare_stack: Cell::new(0),
            safe: AtomicU32::new(0),
            requests: AtomicU32::new(0),
            nesting: Nesting::default(),
            wakeup: Event::default(),
            permit: Event::default(),
            system_thread: AtomicU64::new(0),
            origin: Cell::new(None),
            hash_state: Cell::new(0),
            defining: RefCell::default(),
            is_out_of_memory: Cell::new(false),
            recovery_stack: Cell::new(0),
            contention: Contention::default(),
            creation_hooks: CreationHooks::default(),
            companion: Mutex::new(None),
            has_companion: Cell::new(false),
            mounted_companion: Mutex::new(None),
            _shared: PhantomPinned,
        }
    }

    /// The thread that runs on the system thread which `env` belongs to.
    ///
    /// # Safety
    /// `env` is the current thread's [`Thread::jni_env`], and no other reference to the thread is in use.
    #[inline]
    pub unsafe fn from_jni<'a>(env: *const JniState) -> &'a mut Thread {
        // SAFETY: the caller's promise.
        unsafe { (*env.byte_sub(offset_of!(Thread, jni)).cast::<Thread>()).innermost().peer().0.as_mut() }
    }

    /// Its `JNIEnv*`. Native code may keep that for a system thread, so a continuation goes by its carrier's.
    #[inline]
    pub fn jni_env(&self) -> *const JniState {
        &self.carrier().thread().jni
    }

    /// How other threads refer to it.
    #[inline]
    pub fn peer(&self) -> Peer {
        Peer(NonNull::from(self))
    }

    /// Its roots outside its frames.
    pub(crate) fn visit_own_roots(&self, visit: &mut dyn FnMut(&[Slot])) {
        for slot in self.carrier_roots().into_iter().chain([&self.exception, &self.sent_exception, &self.blocked_on]) {
            visit(std::slice::from_ref(slot));
        }
        self.handles.visit(visit);
        self.lock_entries().iter().for_each(|entry| visit(std::slice::from_ref(&entry.object)));
    }
}

/// Another thread. Threads are reused and never freed, so a stale peer at worst wakes a stranger for nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Peer(pub(super) NonNull<Thread>);

// SAFETY: a peer touches only atomics, unless its thread is stopped.
unsafe impl Send for Peer {}
// SAFETY: as above.
unsafe impl Sync for Peer {}

impl Peer {
    /// Only its atomics may be used, unless it is stopped.
    #[inline]
    pub(super) fn thread(self) -> &'static Thread {
        // SAFETY: threads are never freed.
        unsafe { self.0.as_ref() }
    }

    /// Its address, which is never 0.
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// The peer at `address`, or `None` for 0.
    ///
    /// # Safety
    /// `address` is 0 or came from [`Peer::address`].
    pub unsafe fn at(address: usize) -> Option<Peer> {
        NonNull::new(address as *mut Thread).map(Peer)
    }

    /// Gives it `LockSupport`'s permit.
    pub fn unpark(self) {
        self.thread().permit.set();
    }

    /// Ends its sleep, wait or park, so that it sees the interrupt that the library has flagged.
    pub fn interrupt(self) {
        self.thread().wakeup.set();
        self.unpark();
        self.interrupt_companion();
    }

    /// The `Thread` object of a platform thread, as `current` sees it.
    pub fn java_thread(self, current: &Thread) -> Option<Obj<'_>> {
        let thread = self.thread();
        // `platform_thread` is written before a virtual thread becomes the current one.
        let java_thread = current.load(&thread.context.java_thread).filter(|_| thread.parent().is_none())?;
        current.load(&thread.nesting.platform_thread).or(Some(java_thread))
    }

    /// Its status, and its waits so far.
    pub fn contention(self) -> &'static Contention {
        &self.thread().contention
    }

    /// Its `pthread_t`, which is valid while the thread is attached.
    pub fn system_thread(self) -> libc::pthread_t {
        self.thread().system_thread.load(Relaxed)
    }
}
