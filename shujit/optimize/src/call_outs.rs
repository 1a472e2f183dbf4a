//! The functions of Rust's that optimised code calls, beside the services that it shares with stitched code.

use jvm_abi::CallOut;
use jvm_classfile::BasicType;
use jvm_heap::layout::{ARRAY_BASE, LARGE_OBJECT_BYTES, YOUNG_START};
use jvm_heap::{Ref, mark_cards};
use jvm_runtime::{Class, Method, Obj, Thread, move_bytes};
use shujit_x64::{CallOutFunction, CodeCache};

use crate::ir::{Function, Target};

/// The ways into the interpreter, for `Stub::CallRuntime`.
pub struct Exits {
    /// A guard has failed.
    pub deoptimize: CallOutFunction,
    /// A call has returned to an invalidated frame.
    pub resume: CallOutFunction,
    /// An exception, in `rax`, has come to a frame that has no code for it.
    pub resume_throwing: CallOutFunction,
}

/// The addresses of code that calls each function.
pub struct Thunks {
    pub deoptimize: usize,
    pub resume: usize,
    pub resume_throwing: usize,
    pub allocate: usize,
    pub select: usize,
    pub unlock: usize,
}

impl Thunks {
    /// Makes them for good.
    pub fn new(cache: &'static CodeCache, exits: Exits) -> Option<Self> {
        let thunk = |function| cache.thunk(function).map(|space| std::mem::ManuallyDrop::new(space).range().start);
        Some(Self {
            deoptimize: thunk(exits.deoptimize)?,
            resume: thunk(exits.resume)?,
            resume_throwing: thunk(exits.resume_throwing)?,
            allocate: thunk(allocate)?,
            select: thunk(select)?,
            unlock: thunk(unlock)?,
        })
    }

    /// Each with its name in listings.
    pub fn names(&self) -> [(usize, &'static str); 6] {
        let &Self { deoptimize, resume, resume_throwing, allocate, select, unlock } = self;
        [
            (deoptimize, "Deoptimize"),
            (resume, "Resume"),
            (resume_throwing, "ResumeThrowing"),
            (allocate, "Allocate"),
            (select, "Select"),
            (unlock, "Unlock"),
        ]
    }
}

/// A call of a function for `Stub::CallRuntime`.
pub fn runtime(function: CallOutFunction) -> Target {
    Target::Runtime(Function(function as usize))
}

fn argument(call: &CallOut, index: usize) -> u32 {
    call.registers.arguments[index].get() as u32
}

/// Gives an object of this class, and for an array, of this length.
unsafe extern "C" fn allocate(thread: &mut Thread, call: &CallOut) {
    // SAFETY: the code passes a class.
    let class = unsafe { Class::at(argument(call, 0)) };
    let object = if class.is_array() {
        thread.allocate_array(class, argument(call, 1) as i32)
    } else {
        thread.allocate_instance(class)
    };
    // The stores that fill it have no barrier, unless it is a long array.
    if let Some(old) = object.ok().filter(|object| object.raw().address() < YOUNG_START)
        && old.element_type().is_none_or(|element| element == BasicType::Object && old.size() < LARGE_OBJECT_BYTES)
    {
        mark_cards(old.raw().address(), old.size());
    }
    let bits = object.map(Obj::bits);
    thread.finish_call_out(call, bits);
}

/// Gives what the receiver selects for the interface method in `rax`. It collects only if it throws.
unsafe extern "C" fn select(thread: &mut Thread, call: &CallOut) {
    // SAFETY: the code passes a method and a non-null receiver.
    let (method, class) = unsafe {
        (Method::at(call.registers.rax.get() as u32), thread.assume(Ref(argument(call, 0))).dispatch_class())
    };
    let selected = thread.select(class, method);
    thread.finish_call_out(call, selected.map(|selected| selected.address().into()));
}

/// Unlocks this object, and gives whether the thread held it.
unsafe extern "C" fn unlock(thread: &mut Thread, call: &CallOut) {
    // SAFETY: the code passes a non-null object.
    call.registers.rax.set(thread.exit_monitor(unsafe { thread.assume(Ref(argument(call, 0))) }).into());
}

/// Initialises this class, or waits for that.
pub unsafe extern "C" fn initialize(thread: &mut Thread, call: &CallOut) {
    // SAFETY: the code passes a class.
    let outcome = thread.initialize(unsafe { Class::at(argument(call, 0)) });
    thread.finish_call_out(call, outcome.map(|()| 0));
}

/// Gives whether this class is initialised.
unsafe extern "C" fn is_initialized(class: u32) -> u64 {
    // SAFETY: the code passes a class.
    unsafe { Class::at(class) }.is_initialized().into()
}

/// [`is_initialized`].
pub fn initialization_test() -> Function {
    Function(is_initialized as *const () as usize)
}

/// Gives an array of this class, with the lengths in this int array.
pub unsafe extern "C" fn new_multi_array(thread: &mut Thread, call: &CallOut) {
    // SAFETY: the code passes those.
    let (class, lengths) =
        unsafe { (Class::at(argument(call, 0)), thread.assume(Ref(argument(call, 1))).elements::<i32>().to_vec()) };
    let array = thread.create_multi_array(class, &lengths);
    thread.finish_call_out(call, array);
}

/// `Array.newArray`, for this `Class` object and length.
pub unsafe extern "C" fn new_array_of(thread: &mut Thread, call: &CallOut) {
    // SAFETY: the code passes a non-null mirror.
    let class = thread.array_class(unsafe { thread.assume(Ref(argument(call, 0))) }.as_class());
    let array = class.and_then(|class| thread.allocate_array(class, argument(call, 1) as i32).map(Obj::bits));
    thread.finish_call_out(call, array);
}

/// `System.arraycopy` of non-null objects, if that throws nothing. Gives whether so.
unsafe extern "C" fn try_copy(source: u32, from: i32, target: u32, to: i32, count: i32) -> u64 {
    // SAFETY: the code passes current references, and nothing collects.
    let arrays = unsafe { Obj::new(Ref(source)).zip(Obj::new(Ref(target))) };
    arrays.is_some_and(|(source, target)| source.try_copy(from, target, to, count)).into()
}

/// `System.arraycopy` of elements of this size, whose types and bounds are checked.
unsafe extern "C" fn move_elements<const SIZE: usize, const ARE_REFERENCES: bool>(
    source: u32,
    from: u32,
    target: u32,
    to: u32,
    count: u32,
) {
    let address = |array: u32, index: u32| Ref(array).address() + ARRAY_BASE + index as usize * SIZE;
    let content = if ARE_REFERENCES { BasicType::Object } else { BasicType::Byte };
    // SAFETY: the code has checked the types and the bounds.
    unsafe { move_bytes(address(source, from), address(target, to), count as usize * SIZE, content) };
}

/// [`try_copy`].
pub fn array_copier() -> Function {
    Function(try_copy as *const () as usize)
}

/// A function like `System.arraycopy`, for arrays of `element` whose types and bounds are checked.
pub fn element_mover(element: BasicType) -> Function {
    let mover = match element.size() {
        _ if element == BasicType::Object => move_elements::<4, true>,
        1 => move_elements::<1, false>,
        2 => move_elements::<2, false>,
        4 => move_elements::<4, false>,
        _ => move_elements::<8, false>,
    };
    Function(mover as usize)
}
