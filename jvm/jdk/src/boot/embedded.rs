//! A VM inside another program, which outlives it.

use std::io;

use jvm_runtime::{Compiler, Config, Interpreter, Thread};

use super::life::Life;
use super::{create_vm, load_native_side, phases, signals};
use crate::bridge::JniEnv;
use crate::settings::Settings;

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
        create_vm(Settings { cache: None, ..settings }, config, interpreter, compiler).and_then(|_no_image| boot());
    if booted.is_ok() { Life::Embedded } else { Life::Ended }.begin();
    booted
}

fn boot() -> io::Result<JniEnv> {
    load_native_side()?;
    signals::install()?.start()?;
    let thread = Thread::attach();
    let has_booted = thread.scope(phases::boot_library).inspect(|unstarted| assert!(unstarted.is_empty())).is_some();
    thread.enter_native();
    if !has_booted {
        signals::release();
        return Err(io::Error::other("the class library did not boot"));
    }
    Ok(thread.jni_env())
}
