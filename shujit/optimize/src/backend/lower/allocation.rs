//! Allocating from the thread's buffer, which is already zeroed.

use jvm_abi::ThreadContext;
use jvm_classfile::BasicType;
use jvm_heap::layout::{CLASS_OFFSET, LENGTH_OFFSET, OBJECT_ALIGNMENT, REF_SHIFT};
use jvm_runtime::Class;

use super::Lowering;
use super::memory::inside;
use crate::backend::assembler::{Address, Rm};
use crate::backend::lir::{Reg, Step};
use crate::backend::opcodes::*;
use crate::backend::points::Role;
use crate::ir::{Access, BoxCache, Op, Value};

/// The length of an array.
#[derive(Clone, Copy)]
enum Length {
    Known(u16),
    In(Reg),
}

impl Lowering<'_> {
    pub(super) fn lower_allocation(&mut self, value: Value) {
        let inputs = self.graph.inputs(value);
        let (class, length, contents) = match self.graph[value].op {
            Op::Box(cache) => return self.lower_box(value, cache),
            Op::New(class) => (class, None, inputs),
            Op::NewArray(class) => {
                let known = self.graph.integer(inputs[0]).and_then(|length| u16::try_from(length).ok());
                (class, Some(known.map_or_else(|| Length::In(self.read(inputs[0])), Length::Known)), &inputs[1..])
            }
            op => unreachable!("{op} allocates nothing"),
        };
        let to = self.write_early(value);
        self.allocate(value, class, length, to);
        self.finish(None);
        for (access, &content) in Access::contents(class, contents.len()).zip(contents) {
            if self.number(content) != Some(0) {
                self.store(access.stored, content, |this| Rm::Memory(inside(this.read(value), access.offset)));
                self.finish(None);
            }
        }
        self.fresh = Some(value).filter(|_| length.is_none());
    }

    fn allocate(&mut self, node: Value, class: &'static Class, length: Option<Length>, to: Reg) {
        let (shape, in_thread) = (&class.header.shape, |offset: i32| Rm::Memory(Address::at(THREAD, offset)));
        self.op(LOAD.wide(true), to, in_thread(ThreadContext::TLAB_TOP));
        if let Some(Length::In(count)) = length {
            let end = Address::at(to, shape.size as i32 + OBJECT_ALIGNMENT as i32 - 1);
            self.op(
                LEA.wide(true),
                SCRATCH,
                Rm::Memory(Address { index: Some(count), shift: shape.element_shift, ..end }),
            );
            self.alu_with(Alu::And, true, Rm::Register(SCRATCH.into()), -(OBJECT_ALIGNMENT as i32));
        } else {
            let bytes = if let Some(Length::Known(count)) = length {
                shape.array_bytes(count.into())
            } else {
                shape.size as usize
            };
            self.op(LEA.wide(true), SCRATCH, Rm::Memory(Address::at(to, bytes as i32)));
        }
        self.op(Alu::Cmp.opcode().wide(true), SCRATCH, in_thread(ThreadContext::TLAB_END));
        let done = self.detour(Flag::ABOVE, |this, _| {
            this.step(Step::Save);
            match length {
                Some(Length::In(count)) => this.copy(RSI, count),
                Some(Length::Known(count)) => this.step(Step::Constant(RSI.into(), count.into())),
                None => {}
            }
            this.step(Step::Constant(RDI.into(), class.id().into()));
            this.step(Step::Call(this.thunks.allocate));
            this.point(node, Role::Call(None), None);
            this.copy(to, RAX);
            this.step(Step::Restore);
        });
        self.op(STORE.wide(true), SCRATCH, in_thread(ThreadContext::TLAB_TOP));
        let [id_place, length_place] =
            [CLASS_OFFSET, LENGTH_OFFSET].map(|offset| Rm::Memory(Address::at(to, offset as i32)));
        self.with_number(STORE_IMMEDIATE, id_place, Immediate::Int(class.id() as i32));
        match length {
            Some(Length::In(count)) => self.op(STORE, count, length_place),
            Some(Length::Known(count)) => self.with_number(STORE_IMMEDIATE, length_place, Immediate::Int(count.into())),
            None => {}
        }
        self.shift_by(SHR_IMMEDIATE.wide(true), to, REF_SHIFT);
        self.step(Step::Bind(done));
    }

    fn lower_box(&mut self, value: Value, cache: BoxCache) {
        let ([number, boxes], field) = (self.graph.operands(value), cache.field.get());
        let (from, to, is_wide) = (self.read_late(number), self.write_early(value), self.is_wide(number));
        let (uncached, done) = (self.new_label(), self.new_label());
        self.op(LEA.wide(is_wide), SCRATCH, Rm::Memory(Address::at(from, -cache.lowest)));
        self.alu_with(Alu::Cmp, is_wide, Rm::Register(SCRATCH.into()), cache.count as i32);
        self.step(Step::Jump(Some(Flag::ABOVE_EQUAL), uncached));
        let (boxes, Access { offset, shift, .. }) = (self.read_any(boxes), Access::element(BasicType::Object));
        self.op(LOAD, to, boxes);
        self.shift_by(SHL_IMMEDIATE.wide(true), to, REF_SHIFT);
        self.op(LOAD, to, Rm::Memory(Address { index: Some(SCRATCH.into()), shift, ..Address::at(to, offset) }));
        self.step(Step::Jump(None, done));
        self.step(Step::Bind(uncached));
        self.allocate(value, field.class(), None, to);
        let opcode = if field.basic_type.size() == size_of::<u16>() { STORE_16 } else { STORE.wide(is_wide) };
        self.op(opcode, from, Rm::Memory(inside(to, field.offset as i32)));
        self.step(Step::Bind(done));
        self.finish(None);
    }
}
