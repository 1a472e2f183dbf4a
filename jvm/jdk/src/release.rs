//! Which JDK this is.

use jvm_runtime::vm;

/// A supported release of the JDK.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Release {
    Jdk17,
    Jdk21,
    Jdk25,
}

impl Release {
    /// The release that is running.
    pub fn current() -> Release {
        Release::of(vm().config.java_release.into())
    }

    /// The release with that feature number.
    pub fn of(feature: u32) -> Release {
        match feature {
            ..21 => Release::Jdk17,
            21..25 => Release::Jdk21,
            25.. => Release::Jdk25,
        }
    }
}
