//! Functions that the JDK's libraries link against, and that this VM lacks. Each throws, naming itself.

use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;

use crate::bridge::enter_vm_here;

macro_rules! absent {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() -> usize {
            // SAFETY: only native methods call these.
            unsafe { refuse(stringify!($name)) }
        }
    )*};
}

/// # Safety
/// As for [`enter_vm_here`].
unsafe fn refuse(name: &str) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        enter_vm_here::<usize>(|thread| Err(thread.throw(&UNSUPPORTED_OPERATION, format_args!("shujit has no {name}"))))
    }
}

// HotSpot's archive of classes, which the library is told is off.
absent! {
    JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}
