//! Calls of all sorts, and what else may stop at a safepoint: polls and monitors.

use std::mem::offset_of;

use jvm_abi::{ClassHeader, SELECTION_HASH, SelectionTable, Stub, ThreadContext};
use jvm_heap::layout::CLASS_OFFSET;
use jvm_runtime::Method;
use shujit_x64::Service;

use super::Lowering;
use super::memory::inside;
use crate::backend::assembler::{Address, Label, Rm};
use crate::backend::lir::{Ending, PRESERVED, Reg, Step, VOLATILE, vector_registers};
use crate::backend::opcodes::*;
use crate::backend::points::Role;
use crate::ir::{Block, Op, Reason, Target, Value};

/// What C code needs `rsp` to be a multiple of.
const C_STACK_ALIGNMENT: i32 = 16;
/// A call that runs less often than this saves the live registers itself, so the code round it can keep them.
const RARE_SHARE: f32 = 0.5;

fn in_thread(offset: i32) -> Rm<Reg> {
    Rm::Memory(Address::at(THREAD, offset))
}

impl Lowering<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let graph = self.graph;
        let numbered = |&node: &Value| {
            if let Op::Parameter(index) = graph[node].op { Some((node, usize::from(index))) } else { None }
        };
        let parameters = || graph[Block::ENTRY].nodes.iter().filter_map(numbered);
        for (node, index) in parameters().filter(|&(_, index)| index < ARGUMENT_REGISTERS.len()) {
            self.write_in(node, ARGUMENT_REGISTERS[index]);
        }
        self.finish(None);
        for (node, index) in parameters().filter(|&(_, index)| index >= ARGUMENT_REGISTERS.len()) {
            let to = self.write(node);
            self.op(LOAD.wide(true), to, in_thread(ThreadContext::argument(index)));
            self.finish(None);
        }
    }

    /// With `successors`, the call ends its block, and an exception goes to the second.
    pub(super) fn lower_call(&mut self, call: Value, successors: Option<[Label; 2]>) {
        let (node, arguments) = (&self.graph[call], self.graph.inputs(call));
        let Op::Call { target, returns } = node.op else { unreachable!("only a call has a catch") };
        for (index, &argument) in arguments.iter().enumerate().skip(ARGUMENT_REGISTERS.len()) {
            let from = self.read(argument);
            self.op(STORE.wide(true), from, in_thread(ThreadContext::argument(index)));
            self.finish(None);
        }
        let is_leaf = matches!(target, Target::Leaf(..));
        let saves_registers = !is_leaf && successors.is_none() && self.is_rare(node.block);
        if saves_registers {
            self.step(Step::Save);
        }
        for (&argument, register) in arguments.iter().zip(ARGUMENT_REGISTERS) {
            match self.number(argument) {
                Some(bits) => self.step(Step::Constant(register.into(), bits)),
                None => _ = self.read_in(argument, register),
            }
        }
        // A constant goes straight to its register, which no operand can have: all others are fixed or late.
        self.write_in(call, RAX);
        if !saves_registers {
            self.draft.clobbers = vector_registers();
            let preserved = if is_leaf { &[][..] } else { &PRESERVED };
            let clobbered = VOLATILE.iter().chain(preserved).filter(|&&register| register != RAX);
            clobbered.for_each(|&register| self.clobber(register));
        }
        let (handler, role) = (successors.map(|_| self.new_label()), Role::Call(returns.then_some(node.kind)));
        match target {
            Target::Direct(method)
                if self.options.is_entry && method == self.graph.scopes[0].method && !method.is_guarded() =>
            {
                self.step(Step::CallSelf)
            }
            Target::Direct(method) => self.step(Step::Constant(RAX.into(), method.address().into())),
            Target::Virtual(method) => {
                self.op(LOAD, RAX, Rm::Memory(inside(RDI.into(), CLASS_OFFSET as i32)));
                self.op(LOAD, RAX, Rm::Memory(Address::at(RAX, method.header.table_offset as i32)));
            }
            Target::Interface(method) => self.select_interface(method, |this| this.point(call, role, handler)),
            Target::Runtime(function) => {
                self.step(Step::Constant(SCRATCH.into(), function.0 as u64));
                self.step(Step::Call(Stub::CallRuntime.address()));
            }
            Target::Leaf(function, _) => {
                self.step(Step::Constant(RAX.into(), function.0 as u64));
                self.alu_with(Alu::And, true, Rm::Register(RSP.into()), -C_STACK_ALIGNMENT);
                self.unary(CALL_INDIRECT, Rm::Register(RAX.into()));
                self.step(Step::ResetStack);
                return self.finish(None);
            }
        }
        if !matches!(self.draft.steps.last(), Some(Step::Call(_) | Step::CallSelf)) {
            self.unary(CALL_INDIRECT, Rm::Memory(Address::at(RAX, 0)));
        }
        self.point(call, role, handler);
        if saves_registers {
            self.step(Step::Restore);
        }
        if let Some(([returned, thrown], handler)) = successors.zip(handler) {
            self.out_of_line(handler, |this| {
                this.step(Step::ResetStack);
                this.step(Step::Jump(None, thrown));
            });
            self.step(Step::Continue(returned));
        }
        self.finish(successors.map(|_| Ending::Branch));
    }

    /// Whether a block runs less often than its loop, or than the whole. The allocator does not know that.
    fn is_rare(&self, block: Block) -> bool {
        let usual = self.order.loop_of(block).map_or(Block::ENTRY, |index| self.order.loops[index].header);
        self.graph[block].frequency < RARE_SHARE * self.graph[usual].frequency
    }

    /// Finds in `rax` what the receiver's class selects. The table's first probe is inline.
    fn select_interface(&mut self, method: &'static Method, note_point: impl FnOnce(&mut Self)) {
        let (key, entries) = (method.address(), size_of::<SelectionTable>() as i32);
        let entry = |offset: i32| Rm::Memory(Address { index: Some(RAX.into()), ..Address::at(RBX, entries + offset) });
        self.op(LOAD, R10, Rm::Memory(inside(RDI.into(), CLASS_OFFSET as i32)));
        self.op(LOAD, RBX, Rm::Memory(Address::at(R10, offset_of!(ClassHeader, selections) as i32)));
        self.step(Step::Constant(RAX.into(), (key.wrapping_mul(SELECTION_HASH) >> u16::BITS).into()));
        self.op(Alu::And.opcode(), RAX, Rm::Memory(Address::at(RBX, offset_of!(SelectionTable, mask) as i32)));
        self.alu_with(Alu::Cmp, false, entry(0), key as i32);
        let found = self.detour(Flag::NOT_EQUAL, |this, found| {
            this.step(Step::Constant(SCRATCH.into(), key.into()));
            this.step(Step::Call(Stub::SelectInterface.address()));
            this.op(TEST, RAX, Rm::Register(RAX.into()));
            this.step(Step::Jump(Some(Flag::NOT_EQUAL), found));
            this.copy(RAX, SCRATCH);
            this.step(Step::Call(this.thunks.select));
            note_point(this);
        });
        self.op(LOAD, RAX, entry(size_of::<u32>() as i32));
        self.step(Step::Bind(found));
    }

    /// The exception comes where the result would have.
    pub(super) fn lower_caught(&mut self, value: Value) {
        let before = self.graph[self.graph[value].block].predecessors[0];
        self.update(value, *self.graph[before].nodes.last().expect("a call precedes a catch"));
    }

    pub(super) fn lower_poll(&mut self, poll: Value) {
        let is_at_entry = self.order.loop_of(self.graph[poll].block).is_none();
        if is_at_entry && !self.makes_calls() {
            return;
        }
        self.op(Alu::Cmp.opcode().wide(true), RSP, in_thread(ThreadContext::STACK_LIMIT));
        let done = self.detour(Flag::BELOW, |this, _| {
            this.step(Step::Save);
            this.step(Step::Call(Service::Poll.address()));
            this.point(poll, Role::Call(None), None);
            this.step(Step::Restore);
        });
        self.step(Step::Bind(done));
    }

    pub(super) fn lower_monitor(&mut self, node: Value) {
        let is_entering = self.graph[node].op == Op::Lock;
        self.read_in(self.graph.inputs(node)[0], RDI);
        self.clobber(R10);
        self.step(Step::Call(if is_entering { Stub::TryLock } else { Stub::TryUnlock }.address()));
        let done = self.detour(Flag::NOT_EQUAL, |this, done| {
            this.step(Step::Save);
            this.step(Step::Call(if is_entering { Service::MonitorEnter.address() } else { this.thunks.unlock }));
            this.point(node, Role::Call(None), None);
            if is_entering {
                return this.step(Step::Restore);
            }
            this.copy(R10, RAX);
            this.step(Step::Restore);
            this.op(TEST, R10, Rm::Register(R10.into()));
            this.step(Step::Jump(Some(Flag::NOT_EQUAL), done));
            this.exit(node, Reason::Check);
        });
        self.step(Step::Bind(done));
    }
}
