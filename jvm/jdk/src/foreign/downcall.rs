//! Calls from Java to C.

use std::cell::Cell;

use jvm_classfile::BasicType;
use jvm_heap::Ref;
use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;
use jvm_runtime::{KnownClass, KnownField, Local, Obj, Result, Thread};

use super::storage::{CAPTURED_STATE, RETURN_BUFFER, Returned, masks_of, word_of};
use crate::bridge::{CFrame, INTEGER_REGISTERS, call_with_integers};

static ENTRY_POINT: KnownClass = KnownClass::new("jdk/internal/foreign/abi/NativeEntryPoint");
static STUB_ADDRESS: KnownField = KnownField::new(&ENTRY_POINT, "downcallStubAddress");

/// How to call the functions of one signature. A `NativeEntryPoint` holds its address.
struct Downcall {
    /// For each word, the argument that it takes; any, if none. The other way round, the
    /// processor would wait for the address of each store.
    sources: [u8; CFrame::STACK],
    stack_sources: Box<[u8]>,
    /// Whether it passes only plain values in the general registers for arguments.
    has_only_integers: bool,
    /// The words whose argument is an offset from the argument before it, which is an array or null.
    offsets: Box<[usize]>,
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
    let (mut sources, mut offsets, mut word, mut has_only_integers) = (vec![0; CFrame::STACK], Vec::new(), 0, true);
    for (position, storage) in arguments.obj(thread).references().enumerate() {
        // An offset has no storage of its own, but takes that of its array.
        word = storage.map_or(word, word_of);
        offsets.extend(storage.is_none().then_some(word));
        has_only_integers &= storage.is_some() && (word < INTEGER_REGISTERS || word == CFrame::FUNCTION);
        sources.resize(sources.len().max(word + 1), 0);
        sources[word] = position as u8;
    }
    let (sources, stack_sources) = sources.split_first_chunk().expect("it has started with that length");
    let downcall = Downcall {
        sources: *sources,
        stack_sources: stack_sources.into(),
        has_only_integers,
        offsets: offsets.into(),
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
        let entry_point = thread.assume(Ref(entry_point.get() as u32));
        let downcall =
            &*(entry_point.load_at(STUB_ADDRESS.field().offset as usize, BasicType::Long) as *const Downcall);
        if downcall.has_only_integers {
            Ok(downcall.call_directly(thread, arguments))
        } else {
            downcall.call(thread, arguments)
        }
    }
}

/// # Safety
/// `source` is one of a table's, and `arguments` are that table's. The function's address is one, so there is a first.
#[inline(always)]
unsafe fn argument(arguments: &[Cell<u64>], source: u8) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { arguments.get_unchecked(usize::from(source)) }.get()
}

impl Downcall {
    /// Runs `call` as native code.
    #[inline(always)]
    fn outside<R>(&self, thread: &mut Thread, call: impl FnOnce() -> R) -> R {
        if self.is_critical {
            return call();
        }
        thread.enter_native();
        let result = call();
        thread.leave_native();
        result
    }

    /// # Safety
    /// As for [`link_to_native`], and it has only integers.
    #[inline(always)]
    unsafe fn call_directly(&self, thread: &mut Thread, arguments: &[Cell<u64>]) -> u64 {
        let returns_float = matches!(self.returned, Returned::Word(CFrame::XMM));
        // SAFETY: the caller's promise.
        unsafe {
            let word = |word: usize| argument(arguments, self.sources[word]);
            let (function, words) = (word(CFrame::FUNCTION) as usize, std::array::from_fn(word));
            self.outside(thread, || call_with_integers(function, words, returns_float)) & self.result_mask
        }
    }

    /// # Safety
    /// As for [`link_to_native`].
    #[inline(never)]
    unsafe fn call(&self, thread: &mut Thread, arguments: &[Cell<u64>]) -> Result<u64> {
        let mut frame = CFrame::unset();
        // SAFETY: the caller's promise.
        let argument = |source: u8| unsafe { argument(arguments, source) };
        for (first, sources) in [(0, &self.sources[..]), (CFrame::STACK, &self.stack_sources)] {
            sources.iter().enumerate().for_each(|(position, &source)| frame.set(first + position, argument(source)));
        }
        for &word in &self.offsets {
            let source = *self.sources.get(word).unwrap_or_else(|| &self.stack_sources[word - CFrame::STACK]);
            let array = Ref(argument(source - 1) as u32);
            // SAFETY: the argument is a root. Only a critical function gets one, so the array stays where it is.
            if unsafe { Obj::new(array) }.is_some_and(Obj::is_hooked) {
                return Err(thread.throw(&UNSUPPORTED_OPERATION, "a hooked array has no address to pass to C"));
            }
            frame.set(word, array.address() as u64 + argument(source));
        }
        // SAFETY: the caller's promise. The library passes the two buffers where the table has them.
        unsafe {
            self.outside(thread, || {
                frame.call(self.stack_sources.len());
                if self.captures_errno {
                    (frame.get(CAPTURED_STATE) as *mut i32).write_unaligned(*libc::__errno_location());
                }
            });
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
