//! What the library asks of the stack: traces, walks, callers and access-control contexts.

mod callers;
mod traces;
mod walker;

pub use traces::{module_version, stack_trace_of};

use crate::bridge::Builtins;

/// The native methods that read the stack.
pub const BUILTINS: Builtins = builtins! {
    "java/lang/NullPointerException" { "getExtendedNPEMessage" => traces::null_message }
    "java/lang/SecurityManager" { "getClassContext" => callers::class_context }
    "java/lang/StackFrameInfo" { "expandStackFrameInfo" => walker::expand_frame }
    "java/lang/StackStreamFactory" { "checkStackWalkModes" => walker::check_modes }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk(JIII" => walker::walk_17,
        "callStackWalk(JIL" => walker::walk::<i64>,
        "callStackWalk(IIL" => walker::walk::<i32>,
        "fetchStackFrames(JJII[" => walker::fetch_17,
        "fetchStackFrames(IJIII[" => walker::fetch_25,
        "setContinuation" => walker::set_continuation,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => walker::describe_frame,
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;" => traces::describe_throwable,
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Object;" => traces::describe_backtrace,
    }
    "java/lang/Throwable" { "fillInStackTrace(I" => traces::fill_in }
    "java/security/AccessController" {
        "ensureMaterializedForStackWalk" => callers::keep_alive,
        "getInheritedAccessControlContext" => callers::inherited_context,
        "getProtectionDomain" => crate::reflect::protection_domain,
        "getStackAccessControlContext" => callers::stack_context,
    }
    "jdk/internal/misc/VM" { "latestUserDefinedLoader0" => callers::latest_user_loader }
    "jdk/internal/reflect/Reflection" { "getCallerClass" => callers::caller_class }
};

superseded! {
    JVM_CallStackWalk JVM_ExpandStackFrameInfo JVM_FillInStackTrace JVM_GetCallerClass JVM_GetClassContext
    JVM_GetExtendedNPEMessage JVM_GetInheritedAccessControlContext JVM_GetStackAccessControlContext
    JVM_InitStackTraceElement JVM_InitStackTraceElementArray JVM_LatestUserDefinedLoader JVM_MoreStackWalk
    JVM_SetStackWalkContinuation
}
