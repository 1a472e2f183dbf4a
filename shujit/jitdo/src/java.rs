//! The classes and members that JITDO names, of the library and of the package `jitdo`.

use std::fmt::Display;

use jvm_runtime::known::{CLASS_LOADER, THREAD, THROWABLE};
use jvm_runtime::{KnownClass, KnownField, KnownMethod, Thread, Thrown};

use crate::requests::Link;

pub static BY_VALUE: KnownClass = KnownClass::new("jitdo/ByValue");
pub static FAILURE: KnownClass = KnownClass::new("jitdo/JitdoException");
pub static ADDRESS: KnownClass = KnownClass::new("jitdo/VMAddress");
pub static REMOTE_LOADER: KnownClass = KnownClass::new("jitdo/RemoteLoader");

pub static REGISTRY: KnownClass = KnownClass::new("jitdo/Registry");
pub static LOCAL_REGISTRY: KnownMethod = KnownMethod::new(&REGISTRY, "local", "()Ljitdo/Registry;");

static ENGINE: KnownClass = KnownClass::new("jitdo/Engine");
pub static NEW_WORKER: KnownMethod = KnownMethod::new(&ENGINE, "newWorker", "(JJ)Ljava/lang/Thread;");

static TRACES: KnownClass = KnownClass::new("jitdo/Traces");
pub static SETTLE: KnownMethod = KnownMethod::new(&TRACES, "settle", "(Ljava/lang/Throwable;)V");
pub static OWN_FRAMES: KnownMethod = KnownMethod::new(&TRACES, "ownFrames", "(Ljava/lang/Throwable;)I");
pub static JOIN_TRACES: KnownMethod = KnownMethod::new(&TRACES, "join", "(Ljava/lang/Throwable;ILjava/lang/String;)V");

pub static SUPPRESSED: KnownField = KnownField::new(&THROWABLE, "suppressedExceptions");
pub static NONE_SUPPRESSED: KnownField = KnownField::new(&THROWABLE, "SUPPRESSED_SENTINEL");
pub static GET_SUPPRESSED: KnownMethod = KnownMethod::new(&THROWABLE, "getSuppressed", "()[Ljava/lang/Throwable;");
pub static ADD_SUPPRESSED: KnownMethod = KnownMethod::new(&THROWABLE, "addSuppressed", "(Ljava/lang/Throwable;)V");

pub static ARRAYS: KnownClass = KnownClass::new("java/util/Arrays");

pub static ENUM: KnownClass = KnownClass::new("java/lang/Enum");
pub static ENUM_NAME: KnownField = KnownField::new(&ENUM, "name");
pub static ENUM_VALUE_OF: KnownMethod =
    KnownMethod::new(&ENUM, "valueOf", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Enum;");

pub static PLATFORM_LOADER: KnownMethod =
    KnownMethod::new(&CLASS_LOADER, "getPlatformClassLoader", "()Ljava/lang/ClassLoader;");

pub static START: KnownMethod = KnownMethod::new(&THREAD, "start", "()V");
pub static CONTEXT_LOADER: KnownField = KnownField::new(&THREAD, "contextClassLoader");

/// Throws `JitdoException`.
pub fn fail(thread: &mut Thread, message: impl Display) -> Thrown {
    thread.throw(&FAILURE, message)
}

/// Closes `link`, unless it is closed, and throws for the reason that it then has.
pub fn break_link(thread: &mut Thread, link: &Link, reason: impl Display) -> Thrown {
    link.close(reason);
    throw_lost(thread, link)
}

/// Throws for a link that is closed.
pub fn throw_lost(thread: &mut Thread, link: &Link) -> Thrown {
    fail(thread, format_args!("lost the connection to {link}: {}", link.failure().unwrap_or_default()))
}

/// Closes `link` because of what it sent, and throws.
pub fn refuse(thread: &mut Thread, link: &Link, fault: &str) -> Thrown {
    break_link(thread, link, crate::wire::Malformed(fault.into()))
}
