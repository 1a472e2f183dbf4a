//! Interrupts whichever thread is using the processor, and counts the stacks that it finds.
//!
//! The signal handler may neither lock nor allocate, and a class may be unloaded at any time after it. So it spells
//! the stack out at once, and sends that as a datagram to a thread that does the counting.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::net::UnixDatagram;
use std::sync::{OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use jvm_classfile::mutf8;

use super::stack::{self, Registers};

/// The processor time between samples. Many kernels tick no faster.
pub const INTERVAL_MICROSECONDS: i64 = 4000;
/// Room for about 500 frames. A deeper stack loses its oldest.
const SAMPLE_BYTES: usize = 24 << 10;

/// How often each stack was seen: its frames from the oldest on, separated by `;`.
pub type Stacks = BTreeMap<String, u64>;

static SENDER: OnceLock<UnixDatagram> = OnceLock::new();

/// A process has one.
pub struct Sampler(JoinHandle<io::Result<Stacks>>);

impl Sampler {
    pub fn start() -> io::Result<Self> {
        let (sender, receiver) = UnixDatagram::pair()?;
        sender.set_nonblocking(true)?;
        SENDER.get_or_init(|| sender);
        let (started, has_started) = mpsc::channel();
        let counter = thread::spawn(move || {
            drop::<mpsc::Sender<()>>(started);
            count(&receiver)
        });
        // The VM may fork, which must not catch a thread that is still starting.
        let _closed = has_started.recv();
        // SAFETY: zero is an empty mask, and the handler has the signature that SA_SIGINFO asks for.
        unsafe {
            let mut action = MaybeUninit::<libc::sigaction>::zeroed().assume_init();
            action.sa_sigaction = on_tick as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut());
        }
        set_timer(INTERVAL_MICROSECONDS)?;
        Ok(Self(counter))
    }

    pub fn stop(self) -> io::Result<Stacks> {
        set_timer(0)?;
        let sender = SENDER.get().expect("`start` has set it");
        sender.set_nonblocking(false)?;
        sender.send(&[])?;
        self.0.join().expect("counting does not panic")
    }
}

fn set_timer(microseconds: i64) -> io::Result<()> {
    let interval = libc::timeval { tv_sec: 0, tv_usec: microseconds };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: it only reads `timer`.
    let status = unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Counts samples until an empty one comes.
fn count(receiver: &UnixDatagram) -> io::Result<Stacks> {
    let (mut stacks, mut sample) = (Stacks::new(), vec![0; SAMPLE_BYTES]);
    loop {
        match receiver.recv(&mut sample)? {
            0 => return Ok(stacks),
            // A control character would end the line, or spoil the picture's XML.
            length => {
                *stacks.entry(mutf8::to_string(&sample[..length]).replace(char::is_control, " ")).or_default() += 1
            }
        }
    }
}

unsafe extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    let mut room = [0; SAMPLE_BYTES];
    // SAFETY: the kernel passes the registers of the code that it has interrupted on this thread. That code's
    // `errno` is put back.
    unsafe {
        let (saved, errno) = (&(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs, *libc::__errno_location());
        let [rip, rsp, rbp] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|name| saved[name as usize] as usize);
        let sample = stack::spell(Registers { rip, rsp, rbp }, &mut room);
        let _a_full_queue_drops_it = SENDER.get().map(|sender| sender.send(sample));
        *libc::__errno_location() = errno;
    }
}
