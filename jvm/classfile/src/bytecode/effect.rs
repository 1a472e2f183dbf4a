//! What each instruction takes from the operand stack and leaves on it, by descriptors alone.

use super::instruction::{Instruction, InvokeKind};
use crate::class::pool::ConstantPool;
use crate::class::tag;
use crate::names::descriptor;
use crate::names::types::Kind;

/// An instruction's use of the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackEffect {
    /// Slots taken: a long or double counts twice.
    pub popped: usize,
    pub pushed: Option<Kind>,
}

impl ConstantPool<'_> {
    /// The kind of value that `ldc` makes of the entry at any index, if it can load it.
    #[inline]
    pub fn loadable_kind(self, index: u16) -> Option<Kind> {
        match self.tag(index) {
            tag::INTEGER => Some(Kind::Int),
            tag::FLOAT => Some(Kind::Float),
            tag::LONG => Some(Kind::Long),
            tag::DOUBLE => Some(Kind::Double),
            tag::STRING | tag::CLASS | tag::METHOD_HANDLE | tag::METHOD_TYPE => Some(Kind::Ref),
            tag::DYNAMIC => Kind::of(self.descriptor(index)),
            _ => None,
        }
    }
}

impl Instruction<'_> {
    /// Its effect on the stack. A shuffle has none that this can express: see [`crate::Shuffle::apply`].
    #[inline]
    pub fn stack_effect(&self, pool: ConstantPool<'_>) -> StackEffect {
        use Instruction::*;
        let field = |index: u16| Kind::of(pool.descriptor(index));
        let slots = |kind: Option<Kind>| kind.map_or(0, Kind::slots);
        let call = |index: u16, has_receiver: bool| {
            let method = pool.descriptor(index);
            (descriptor::parameter_slots(method) + usize::from(has_receiver), Kind::of(descriptor::return_type(method)))
        };
        let (popped, pushed) = match *self {
            Nop | Increment(..) | Goto(_) | Ret(_) | Shuffle(_) => (0, None),
            PushNull | New(_) | Jsr(_) => (0, Some(Kind::Ref)),
            PushInt(_) => (0, Some(Kind::Int)),
            PushLong(_) => (0, Some(Kind::Long)),
            PushFloat(_) => (0, Some(Kind::Float)),
            PushDouble(_) => (0, Some(Kind::Double)),
            LoadConstant(index) => (0, pool.loadable_kind(index)),
            Load(kind, _) => (0, Some(kind)),
            Store(kind, _) => (kind.slots(), None),
            ArrayLoad(element) => (2, element.kind()),
            ArrayStore(element) => (2 + slots(element.kind()), None),
            Binary(kind, operation) if operation.is_shift() => (kind.slots() + 1, Some(kind)),
            Binary(kind, _) => (2 * kind.slots(), Some(kind)),
            Negate(kind) => (kind.slots(), Some(kind)),
            Convert(from, to) => (from.slots(), to.kind()),
            Compare(kind, _) => (2 * kind.slots(), Some(Kind::Int)),
            If(condition, _) => (condition.operands().1, None),
            Switch(_) | Throw | MonitorEnter | MonitorExit => (1, None),
            Return(kind) => (slots(kind), None),
            GetStatic(index) => (0, field(index)),
            PutStatic(index) => (slots(field(index)), None),
            GetField(index) => (1, field(index)),
            PutField(index) => (1 + slots(field(index)), None),
            Invoke(kind, index) => call(index, kind != InvokeKind::Static),
            InvokeDynamic(index) => call(index, false),
            NewArray(_) | NewObjectArray(_) | CheckCast(_) => (1, Some(Kind::Ref)),
            NewMultiArray(_, dimensions) => (dimensions.into(), Some(Kind::Ref)),
            ArrayLength | InstanceOf(_) => (1, Some(Kind::Int)),
        };
        StackEffect { popped, pushed }
    }
}
