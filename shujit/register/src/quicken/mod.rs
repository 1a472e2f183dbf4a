//! Rewriting a slow instruction into a quick one, once its site is resolved and its class initialised.

mod library;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::Stub;
use jvm_classfile::{BasicType, Instruction as Bytecode, opcode};
use jvm_heap::Ref;
use jvm_runtime::meta::address_of;
use jvm_runtime::resolve::{Callee, FieldAccess, Loadable};
use jvm_runtime::{Body, CallLink, Class, ClassState, Field, Method, Obj};
use shujit_x64::intrinsic_entry;

use crate::code::{CallSite, HandlerOf, Instruction, Translation};
use crate::operation::{Binding, Operation, loaded_as, stored_as};
use crate::translate::translation;

/// An operation with its immediate.
type Quick = (Operation, u64);

/// One slow instruction, as it is about to run.
pub(crate) struct Quickener {
    pub code: &'static Translation,
    pub at: &'static Instruction,
    pub registers: *mut u64,
    pub handler_of: HandlerOf,
    pub uses_intrinsics: bool,
}

impl Quickener {
    /// Quickens the instruction, if it can be. Returns whether it is quick now.
    ///
    /// # Safety
    /// The registers are those of a frame at that instruction.
    pub unsafe fn quicken(&self) -> bool {
        /// An instruction changes once, in several stores, and its neighbour with it.
        static REWRITING: Mutex<()> = Mutex::new(());
        let (instructions, position) = (self.code.instructions, self.code.position(self.at));
        let (bytecode, bci) = (self.code.method.bytecode(), usize::from(self.code.origins[position].bci));
        // The others are never quickened, and should not wait for the lock.
        if !matches!(bytecode[bci], opcode::LDC..=opcode::LDC2_W | opcode::GETSTATIC..=opcode::ANEWARRAY | opcode::CHECKCAST | opcode::INSTANCEOF)
        {
            return false;
        }
        let _guard = REWRITING.lock().unwrap();
        if self.at.operation() != Operation::Slow {
            return true;
        }
        let Some((operation, immediate)) = self.quick_form(Bytecode::decode(bytecode, bci).0, bci) else {
            return false;
        };
        self.at.immediate.store(immediate, Relaxed);
        self.at.set_operation(operation, instructions.get(position + 1), self.handler_of);
        if let Some(before) = instructions[..position].last() {
            before.set_operation(before.operation(), Some(self.at), self.handler_of);
        }
        true
    }

    fn quick_form(&self, bytecode: Bytecode<'_>, bci: usize) -> Option<Quick> {
        let (method, class) = (self.code.method, self.code.method.class());
        let field = |index: u16, is_static: bool, is_write: bool| {
            let field = method.resolved_field(index, FieldAccess { is_static, is_write })?;
            (!is_static || field.class().is_initialized()).then(|| access(field, is_write))
        };
        let with_class = |operation, class: &Class| Some((operation, class.id().into()));
        match bytecode {
            Bytecode::GetField(index) => field(index, false, false),
            Bytecode::PutField(index) => field(index, false, true),
            Bytecode::GetStatic(index) => field(index, true, false),
            Bytecode::PutStatic(index) => field(index, true, true),
            Bytecode::LoadConstant(index) => Some(match class.resolved_constant(index)? {
                Loadable::Bits(bits) => (Operation::Constant, bits),
                Loadable::Root(root) => (Operation::GetStatic(loaded_as(BasicType::Object)), address_of(root).into()),
            }),
            Bytecode::New(index) => with_class(
                Operation::New,
                class.resolved_class(index).filter(|made| made.is_instantiable() && made.is_initialized())?,
            ),
            Bytecode::NewArray(element) => with_class(Operation::NewArray, Class::primitive_array(element)),
            Bytecode::NewObjectArray(index) => {
                with_class(Operation::NewArray, class.resolved_class(index)?.known_array_class()?)
            }
            Bytecode::CheckCast(index) => with_class(Operation::CheckCast, class.resolved_class(index)?),
            Bytecode::InstanceOf(index) => with_class(Operation::InstanceOf, class.resolved_class(index)?),
            Bytecode::Invoke(kind, index) => match class.resolved_callee(kind, index)? {
                Callee::Direct(callee) => self.bound_call(callee),
                Callee::Virtual(callee) => self.dispatched_call(callee, None),
                Callee::Interface { method, interface } => {
                    self.dispatched_call(method, method.leaves_unproved(interface).then_some(interface))
                }
                Callee::Special { method, interface } => {
                    self.site().is_special.store(true, Relaxed);
                    self.dispatched_call(method, Some(interface))
                }
                Callee::Linked(link) => self.linked_call(link, true),
            },
            Bytecode::InvokeDynamic(index) => self.linked_call(method.resolved_dynamic(index, bci)?, false),
            _ => None,
        }
    }

