//! Making an image, in a process of its own that boots and saves and does nothing else.
//!
//! It boots twice. A *rehearsal* finds out which classes and methods booting needs, and stores them as a pack. The
//! second boot defines its classes from that pack, so its snapshot holds no class file.

use std::convert::Infallible;
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jvm_cache::{Cache, Draft};
use jvm_runtime::meta::{address_of, globals};
use jvm_runtime::packs::{Selection, Shelf};
use jvm_runtime::{Config, Thread, Vm, spawn};

use super::recording::{RECORDING, Recording, finish, keep};
use super::saved::Saved;
use super::warm_up::warm_up;
use crate::boot::key::{Key, shapes_boot};
use crate::boot::native_side::load_native_side;
use crate::boot::{background, phases};
use crate::library::Jdk;
use crate::settings::Settings;
use crate::{lang, loading};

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
