//! What a node does.

use jvm_classfile::{BasicType, BinaryOp};
use jvm_heap::layout::ARRAY_BASE;
use jvm_runtime::meta::{Addr, address_of};
use jvm_runtime::{Class, Field, Method, Resume};

use super::condition::Cond;

/// An operation. Its inputs are listed in brackets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    /// No value: an absent input, a dead local, or a node that was removed.
    Nothing,
    /// A node that its one input has replaced.
    Alias,
    /// The bits of a primitive, or null.
    Constant(u64),
    /// A constant object.
    Object(Root),
    /// A class's id.
    Class(&'static Class),
    /// An interpreter's frame at the node's site. [caller's state, lock, locals.., operands..]
    State {
        resume: Resume,
        locals: u16,
        /// Whether it lies beyond a branch that has become a guard, and so is right only if that fails.
        is_one_way: bool,
    },
    /// In a state, an object that was never allocated. [fields or elements..]
    Virtual(VirtualObject),
    /// In a state, a further reference to the virtual object with this id.
    SameVirtual(u32),
    /// In a state, an integer plus this, which only deoptimisation computes. [integer]
    Sum(i32),

    /// An argument, with floating point as its bits.
    Parameter(u16),
    /// [a value for each predecessor]
    Phi,
    /// The exception, first in the second successor of a [`Op::Catch`].
    Caught,

    /// [left, right]. An integer divisor is not 0.
    Binary(BinaryOp),
    /// The same for `+`, `-` or `*`, but deoptimises if that overflows. [left, right]
    Exact(BinaryOp),
    /// [operands..]
    Math(Math),
    /// [value]
    Convert(BasicType),
    /// -1, 0 or 1, or the given result for NaN. [left, right]
    Compare(i8),
    /// [left, right, if true, if false]
    Select(Cond),
    /// The class id in a header. [non-null object]
    ClassOf,
    /// The `Class` object. [class id]
    Mirror,
    /// The id of the class that it stands for. [non-null `Class` object]
    Mirrored,
    /// The id of an array class's component, else 0. [class id]
    Component,
    /// 1 or 0. [class id, supertype's id]
    IsSubtype,
    /// The length in a header. [non-null array]
    ArrayLength,
    /// Where an object is. No safepoint may pass while this is in use. [object]
    Address,
    /// The reference at this offset in the runtime's thread.
    ThreadRoot(i32),
    /// Changes that. [object]
    SetThreadRoot(i32),
    /// Whether the thread has a creation hook: 1 or 0.
    HasCreationHook,

    /// [base, index]
    Load(Access),
    /// [base, index, value]
    Store(Access),
    /// [base, index, value] or [base, index, value, expected]
    Atomic(Atomic, Access),
    /// Runs this one of the graph's kernels, and gives its total if it has one. [the kernel's inputs.., turns]
    Vector(u32),
    /// Keeps accesses from moving across it; on the processor too, if it is full.
    Fence { is_full: bool },
    /// [] or [a value for each of `Access::contents`]
    New(&'static Class),
    /// [length, which is not negative] or [constant length, elements..]
    NewArray(&'static Class),
    /// `valueOf` of a box class. [value, the array of cached boxes]
    Box(BoxCache),
    /// [non-null object]
    Lock,
    /// Deoptimises if the monitor is not held. [non-null object]
    Unlock,
    /// `Reference.reachabilityFence`. [object]
    KeepAlive,
    /// Floating point goes in and out as its bits. [arguments..]
    Call { target: Target, returns: bool },
    /// Deoptimises unless the condition holds. [left, right]
    Guard(Cond, Reason),
    /// Deoptimises if the access that follows faults, as one to a truncated mapping does.
    MayFault,
    /// Checks the stack, and stops at a safepoint if one is asked for.
    Poll,
    /// Holds, in a preheader, the state for guards that are moved out of the loop.
    LoopEntry { may_hoist: bool, may_predicate: bool },

    /// Ends a block that has one successor.
    Jump,
    /// Goes to the first successor if the condition holds. [left, right]
    Branch(Cond),
    /// Goes to the successor that this one of the graph's tables lists. [index within the table]
    Switch(u32),
    /// Goes to the second successor if the call just before it throws.
    Catch,
    /// [] or [bits]
    Return,
    /// Leaves for the interpreter.
    Deoptimize(Reason),
    /// Follows a call that always throws.
    Unreachable,
}

impl Op {
    /// Whether it is in no block.
    pub fn floats(self) -> bool {
        self.is_constant()
            || matches!(self, Op::Nothing | Op::State { .. } | Op::Virtual(_) | Op::SameVirtual(_) | Op::Sum(_))
    }

    /// Whether its value is known.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Object(_) | Op::Class(_))
    }

    /// Whether its result depends on its inputs alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(self, Binary(_) | Math(_) | Convert(_) | Compare(_) | Select(_)) || self.reads_header()
    }

    /// Whether it reads what never changes in an object or a class.
    pub fn reads_header(self) -> bool {
        matches!(self, Op::ClassOf | Op::Mirror | Op::Mirrored | Op::Component | Op::IsSubtype | Op::ArrayLength)
    }

    /// Whether it can only run after the tests that precede it: it might fault otherwise.
    pub fn can_fault(self) -> bool {
        matches!(self, Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Load(_)) || self.reads_header()
    }

    /// Whether it may go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        use Op::*;
        match self {
            Load(access) => !access.is_ordered,
            Phi | Caught | Parameter(_) | Address | ThreadRoot(_) | HasCreationHook | New(_) | Box(_) => true,
            _ => self.is_pure(),
        }
    }

    /// Whether objects may move while it runs.
    pub fn is_safepoint(self) -> bool {
        match self {
            Op::Call { target, .. } => !matches!(target, Target::Leaf(..)),
            _ => matches!(self, Op::New(_) | Op::NewArray(_) | Op::Box(_) | Op::Lock | Op::Unlock | Op::Poll),
        }
    }

    /// The memory whose known contents it makes stale.
    pub fn writes(self) -> Option<Place> {
        match self {
            Op::Store(access) if !access.is_ordered => Some(access.place),
            Op::Load(access) => access.is_ordered.then_some(Place::ANY),
            Op::Vector(_) | Op::SetThreadRoot(_) => Some(Place::ANY),
            Op::Call { target: Target::Leaf(_, written), .. } => written,
            Op::Store(_) | Op::Atomic(..) | Op::Fence { .. } | Op::Lock | Op::Unlock | Op::Call { .. } => {
                Some(Place::ANY)
            }
            _ => None,
        }
    }
}

