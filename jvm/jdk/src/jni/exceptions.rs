//! Exceptions.

use std::io::{Write, stderr};

use jvm_runtime::known::{THREAD_NAME, THROWABLE};
use jvm_runtime::{Class, KnownMethod, Local, Thread, console};

use super::values::{OK, Success};
use crate::bridge::JniEnv;

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new(&THROWABLE, "printStackTrace", "()V");

fn clear(thread: &Thread) -> Option<Local> {
    thread.pending_exception().map(|_| thread.catch())
}

/// Libraries ask after every call. Whether a root is null can be read without entering the VM.
pub unsafe extern "C" fn is_pending(env: JniEnv) -> u8 {
    // SAFETY: native code passes its own environment.
    unsafe { Thread::from_jni(env) }.pending_exception().is_some().into()
}

c_functions! {
    fn Throw(thread, exception: Local) -> i32 {
        let _left_pending = thread.throw_object(exception.obj(thread));
        Ok(OK)
    }

    fn ThrowNew(thread, class: &'static Class, message: Option<&[u8]>) -> Success {
        clear(thread);
        let message = message.map(|text| thread.new_string_of_mutf8(text)).transpose()?;
        let exception = thread.new_exception(class, message, None)?;
        let _left_pending = thread.throw_object(exception.obj(thread));
        Ok(Success)
    }

    fn ExceptionOccurred(thread) -> Option<Local> {
        Ok(thread.pending_exception().map(|exception| thread.root(exception)))
    }

    fn ExceptionClear(thread) {
        clear(thread);
        Ok(())
    }

    fn ExceptionDescribe(thread) {
        if let Some(exception) = clear(thread) {
            let name = thread.load(&thread.context.java_thread).and_then(|java_thread| java_thread.get_ref(&THREAD_NAME));
            let _nobody_reads = write!(stderr(), "Exception in thread \"{}\" ", name.map(|name| name.to_text()).unwrap_or_default());
            if PRINT_STACK_TRACE.call(thread, &[exception.into()]).is_err() {
                clear(thread);
            }
        }
        Ok(())
    }

    fn FatalError(thread, message: Option<&[u8]>) {
        console::say(format_args!("FATAL ERROR in native method: {}", String::from_utf8_lossy(message.unwrap_or_default())));
        thread.activations().for_each(|activation| console::say(format_args!("\tat {}", activation.method)));
        std::process::abort()
    }
}
