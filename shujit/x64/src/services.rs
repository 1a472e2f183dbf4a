//! The slow paths of compiled code. Each only hands registers to the runtime, which has the logic.

use jvm_abi::CallOut;
use jvm_classfile::{BinaryOp, Kind};
use jvm_heap::Ref;
use jvm_runtime::{Class, Field, Obj, Result, Thread, Thrown, arithmetic};

use crate::memory::CODE;

/// What `Stub::CallRuntime` calls.
pub type CallOutFunction = unsafe extern "C" fn(&mut Thread, &CallOut);

pub(crate) const THUNK_BYTES: usize = 16;

macro_rules! services {
    (|$thread:ident, $call:ident| $($(#[$doc:meta])* $name:ident($($argument:ident),*) => $body:expr;)*) => {
        /// A slow path. Code puts its arguments in `rdi`, `rsi` and `rdx`, and calls [`Service::address`].
        ///
        /// Any may collect or throw. A result comes in `rax`; otherwise [`jvm_abi::Registers`] are preserved,
        /// though a reference in one goes stale.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Service {
            $($(#[$doc])* $name,)*
        }

        impl Service {
            /// Every service.
            pub const ALL: &[Service] = &[$(Service::$name),*];

            /// The function behind it.
            pub fn function(self) -> CallOutFunction {
                match self {$(
                    Service::$name => {
                        unsafe extern "C" fn run($thread: &mut Thread, $call: &CallOut) {
                            let [$($argument,)* ..] = $call.registers.arguments.each_ref().map(|register| register.get());
                            #[allow(unused_unsafe)]
                            // SAFETY: compiled code passes what the service's description says.
                            let outcome = unsafe { $body };
                            $thread.finish_call_out($call, outcome.into_rax($call));
                        }
                        run
                    }
                )*}
            }
        }
    };
}

services! { |thread, call|
    /// `rsp` is below the stack limit: stops for a safepoint, or throws.
    Poll() => thread.poll(std::ptr::from_ref(call) as usize + size_of::<CallOut>());
    /// As `Poll`, for a frame that is to reach down to this address.
    PollFor(address) => thread.poll(address as usize);
    /// Throws this object, which may be null.
    Throw(exception) => match Obj::new(Ref(exception as u32)) {
        Some(exception) => thread.throw_object(exception),
        None => thread.throw_null_pointer(),
    };
    /// Throws `NullPointerException`.
    NullPointer() => thread.throw_null_pointer();
    /// Throws for this array and index.
    ArrayIndex(array, index) => thread.throw_array_index(index as i32, object(thread, array).length());
    /// Gives the element of this array at this index, which has failed its bounds check: asks a hook, or throws.
    LoadElement(array, index) => thread.access_element(Ref(array as u32), index as i32, None);
    /// The same, to store this value.
    StoreElement(array, index, value) => thread.access_element(Ref(array as u32), index as i32, Some(value));
    /// Gives the length of this array, which may be hooked.
    ArrayLength(array) => thread.access_length(Ref(array as u32));
    /// Gives what this object, which may be hooked, has in this field.
    GetField(holder, field) => thread.access_field(Ref(holder as u32), &*(field as u32 as usize as *const Field), None);
    /// The same, to store this value.
    PutField(holder, field, value) => {
        thread.access_field(Ref(holder as u32), &*(field as u32 as usize as *const Field), Some(value))
    };
    /// Throws for storing this object.
    ArrayStore(value) => thread.throw_array_store(object(thread, value).class());
    /// Throws for casting this object to this class.
    ClassCast(value, class) => thread.throw_class_cast(object(thread, value).class(), Class::at(class as u32));
    /// Throws `ArithmeticException`.
    DivisionByZero() => thread.throw_division_by_zero();
    /// Gives an instance of this class.
    NewInstance(class) => thread.create_instance(Class::at(class as u32));
    /// Gives an array of this array class and length.
    NewArray(class, length) => thread.create_array(Class::at(class as u32), length as i32);
    /// Gives an array of this class, from the address and count of 8-byte lengths, the last dimension's first.
    NewMultiArray(class, lengths, count) => {
        let lengths = std::slice::from_raw_parts(lengths as *const u64, count as u32 as usize);
        new_multi_array(thread, Class::at(class as u32), lengths)
    };
    /// Locks this object, after `Stub::TryLock` has failed.
    MonitorEnter(lock) => {
        thread.enter_monitor(Ref(lock as u32), call.exit.caller().map_or(0, |frame| frame.frame_pointer()))
    };
    /// Unlocks this object, after `Stub::TryUnlock` has failed.
    MonitorExit(lock) => thread.leave_monitor(Ref(lock as u32));
    /// `Object.<init>` of this object, whose class has a finalizer.
    FinishConstruction(instance) => thread.finish_construction(Ref(instance as u32));
}

impl Service {
    /// What to call.
    pub const fn address(self) -> usize {
        CODE.start + THUNK_BYTES * self as usize
    }
}

/// How a service can end.
trait Outcome {
    fn into_rax(self, call: &CallOut) -> Result<u64>;
}

impl Outcome for Thrown {
    fn into_rax(self, _: &CallOut) -> Result<u64> {
        Err(self)
    }
}

impl Outcome for Result<()> {
    fn into_rax(self, call: &CallOut) -> Result<u64> {
        self.map(|()| call.registers.rax.get())
    }
}

impl Outcome for Result<u64> {
    fn into_rax(self, _: &CallOut) -> Result<u64> {
        self
    }
}

/// # Safety
/// `bits` are those of a current, non-null reference.
unsafe fn object(thread: &Thread, bits: u64) -> Obj<'_> {
    // SAFETY: the caller's promise.
    unsafe { thread.assume(Ref(bits as u32)) }
}

fn new_multi_array(thread: &mut Thread, class: &'static Class, reversed: &[u64]) -> Result<u64> {
    let lengths: Vec<i32> = reversed.iter().rev().map(|&length| length as i32).collect();
    thread.create_multi_array(class, &lengths)
}

/// `drem`, or `frem`, on the operands' bits: a plain C function.
pub extern "C" fn float_remainder(left: u64, right: u64, is_double: bool) -> u64 {
    let kind = if is_double { Kind::Double } else { Kind::Float };
    arithmetic::binary(kind, BinaryOp::Rem, left, right).expect("floating-point division cannot fail")
}
