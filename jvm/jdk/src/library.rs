//! The JDK as the runtime's [`Library`].

use std::cell::Cell;
use std::ffi::c_void;

use jvm_runtime::{
    CallLink, Class, Library, Loader, LoaderRole, Local, Method, MonitorScheduler, Obj, Result, Thread, ThreadStatus,
};

use crate::release::Release;
use crate::{invoke, jni, lang, loading, math, natives, reflect};

/// The installed JDK's class library.
pub struct Jdk;

impl Library for Jdk {
    fn find_class(&self, thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>> {
        loading::find_class(thread, loader, name)
    }

    fn loader_role(&self, loader: Obj<'_>) -> LoaderRole {
        loading::role_of(loader)
    }

    fn describe_mirror(&self, thread: &Thread, class: &'static Class, mirror: Obj<'_>) {
        reflect::describe_mirror(thread, class, mirror);
    }

    fn replaced_methods(&self, class: &[u8]) -> &'static [&'static [u8]] {
        math::replaced_methods(class)
    }

    fn jni_functions(&self) -> *const c_void {
        jni::functions()
    }

    unsafe fn invoke_native(
        &self,
        thread: &mut Thread,
        method: &'static Method,
        arguments: &[Cell<u64>],
    ) -> Result<u64> {
        // SAFETY: the caller's promise.
        unsafe { natives::invoke(thread, method, arguments) }
    }

    fn link_call_site(&self, thread: &mut Thread, caller: &'static Method, index: u16) -> Result<CallLink> {
        invoke::link_call_site(thread, caller, index)
    }

    fn link_polymorphic(
        &self,
        thread: &mut Thread,
        caller: &'static Class,
        class: &'static Class,
        index: u16,
    ) -> Result<CallLink> {
        invoke::link_polymorphic(thread, caller, class, index)
    }

    fn make_constant(&self, thread: &mut Thread, caller: &'static Class, index: u16) -> Result<Option<Local>> {
        invoke::make_constant(thread, caller, index)
    }

    fn set_thread_status(&self, java_thread: Obj<'_>, status: ThreadStatus) {
        lang::JavaThread(java_thread).set_status(status);
    }

    fn is_interrupted(&self, java_thread: Obj<'_>, clear: bool) -> bool {
        lang::JavaThread(java_thread).is_interrupted(clear)
    }

    fn monitor_scheduler(&self) -> Option<&'static dyn MonitorScheduler> {
        (Release::current() >= Release::Jdk25).then_some(&lang::Scheduler)
    }

    fn unload(&self, is_dead: &dyn Fn(&Class) -> bool) {
        jni::bindings::forget(is_dead);
    }
}
