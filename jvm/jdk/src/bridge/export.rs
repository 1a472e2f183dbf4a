//! C functions that native code calls. Each enters the VM, and leaves any exception pending.

use std::convert::identity;
use std::ffi::{CStr, c_char};
use std::ptr;

use jvm_heap::Slot;
use jvm_runtime::{Class, JniState, Local, Obj, Result, Thread, Thrown, current_thread};

/// A `JNIEnv*`.
pub type JniEnv = *const JniState;

/// A `jobject`: null, or the address of a root with its sort in the two low bits.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct JObject(pub usize);

impl JObject {
    /// The null reference.
    pub const NULL: JObject = JObject(0);
    /// The bits that tell local, global and weak handles apart; 0 is local.
    pub const SORT_MASK: usize = 3;

    /// A new local handle, in the open scope.
    pub fn local(thread: &Thread, object: Option<Obj<'_>>) -> JObject {
        object.map_or(Self::NULL, |object| JObject(ptr::from_ref(thread.root_reusing(object).slot()) as usize))
    }

    /// Its root.
    ///
    /// # Safety
    /// The handle is null or valid.
    pub unsafe fn slot(self) -> Option<&'static Slot> {
        // SAFETY: the caller's promise.
        unsafe { ((self.0 & !Self::SORT_MASK) as *const Slot).as_ref() }
    }
}

/// Defines C functions that take a `JNIEnv*` first. A body gets the thread in its place, and gives a `Result`.
///
/// `c_functions! { fn GetObjectClass(thread, object: Local) -> &'static Class { Ok(object.obj(thread).class()) } }`
///
/// They enter the VM through [`enter_vm`], unless `through enter_vm_with_exception:` comes first.
macro_rules! c_functions {
    (through $enter:ident: $(
        $(#[$attribute:meta])*
        fn $name:ident($thread:ident $(, $parameter:ident: $type:ty)* $(,)?) $(-> $output:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(non_snake_case, unused_parens, clippy::too_many_arguments)]
        pub(crate) unsafe extern "C" fn $name(
            env: $crate::bridge::JniEnv,
            $($parameter: <$type as $crate::bridge::FromC>::C),*
        ) -> <($($output)?) as $crate::bridge::IntoC>::C {
            let body = |$thread: &mut jvm_runtime::Thread| -> jvm_runtime::Result<($($output)?)> {
                $(
                    // SAFETY: native code passes valid handles, strings and places.
                    let $parameter = unsafe { <$type as $crate::bridge::FromC>::from_c($thread, $parameter) };
                    let $parameter = $thread.non_null($parameter)?;
                )*
                $body
            };
            // SAFETY: native code passes its own thread's environment.
            unsafe { $crate::bridge::$enter(env, body) }
        }
    )*};
    ($($functions:tt)*) => {
        c_functions! { through enter_vm: $($functions)* }
    };
}

/// As [`c_functions`], exported under their names for the JDK's libraries.
macro_rules! exports {
    ($($(#[$attribute:meta])* fn $name:ident $parameters:tt $(-> $output:ty)? $body:block)*) => {
        c_functions! { $($(#[$attribute])* #[unsafe(no_mangle)] fn $name $parameters $(-> $output)? $body)* }
    };
}

/// Exports functions that the JDK's libraries import only for native methods that are builtins here.
///
/// A library does not load without them, but nothing calls them.
macro_rules! superseded {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ! {
            panic!(concat!(stringify!($name), " is not supported: a builtin does its work"))
        }
    )*};
}

/// The items of a C array. With none, `start` may be null.
///
/// # Safety
/// `start` points to `count` items that last for `'a`.
pub unsafe fn slice_from_c<'a, T>(start: *const T, count: i32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count > 0 { unsafe { std::slice::from_raw_parts(start, count as usize) } } else { &[] }
}

/// Takes the pending exception, if there is one.
#[inline]
pub fn catch_pending(thread: &Thread) -> Option<Local> {
    thread.pending_exception().map(|_| thread.catch())
}

/// Runs `body` in the VM for native code, in a scope of its own.
///
/// Libraries carry on with an exception pending, as HotSpot lets them. It waits aside, unless `body` throws another.
///
/// # Safety
/// `env` is the current thread's, and that is in native code.
#[inline]
pub unsafe fn enter_vm<R: IntoC>(env: JniEnv, body: impl FnOnce(&mut Thread) -> Result<R>) -> R::C {
    let undisturbed = |thread: &mut Thread| {
        let earlier = catch_pending(thread);
        let result = body(thread);
        if let Some(earlier) = earlier.filter(|_| thread.pending_exception().is_none()) {
            let _left_pending = thread.throw_object(earlier.obj(thread));
        }
        result
    };
    // SAFETY: the caller's promise.
    unsafe { enter_vm_with_exception(env, undisturbed) }
}

/// [`enter_vm`] for the functions that deal with the pending exception themselves.
///
/// # Safety
/// As for [`enter_vm`].
#[inline]
pub unsafe fn enter_vm_with_exception<R: IntoC>(env: JniEnv, body: impl FnOnce(&mut Thread) -> Result<R>) -> R::C {
    // SAFETY: the caller's promise.
    let thread = unsafe { Thread::from_jni(env) };
    thread.leave_native();
    let outer = thread.open_scope();
    let result = match body(thread) {
        Ok(value) => value.into_c(thread, || thread.close_scope(outer)),
        Err(Thrown) => {
            thread.close_scope(outer);
            R::FAILED
        }
    };
    thread.enter_native();
    result
}

/// [`enter_vm`] for a function that is passed no environment.
///
/// # Safety
/// The current thread is attached, and in native code.
pub unsafe fn enter_vm_here<R: IntoC>(body: impl FnOnce(&mut Thread) -> Result<R>) -> R::C {
    // SAFETY: the caller's promise.
    unsafe { enter_vm(current_thread().expect("the thread is attached").as_ref().jni_env(), body) }
}

/// A C function's parameter.
pub trait FromC: Sized {
    /// What C passes.
    type C;

    /// `None` for a null that the type does not allow.
    ///
    /// # Safety
    /// A handle, string or place is null or valid.
    unsafe fn from_c(thread: &Thread, value: Self::C) -> Option<Self>;
}

/// A C function's result.
pub trait IntoC: Sized {
    /// What C gets.
    type C;
    /// What it gets with an exception.
    const FAILED: Self::C;

    /// Converts it, calling `close_scope` after reading any handle and before making one.
    fn into_c(self, thread: &Thread, close_scope: impl FnOnce()) -> Self::C;
}

macro_rules! plain_types {
    ($($rust:ty as $c:ty $(where $generic:ident)? = $failed:expr, $from:expr;)*) => {$(
        impl$(<$generic>)? FromC for $rust {
            type C = $c;

            #[inline(always)]
            unsafe fn from_c(_: &Thread, value: $c) -> Option<Self> {
                Some($from(value))
            }
        }

        impl$(<$generic>)? IntoC for $rust {
            type C = $c;
            const FAILED: $c = $failed;

            #[inline(always)]
            fn into_c(self, _: &Thread, close_scope: impl FnOnce()) -> $c {
                close_scope();
                self.into()
            }
        }
    )*};
}

plain_types! {
    () as () = (), identity;
    bool as u8 = 0, |value| value != 0;
    i8 as i8 = 0, identity;
    u16 as u16 = 0, identity;
    i16 as i16 = 0, identity;
    i32 as i32 = 0, identity;
    i64 as i64 = 0, identity;
    usize as usize = 0, identity;
    f32 as f32 = 0.0, identity;
    f64 as f64 = 0.0, identity;
    JObject as JObject = JObject::NULL, identity;
    *const T as *const T where T = ptr::null(), identity;
    *mut T as *mut T where T = ptr::null_mut(), identity;
}

impl FromC for Local {
    type C = JObject;

    #[inline]
    unsafe fn from_c(thread: &Thread, handle: JObject) -> Option<Self> {
        // SAFETY: the caller's promise.
        let slot = unsafe { handle.slot() }?;
        // A global handle may be deleted, and a weak one cleared, while the function runs.
        if handle.0 & JObject::SORT_MASK == 0 {
            Local::in_root(slot)
        } else {
            thread.load(slot).map(|object| thread.root(object))
        }
    }
}

impl FromC for &'static Class {
    type C = JObject;

    #[inline]
    unsafe fn from_c(thread: &Thread, handle: JObject) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Local::from_c(thread, handle) }.map(|mirror| mirror.obj(thread).as_class())
    }
}

