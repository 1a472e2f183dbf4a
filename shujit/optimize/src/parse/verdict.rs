//! What becomes of a call, and why.

use std::fmt::{self, Display, Formatter};

use jvm_runtime::Method;

/// Why a call is inlined, or is not.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// The method costs less than a call to it.
    Trivial,
    /// `@ForceInline`.
    Forced,
    /// A lambda's or a method handle's glue.
    Adapter,
    /// The method is small, and the site is not cold.
    Small,
    /// The site is hot.
    Hot,
    /// A few nodes stand for the method.
    Intrinsic,
    /// The method is native, has a hand-written entry, or is not linked.
    Opaque,
    /// `@DontInline`.
    Forbidden,
    /// The method is inlined in itself often enough.
    Recursive,
    /// Too many calls are inlined round it.
    TooDeep,
    /// It constructs an exception.
    Exceptional,
    /// The site runs too rarely for a method of that size.
    Cold,
    /// The method has too much bytecode.
    TooLong,
    /// The method gave a large graph when it was compiled itself.
    TooLarge,
    /// The graph is large already.
    OverBudget,
    /// The method has not been stitched.
    Unprofiled,
    /// The receiver may be hooked.
    Hooked,
    /// The method is selected at run time.
    Dispatched,
}

impl Verdict {
    /// Whether the method's bytecode takes the call's place.
    pub fn inlines(self) -> bool {
        matches!(self, Self::Trivial | Self::Forced | Self::Adapter | Self::Small | Self::Hot)
    }
}

impl Display for Verdict {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let reason = match self {
            Self::Intrinsic => return out.write_str("intrinsic"),
            Self::Trivial => "trivial",
            Self::Forced => "@ForceInline",
            Self::Adapter => "an adapter",
            Self::Small => "small",
            Self::Hot => "a hot site",
            Self::Opaque => "native, hand-written or not linked",
            Self::Forbidden => "@DontInline",
            Self::Recursive => "too recursive",
            Self::TooDeep => "too deep",
            Self::Exceptional => "makes an exception",
            Self::Cold => "too cold for its size",
            Self::TooLong => "too much bytecode",
            Self::TooLarge => "compiled to large code already",
            Self::OverBudget => "the graph is over its budget",
            Self::Unprofiled => "no profile",
            Self::Hooked => "the receiver may be hooked",
            Self::Dispatched => "the receiver selects the method",
        };
        write!(out, "{}: {reason}", if self.inlines() { "inlined" } else { "called" })
    }
}

/// One line of the inlining tree.
#[derive(Clone, Copy)]
pub struct Decision {
    /// How many inlined calls it is in.
    pub depth: usize,
    /// Where the call is in its caller.
    pub bci: usize,
    /// What it calls.
    pub method: &'static Method,
    /// How often it is expected to run, for each entry into the code.
    pub frequency: f32,
    /// What became of it.
    pub verdict: Verdict,
}
