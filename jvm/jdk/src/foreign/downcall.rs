//! Calls from Java to C.

use std::cell::Cell;

use jvm_heap::Ref;
use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;
use jvm_runtime::{KnownClass, KnownField, Local, Obj, Result, Thread};

use super::storage::{CAPTURED_STATE, RETURN_BUFFER, Returned, masks_of, word_of};
use crate::bridge::CFrame;

static ENTRY_POINT: KnownClass = KnownClass::new("jdk/internal/foreign/abi/NativeEntryPoint");
static STUB_ADDRESS: KnownField = KnownField::new(&ENTRY_POINT, "downcallStubAddress");

/// How to call the functions of one signature. A `NativeEntryPoint` holds its address.
struct Downcall {
    /// The word of each argument.
    words: Box<[u16]>,
    stack_words: usize,
    /// The arguments that are an array or null. Each shares its word with the next, which is an offset from it.
    bases: Box<[usize]>,
    returned: Returned,
    result_mask: u64,
    captures_errno: bool,
    /// Whether the function is so brief that collections can wait for it.
    is_critical: bool,
}

/// `makeDowncallStub`.
#[expect(clippy::too_many_arguments, reason = "the native method has them")]
pub fn make(
    thread: &mut Thread,
    method_type: Local,
    _abi: Local,
    arguments: Local,
    results: Local,
    _needs_return_buffer: bool,
    captured_state: i32,
    needs_transition: bool,
) -> Result<i64> {
    let (mut words, mut bases) = (Vec::new(), Vec::new());
    for storage in arguments.obj(thread).references() {
        bases.extend(storage.is_none().then(|| words.len() - 1));
        words.push(storage.map_or_else(|| words[words.len() - 1], |storage| word_of(storage) as u16));
    }
    let stack_words = words.iter().max().map_or(0, |&last| (usize::from(last) + 1).saturating_sub(CFrame::STACK));
    let downcall = Downcall {
        words: words.into(),
        stack_words,
        bases: bases.into(),
        returned: Returned::new(results.obj(thread)),
        result_mask: masks_of(method_type.obj(thread)).1,
        // Linux has no other state to capture.
        captures_errno: captured_state != 0,
        is_critical: !needs_transition,
    };
    Ok(Box::into_raw(Box::new(downcall)) as i64)
}

/// `freeDowncallStub0`.
pub fn free(_: &mut Thread, address: i64) -> Result<bool> {
    // SAFETY: it came from `make`, and its `NativeEntryPoint` is dead.
    drop(unsafe { Box::from_raw(address as *mut Downcall) });
    Ok(true)
}

/// `MethodHandle.linkToNative`.
///
/// # Safety
/// The last argument is a `NativeEntryPoint`, the others have its types, and the function has its signature.
pub unsafe fn link_to_native(thread: &mut Thread, arguments: &[Cell<u64>]) -> Result<u64> {
    let (entry_point, arguments) = arguments.split_last().expect("the entry point is an argument");
    // SAFETY: the caller's promise. The entry point is a root, so the table outlasts the call.
    unsafe {
        let address = thread.assume(Ref(entry_point.get() as u32)).get::<i64>(&STUB_ADDRESS);
        (*(address as *const Downcall)).call(thread, arguments)
    }
}

impl Downcall {
    /// # Safety
    /// As for [`link_to_native`].
    #[inline(always)]
    unsafe fn call(&self, thread: &mut Thread, arguments: &[Cell<u64>]) -> Result<u64> {
        let mut frame = CFrame::unset();
        self.words.iter().zip(arguments).for_each(|(&word, argument)| frame.set(word.into(), argument.get()));
        for &base in &self.bases {
            let array = Ref(arguments[base].get() as u32);
            // SAFETY: the argument is a root. Only a critical function gets one, so the array stays where it is.
            if unsafe { Obj::new(array) }.is_some_and(Obj::is_hooked) {
                return Err(thread.throw(&UNSUPPORTED_OPERATION, "a hooked array has no address to pass to C"));
            }
            frame.set(self.words[base].into(), array.address() as u64 + arguments[base + 1].get());
        }
        if !self.is_critical {
            thread.enter_native();
        }
        // SAFETY: the caller's promise. The library passes the two buffers where the table has them.
        unsafe {
            frame.call(self.stack_words);
            if self.captures_errno {
                (frame.get(CAPTURED_STATE) as *mut i32).write_unaligned(*libc::__errno_location());
            }
            if !self.is_critical {
                thread.leave_native();
            }
            match &self.returned {
                Returned::Nothing => {}
                Returned::Word(word) => return Ok(frame.get(*word) & self.result_mask),
                Returned::Pieces(pieces) => {
                    let buffer = frame.get(RETURN_BUFFER) as *mut u64;
                    pieces.iter().for_each(|&(word, position)| buffer.add(position).write_unaligned(frame.get(word)));
                }
            }
        }
        Ok(0)
    }
}
