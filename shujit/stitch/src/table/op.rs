//! The names of the snippets.

use jvm_classfile::{BasicType, BinaryOp, Kind};

use super::finite::{Finite, running_totals};
use super::state::State;

finite_enums! {
    /// Where a snippet finds its topmost operand. Any source but the stack fuses a load into the snippet, and
    /// takes the snippet's first argument.
    Source {
        /// It has been pushed.
        Stack,
        /// A local whose offset from `rbp` fits a byte.
        NearLocal,
        /// Any local.
        FarLocal,
        /// A constant that fits a signed byte.
        Small,
        /// A constant that fits 32 signed bits.
        Constant,
        /// Any 64 bits.
        Wide,
        /// A reference at a fixed address.
        Root,
    }

    /// How much room a displacement or immediate gets.
    Width { Byte, Word }

    /// A test of the processor's flags. All but the last are numbered as the processor numbers them.
    Flags {
        Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
        Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater, Always,
    }

    /// Where the calling convention puts an argument.
    Passing { Rdi, Rsi, Rdx, Rcx, R8, R9, Thread }

    /// What a hook can be asked for, where a detour has found one.
    HookedAccess { GetField, PutField, Length }

    /// A function of the class library that is a few instructions.
    Function { Identity, SquareRoot, Absolute, Minimum, Maximum, RotateLeft, RotateRight, ClassOf, CurrentThread }

    /// A method of the class library whose usual case is a few instructions.
    Shortcut { StringLength, Coder, IsLatin1, CharAt, GetWideChar, PutWideChar, CheckIndex, RequireNonNull }
}

impl Source {
    /// Whether the operand is in the code itself.
    pub fn is_constant(self) -> bool {
        matches!(self, Source::Small | Source::Constant | Source::Wide)
    }
}

numbered_enum! {
    /// A snippet. Its arguments, which fill its holes, are listed in brackets; a [`Source`]'s comes before them.
    Op {
        /// The transition to a state.
        Become(state: State),
        /// Pushes what is not on the stack.
        Push(kind: Kind, source: Source),
        /// [the local's offset]
        Store(kind: Kind, source: Source, local: Width),
        /// [the local's offset, the amount]
        Increment(local: Width, amount: Width),
        /// Drops one value, and leaves the flags.
        Drop,
        /// Copies one value, or a pair, on to the top.
        Duplicate(is_pair: bool),
        /// Copies one value, or a pair, to under the next one or two.
        Tuck(is_pair: bool, under_pair: bool),
        Swap,

        /// [for a floating remainder, the C function]. A constant divisor is neither 0 nor -1.
        Binary(kind: Kind, operator: BinaryOp, source: Source),
        Negate(kind: Kind),
        Convert(from: Kind, to: BasicType),
        Apply(function: Function, kind: Kind),
        /// Sets the flags by comparing two values. Floating ones can be compared the other way round.
        Compare(kind: Kind, is_reversed: bool, source: Source),
        /// Sets the flags by comparing an int or reference with 0.
        Test(source: Source),
        /// Pushes -1, 0 or 1 after the like [`Op::Compare`].
        Order(kind: Kind, is_reversed: bool),
        /// Pushes the zero flag.
        PushEqual,

        /// [the offset]
        GetField(content: BasicType, source: Source),
        /// [the offset]
        PutField(content: BasicType, source: Source),
        /// [the address]
        GetStatic(content: BasicType),
        /// [the address]
        PutStatic(content: BasicType, source: Source),
        /// Follows a volatile store.
        Fence,
        ArrayLength(source: Source),
        ArrayLoad(element: BasicType, source: Source),
        /// [for `Boolean`, which stands for booleans or bytes, the class of boolean arrays]
        ArrayStore(element: BasicType, source: Source),
        /// Leaves `NotEqual` if an operand is hooked. [its offset from `rsp`]
        TestHooked,
        /// [the field]
        AskHook(access: HookedAccess),
        /// [the class, its size]
        New,
        /// [the array class]
        NewArray(element: BasicType, source: Source),
        /// [the array class, the number of lengths]
        NewMultiArray,
        /// Keeps the top, and leaves `Below` and `NotEqual` if it is null.
        TestNull,
        /// Keeps the top, and leaves `Equal` if it is an instance. [the class, its offset in the display]
        TestClass(is_in_display: bool),
        /// Throws unless `Equal`. [the class]
        ConfirmCast,
        MonitorEnter(source: Source),
        MonitorExit(source: Source),
        Throw(source: Source),

        /// Starts a frame.
        Enter,
        /// Pushes an argument as the next local. [its offset in the thread]
        Parameter(passing: Passing),
        /// Makes room for locals. [the bytes]
        Reserve(bytes: Width),
        /// Empties the operand stack. [the frame's end, from `rbp`]
        ResetStack,
        /// Checks the stack's limit, which also polls for a safepoint.
        Poll,
        /// The same, for a frame not yet built. [its end, from `rbp`]
        PollFor,
        /// Leaves `Below` if a poll is due.
        TestLimit,
        /// Pushes this many slots from `rdi` on. [the count]
        CopyLocals,
        /// Pushes as many more as `rsi` says.
        CopyOperands,
        /// Pops an argument. [its offset in the thread]
        Argument(passing: Passing, kind: Kind, source: Source),
        /// Traps if the first argument is null.
        CheckReceiver,
        /// [the method]
        CallMethod(has_result: bool),
        /// [the inline cache, the offsets of its first class and method]
        CallCached(has_result: bool),
        /// Stands for a call. [the method, the offsets of a string's value and coder]
        Shortcut(shortcut: Shortcut),
        /// `Object.<init>`.
        FinishConstruction(source: Source),
        Return(result: BasicType, source: Source),
        /// [the address]
        CallAddress,
        /// [the address]
        JumpAddress,
        /// Ends in a displacement that is left to fill.
        Branch(flags: Flags, distance: Width),
        /// Pops the key of a switch into `ecx`.
        TakeKey(source: Source),
        /// Compares the key. [a case's key]
        CompareKey(key: Width),
        /// Subtracts from the key. [the lowest key]
        ShiftKey,
        /// Jumps by the key. [the table of 32-bit addresses]
        JumpByKey,
        /// Spills the cache to under the return address.
        SpillUnderReturn,
        /// Jumps to `r10`.
        Resume,

        /// Adds 1 to a cell. [its address]
        Count,
        /// Adds to a cell, and calls out if that carries. [its address, the amount, what to call]
        Tick,
        /// Records the class of the top operand, or of the third. [the address of three cells]
        NoteClass(is_third: bool),
        /// Ends a frame without returning.
        DropFrame,
    }
}