/// Arithmetic that has no bytecode with two operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Math {
    Negate,
    /// Of floating point.
    Abs,
    Min,
    Max,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    /// `a * b + c`, rounded once.
    Fma,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    RotateRight,
    /// `a & ~b`.
    AndNot,
    /// The upper half of the signed product of two longs.
    MultiplyHigh,
    /// The same, unsigned.
    UnsignedMultiplyHigh,
    /// The same bits as the node's kind.
    Reinterpret,
}

/// A slot that holds a constant object, never null.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Root {
    /// The slot's address.
    pub address: u32,
    /// The class that the slot lasts as long as.
    pub holder: Addr<Class>,
    /// Through how many levels of arrays the elements are `@Stable`.
    pub stable_levels: u8,
}

/// A set of memory locations. Two different places do not overlap, unless one is [`Place::ANY`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Place(u32);

impl Place {
    /// Anywhere.
    pub const ANY: Place = Place(u32::MAX);
    /// What a store to an address outside the heap changes. Loads from there are from anywhere.
    pub const OUTSIDE_HEAP: Place = Place(u32::MAX - 2);
    /// The VM's own description of a class.
    pub const METADATA: Place = Place(u32::MAX - 1);

    /// That field, in any object.
    pub fn field(field: &Field) -> Self {
        Self(address_of(field))
    }

    /// The elements of all arrays of that type. The bytecode does not tell booleans from bytes.
    pub fn elements(element: BasicType) -> Self {
        Self(if element == BasicType::Boolean { BasicType::Byte } else { element } as u32)
    }
}

