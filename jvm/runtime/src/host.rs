//! The program that the VM is a part of, which may want to hear of its end and its faults, and to print for it.

use std::ffi::{c_int, c_void};
use std::mem::{MaybeUninit, transmute};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The hooks of `JNI_CreateJavaVM`.
#[derive(Default)]
pub struct Hooks {
    /// Runs before the VM ends the process, with the status.
    pub exit: Option<extern "C" fn(i32)>,
    /// Runs before the VM aborts.
    pub abort: Option<extern "C" fn()>,
    /// Prints in the VM's place.
    pub print: Option<Printer>,
}

/// Takes a line with its ending, and whether it belongs on standard error.
pub type Printer = Box<dyn Fn(&str, bool) + Send + Sync>;

static HOOKS: OnceLock<Hooks> = OnceLock::new();
/// The host's own handlers of faults, with their signals, from before the VM's replaced them.
static HANDLERS: OnceLock<Vec<(c_int, Handler)>> = OnceLock::new();

/// A handler that takes only the signal ignores the other registers.
type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

impl Hooks {
    /// Puts them in force, unless the process has hooks already. It must come before the VM is made.
    pub fn install(self) {
        HOOKS.get_or_init(|| self);
    }
}

/// Notes the handlers that a host has for `faults`.
pub(crate) fn keep_handlers(faults: &[c_int]) {
    let handler_of = |&signal: &c_int| {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed();
        // SAFETY: this only reads the action, which is one of two constants or else a handler.
        unsafe {
            libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
            let address = action.assume_init().sa_sigaction;
            (![libc::SIG_DFL, libc::SIG_IGN].contains(&address)).then(|| (signal, transmute::<usize, Handler>(address)))
        }
    };
    if HOOKS.get().is_some() {
        HANDLERS.get_or_init(|| faults.iter().filter_map(handler_of).collect());
    }
}

/// The host's handler for a fault that the VM does not expect.
pub(crate) fn handler(signal: c_int) -> Option<Handler> {
    HANDLERS.get()?.iter().find(|(handled, _)| *handled == signal).map(|&(_, handler)| handler)
}

pub(crate) fn printer() -> Option<&'static Printer> {
    HOOKS.get()?.print.as_ref()
}

/// Ends the process in good order.
pub fn exit(status: i32) -> ! {
    HOOKS.get().and_then(|hooks| hooks.exit).inspect(|hook| hook(status));
    std::process::exit(status)
}

/// Ends the process after a fatal error.
pub fn abort() -> ! {
    // A fault in the hook leads back here.
    static IS_ABORTING: AtomicBool = AtomicBool::new(false);
    HOOKS.get().and_then(|hooks| hooks.abort).filter(|_| !IS_ABORTING.swap(true, Relaxed)).inspect(|hook| hook());
    std::process::abort()
}
