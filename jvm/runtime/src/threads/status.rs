//! What a thread is doing.

/// With the values of `Thread.threadStatus`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThreadStatus {
    /// Not started.
    New = 0x000,
    /// Running, or in native code.
    Runnable = 0x005,
    /// In `Thread.sleep`.
    Sleeping = 0x0e1,
    /// In `Object.wait`, with no timeout.
    Waiting = 0x191,
    /// In `Object.wait`, with a timeout.
    TimedWaiting = 0x1a1,
    /// Parked, with no timeout.
    Parked = 0x291,
    /// Parked, with a timeout.
    TimedParked = 0x2a1,
    /// Waiting to enter a monitor.
    Blocked = 0x401,
    /// Ended.
    Terminated = 0x002,
}
