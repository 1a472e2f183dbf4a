//! What the runtime asks of the engines and of the class library.

use std::cell::Cell;
use std::ffi::c_void;
use std::time::Duration;

use jvm_abi::CompiledFrame;
use jvm_heap::Slot;

use crate::frames::FrameState;
use crate::meta::{CallLink, Class, Loader, LoaderRole, Method};
use crate::object::{Local, Obj, Result};
use crate::threads::{Thread, ThreadStatus, World};

/// The engine that runs whatever has no compiled code.
pub trait Interpreter: Sync {
    /// Runs a method that has bytecode, and returns its result's bits.
    ///
    /// # Safety
    /// The method's class is linked, and its arguments are in `thread.context.arguments`.
    unsafe fn run(&self, thread: &mut Thread, method: &'static Method) -> Result<u64>;

    /// Finishes methods that another engine began. Each frame is the caller of the next.
    ///
    /// # Safety
    /// The values have the kinds that the bytecode has at those places, and no collection has passed over them.
    unsafe fn resume(&self, thread: &mut Thread, frames: Vec<FrameState>) -> Result<u64>;
}

/// Turns methods into machine code that follows [`jvm_abi`]'s calling convention.
///
/// None of its methods may collect or wait for a thread that does.
pub trait Compiler: Sync {
    /// How warm a method gets in the interpreter before it is handed over; see [`Thread::warm_up`].
    fn threshold(&self) -> u32;

    /// How long it has spent compiling.
    fn time_spent(&self) -> Duration;

