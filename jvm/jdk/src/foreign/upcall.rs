//! Calls from C to a method handle.

use jvm_runtime::known::{FORM_ENTRY, HANDLE_FORM, METHOD_HANDLE};
use jvm_runtime::{Global, KnownClass, KnownField, Local, Obj, Result, Thread, crash, current_thread};

use super::storage::{RETURN_BUFFER, Returned, masks_of, word_of};
use super::trampolines;
use crate::invoke::target_method;
use crate::jni;

static REGISTERS: KnownClass = KnownClass::new("jdk/internal/foreign/abi/UpcallLinker$CallRegs");
static ARGUMENT_REGISTERS: KnownField = KnownField::new(&REGISTERS, "argRegs");
static RESULT_REGISTERS: KnownField = KnownField::new(&REGISTERS, "retRegs");
static HANDLE_TYPE: KnownField = KnownField::new(&METHOD_HANDLE, "type");

/// What one function pointer calls.
struct Upcall {
    handle: Global,
    /// The word of each argument, and the bits of it that count.
    arguments: Box<[(usize, u64)]>,
    returned: Returned,
}

/// `makeUpcallStub`.
pub fn make(thread: &mut Thread, handle: Local, _abi: Local, registers: Local, _: bool, _: i64) -> Result<i64> {
    let read = |object: Local, field| object.obj(thread).get_ref(field).expect("the library has set it");
    let words = read(registers, &ARGUMENT_REGISTERS).references().flatten().map(word_of);
    let upcall = Box::new(Upcall {
        handle: Global::new(handle.obj(thread), false),
        arguments: words.zip(masks_of(read(handle, &HANDLE_TYPE)).0).collect(),
        returned: Returned::new(read(registers, &RESULT_REGISTERS)),
    });
    match trampolines::make(&raw const *upcall as usize, entry) {
        Ok(trampoline) => {
            Box::leak(upcall);
            Ok(trampoline as i64)
        }
        Err(error) => Err(thread.throw_out_of_memory(Some(&format!("Failed to allocate upcall stub: {error}")))),
    }
}

/// `freeUpcallStub0`.
pub fn free(_: &mut Thread, trampoline: i64) -> Result<bool> {
    // SAFETY: the library passes what `make` gave it, once.
    drop(unsafe { Box::from_raw(trampolines::free(trampoline as usize) as *mut Upcall) });
    Ok(true)
}

#[unsafe(naked)]
unsafe extern "C" fn entry() {
    forward_as_frame!(run)
}

/// # Safety
/// `upcall` is null or came from [`make`], and `words` are those of a call with its signature.
unsafe extern "C" fn run(upcall: *const Upcall, words: *mut u64) {
    if upcall.is_null() {
        crash("native code has called an upcall stub whose arena is closed");
    }
    // SAFETY: the thread is this one, and is in native code.
    let thread = unsafe { current_thread().unwrap_or_else(attach_until_exit).as_mut() };
    if !thread.is_safe() {
        crash("native code has made an upcall from a critical function or region");
    }
    thread.leave_native();
    // No caller could take an exception that JNI has left pending.
    if thread.pending_exception().is_some() {
        thread.take_exception();
    }
    // SAFETY: the caller's promise.
    if unsafe { call(thread, upcall, words) }.is_err() {
        // The library ends the VM itself for what the target throws. This is an error on the way there.
        jni::describe_exception(thread);
        crash("an exception has left an upcall");
    }
    thread.enter_native();
}

/// # Safety
/// As for [`run`], with an upcall.
#[inline]
unsafe fn call(thread: &mut Thread, upcall: *const Upcall, words: *mut u64) -> Result<()> {
    let mut buffer = [0u64; Returned::BUFFER_WORDS];
    // SAFETY: the caller's promise. The target may close the stub's arena, so none of this is borrowed while it runs.
    let &Upcall { ref handle, ref arguments, returned } = unsafe { &*upcall };
    let handle = thread.load(handle.slot()).expect("the root holds the handle");
    let entry = handle.get_ref(&HANDLE_FORM).and_then(|form| form.get_ref(&FORM_ENTRY));
    let method = entry.and_then(target_method).expect("a handle's form is prepared");
    thread.context.arguments[0].set(Obj::bits(handle));
    // SAFETY: the caller's promise, and a form's entry takes its handle and the handle's arguments.
    unsafe {
        for (place, &(word, mask)) in thread.context.arguments[1..].iter().zip(arguments) {
            place.set(if word == RETURN_BUFFER { &raw mut buffer as u64 } else { *words.add(word) & mask });
        }
        let result = thread.invoke(method)?;
        match returned {
            Returned::Nothing => {}
            Returned::Word(word) => *words.add(word) = result,
            Returned::Pieces(pieces) => pieces.iter().for_each(|&(word, position)| *words.add(word) = buffer[position]),
        }
    }
    Ok(())
}

/// Makes a thread that C has started a daemon of the VM, for the rest of its life.
#[cold]
fn attach_until_exit() -> std::ptr::NonNull<Thread> {
    struct Visit;

    impl Drop for Visit {
        fn drop(&mut self) {
            jni::detach_current_thread();
        }
    }

    thread_local!(static VISIT: Visit = const { Visit });
    if !jni::attach_current_thread_as_daemon() {
        crash("there is no memory to attach a thread for an upcall");
    }
    // A thread that calls from a later destructor of its own stays attached.
    let _is_ending = VISIT.try_with(|_| ());
    current_thread().expect("the thread is attached")
}
