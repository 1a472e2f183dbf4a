//! What the recorder notes while the library boots, and how it ends.

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, OnceLock};

use jvm_cache::{Cache, Draft};
use jvm_heap::Slot;
use jvm_runtime::meta::globals;
use jvm_runtime::{Method, Obj};

use super::saved::UNSAVABLE;
use crate::boot::background;

/// Natives that only set up `libjava`. Restoring calls them again.
const INITIALIZERS: [&[u8]; 3] = [b"initIDs", b"initialize", b"registerNatives"];

/// How the names start of the natives that touch only the VM, or whose answers the key or restoring covers.
const SAVABLE: [&str; 24] = [
    "java/io/FileDescriptor.get",
    "java/io/UnixFileSystem.canonicalize0",
    "java/io/UnixFileSystem.getBooleanAttributes0",
    "java/lang/Class.",
    "java/lang/ClassLoader.",
    "java/lang/Module.",
    "java/lang/Runtime.availableProcessors",
    "java/lang/Runtime.maxMemory",
    "java/lang/StringUTF16.",
    "java/lang/System.set",
    "java/lang/Thread.",
    "java/lang/Throwable.",
    "java/lang/invoke/",
    "java/lang/ref/",
    "java/lang/reflect/",
    "java/security/AccessController.",
    "java/util/concurrent/atomic/",
    "jdk/internal/loader/BootLoader.",
    "jdk/internal/misc/CDS.",
    "jdk/internal/misc/PreviewFeatures.",
    "jdk/internal/misc/Signal.",
    "jdk/internal/reflect/",
    "jdk/internal/util/SystemProps$Raw.",
    "jdk/internal/vm/Continuation",
];

/// The recorder's state.
pub(super) struct Recording {
    pub cache: Cache,
    pub draft: Option<Draft>,
    pub key_length: u64,
    pub is_rehearsal: bool,
    pub unstarted: Vec<&'static Slot>,
    pub initializers: Vec<&'static Method>,
}

pub(super) static RECORDING: OnceLock<Mutex<Recording>> = OnceLock::new();

/// Whether this process is the recorder.
pub fn is_recording() -> bool {
    RECORDING.get().is_some()
}

/// In the recorder, keeps a thread for restoring to start, and returns true. No frame can be saved.
pub fn defer_start(java_thread: Obj<'_>) -> bool {
    RECORDING.get().map(|recording| recording.lock().unwrap().unstarted.push(keep(java_thread))).is_some()
}

/// Hears of a native method in a library, before its first call. One with unknown effects ends the recorder.
pub fn note_library_call(method: &'static Method) {
    let Some(recording) = RECORDING.get() else { return };
    let name = [method.class().name, b".", method.name()].concat();
    if INITIALIZERS.contains(&method.name()) && method.argument_types().is_empty() {
        recording.lock().unwrap().initializers.push(method);
    } else if !SAVABLE.iter().any(|start| name.starts_with(start.as_bytes())) {
        finish(|_| Err(io::ErrorKind::Unsupported.into()));
    }
}

pub(super) fn keep(object: Obj<'_>) -> &'static Slot {
    globals().permanent().new_root(object.raw())
}

/// Publishes the image that `write` makes. If it makes none, the file says so.
pub(super) fn finish(write: impl FnOnce(&mut Recording) -> io::Result<()>) -> ! {
    let mut recording = RECORDING.get().expect("this is the recorder").lock().unwrap();
    let written = write(&mut recording);
    let draft = recording.draft.take().expect("it is written once");
    let _nobody_listens = match written {
        Ok(()) if recording.is_rehearsal => Ok(()),
        Ok(()) => recording.cache.publish(draft),
        // A full disk may have room next time.
        Err(error) if error.raw_os_error().is_some() => draft.abandon(),
        Err(_) => (draft.file.set_len(recording.key_length))
            .and_then(|()| draft.file.write_all_at(&UNSAVABLE, recording.key_length))
            .and_then(|()| recording.cache.publish(draft)),
    };
    background::exit(0)
}