    /// Compiles a method that has bytecode, and sets its entry. If it cannot, the method stays interpreted.
    fn compile(&self, thread: &Thread, method: &'static Method);

    /// Code that takes over an interpreted `method` at the loop header `bci`, and returns in its stead.
    ///
    /// Its arguments are the address of the locals, which the operands follow with one slot each; the number
    /// of operands; and the object that a synchronized method has locked.
    fn loop_entry(&self, thread: &Thread, method: &'static Method, bci: usize) -> Option<usize>;

    /// The code that a frame with this return address runs.
    fn code_at(&self, return_address: usize) -> Option<&dyn CompiledCode>;

    /// If `address` is compiled code that leaves a check of its pointer to the processor, the function for
    /// `Stub::CallRuntime` that takes over, as if the instruction had called it. Runs in a signal handler.
    fn null_trap(&self, address: usize) -> Option<usize>;

    /// The tier and the method that the code at `address` was made by and for. Runs in a signal handler.
    fn origin_of(&self, address: usize) -> Option<(&'static str, &'static Method)>;

    /// Hears of a class before it has instances, or as a snapshot brings it back. This alone may stop the world.
    fn class_linked(&self, _thread: &mut Thread, _class: &'static Class) {}

    /// Gives up the code that assumed no hook where there may now be one, running frames included.
    ///
    /// See [`Unhooked`](crate::hooks::Unhooked).
    fn hooks_changed(&self, _world: &World<'_>) {}

    /// Whether every frame of the stopped threads could be given up; see [`Thread::stop_world_to_invalidate`].
    fn can_invalidate(&self, _world: &World<'_>) -> bool {
        true
    }

    /// Makes a stopped thread read again what its running frame has read from memory, if that has inlined a method
    /// that `is_wanted`. Returns false if the thread must go on a little first.
    fn forget_loads(&self, _stopped: &Thread, _is_wanted: &dyn Fn(&Method) -> bool) -> bool {
        true
    }

    /// Gives up the frames of a continuation whose code was invalidated while it was parked.
    fn continued(&self, _thread: &Thread) {}

    /// Forgets the classes that are being unloaded, whose metadata is still readable.
    fn unload(&self, world: &World<'_>, is_dead: &dyn Fn(&Class) -> bool);
}

/// What the runtime needs to know of a compiled frame.
pub trait CompiledCode {
    /// Visits the methods that the frame stands for, the innermost first, each with its bci in `Method::code`.
    fn activations(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Method, usize));

    /// Visits the frame's references, each once.
    fn references(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&[Slot]));

    /// If it is the code of a [`Body::Inspected`](crate::Body::Inspected) method, visits the locals that hold
    /// references, and gives the method.
    fn inspect(&self, _frame: CompiledFrame, _visit: &mut dyn FnMut(u16, &Slot)) -> Option<&'static Method> {
        None
    }

    /// Further classes that must stay loaded while it runs.
    fn classes(&self) -> &[&'static Class] {
        &[]
    }

    /// Offers the frame the exception in flight; see [`Thread::find_handler`]. Returns the code to continue
    /// at, which takes the exception in `rax`, or releases a synchronized method's monitor.
    fn catch(&self, thread: &mut Thread, frame: CompiledFrame) -> Option<usize>;
}

/// The class library, as far as the runtime depends on it.
pub trait Library: Sync {
    /// Has `loader` load the class `name`, which it is not yet known to have and which is no array.
    ///
    /// `None` if the boot loader has none; other loaders throw `ClassNotFoundException`.
    fn find_class(&self, thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>>;

    /// Which loader a `ClassLoader` is.
    fn loader_role(&self, loader: Obj<'_>) -> LoaderRole;

    /// Fills in the Java fields of a new `Class` object. It must not collect.
    fn describe_mirror(&self, thread: &Thread, class: &'static Class, mirror: Obj<'_>);

    /// The names of a boot class's methods that it runs as if they were native, whatever code they have.
    fn replaced_methods(&self, _class: &[u8]) -> &'static [&'static [u8]] {
        &[]
    }

    /// The table of functions that each thread's `JNIEnv` points to.
    fn jni_functions(&self) -> *const c_void {
        std::ptr::null()
    }

    /// Runs a native method and returns its result's bits. The collector updates the references in `arguments`.
    ///
    /// # Safety
    /// `arguments` have the method's types.
    unsafe fn invoke_native(
        &self,
        thread: &mut Thread,
        method: &'static Method,
        arguments: &[Cell<u64>],
    ) -> Result<u64>;

    /// Runs the bootstrap method of the `InvokeDynamic` constant `index`.
    fn link_call_site(&self, thread: &mut Thread, caller: &'static Method, index: u16) -> Result<CallLink>;

    /// Links the constant `index`, which names a signature-polymorphic method of `class`.
    fn link_polymorphic(
        &self,
        thread: &mut Thread,
        caller: &'static Class,
        class: &'static Class,
        index: u16,
    ) -> Result<CallLink>;

    /// The value of a `MethodType`, `MethodHandle` or `Dynamic` constant, boxed if primitive.
    fn make_constant(&self, thread: &mut Thread, caller: &'static Class, index: u16) -> Result<Option<Local>>;

    /// Records in a `Thread` what it is doing.
    fn set_thread_status(&self, java_thread: Obj<'_>, status: ThreadStatus);

    /// Reads a `Thread`'s interrupt flag.
    fn is_interrupted(&self, java_thread: Obj<'_>, clear: bool) -> bool;

    /// `None` if a monitor ties a virtual thread to its carrier.
    fn monitor_scheduler(&self) -> Option<&'static dyn MonitorScheduler> {
        None
    }

    /// Forgets the classes that are being unloaded, whose metadata is still readable.
    fn unload(&self, is_dead: &dyn Fn(&Class) -> bool);
}

/// Takes a virtual thread off its carrier while it waits on or for a monitor. It may run the thread again early.
///
/// None of its methods may collect or wait for a thread that does.
pub trait MonitorScheduler: Sync {
    /// Whether the current `Thread` is a virtual one that may leave its carrier now.
    fn can_unmount(&self, java_thread: Obj<'_>) -> bool;

    /// The current thread is about to leave, until [`MonitorScheduler::unblock`].
    fn prepare_to_block(&self, virtual_thread: Obj<'_>);

    /// The current thread is about to leave, until an interrupt, the timeout, or a notification and its turn.
    fn prepare_to_wait(&self, virtual_thread: Obj<'_>, timeout: Option<Duration>);

    /// The thread has been notified, and now waits to enter.
    fn notified(&self, virtual_thread: Obj<'_>);

    /// It is the thread's turn to try the monitor.
    fn unblock(&self, virtual_thread: Obj<'_>);
}
