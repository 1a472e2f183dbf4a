//! Making an image, in a process of its own that boots and saves and does nothing else.
//!
//! It boots twice. A *rehearsal* finds out which classes and methods booting needs, and stores them as a pack. The
//! second boot defines its classes from that pack, so its snapshot holds no class file.

use std::convert::Infallible;
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use jvm_cache::{Cache, Draft};
use jvm_heap::Slot;
use jvm_runtime::meta::{address_of, globals};
use jvm_runtime::packs::{Selection, Shelf};
use jvm_runtime::{Config, Method, Obj, Thread, Vm, spawn};

use super::warm_up::warm_up;
use super::{Saved, UNSAVABLE};
use crate::boot::key::{Key, shapes_boot};
use crate::boot::{background, load_native_side, phases};
use crate::library::Jdk;
use crate::settings::Settings;
use crate::{lang, loading};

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

struct Recording {
    cache: Cache,
    draft: Option<Draft>,
    key_length: u64,
    is_rehearsal: bool,
    unstarted: Vec<&'static Slot>,
    initializers: Vec<&'static Method>,
}

static RECORDING: OnceLock<Mutex<Recording>> = OnceLock::new();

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

fn keep(object: Obj<'_>) -> &'static Slot {
    globals().permanent().new_root(object.raw())
}

/// Forks the recorder, unless another is at work. It is no child of this process, which is the program's.
pub fn in_background(cache: &Cache, key: &Key, settings: &mut Settings, config: &Config) -> io::Result<()> {
    let mut draft = cache.draft(key.file_name(), false)?;
    if cache.open(key.file_name()).is_ok() {
        // Another recorder has just finished.
        return draft.abandon();
    }
    if draft.file.write_all(key.bytes()).is_err() {
        return draft.abandon();
    }
    // SAFETY: the process has one thread.
    unsafe { background::detach(|| _ = record(cache.clone(), draft, settings, config)) }
}

fn record(cache: Cache, mut draft: Draft, settings: &mut Settings, config: &Config) -> io::Result<Infallible> {
    // SAFETY: the caller never returns. Terminals stay, for the library asks about them; the recorder writes nothing.
    unsafe {
        background::let_go_of_files(&mut [draft.file.as_raw_fd()], |stream| {
            BorrowedFd::borrow_raw(stream).is_terminal()
        })?
    };
    background::limit_time();
    background::lower_priority();
    // The image must hold nothing of this run that is not in its key.
    settings.properties.retain(|(name, _)| shapes_boot(name));
    // SAFETY: the caller never returns, so its own copy is neither used again nor dropped.
    unsafe { std::ptr::read(settings) }.install();
    let key_length = draft.file.stream_position()?;
    let config = Config { stress_gc: 0, logs_collections: false, exits_on_out_of_memory: false, ..config.clone() };
    Vm::create(config, &Jdk, &jvm_interpreter::Interpreter, None)?;
    let is_rehearsal = fork_rehearsal()?;
    if is_rehearsal {
        loading::collect_for_pack();
    } else {
        // A rehearsal that has failed has dealt with the draft, and stored no pack.
        draft.file.seek(SeekFrom::Start(key_length))?;
        // SAFETY: the VM is new, this build has stored the pack, and only what follows it is yet to be written.
        unsafe { Shelf::Boot.map(&mut draft.file)? };
    }
    let (draft, unstarted, initializers) = (Some(draft), Vec::new(), Vec::new());
    RECORDING.get_or_init(|| Mutex::new(Recording { cache, draft, key_length, is_rehearsal, unstarted, initializers }));
    load_native_side()?;
    spawn(0, |_| boot_and_save)?.join();
    unreachable!("the recorder's thread ends the process")
}

/// Returns true in a new process, and false in this one once that has ended.
fn fork_rehearsal() -> io::Result<bool> {
    // SAFETY: the process has one thread, so the child may do anything.
    unsafe {
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                background::limit_time();
                Ok(true)
            }
            child => {
                libc::waitpid(child, std::ptr::null_mut(), 0);
                Ok(false)
            }
        }
    }
}

fn boot_and_save(thread: &mut Thread) {
    if thread.scope(phases::run_phases) != Ok(true) || thread.scope(warm_up).is_err() {
        finish(|_| Err(io::ErrorKind::Unsupported.into()));
    }
    let (main_thread, main_group) = lang::main_thread_and_group(thread);
    let (main_thread, main_group, owner) = (keep(main_thread), keep(main_group), globals().permanent());
    finish(|recording| {
        let file = &mut recording.draft.as_mut().expect("it is written once").file;
        if recording.is_rehearsal {
            return Selection::of_loaded(thread).store(file);
        }
        let (unstarted, initializers) = (owner.copy(&recording.unstarted), owner.copy(&recording.initializers));
        let saved = owner.keep(Saved { main_thread, main_group, unstarted, initializers });
        globals().library_state.store(address_of(saved), Relaxed);
        thread.save_snapshot(file)
    });
}

/// Publishes the image that `write` makes. If it makes none, the file says so.
fn finish(write: impl FnOnce(&mut Recording) -> io::Result<()>) -> ! {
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
