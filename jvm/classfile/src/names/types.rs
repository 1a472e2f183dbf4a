//! The types of fields and array elements, and the coarser kinds of locals and operands.

/// What a local or an operand holds: JVMS 2.11.1's computational types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Kind {
    /// Every kind, in the order of the typed opcodes (`iload` to `aload`).
    pub const ALL: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Ref];

    /// The kind of a field descriptor; `None` for `V`.
    #[inline]
    pub fn of(descriptor: &[u8]) -> Option<Kind> {
        BasicType::of(descriptor).kind()
    }

    /// Whether a value takes two locals.
    #[inline]
    pub const fn is_wide(self) -> bool {
        matches!(self, Kind::Long | Kind::Double)
    }

    /// How many locals a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        1 + self.is_wide() as usize
    }
}

/// The type of a field, element or result. Primitives are numbered as `newarray` numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum BasicType {
    Boolean = 4,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
    Object,
    Void,
}

impl BasicType {
    /// The eight primitive types, in the order of their numbers.
    pub const PRIMITIVES: [BasicType; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    /// The type of a checked field descriptor, or of `V`.
    #[inline]
    pub fn of(descriptor: &[u8]) -> BasicType {
        Self::from_letter(descriptor[0]).expect("the descriptor was checked")
    }

    /// The type whose descriptors start with `letter`.
    #[inline]
    pub const fn from_letter(letter: u8) -> Option<BasicType> {
        Some(match letter {
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'L' | b'[' => Self::Object,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The element type that `newarray`'s operand names.
    #[inline]
    pub fn from_array_code(code: u8) -> Option<BasicType> {
        Self::PRIMITIVES.get(usize::from(code.checked_sub(Self::Boolean as u8)?)).copied()
    }

    /// Bytes in a field or array element. References are compressed.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float | Self::Object => 4,
            Self::Long | Self::Double => 8,
        }
    }

    /// The kind that a value has once loaded; `None` for `void`.
    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Object => Kind::Ref,
            Self::Void => return None,
        })
    }

    /// Whether a value takes two locals.
    #[inline]
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// The Java keyword, or "object".
    pub const fn name(self) -> &'static str {
        ["boolean", "char", "float", "double", "byte", "short", "int", "long", "object", "void"][self.ordinal()]
    }

    /// The first letter of its descriptor.
    pub const fn letter(self) -> u8 {
        b"ZCFDBSIJLV"[self.ordinal()]
    }

    /// Its position among the types, from 0.
    const fn ordinal(self) -> usize {
        self as usize - Self::Boolean as usize
    }
}
