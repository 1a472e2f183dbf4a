//! Booting the class library, in the order that its initialisers rely on.

use jvm_runtime::known::{
    CLASS, FINALIZER, HANDLE_NATIVES, METHOD, MODULE, STRING, THROWABLE, THROWABLE_CAUSE, THROWABLE_MESSAGE,
};
use jvm_runtime::{Backtrace, KnownClass, KnownMethod, Obj, Result, Thread, Unstarted, console};

use super::image;
use crate::lang::{self, SYSTEM};
use crate::memory;
use crate::release::Release;

static START_SYSTEM: KnownMethod = KnownMethod::new(&SYSTEM, "initPhase1", "()V");
static START_MODULES: KnownMethod = KnownMethod::new(&SYSTEM, "initPhase2", "(ZZ)I");
static START_LOADERS: KnownMethod = KnownMethod::new(&SYSTEM, "initPhase3", "()V");

/// Takes the library from nothing to where a program can be loaded, and gives those of its threads that have yet to be
/// started. If that fails, says why.
pub fn boot_library(thread: &mut Thread) -> Option<Vec<Unstarted>> {
    let booted = if image::is_restored() {
        image::resume(thread).map(Some)
    } else {
        run_phases(thread).map(|has_booted| has_booted.then(Vec::new))
    };
    thread.restart_hashes();
    booted.unwrap_or_else(|_| {
        console::say("Error occurred during initialization of VM");
        report("", thread.take_exception());
        None
    })
}

pub(super) fn run_phases(thread: &mut Thread) -> Result<bool> {
    thread.load_core_classes()?;
    initialize(thread, &[&STRING, &SYSTEM, &CLASS])?;
    memory::set_unsafe_constants(thread)?;
    lang::create_main_thread(thread)?;
    thread.prepare_errors()?;
    // `Method` brings `AccessibleObject`, which must hand over its secrets before `ReflectionFactory` starts.
    initialize(thread, &[&MODULE, &METHOD, &FINALIZER])?;
    START_SYSTEM.call(thread, &[])?;
    // From JDK 21 on, reflection works through method handles, and refuses fields until this class says that it can.
    if Release::current() >= Release::Jdk21 {
        HANDLE_NATIVES.initialized(thread)?;
    }
    let (to_standard_error, with_stack_trace) = (false, false);
    if START_MODULES.call(thread, &[to_standard_error.into(), with_stack_trace.into()])?.int() != 0 {
        return Ok(false);
    }
    START_LOADERS.call(thread, &[]).map(|_| true)
}

fn initialize(thread: &mut Thread, classes: &[&KnownClass]) -> Result<()> {
    classes.iter().try_for_each(|class| class.initialized(thread).map(drop))
}

/// Prints an exception without the library, which is in no state to do so.
fn report(prefix: &str, exception: Obj<'_>) {
    debug_assert!(THROWABLE.has_instance(exception));
    let message = exception.get_ref(&THROWABLE_MESSAGE).map(|message| format!(": {}", message.to_text()));
    console::say(format_args!("{prefix}{}{}", exception.class(), message.unwrap_or_default()));
    for (method, bci) in Backtrace::of(exception).into_iter().flat_map(Backtrace::frames) {
        console::say(format_args!("\tat {}", method.describe_frame(bci)));
    }
    if let Some(cause) = exception.get_ref(&THROWABLE_CAUSE).filter(|&cause| cause != exception) {
        report("Caused by: ", cause);
    }
}
