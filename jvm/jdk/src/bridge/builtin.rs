//! Native methods that Rust implements. They run in the VM, with no transition, so they are the quick kind.

use std::cell::Cell;

use jvm_runtime::{Class, Local, Obj, Primitive, Result, Thread, Value};

/// A native method in Rust.
pub struct Builtin {
    /// The method's name. Where the name is overloaded, its descriptor or the start of that follows.
    pub name: &'static str,
    /// Runs it on arguments of the method's types, the receiver first.
    pub run: unsafe fn(&mut Thread, &[Cell<u64>]) -> Result<u64>,
}

/// Boot classes by name, each with its builtins. A builtin wins over what a library exports or registers.
pub type Builtins = &'static [(&'static str, &'static [Builtin])];

/// Makes [`Builtins`]: `builtins! { "java/lang/Object" { "hashCode" => hash_code, } }`.
///
/// A function takes `&mut Thread`, the receiver if there is one, and the parameters. It returns a `Result`.
#[macro_export]
macro_rules! builtins {
    ($($class:literal { $($name:expr => $function:expr),* $(,)? })*) => {
        &[$(($class, &[$($crate::bridge::Builtin {
            name: $name,
            run: |thread, arguments| {
                let function = $function;
                // SAFETY: whoever runs a builtin passes arguments of its method's types.
                unsafe { $crate::bridge::BuiltinFunction::call(function, thread, arguments) }
            },
        }),*])),*]
    };
}

/// A `registerNatives` with nothing to do: builtins are found by name.
pub fn register_natives(_: &mut Thread) -> Result<()> {
    Ok(())
}

/// A builtin's parameter.
pub trait FromArgument: Sized {
    /// `None` for a null that the type does not allow.
    ///
    /// # Safety
    /// The argument is rooted, and has the Java type that `Self` stands for.
    unsafe fn from_argument(thread: &Thread, argument: &Cell<u64>) -> Option<Self>;
}

/// A builtin's result.
pub trait IntoResult {
    /// Its bits in the calling convention.
    fn into_bits(self, thread: &Thread) -> u64;
}

macro_rules! primitives {
    ($($primitive:ty),*) => {$(
        impl FromArgument for $primitive {
            #[inline(always)]
            unsafe fn from_argument(_: &Thread, argument: &Cell<u64>) -> Option<Self> {
                Some(Self::from_slot(argument.get()))
            }
        }

        impl IntoResult for $primitive {
            #[inline(always)]
            fn into_bits(self, _: &Thread) -> u64 {
                self.to_slot()
            }
        }
    )*};
}

primitives!(bool, i8, u16, i16, i32, i64, f32, f64);

impl FromArgument for Local {
    #[inline(always)]
    unsafe fn from_argument(_: &Thread, argument: &Cell<u64>) -> Option<Self> {
        // SAFETY: a reference is the low half of its argument, which is a root.
        Local::in_root(unsafe { &*argument.as_ptr().cast() })
    }
}

impl FromArgument for &'static Class {
    #[inline(always)]
    unsafe fn from_argument(thread: &Thread, argument: &Cell<u64>) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Local::from_argument(thread, argument) }.map(|mirror| mirror.obj(thread).as_class())
    }
}

impl<T: FromArgument> FromArgument for Option<T> {
    #[inline(always)]
    unsafe fn from_argument(thread: &Thread, argument: &Cell<u64>) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(unsafe { T::from_argument(thread, argument) })
    }
}

impl IntoResult for () {
    #[inline(always)]
    fn into_bits(self, _: &Thread) -> u64 {
        0
    }
}

impl IntoResult for Value {
    #[inline(always)]
    fn into_bits(self, thread: &Thread) -> u64 {
        self.bits(thread)
    }
}

impl IntoResult for Local {
    #[inline(always)]
    fn into_bits(self, thread: &Thread) -> u64 {
        Obj::bits(self.obj(thread))
    }
}

impl IntoResult for &'static Class {
    #[inline(always)]
    fn into_bits(self, thread: &Thread) -> u64 {
        self.mirror().into_bits(thread)
    }
}

impl<T: IntoResult> IntoResult for Option<T> {
    #[inline(always)]
    fn into_bits(self, thread: &Thread) -> u64 {
        self.map_or(0, |value| value.into_bits(thread))
    }
}

/// A function that can be a builtin. `Parameters` only tells the implementations apart.
pub trait BuiltinFunction<Parameters> {
    /// # Safety
    /// As for [`FromArgument::from_argument`], for each argument.
    unsafe fn call(self, thread: &mut Thread, arguments: &[Cell<u64>]) -> Result<u64>;
}

macro_rules! builtin_functions {
    ($(($($name:ident: $parameter:ident),*))*) => {$(
        impl<Function, Output: IntoResult, $($parameter: FromArgument),*> BuiltinFunction<($($parameter,)*)>
            for Function
        where
            Function: FnOnce(&mut Thread, $($parameter),*) -> Result<Output>,
        {
            #[inline(always)]
            unsafe fn call(self, thread: &mut Thread, arguments: &[Cell<u64>]) -> Result<u64> {
                let [$($name),*] = arguments else { panic!("a builtin has the wrong number of parameters") };
                $(
                    // SAFETY: the caller's promise.
                    let $name = thread.non_null(unsafe { $parameter::from_argument(thread, $name) })?;
                )*
                self(thread, $($name),*).map(|output| output.into_bits(thread))
            }
        }
    )*};
}

builtin_functions! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, f: F)
    (a: A, b: B, c: C, d: D, e: E, f: F, g: G)
    (a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H)
}
