//! Finds what implements a native method, and runs it.
//!
//! `Method::attachment` is 0 until the first call. Then it is a position in [`RUNNERS`], which is the same in
//! every run of this program, or past those the number of a JNI binding, or far past those the position of a
//! builtin that a plug-in has added.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{Exit, NativeArguments, Stub, ThreadContext};
use jvm_runtime::{Loader, Method, Result, Thread};

use crate::boot::image;
use crate::bridge::Builtins;
use crate::jni::bindings::{self, Function};
use crate::jni::{self, Passing};
use crate::settings::settings;

type Runner = unsafe fn(&mut Thread, &[Cell<u64>]) -> Result<u64>;

const FOLDERS: &[Builtins] = &[
    crate::foreign::BUILTINS,
    crate::foreign::LINKER,
    crate::hooks::BUILTINS,
    crate::invoke::BUILTINS,
    crate::lang::BUILTINS,
    crate::loading::BUILTINS,
    crate::math::BUILTINS,
    crate::memory::BUILTINS,
    crate::reflect::BUILTINS,
    crate::stack::BUILTINS,
];

/// Runs `$body` for each builtin, in the order of their positions. Constants cannot use iterators.
macro_rules! for_each_builtin {
    ($builtin:ident => $body:expr) => {
        let mut folders = FOLDERS;
        while let [folder, other_folders @ ..] = folders {
            let mut classes = *folder;
            while let [(_, class), other_classes @ ..] = classes {
                let mut builtins = *class;
                while let [$builtin, other_builtins @ ..] = builtins {
                    $body;
                    builtins = other_builtins;
                }
                classes = other_classes;
            }
            folders = other_folders;
        }
    };
}

const BUILTIN_COUNT: usize = {
    let mut count = 0;
    for_each_builtin!(_builtin => count += 1);
    count
};

/// The attachment of the builtin at position 0.
const FIRST_BUILTIN: u32 = 1;
/// The attachment of JNI binding 0.
const FIRST_BINDING: u32 = FIRST_BUILTIN + BUILTIN_COUNT as u32;
/// The attachment of the added builtin at position 0.
const FIRST_ADDED: u32 = 1 << 31;

static RUNNERS: [Runner; BUILTIN_COUNT] = {
    let mut runners = [FOLDERS[0][0].1[0].run; BUILTIN_COUNT];
    let mut position = 0;
    for_each_builtin!(builtin => {
        runners[position] = builtin.run;
        position += 1;
    });
    runners
};

/// Runs a native method and returns its result's bits.
///
/// # Safety
/// `arguments` have the method's types, and are roots.
#[inline(never)]
pub unsafe fn invoke(thread: &mut Thread, method: &'static Method, arguments: &[Cell<u64>]) -> Result<u64> {
    let attachment = method.attachment.load(Relaxed);
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(run) = RUNNERS.get(attachment.wrapping_sub(FIRST_BUILTIN) as usize) {
            run(thread, arguments)
        } else if let Some(function) = bindings::function(attachment.wrapping_sub(FIRST_BINDING), method) {
            jni::call_native(thread, method, function.address, arguments)
        } else if let Some(position) = attachment.checked_sub(FIRST_ADDED) {
            let mut added = settings().added_builtins.iter().flat_map(|(_, builtins)| *builtins);
            (added.nth(position as usize).expect("the builtin was found before").run)(thread, arguments)
        } else {
            bind_and_invoke(thread, method, arguments)
        }
    }
}

/// What `Stub::EnterNative` calls: [`invoke`] with its frame, and the usual cases in line.
///
/// # Safety
/// As the stub calls it.
pub unsafe extern "C" fn enter(thread: *mut ThreadContext, method: usize, exit: &Exit, words: &NativeArguments) -> u64 {
    // SAFETY: the calling convention passes the current thread, and a method with its arguments.
    unsafe {
        let (thread, method) = (&mut *thread.cast::<Thread>(), Method::at(method as u32));
        let (arguments, attachment) = (&words[..method.argument_types().len()], method.attachment.load(Relaxed));
        let result = thread.in_native_frame(method, arguments, |thread| {
            if let Some(run) = RUNNERS.get(attachment.wrapping_sub(FIRST_BUILTIN) as usize) {
                return run(thread, arguments);
            }
            match bindings::function(attachment.wrapping_sub(FIRST_BINDING), method) {
                Some(Function { address, passing }) if passing.has_only_integers() => {
                    jni::call_in_registers(thread, method, address, passing, words)
                }
                Some(Function { address, passing: Passing::AS_NUMBERS }) => {
                    jni::call_with_numbers(thread, method, address, words)
                }
                _ => invoke(thread, method, arguments),
            }
        });
        result.unwrap_or_else(|thrown| thread.unwind(thrown, exit))
    }
}

/// Gives `method` this attachment, and the quicker entry if that suits it and no intrinsic has given it another.
fn attach(method: &Method, attachment: u32) {
    method.attachment.store(attachment, Relaxed);
    let has_room = size_of::<u64>() * method.argument_types().len() <= size_of::<NativeArguments>();
    if has_room && !method.is_synchronized() && method.runs_in_rust() {
        // SAFETY: the stub runs any such method, and builds no compiled frame.
        unsafe { method.set_entry(Stub::EnterNative.address()) };
    }
}

/// # Safety
/// As for [`invoke`].
#[cold]
unsafe fn bind_and_invoke(thread: &mut Thread, method: &'static Method, arguments: &[Cell<u64>]) -> Result<u64> {
    if !attach_builtin(method) {
        image::note_library_call(method);
        let function = jni::find_function(thread, method)?;
        register(thread, method, function)?;
    }
    // SAFETY: the caller's promise.
    unsafe { invoke(thread, method, arguments) }
}

/// Returns whether there is a builtin for `method`.
fn attach_builtin(method: &Method) -> bool {
    let class = method.class();
    if !std::ptr::eq(class.loader, Loader::boot()) {
        return false;
    }
    let is_named = |name: &str| {
        let signature = name.as_bytes().strip_prefix(method.name());
        signature.is_some_and(|start| method.descriptor().starts_with(start))
    };
    for (mut first, folders) in [(FIRST_BUILTIN, FOLDERS), (FIRST_ADDED, &[settings().added_builtins])] {
        for (class_name, builtins) in folders.iter().copied().flatten() {
            if class_name.as_bytes() == class.name
                && let Some(position) = builtins.iter().position(|builtin| is_named(builtin.name))
            {
                attach(method, first + position as u32);
                return true;
            }
            first += builtins.len() as u32;
        }
    }
    false
}

/// Makes the C function at `function` implement `method`, unless a builtin does. 0 has it looked up afresh.
pub fn register(thread: &mut Thread, method: &'static Method, function: usize) -> Result<()> {
    if !attach_builtin(method) {
        attach(method, FIRST_BINDING + bindings::bind(thread, method, function)?);
    }
    Ok(())
}
