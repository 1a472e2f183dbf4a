//! Loads, stores and atomic updates, with the collector's barrier.

use jvm_abi::{ClassHeader, ThreadContext};
use jvm_classfile::{BasicType, Kind};
use jvm_heap::layout::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE, CLASS_OFFSET, LENGTH_OFFSET, REF_SHIFT};
use jvm_runtime::known;

use super::Lowering;
use crate::backend::assembler::{Address, Rm};
use crate::backend::lir::{Reg, Step};
use crate::backend::opcodes::*;
use crate::backend::points::Role;
use crate::ir::{Access, Atomic, Op, Place, Reason, Value};

/// A fence updates a word this far below the stack, which no recent store is likely to have touched.
const FENCE_OFFSET: i32 = -64;

/// `offset` bytes into the object that a register refers to.
pub(super) fn inside(object: Reg, offset: i32) -> Address<Reg> {
    Address { base: None, index: Some(object), shift: REF_SHIFT as u8, offset }
}

impl Lowering<'_> {
    /// The address of a location. The next step must be the access.
    fn address(&mut self, access: Access, [base, index]: [Value; 2], read: fn(&mut Self, Value) -> Reg) -> Rm<Reg> {
        let Access { offset, shift, .. } = access;
        let (is_object, own) = (self.graph[base].kind == Kind::Ref, base.exists().then(|| read(self, base)));
        let address = match (own, index.exists().then(|| read(self, index))) {
            (Some(object), index) if is_object && (index.is_none() || shift == 0) => {
                Address { base: index, ..inside(object, offset) }
            }
            (Some(object), index) if is_object => {
                self.step(Step::Locate(object));
                Address { index, shift, ..Address::at(SCRATCH, offset) }
            }
            (base, index) => Address { base, index, shift: index.map_or(0, |_| shift), offset },
        };
        if let Some(check) = self.fault_check.take() {
            let reason = if let Op::Guard(_, reason) = self.graph[check].op { reason } else { Reason::Intrinsic };
            self.note(check, Role::Exit(reason), None, true);
        }
        Rm::Memory(address)
    }

    /// What a node reads first, and its base and index.
    fn location(&self, value: Value) -> Option<(Access, [Value; 2])> {
        let inputs = self.graph.inputs(value);
        let offset = match self.graph[value].op {
            Op::Load(access) => return Some((access, [inputs[0], inputs[1]])),
            Op::ClassOf => CLASS_OFFSET as i32,
            Op::ArrayLength => LENGTH_OFFSET as i32,
            Op::Component => ClassHeader::COMPONENT,
            Op::Mirror => ClassHeader::MIRROR,
            Op::Mirrored => known::CLASS_ADDRESS.field().offset as i32,
            _ => return None,
        };
        Some((Access::new(Place::METADATA, BasicType::Int, offset), [inputs[0], Value::NONE]))
    }

    /// The memory that holds the low `bytes` of a value, if it is a load that was left to this instruction.
    pub(super) fn take_deferred_bytes(&mut self, value: Value, bytes: usize) -> Option<Rm<Reg>> {
        let (access, inputs) =
            self.deferred.filter(|&deferred| deferred == value).and_then(|load| self.location(load))?;
        (access.stored.size() >= bytes).then(|| {
            self.deferred = None;
            self.address(access, inputs, Self::read)
        })
    }

    /// The same, for all of the value.
    pub(super) fn take_deferred_load(&mut self, value: Value) -> Option<Rm<Reg>> {
        self.take_deferred_bytes(value, if self.is_wide(value) { size_of::<u64>() } else { size_of::<u32>() })
    }

    pub(super) fn lower_load(&mut self, value: Value) {
        let to = self.write(value);
        let Some((access, inputs)) = self.location(value) else {
            let (opcode, offset) = match self.graph[value].op {
                Op::ThreadRoot(offset) => (LOAD, offset),
                _ => (MOVZX_8, ThreadContext::HAS_CREATION_HOOK),
            };
            return self.op(opcode, to, Rm::Memory(Address::at(THREAD, offset)));
        };
        let opcode = match access.stored {
            BasicType::Boolean => MOVZX_8,
            BasicType::Byte => MOVSX_8,
            BasicType::Char => MOVZX_16,
            BasicType::Short => MOVSX_16,
            BasicType::Float | BasicType::Double => VLOAD.double(access.stored.is_wide()),
            _ => LOAD.wide(access.stored.is_wide()),
        };
        let from = self.address(access, inputs, Self::read);
        self.op(opcode, to, from);
        if self.graph[value].op == Op::Mirror {
            self.op(LOAD, to, Rm::Memory(Address::at(to, 0)));
        }
    }

    pub(super) fn lower_address(&mut self, value: Value) {
        let (object, to) = (self.read(self.graph.inputs(value)[0]), self.write(value));
        self.op(LEA.wide(true), to, Rm::Memory(inside(object, 0)));
    }

    pub(super) fn lower_store(&mut self, store: Value, access: Access) {
        let [base, index, value] = self.graph.operands(store);
        let to = self.store(access.stored, value, |this| this.address(access, [base, index], Self::read));
        if base.exists() && self.fresh != Some(base) {
            self.mark_card(access, value, to);
        }
    }

    pub(super) fn lower_thread_store(&mut self, object: Value, offset: i32) {
        self.store(BasicType::Object, object, |_| Rm::Memory(Address::at(THREAD, offset)));
    }

    /// Stores a value at the place that `locate` gives, and returns that.
    pub(super) fn store(
        &mut self,
        stored: BasicType,
        value: Value,
        locate: impl FnOnce(&mut Self) -> Rm<Reg>,
    ) -> Rm<Reg> {
        let (size, is_wide) = (stored.size(), stored.is_wide());
        let (opcode, from, immediate) = match (self.immediate(value), stored) {
            (Some(number), _) if size == 1 => (STORE_IMMEDIATE_8, Reg::Fixed(0), Immediate::Byte(number as i8)),
            (Some(number), _) if size > 2 => (STORE_IMMEDIATE.wide(is_wide), Reg::Fixed(0), Immediate::Int(number)),
            (_, BasicType::Float | BasicType::Double) => (VSTORE.double(is_wide), self.read(value), Immediate::None),
            _ => {
                ([STORE_8, STORE_16, STORE, STORE.wide(true)][size.ilog2() as usize], self.read(value), Immediate::None)
            }
        };
        let to = locate(self);
        self.instruction(opcode, from, 0, to, immediate);
        to
    }

    fn mark_card(&mut self, access: Access, value: Value, slot: Rm<Reg>) {
        if access.stored == BasicType::Object && self.number(value).is_none() {
            self.op(LEA.wide(true), SCRATCH, slot);
            self.shift_by(SHR_IMMEDIATE.wide(true), SCRATCH, CARD_SHIFT);
            let (card, dirty) =
                (Rm::Memory(Address::at(SCRATCH, CARD_TABLE as i32)), Immediate::Byte(CARD_DIRTY as i8));
            if self.is_concurrent {
                // One cache line holds the cards of 32 KB. Every store would take it from the other processors, and
                // the next fence would wait for that.
                self.with_number(COMPARE_IMMEDIATE_8, card, dirty);
                let marked = self.new_label();
                self.step(Step::Jump(Some(Flag::EQUAL), marked));
                self.with_number(STORE_IMMEDIATE_8, card, dirty);
                self.step(Step::Bind(marked));
            } else {
                self.with_number(STORE_IMMEDIATE_8, card, dirty);
            }
        }
    }

    pub(super) fn lower_atomic(&mut self, node: Value, atomic: Atomic, access: Access) {
        let ([base, index, value], is_wide) = (self.graph.operands(node), access.stored.is_wide());
        let (opcode, from) = match atomic {
            Atomic::Exchange => (XCHG, self.update(node, value)),
            Atomic::Add => (LOCK_XADD, self.update(node, value)),
            Atomic::CompareAndSet | Atomic::CompareAndExchange => {
                self.read_in(self.graph.inputs(node)[3], RAX);
                self.write_in(node, RAX);
                (LOCK_CMPXCHG, self.read_late(value))
            }
        };
        let slot = self.address(access, [base, index], Self::read_late);
        self.op(opcode.wide(is_wide), from, slot);
        if atomic == Atomic::CompareAndSet {
            self.unary(SET.when(Flag::EQUAL), Rm::Register(RAX.into()));
            self.op(MOVZX_8, RAX, Rm::Register(RAX.into()));
        }
        self.mark_card(access, value, slot);
    }

    /// The processor keeps every order but that of a store before a load.
    pub(super) fn lower_fence(&mut self, is_full: bool) {
        if is_full {
            self.with_number(LOCK_ADD_IMMEDIATE_8, Rm::Memory(Address::at(RSP, FENCE_OFFSET)), Immediate::Byte(0));
        }
    }
}
