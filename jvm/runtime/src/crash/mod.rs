//! The report that a stray fault or a panic leaves, before the process ends by `SIGABRT`.
//!
//! Nothing is prepared beforehand. The report reads a VM that is damaged, so it is written in sections, each
//! straight to the file, and one that faults in its turn only loses its rest.

mod cause;
mod file;
mod sections;

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicUsize};

use cause::Cause;
pub(crate) use cause::Fault;
use file::ReportFile;
use sections::SECTIONS;

use crate::console;

/// The report may wait for a lock that the crashed code holds. After this many seconds it is cut short.
const PATIENCE_SECONDS: u32 = 20;

/// The thread that reports, or 0.
static REPORTER: AtomicI32 = AtomicI32::new(0);
/// On that thread's stack, which it never leaves.
static REPORT: AtomicPtr<Report<'static>> = AtomicPtr::new(std::ptr::null_mut());

struct Report<'a> {
    cause: Cause<'a>,
    file: ReportFile,
    next_section: AtomicUsize,
}

/// Reports an error from which the VM cannot go on, and aborts.
pub fn crash(message: impl Display) -> ! {
    report(Cause::Error(&message))
}

/// The same, from the handler of a signal.
pub(crate) fn crash_on(fault: &Fault) -> ! {
    report(Cause::Fault(fault))
}

fn report(cause: Cause<'_>) -> ! {
    let current = rustix::thread::gettid().as_raw_pid();
    match REPORTER.compare_exchange(0, current, SeqCst, SeqCst) {
        Ok(_) => {
            limit_time();
            let report = Report { cause, file: ReportFile::create(), next_section: AtomicUsize::new(0) };
            REPORT.store((&raw const report).cast_mut().cast(), SeqCst);
            console::warn(format_args!("#\n# The VM has crashed: {}", report.cause));
            report.finish()
        }
        Err(reporter) if reporter == current => {
            // SAFETY: the report is in a frame further up.
            let Some(report) = (unsafe { REPORT.load(SeqCst).as_ref() }) else { crate::host::abort() };
            let _is_best_effort = writeln!(&report.file, "[This section ends early: {cause}]");
            report.finish()
        }
        // The first thread to crash ends the process.
        Err(_) => loop {
            std::thread::sleep(std::time::Duration::MAX)
        },
    }
}

fn limit_time() {
    extern "C" fn give_up(_: libc::c_int) {
        std::process::abort()
    }
    // SAFETY: the handler only aborts.
    unsafe {
        libc::signal(libc::SIGALRM, give_up as *const () as libc::sighandler_t);
        libc::alarm(PATIENCE_SECONDS);
    }
}

impl Report<'_> {
    /// Writes the sections that have not been begun.
    fn finish(&self) -> ! {
        let mut out = &self.file;
        loop {
            let position = self.next_section.fetch_add(1, SeqCst);
            if position == 0 {
                self.file.announce();
            }
            let Some((title, write)) = SECTIONS.get(position) else { crate::host::abort() };
            let _is_best_effort = writeln!(out, "\n{title}:").and_then(|()| write(&self.cause, &mut out));
        }
    }
}
