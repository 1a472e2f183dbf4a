//! The processes that fill the cache, which nobody waits for.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null_mut;

const NICENESS: i32 = 10;
const MOST_SECONDS: u32 = 120;

/// Does `work` in a process that is no child of this one, and that leaves no zombie.
///
/// # Safety
/// The process has one thread.
pub unsafe fn detach(work: impl FnOnce()) -> io::Result<()> {
    // SAFETY: with one thread, a child may do anything. None returns from here.
    unsafe {
        let child = libc::fork();
        if child == -1 {
            return Err(io::Error::last_os_error());
        }
        if child == 0 {
            libc::setpgid(0, 0);
            if libc::fork() == 0 {
                work();
            }
            exit(0);
        }
        libc::waitpid(child, null_mut(), 0);
        // The first process of a container adopts every orphan. This one is known by its process group.
        if libc::waitpid(-child, null_mut(), libc::WNOHANG) == 0 {
            std::thread::Builder::new().spawn(move || while libc::waitpid(-child, null_mut(), 0) > 0 {})?;
        }
    }
    Ok(())
}

/// Sees to it that a forked process does not linger.
pub fn limit_time() {
    // SAFETY: the program, whose handler this may replace, does not run here.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(MOST_SECONDS);
    }
}

/// Closes every file of the program, for whoever reads its output waits for each process that holds it. The standard
/// streams that `stays` names stay, and so do the `kept` files.
///
/// # Safety
/// This is a forked process that never returns to the program, and uses no other descriptor from before the fork.
pub unsafe fn let_go_of_files(kept: &mut [RawFd], stays: impl Fn(RawFd) -> bool) -> io::Result<()> {
    std::env::set_current_dir("/")?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    kept.sort_unstable();
    // SAFETY: the caller's promise.
    unsafe {
        for stream in (0..=libc::STDERR_FILENO).filter(|&stream| !stays(stream) && !kept.contains(&stream)) {
            libc::dup2(null.as_raw_fd(), stream);
        }
        drop(null);
        let mut first = libc::STDERR_FILENO + 1;
        for &next_kept in kept.iter().chain(&[RawFd::MAX]).filter(|&&kept| kept > libc::STDERR_FILENO) {
            libc::syscall(libc::SYS_close_range, first, next_kept - 1, 0);
            first = next_kept.saturating_add(1);
        }
    }
    Ok(())
}

/// Gives way to programs from now on.
pub fn lower_priority() {
    let _it_is_only_a_courtesy = rustix::process::nice(NICENESS);
}

/// Ends a forked process, without the exit handlers that belong to the program.
pub fn exit(status: i32) -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(status) }
}
