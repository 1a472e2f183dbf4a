//! Why the VM crashed, and where.

use std::ffi::{CStr, c_char, c_int};
use std::fmt::{self, Display};
use std::mem::MaybeUninit;

use jvm_abi::memory_map::{PAGE, STUBS};

use crate::vm::vm;

/// What the kernel says of a fault.
pub(crate) struct Fault {
    pub signal: c_int,
    /// The address that could not be accessed, unless a process has sent the signal.
    pub address: Option<usize>,
    /// By `libc::REG_*`.
    pub registers: [libc::greg_t; 23],
}

impl Fault {
    pub fn register(&self, number: c_int) -> usize {
        self.registers[number as usize] as usize
    }
}

pub enum Cause<'a> {
    Fault(&'a Fault),
    Error(&'a dyn Display),
}

impl Cause<'_> {
    pub fn fault(&self) -> Option<&Fault> {
        if let Cause::Fault(fault) = self { Some(fault) } else { None }
    }
}

impl Display for Cause<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = match self {
            Cause::Fault(fault) => fault,
            Cause::Error(message) => return message.fmt(out),
        };
        let name = match fault.signal {
            libc::SIGSEGV => "SIGSEGV",
            libc::SIGBUS => "SIGBUS",
            libc::SIGILL => "SIGILL",
            _ => "SIGFPE",
        };
        write!(out, "{name} at {}", CodeAddress(fault.register(libc::REG_RIP)))?;
        match fault.address {
            Some(address) if matches!(fault.signal, libc::SIGSEGV | libc::SIGBUS) => {
                write!(out, ", accessing {address:#x}")
            }
            Some(_) => Ok(()),
            None => write!(out, ", sent by a process"),
        }
    }
}

/// Shows an address with the method, or the library and function, that it lies in.
pub struct CodeAddress(pub usize);

impl Display for CodeAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.0;
        write!(out, "{address:#x}")?;
        if let Some((tier, method)) = vm().compiler.and_then(|compiler| compiler.origin_of(address)) {
            return write!(out, " in {method} [{tier}]");
        } else if (STUBS..STUBS + PAGE).contains(&address) {
            return write!(out, " [stubs+{:#x}]", address - STUBS);
        }
        let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: any address may be asked about. The names are null or C strings, which last as their library does.
        let (found, function, library) = unsafe {
            libc::dladdr(address as _, found.as_mut_ptr());
            let found = found.assume_init();
            let text = |name: *const c_char| (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy());
            (found, text(found.dli_sname), text(found.dli_fname))
        };
        if let Some(function) = function {
            write!(out, " in {function}+{:#x}", address - found.dli_saddr as usize)?;
        }
        let Some(name) = library.as_deref().and_then(|path| path.rsplit('/').next()) else { return Ok(()) };
        write!(out, " [{name}+{:#x}]", address - found.dli_fbase as usize)
    }
}