/// A place that C lets the function write, during the call.
impl<T> FromC for &mut T {
    type C = *mut T;

    #[inline]
    unsafe fn from_c(_: &Thread, place: *mut T) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { place.as_mut() }
    }
}

/// A C string's bytes. They last for the call.
impl FromC for &[u8] {
    type C = *const c_char;

    unsafe fn from_c(_: &Thread, text: *const c_char) -> Option<Self> {
        // SAFETY: the caller's promise.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
    }
}

impl<T: FromC> FromC for Option<T> {
    type C = T::C;

    #[inline]
    unsafe fn from_c(thread: &Thread, value: T::C) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(unsafe { T::from_c(thread, value) })
    }
}

impl IntoC for Local {
    type C = JObject;
    const FAILED: JObject = JObject::NULL;

    #[inline]
    fn into_c(self, thread: &Thread, close_scope: impl FnOnce()) -> JObject {
        let object = self.obj(thread);
        close_scope();
        JObject::local(thread, Some(object))
    }
}

impl IntoC for &'static Class {
    type C = JObject;
    const FAILED: JObject = JObject::NULL;

    #[inline]
    fn into_c(self, thread: &Thread, close_scope: impl FnOnce()) -> JObject {
        self.mirror().into_c(thread, close_scope)
    }
}

impl<T: IntoC> IntoC for Option<T> {
    type C = T::C;
    const FAILED: T::C = T::FAILED;

    #[inline]
    fn into_c(self, thread: &Thread, close_scope: impl FnOnce()) -> T::C {
        match self {
            Some(value) => value.into_c(thread, close_scope),
            None => {
                close_scope();
                T::FAILED
            }
        }
    }
}
