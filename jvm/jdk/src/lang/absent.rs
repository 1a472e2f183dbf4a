//! Functions that the JDK's libraries link against, and that this VM lacks. Each throws, naming itself.

use jvm_runtime::exceptions::UNSUPPORTED_OPERATION;

macro_rules! absent {
    ($($name:ident)*) => {
        exports! {$(
            fn $name(thread) -> usize {
                Err(thread.throw(&UNSUPPORTED_OPERATION, concat!("shujit has no ", stringify!($name))))
            }
        )*}
    };
}

// HotSpot's archive of classes, which the library is told is off.
absent! {
    JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}
