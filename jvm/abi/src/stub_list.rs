//! The static stubs that there are, and where each runs.

use crate::memory_map::STUBS;

/// A stub, numbered by its offset in the page.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stub {
    /// See [`call_java`](crate::call_java).
    CallJava = 0x004,
    /// Where a method called by [`call_java`](crate::call_java) returns.
    ReturnedToRust = 0x040,
    /// Where an exception that leaves such a method lands.
    ThrownToRust = 0x060,
    /// The entry of every method that Rust runs: interpreted, native or abstract.
    EnterRust = 0x080,
    /// Calls the `extern "C" fn(&mut Thread, &CallOut)` in `r11`.
    CallRuntime = 0x100,
    /// The entry of `MethodHandle.invokeBasic`.
    InvokeBasic = 0x200,
    /// The entry of `MethodHandle.linkToStatic`.
    LinkToStatic = 0x240,
    /// The entry of `MethodHandle.linkToSpecial`, which adds a null check.
    LinkToSpecial = 0x2c0,
    /// The entry of `MethodHandle.linkToVirtual`.
    LinkToVirtual = 0x300,
    /// The entry of `MethodHandle.linkToInterface`.
    LinkToInterface = 0x380,
    /// Finds in `rax` what class `r10` selected for interface method `r11`, or 0. Clobbers `rbx`.
    SelectInterface = 0x400,
    /// Sets the zero flag if class `r10` is a subtype of class `r11`. Clobbers both.
    IsSubtype = 0x440,
    /// Locks the non-null object in `rdi` and sets the zero flag, or does neither. Clobbers `r10` and `r11`.
    TryLock = 0x4c0,
    /// Unlocks the non-null object in `rdi` and sets the zero flag, or does neither. Clobbers `r10` and `r11`.
    TryUnlock = 0x540,
    /// The entry of a method whose receiver may be hooked: leaves such a call to Rust, and else jumps on.
    GuardReceiver = 0x5c0,
    /// The entry of a native method that is bound, has no monitor, and takes no more than [`NativeArguments`](crate::NativeArguments).
    EnterNative = 0x600,
    /// Where a method returns whose caller is still in a [`FrameCopy`](crate::FrameCopy).
    PassBarrier = 0x680,
}

impl Stub {
    /// Where the stub runs.
    #[inline]
    pub const fn address(self) -> usize {
        STUBS + self as usize
    }
}
