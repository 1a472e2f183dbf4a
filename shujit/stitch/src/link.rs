//! What an instruction's constant stands for, and how a site finds that out on its first run.

use jvm_classfile::{Instruction, InvokeKind};
use jvm_runtime::resolve::{Callee, FieldAccess, Loadable};
use jvm_runtime::{Class, Field, Method, Result, Thread};

/// The resolved constant of an instruction.
#[derive(Clone, Copy)]
pub enum Link {
    /// What `ldc` pushes.
    Constant(Loadable),
    /// The field that is read or written.
    Field(&'static Field),
    /// What is called.
    Call(Callee),
    /// For `anewarray`, the class of the array.
    Class(&'static Class),
}

fn field_access(instruction: Instruction<'_>) -> FieldAccess {
    FieldAccess {
        is_static: matches!(instruction, Instruction::GetStatic(_) | Instruction::PutStatic(_)),
        is_write: matches!(instruction, Instruction::PutField(_) | Instruction::PutStatic(_)),
    }
}

impl Link {
    /// The link of the instruction at `bci`, if that takes no resolving.
    #[inline]
    pub fn known(method: &'static Method, bci: usize, instruction: Instruction<'_>) -> Option<Link> {
        use Instruction::*;
        let user = method.class();
        match instruction {
            LoadConstant(index) => user.resolved_constant(index).map(Link::Constant),
            GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => {
                method.resolved_field(index, field_access(instruction)).map(Link::Field)
            }
            Invoke(kind, index) => user.resolved_callee(kind, index).map(Link::Call),
            InvokeDynamic(index) => method.resolved_dynamic(index, bci).map(|link| Link::Call(Callee::Linked(link))),
            New(index) => user.resolved_class(index).filter(|class| class.is_instantiable()).map(Link::Class),
            NewObjectArray(index) => user.resolved_class(index)?.known_array_class().map(Link::Class),
            NewMultiArray(index, _) | CheckCast(index) | InstanceOf(index) => {
                user.resolved_class(index).map(Link::Class)
            }
            _ => unreachable!("{instruction:?} has no constant"),
        }
    }

    /// Resolves the instruction at `bci`.
    pub fn resolve(
        thread: &mut Thread,
        method: &'static Method,
        bci: usize,
        instruction: Instruction<'_>,
    ) -> Result<Link> {
        use Instruction::*;
        let user = method.class();
        match instruction {
            LoadConstant(index) => thread.resolve_constant(user, index).map(Link::Constant),
            GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => {
                thread.resolve_field(method, index, field_access(instruction)).map(Link::Field)
            }
            Invoke(kind, index) => thread.resolve_call(user, kind, index).map(Link::Call),
            InvokeDynamic(index) => {
                thread.resolve_dynamic(method, index, bci).map(|link| Link::Call(Callee::Linked(link)))
            }
            New(index) => thread.resolve_instantiable(user, index).map(Link::Class),
            NewObjectArray(index) => {
                thread.resolve_class(user, index).and_then(|component| thread.array_class(component)).map(Link::Class)
            }
            NewMultiArray(index, _) | CheckCast(index) | InstanceOf(index) => {
                thread.resolve_class(user, index).map(Link::Class)
            }
            _ => unreachable!("{instruction:?} has no constant"),
        }
    }

    /// The class that `instruction`, in `method`, has yet to see initialised (JVMS 5.5).
    #[inline]
    pub fn awaited_class(self, method: &Method, instruction: Instruction<'_>) -> Option<&'static Class> {
        let class = match (self, instruction) {
            (Link::Field(field), _) if field.is_static() => field.class(),
            (Link::Call(Callee::Direct(callee)), Instruction::Invoke(InvokeKind::Static, _)) => callee.class(),
            (Link::Class(class), Instruction::New(_)) => class,
            _ => return None,
        };
        // Whoever runs a static method has passed its class's check already.
        (!(class.is_initialized() || method.is_static() && class == method.class())).then_some(class)
    }
}