/// A location: `base + (index << shift) + offset`, where either input may be absent.
///
/// A base is an object, or else an address. An int index is not negative.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    pub place: Place,
    pub offset: i32,
    pub stored: BasicType,
    pub shift: u8,
    /// Whether it is volatile, or otherwise keeps its order among all accesses.
    pub is_ordered: bool,
    /// Whether only a store in sight can change it.
    pub is_final: bool,
    /// For a `@Stable` field, 1 more than its array dimensions; else 0.
    pub stable_levels: u8,
}

impl Access {
    /// A plain access.
    pub fn new(place: Place, stored: BasicType, offset: i32) -> Self {
        Self { place, offset, stored, shift: 0, is_ordered: false, is_final: false, stable_levels: 0 }
    }

    /// A plain access to a field.
    pub fn field(field: &Field) -> Self {
        Self::new(Place::field(field), field.basic_type, field.offset as i32)
    }

    /// An element of an array.
    pub fn element(element: BasicType) -> Self {
        let first = Self::new(Place::elements(element), element, ARRAY_BASE as i32);
        Self { shift: element.size().ilog2() as u8, ..first }
    }

    /// Part of a class.
    pub fn metadata(stored: BasicType, offset: i32) -> Self {
        Self { is_final: true, ..Self::new(Place::METADATA, stored, offset) }
    }

    /// What an object of `class` holds: its fields, or `length` elements.
    pub fn contents(class: &'static Class, length: usize) -> impl Iterator<Item = Access> {
        let fields = class.ancestry().flat_map(|class| class.fields).filter(|field| !field.is_static());
        let elements = class.component().into_iter().flat_map(move |component| {
            let first = Self::element(component.basic_type());
            (0..length as i32).map(move |index| Self { offset: first.offset + (index << first.shift), ..first })
        });
        fields.map(Self::field).chain(elements)
    }
}

/// An indivisible update.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Atomic {
    /// Gives whether it stored.
    CompareAndSet,
    /// Gives the old value, as the rest do.
    CompareAndExchange,
    Exchange,
    Add,
}

/// A box class, and the values that it keeps boxes for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BoxCache {
    /// The box's one field.
    pub field: Addr<Field>,
    pub lowest: i32,
    pub count: u32,
}

/// An object that deoptimisation must make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VirtualObject {
    pub class: Addr<Class>,
    /// Unique within a state and its callers.
    pub id: u32,
    /// How often its monitor is held.
    pub locks: u16,
    /// If it comes from `valueOf`, the value of the first cached box. The array of those is then its last input.
    pub lowest_cached: Option<i8>,
}

/// The address of a function of Rust's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Function(pub usize);

/// What a call calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    /// This very method.
    Direct(&'static Method),
    /// What the receiver's virtual table has for this method.
    Virtual(&'static Method),
    /// What the receiver's class selects for this method of an interface.
    Interface(&'static Method),
    /// A function for `Stub::CallRuntime`.
    Runtime(Function),
    /// A C function that neither collects nor throws, and what it writes.
    Leaf(Function, Option<Place>),
}

/// Why code deoptimises. A site is not speculated on twice for the same reason.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Reason {
    /// A branch or case that was never taken.
    Untaken,
    /// A constant that was not resolved, or a class that was not initialised.
    Unresolved,
    /// A check that throws if it fails.
    Check,
    /// An object of a class that the profile had not seen, or null.
    Class,
    /// An exception on its way to a handler that was not compiled.
    Exception,
    /// A rare case of an intrinsic.
    Intrinsic,
    /// A hooked object, or a creation hook.
    Hooked,
    /// A guard that was moved out of its loop.
    Hoisted,
    /// A test, before a loop, of all the indices that it would use.
    Predicate,
    /// An assumption about the loaded classes ceased to hold.
    Invalidated,
    /// `-Xstress:deopt`.
    Stress,
}

impl Reason {
    /// Every reason, in order.
    pub const ALL: [Reason; 11] = {
        use Reason::*;
        [Untaken, Unresolved, Check, Class, Exception, Intrinsic, Hooked, Hoisted, Predicate, Invalidated, Stress]
    };

    /// Its name in statistics.
    pub fn name(self) -> &'static str {
        [
            "untaken",
            "unresolved",
            "check",
            "class",
            "exception",
            "intrinsic",
            "hooked",
            "hoisted",
            "predicate",
            "invalidated",
            "stress",
        ][self as usize]
    }
}
