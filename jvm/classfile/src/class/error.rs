//! Why bytes are not a class file, or not a method.

use std::borrow::Cow;
use std::fmt;

/// The message of a `ClassFormatError`, worded as HotSpot words it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(Cow<'static, str>);

impl FormatError {
    pub(crate) const TRUNCATED: FormatError = FormatError(Cow::Borrowed("Truncated class file"));
    pub(crate) const EXTRA_BYTES: FormatError = FormatError(Cow::Borrowed("Extra bytes at the end of class file"));

    #[cold]
    pub(crate) fn new(message: impl fmt::Display) -> FormatError {
        FormatError(Cow::Owned(message.to_string()))
    }

    /// Says which class file it is about.
    #[cold]
    pub fn in_class(self, name: &str) -> FormatError {
        match self {
            _ if self == Self::TRUNCATED => self,
            _ if self == Self::EXTRA_BYTES => Self::new(format_args!("{self} {name}")),
            _ => Self::new(format_args!("{self} in class file {name}")),
        }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for FormatError {}

/// nom's own parsers fail only by running out of input.
impl nom::error::ParseError<&[u8]> for FormatError {
    fn from_error_kind(_: &[u8], _: nom::error::ErrorKind) -> FormatError {
        FormatError::TRUNCATED
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, other: FormatError) -> FormatError {
        other
    }
}

impl From<nom::Err<FormatError>> for FormatError {
    fn from(error: nom::Err<FormatError>) -> FormatError {
        match error {
            nom::Err::Error(error) | nom::Err::Failure(error) => error,
            nom::Err::Incomplete(_) => FormatError::TRUNCATED,
        }
    }
}

/// Why a method's code cannot run: the core of a `VerifyError`'s message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeError {
    pub bci: usize,
    pub reason: &'static str,
}

impl fmt::Display for CodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at offset {}", self.reason, self.bci)
    }
}

impl std::error::Error for CodeError {}

/// Returns a [`FormatError`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::class::error::FormatError::new(format_args!($($message)+)).into());
        }
    };
}
pub(crate) use require;