    fn site(&self) -> &'static CallSite {
        // SAFETY: only calls ask, and the instruction stays slow under the lock.
        unsafe { CallSite::of(self.at) }
    }

    /// The immediate of a call, with this high half.
    fn site_and(&self, high: u32) -> u64 {
        u64::from(high) << u32::BITS | u64::from(address_of(self.site()))
    }

    fn code_of(&self, callee: &'static Method) -> Option<&'static Translation> {
        (callee.body == Body::Bytecode).then(|| translation(callee, self.handler_of))?
    }

    /// The field that `callee` only returns, if reading that may stand for calling it.
    fn getter_field(&self, callee: &Method) -> Option<&'static Field> {
        (self.uses_intrinsics && callee.body == Body::Bytecode && !callee.is_synchronized())
            .then(|| callee.returned_field())?
    }

    fn bound_call(&self, callee: &'static Method) -> Option<Quick> {
        let (binding, is_ready) = match callee.is_static() {
            true => (Binding::Static, callee.class().is_initialized()),
            false => (Binding::Direct, callee.class().state() != ClassState::Loaded),
        };
        is_ready.then(|| self.site().method.set(callee))?;
        if let Body::Linker(stub) = callee.body {
            let binding = match stub {
                Stub::InvokeBasic => Binding::Basic,
                Stub::LinkToStatic | Stub::LinkToSpecial => Binding::Member(stub == Stub::LinkToSpecial),
                _ => return Some((Operation::CallOut(binding), self.site_and(0))),
            };
            let last = self.site().argument(usize::from(callee.argument_slots) - 1);
            return Some((Operation::Call(binding), self.site_and(last.into())));
        }
        let intrinsic = Some(callee).filter(|_| self.uses_intrinsics);
        Some(if callee.body == Body::ObjectInit {
            (Operation::Construct, self.site_and(0))
        } else if let Some((operation, immediate)) = intrinsic.and_then(library::in_place) {
            (operation, immediate.unwrap_or(self.site_and(0)))
        } else if let Some(field) = self.getter_field(callee) {
            access(field, false)
        } else if let Some(entry) = intrinsic.and_then(intrinsic_entry) {
            self.site().intrinsic.store(entry, Relaxed);
            (Operation::CallOut(binding), self.site_and(0))
        } else if let Some(code) = self.code_of(callee) {
            (Operation::Call(binding), self.site_and(address_of(code)))
        } else {
            (Operation::CallOut(binding), self.site_and(0))
        })
    }

    fn linked_call(&self, link: &CallLink, has_receiver: bool) -> Option<Quick> {
        let Some(appendix) = link.appendix else {
            return (!has_receiver || !link.method.is_static()).then(|| self.bound_call(link.method))?;
        };
        self.site().appendix.set(appendix);
        Some((Operation::Call(Binding::Linked(has_receiver)), self.site_and(address_of(self.code_of(link.method)?))))
    }

    /// The inline cache keeps the class of the receiver at hand.
    fn dispatched_call(&self, method: &'static Method, interface: Option<&'static Class>) -> Option<Quick> {
        let site = self.site();
        site.method.set(method);
        site.intrinsic.store(self.uses_intrinsics.then(|| intrinsic_entry(method)).flatten().unwrap_or(0), Relaxed);
        interface.inspect(|interface| site.interface.set(interface));
        // SAFETY: `left` holds the receiver.
        let class = unsafe { Obj::new(Ref(*self.registers.add(self.at.left.into()) as u32)) }?.dispatch_class();
        let selected = site.select(class)?;
        let outlives_site = class.owner.is_permanent() || class.owner.id == self.code.method.class().owner.id;
        let Some(code) = (outlives_site && !class.is_twin()).then(|| self.code_of(selected)).flatten() else {
            return Some((Operation::Call(Binding::Dispatched), self.site_and(0)));
        };
        site.cached_class.store(class.id(), Relaxed);
        Some(match self.getter_field(selected).filter(|field| loaded_as(field.basic_type) == BasicType::Int) {
            Some(field) => (Operation::CallGetter, self.site_and(field.offset)),
            None => (Operation::Call(Binding::Dispatched), self.site_and(address_of(code))),
        })
    }
}

fn access(field: &'static Field, is_write: bool) -> Quick {
    let operation = match (field.is_static(), is_write) {
        (false, false) => Operation::GetField(loaded_as(field.basic_type)),
        (true, false) => Operation::GetStatic(loaded_as(field.basic_type)),
        (_, true) if field.is_volatile() => return (Operation::PutVolatile, address_of(field).into()),
        (false, true) => Operation::PutField(stored_as(field.basic_type)),
        (true, true) => Operation::PutStatic(stored_as(field.basic_type)),
    };
    (operation, field.offset.into())
}
