//! Shutting the library down, and destroying a VM whose process goes on.

use std::io;
use std::sync::{Once, mpsc};

use jvm_runtime::{KnownClass, KnownMethod, Result, Thread, spawn};

use super::life::Life;
use super::signals;
use crate::lang;
use crate::settings::settings;

static SHUTDOWN: KnownClass = KnownClass::new("java/lang/Shutdown");
static RUN_HOOKS: KnownMethod = KnownMethod::new(&SHUTDOWN, "shutdown", "()V");

/// Ends the current `Thread`, waits for the others that are no daemons, and runs the shutdown hooks.
pub fn shut_down(thread: &mut Thread) {
    lang::detach_java_thread(thread);
    lang::await_other_threads(thread);
    let _with_no_room_for_a_thread_no_hook_can_run = thread.scope(run_hooks);
}

fn run_hooks(thread: &mut Thread) -> Result<()> {
    // A program that has never loaded the class has no hooks.
    if SHUTDOWN.if_loaded().is_some() {
        lang::attach_java_thread(thread, Some(b"DestroyJavaVM"), None, false)?;
        RUN_HOOKS.call(thread, &[])?;
    }
    Ok(())
}

/// `DestroyJavaVM`, on a thread with no Java frames. Daemons never run Java again, but their memory stays.
pub fn destroy(thread: &'static mut Thread) -> io::Result<()> {
    static DESTROYED: Once = Once::new();
    shut_down(thread);
    thread.detach();
    let mut outcome = Err(io::Error::other("another thread has destroyed the VM"));
    DESTROYED.call_once(|| {
        Life::Ended.begin();
        (settings().at_exit)();
        signals::release();
        outcome = stop_for_good();
    });
    outcome
}

/// Starts a thread that stops all others, and never lets them go on.
fn stop_for_good() -> io::Result<()> {
    let (stopped, heard) = mpsc::channel();
    spawn(0, |_| {
        move |thread: &mut Thread| {
            thread.stop_world(|_| {
                let _the_caller_waits = stopped.send(());
                loop {
                    std::thread::park();
                }
            })
        }
    })?;
    heard.recv().map_err(io::Error::other)
}
