//! Exceptions.

use std::io::{Write, stderr};

use jvm_runtime::known::THROWABLE;
use jvm_runtime::{Class, KnownMethod, Local, Thread, console};

use super::values::{OK, Success};
use crate::bridge::{JniEnv, catch_pending};
use crate::lang::JavaThread;

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new(&THROWABLE, "printStackTrace", "()V");

/// Libraries ask after every call. Whether a root is null can be read without entering the VM.
pub unsafe extern "C" fn is_pending(env: JniEnv) -> u8 {
    // SAFETY: native code passes its own environment.
    unsafe { Thread::from_jni(env) }.pending_exception().is_some().into()
}

/// Takes the pending exception, if there is one, and prints it as an uncaught one.
pub fn describe_exception(thread: &mut Thread) {
    if let Some(exception) = catch_pending(thread) {
        let name = thread.load(&thread.context.java_thread).map(|java_thread| JavaThread(java_thread).name());
        let _nobody_reads = write!(stderr(), "Exception in thread \"{}\" ", name.unwrap_or_default());
        if PRINT_STACK_TRACE.call(thread, &[exception.into()]).is_err() {
            thread.take_exception();
        }
    }
}

c_functions! {
    through enter_vm_with_exception:

    fn ExceptionOccurred(thread) -> Option<Local> {
        Ok(thread.pending_exception().map(|found| thread.root(found)))
    }

    fn ExceptionClear(thread) {
        catch_pending(thread);
        Ok(())
    }

    fn ExceptionDescribe(thread) {
        describe_exception(thread);
        Ok(())
    }
}

c_functions! {
    fn Throw(thread, exception: Local) -> i32 {
        let _left_pending = thread.throw_object(exception.obj(thread));
        Ok(OK)
    }

    fn ThrowNew(thread, class: &'static Class, message: Option<&[u8]>) -> Success {
        let message = message.map(|text| thread.new_string_of_mutf8(text)).transpose()?;
        let exception = thread.new_exception(class, message, None)?;
        let _left_pending = thread.throw_object(exception.obj(thread));
        Ok(Success)
    }

    fn FatalError(thread, message: Option<&[u8]>) {
        let message = String::from_utf8_lossy(message.unwrap_or_default());
        console::say(format_args!("FATAL ERROR in native method: {message}"));
        let shown = thread.activations().filter(|at| !at.method.is_hidden);
        shown.for_each(|at| console::say(format_args!("\tat {}", at.method.describe_frame(at.bci))));
        jvm_runtime::host::abort()
    }
}
