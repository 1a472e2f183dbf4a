//! Signals that a program can handle. A handler only writes to a pipe; a thread reads it and calls Java.

use std::ffi::{CStr, c_char, c_int};
use std::io::{self, PipeReader, Read};
use std::mem::MaybeUninit;
use std::os::fd::IntoRawFd;
use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use jvm_runtime::{KnownClass, KnownMethod, Result, Thread, Unstarted, console, unblock_signals};
use libc::{SIG_ERR, SIG_IGN, sighandler_t};

use crate::lang;
use crate::settings::{Settings, settings};

static SIGNAL: KnownClass = KnownClass::new("jdk/internal/misc/Signal");
static DISPATCH: KnownMethod = KnownMethod::new(&SIGNAL, "dispatch", "(I)V");

/// The library's name for the handler that calls `Signal.dispatch`.
const JAVA_HANDLER: sighandler_t = 2;
const SHUTDOWN_SIGNALS: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
/// The VM's own: faults, and the request for a thread dump.
const RESERVED_SIGNALS: [c_int; 4] = [libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGQUIT];

macro_rules! named {
    ($($signal:ident)*) => { &[$((stringify!($signal), libc::$signal)),*] };
}

const NAMES: &[(&str, c_int)] = named! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM
    SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF
    SIGWINCH SIGIO SIGPOLL SIGPWR SIGSYS
};

/// The descriptor that handlers write to.
static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(signal: c_int) {
    // SAFETY: `write` may be called in a handler, and the interrupted code gets its `errno` back.
    unsafe {
        let error = *libc::__errno_location();
        libc::write(PIPE.load(Relaxed), [signal as u8].as_ptr().cast(), 1);
        *libc::__errno_location() = error;
    }
}

/// Unlike `SIG_IGN`, this does not pass to child processes.
extern "C" fn ignore(_: c_int) {}

fn address_of(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Sets the handler, if one is given. Returns the one before, or `SIG_ERR`.
fn swap_handler(signal: c_int, handler: Option<sighandler_t>) -> sighandler_t {
    // SAFETY: zero is an empty mask, and a handler is one of ours or one that this function has returned.
    unsafe {
        let mut old = MaybeUninit::<libc::sigaction>::zeroed().assume_init();
        let new = handler.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags: libc::SA_RESTART, ..old });
        let failed = libc::sigaction(signal, new.as_ref().map_or(ptr::null(), ptr::from_ref), &mut old) != 0;
        if failed { SIG_ERR } else { old.sa_sigaction }
    }
}

/// Has a write to a closed pipe, or past the limit on a file's size, fail with an error instead of ending the process,
/// and lets in the signals that shut the VM down. Later threads inherit that.
pub fn prepare_first_thread(settings: &Settings) {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        swap_handler(signal, Some(address_of(ignore)));
    }
    if !settings.reduces_signals {
        unblock_signals(&SHUTDOWN_SIGNALS);
    }
}

/// Installs the VM's own handlers, and gives the thread that is to hear of signals.
pub fn install() -> io::Result<Unstarted> {
    let (reader, writer) = io::pipe()?;
    PIPE.store(writer.into_raw_fd(), Relaxed);
    if !settings().reduces_signals {
        swap_handler(libc::SIGQUIT, Some(address_of(forward)));
        unblock_signals(&[libc::SIGQUIT]);
    }
    Ok(Unstarted::new(0, |_| |thread: &mut Thread| listen(thread, reader)))
}

/// Gives back the signals that go to Java, which no longer runs.
pub fn release() {
    for &(_, signal) in NAMES.iter().filter(|&&(_, signal)| swap_handler(signal, None) == address_of(forward)) {
        swap_handler(signal, Some(libc::SIG_DFL));
    }
}

/// Does the native half of the library's `Terminator.setup`, whose other half is in an image.
pub fn handle_shutdown_signals() {
    for signal in SHUTDOWN_SIGNALS {
        JVM_RegisterSignal(signal, JAVA_HANDLER);
    }
}

fn listen(thread: &mut Thread, mut pipe: PipeReader) {
    let mut signal = [0];
    while thread.blocking(|| pipe.read_exact(&mut signal)).is_ok() {
        let signal = c_int::from(signal[0]);
        if signal == libc::SIGQUIT {
            lang::inspect::print_thread_dump(thread);
        } else if thread.scope(|thread| dispatch(thread, signal)).is_err() {
            console::warn(format_args!(
                "shujit warning: {} while dispatching signal {signal}",
                thread.take_exception().class()
            ));
        }
    }
}

fn dispatch(thread: &mut Thread, signal: c_int) -> Result<()> {
    // Most runs get no signal, and so need no `Thread` for it.
    if thread.load(&thread.context.java_thread).is_none() {
        lang::attach_java_thread(thread, Some(b"Signal Dispatcher"), None, true)?;
    }
    DISPATCH.call(thread, &[signal.into()]).map(drop)
}

/// Whether the user has kept a signal from ending the process, as `nohup` does.
fn is_muted(signal: c_int) -> bool {
    SHUTDOWN_SIGNALS.contains(&signal) && swap_handler(signal, None) == SIG_IGN
}

fn is_left_alone(signal: c_int) -> bool {
    settings().reduces_signals && SHUTDOWN_SIGNALS.contains(&signal)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    if RESERVED_SIGNALS.contains(&signal) || is_left_alone(signal) {
        return SIG_ERR;
    }
    if is_muted(signal) {
        return SIG_IGN;
    }
    let old = swap_handler(signal, Some(if handler == JAVA_HANDLER { address_of(forward) } else { handler }));
    if old == address_of(forward) { JAVA_HANDLER } else { old }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> bool {
    // SAFETY: only sends a signal.
    !is_left_alone(signal) && !is_muted(signal) && unsafe { libc::raise(signal) } == 0
}

/// The number of the signal with this name, which lacks its `SIG`; -1 if there is none.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> c_int {
    // SAFETY: the library passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    NAMES.iter().find(|(known, _)| known.as_bytes().strip_prefix(b"SIG") == Some(name)).map_or(-1, |found| found.1)
}
