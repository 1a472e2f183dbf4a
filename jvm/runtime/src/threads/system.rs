//! The system's threads. Rust's own abort the process when they cannot map a signal stack, and a program that
//! starts too many threads must get an error instead.

use std::ffi::c_void;
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::sync::LazyLock;

use rustix::thread::{MembarrierCommand, membarrier};

/// A running system thread. Dropping this lets it run on.
pub struct SystemThread(libc::pthread_t);

impl SystemThread {
    pub(super) fn start<F: FnOnce() + Send + 'static>(stack_bytes: usize, body: F) -> io::Result<Self> {
        extern "C" fn run<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
            // SAFETY: the box is the one below, which is this thread's alone.
            let body = unsafe { Box::from_raw(body.cast::<F>()) };
            body();
            ptr::null_mut()
        }

        let body = Box::into_raw(Box::new(body));
        let (mut attributes, mut thread) = (MaybeUninit::uninit(), 0);
        // SAFETY: the attributes are initialised before use and destroyed once. If no thread starts, the box is ours.
        unsafe {
            libc::pthread_attr_init(attributes.as_mut_ptr());
            libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes);
            let error = libc::pthread_create(&mut thread, attributes.as_ptr(), run::<F>, body.cast());
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            if error != 0 {
                drop(Box::from_raw(body));
                return Err(io::Error::from_raw_os_error(error));
            }
        }
        Ok(Self(thread))
    }

    /// Waits for it to end.
    pub fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(ManuallyDrop::new(self).0, ptr::null_mut()) };
    }
}

impl Drop for SystemThread {
    fn drop(&mut self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_detach(self.0) };
    }
}

/// The lowest address of the current thread's stack.
pub(super) fn stack_end() -> usize {
    let mut attributes = MaybeUninit::uninit();
    let (mut end, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are initialised before they are read, and destroyed once.
    unsafe {
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0);
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    end as usize
}

/// Whether [`fence_all_threads`] works. The first call takes milliseconds if the process has a second thread.
pub(crate) fn can_fence_all_threads() -> bool {
    static IS_REGISTERED: LazyLock<bool> =
        LazyLock::new(|| membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok());
    *IS_REGISTERED
}

/// Makes each running thread of the process pass a full fence.
pub(super) fn fence_all_threads() {
    if can_fence_all_threads() {
        membarrier(MembarrierCommand::PrivateExpedited).expect("the process has registered");
    }
}

/// Returns once what other threads have stored so far can be seen, though they have used no fence.
pub(super) fn flush_all_threads() {
    /// Far longer than a processor holds a store back.
    const STORE_DELAY: std::time::Duration = std::time::Duration::from_millis(1);
    if can_fence_all_threads() { fence_all_threads() } else { std::thread::sleep(STORE_DELAY) }
}
