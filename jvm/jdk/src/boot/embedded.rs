//! A VM inside another program, which outlives it.

use std::io;
use std::sync::{Once, mpsc};

use jvm_runtime::{Compiler, Config, Interpreter, Thread, spawn};

use super::life::Life;
use super::{phases, set_up_process, shut_down, signals};
use crate::bridge::JniEnv;
use crate::jni;
use crate::settings::{Settings, settings};

/// Boots a VM whose main thread is the current one, and leaves that in native code.
///
/// It uses no boot image: making one forks, which a process with threads of its own cannot risk.
pub fn embed(
    settings: Settings,
    config: Config,
    interpreter: &'static dyn Interpreter,
    compiler: Option<&'static dyn Compiler>,
) -> io::Result<JniEnv> {
    let booted =
        set_up_process(Settings { cache: None, ..settings }, config, interpreter, compiler).and_then(|()| boot());
    if booted.is_ok() { Life::Embedded } else { Life::Ended }.begin();
    booted
}

fn boot() -> io::Result<JniEnv> {
    let thread = Thread::attach();
    jni::prepare_thread(thread);
    let has_booted = thread.scope(phases::boot_library);
    thread.enter_native();
    if !has_booted {
        signals::release();
        return Err(io::Error::other("the class library did not boot"));
    }
    Ok(thread.jni_env())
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
