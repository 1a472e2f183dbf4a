//! From stack code to register code, in one pass.
//!
//! Loads and constants emit nothing: they wait on a model of the operand stack until an instruction names them.
//! A store becomes the result register of the instruction before it. At the edges of a block every operand is
//! in its own slot.

mod draft;
mod operands;

use std::sync::atomic::{AtomicU32, AtomicU64};

use jvm_classfile::{BinaryOp, Condition, Instruction, Kind, Shuffle, Switch, instructions};
use jvm_runtime::{Method, Primitive};

use self::draft::{Draft, Jump};
use self::operands::Translator;
use crate::code::{CallSite, Register, Source, Translation};
use crate::operation::{Operation, Right, storage_type};

/// Whether its slots, the spare ones included, can all be named by a [`Register`].
#[inline(always)]
pub(crate) fn fits(method: &Method) -> bool {
    /// A shuffle moves its operands up by this much at most.
    const SPARE: usize = 2;
    let (max_stack, max_locals) = method.frame_limits();
    max_stack + max_locals + SPARE <= Register::MAX.into()
}

/// Translates `method`, with the handler that `handler_of` gives for each opcode.
#[cold]
pub(crate) fn translate(method: &'static Method, handler_of: fn(u8) -> usize) -> &'static Translation {
    let (code, kinds) = (method.code(), std::cell::LazyCell::new(|| method.slot_kinds()));
    let mut starts_block = vec![false; code.bytecode.len()];
    let targets = instructions(code.bytecode).flat_map(|(_, instruction)| instruction.targets());
    targets.chain(code.handlers().map(|handler| handler.target.into())).for_each(|target| starts_block[target] = true);

    let mut translator = Translator::new(method);
    let (mut bci, mut is_reached) = (0, true);
    while bci < code.bytecode.len() {
        let (instruction, mut next) = Instruction::decode(code.bytecode, bci);
        translator.bci = bci;
        if starts_block[bci] {
            let depth = match is_reached {
                true => Some(translator.flush_all()),
                false => kinds.at(bci).map(|kinds| kinds.stack.iter().map(|kind| kind.slots()).sum()),
            };
            is_reached = depth.inspect(|&depth| translator.start_block(depth)).is_some();
        }
        if is_reached {
            let following =
                starts_block.get(next).is_some_and(|&starts| !starts).then(|| Instruction::decode(code.bytecode, next));
            match (instruction, following) {
                (
                    Instruction::Compare(kind, if_nan),
                    Some((Instruction::If(Condition::Zero(comparison), target), after)),
                ) => {
                    let if_nan = if kind == Kind::Long { 0 } else { if_nan };
                    translator.compare_and_branch(Operation::CompareBranch(kind, if_nan, comparison), kind, target);
                    next = after;
                }
                _ => translator.instruction(instruction),
            }
            is_reached = instruction.falls_through();
        }
        bci = next;
    }
    translator.finish(handler_of)
}

impl Translator {
    fn instruction(&mut self, instruction: Instruction<'_>) {
        use Instruction::*;
        let effect = instruction.stack_effect(self.method.pool());
        let (popped, pushed) = (effect.popped, effect.pushed);
        match instruction {
            Nop => {}
            PushNull => self.push(Kind::Ref, Source::Constant(0)),
            PushInt(value) => self.push(Kind::Int, Source::Constant(value.to_slot())),
            PushLong(value) => self.push(Kind::Long, Source::Constant(value.to_slot())),
            PushFloat(value) => self.push(Kind::Float, Source::Constant(value.to_slot())),
            PushDouble(value) => self.push(Kind::Double, Source::Constant(value.to_slot())),
            LoadConstant(index) => match (self.method.class().resolved_constant(index), pushed) {
                (Some(value), Some(kind)) if kind != Kind::Ref => self.push(kind, Source::Constant(value.bits())),
                _ => self.produce(Draft::new(Operation::Slow), 0, pushed),
            },
            Load(kind, local) => self.push(kind, Source::Register(local)),
            Store(kind, local) => self.store(kind, local),
            Increment(local, amount) => self.increment(local, amount),
            Shuffle(shuffle) => self.shuffle(shuffle),
            Binary(kind, op) => self.binary(kind, op, popped),
            Negate(kind) => self.operate(Operation::Negate(kind), &[popped], pushed),
            Convert(from, to) => self.operate(Operation::Convert(from, to), &[popped], pushed),
            Compare(kind, if_nan) => {
                let if_nan = if kind == Kind::Long { 0 } else { if_nan };
                self.operate(Operation::Compare(kind, if_nan), &[popped, kind.slots()], pushed);
            }
            ArrayLength => self.operate(Operation::ArrayLength, &[1], pushed),
            ArrayLoad(element) => self.operate(Operation::ArrayLoad(storage_type(element)), &[2, 1], pushed),
            ArrayStore(element) => {
                self.operate(Operation::ArrayStore(storage_type(element)), &[popped, popped - 1, popped - 2], None);
            }
            If(condition, target) => self.branch(condition, target),
            Goto(target) => self.goto(target),
            Switch(switch) => self.switch(switch),
            Return(None) => self.operate(Operation::Return, &[], None),
            Return(Some(Kind::Int)) if self.method.result.size() < 4 => {
                self.operate(Operation::ReturnNarrow, &[1], None)
            }
            Return(_) => self.operate(Operation::Return, &[popped], None),
            GetField(_) | PutStatic(_) | InstanceOf(_) => self.operate(Operation::Slow, &[popped], pushed),
            PutField(_) => self.operate(Operation::Slow, &[popped, popped - 1], None),
            CheckCast(_) => {
                let left = self.register(1);
                self.produce(Draft { left, ..Draft::new(Operation::Slow) }, 0, None);
            }
            Invoke(_, constant) | InvokeDynamic(constant) => self.call(constant, popped, pushed),
            GetStatic(_) | New(_) | NewArray(_) | NewObjectArray(_) | NewMultiArray(..) | Throw | MonitorEnter
            | MonitorExit => {
                self.produce(Draft::new(Operation::Slow), popped, pushed);
            }
            Jsr(_) | Ret(_) => unreachable!("linking leaves no subroutine"),
        }
    }

    /// An operation whose `left`, `right` and `result` registers are the operands at these depths, which it pops.
    fn operate(&mut self, operation: Operation, depths: &[usize], pushed: Option<Kind>) {
        let mut registers = [0; 3];
        registers.iter_mut().zip(depths).for_each(|(register, &depth)| *register = self.register(depth));
        let [left, right, result] = registers;
        self.produce(
            Draft { left, right, result, ..Draft::new(operation) },
            depths.first().copied().unwrap_or(0),
            pushed,
        );
    }

    fn binary(&mut self, kind: Kind, op: BinaryOp, popped: usize) {
        let right_depth = popped - kind.slots();
        match self.source(right_depth) {
            Source::Constant(immediate) => {
                let left = self.register(popped);
                let draft = Draft { left, immediate, ..Draft::new(Operation::Binary(kind, op, Right::Immediate)) };
                self.produce(draft, popped, Some(kind));
            }
            Source::Register(_) => {
                self.operate(Operation::Binary(kind, op, Right::Register), &[popped, right_depth], Some(kind))
            }
        }
    }

    fn increment(&mut self, local: Register, amount: i16) {
        self.flush_uses_of(local);
        let add = Draft::new(Operation::Binary(Kind::Int, BinaryOp::Add, Right::Immediate));
        self.produce(Draft { result: local, left: local, immediate: amount.to_slot(), ..add }, 0, None);
    }

    fn shuffle(&mut self, shuffle: Shuffle) {
        let (moved, under) = shuffle.slots();
        match shuffle {
            Shuffle::Pop | Shuffle::Pop2 => self.pop(moved),
            Shuffle::Dup | Shuffle::Dup2 => self.duplicate(moved),
            // Shift both groups up, and copy the upper one into the gap. A swap then drops the original.
            _ => {
                self.flush_all();
                let top = self.top();
                let [moved, span] = [moved, moved + under].map(|count| count as Register);
                (top - span..top).rev().for_each(|slot| self.copy(slot + moved, Source::Register(slot)));
                (0..moved).for_each(|offset| self.copy(top - span + offset, Source::Register(top + offset)));
                self.grow(if shuffle == Shuffle::Swap { 0 } else { moved.into() });
            }
        }
    }

    fn branch(&mut self, condition: Condition, target: usize) {
        let comparison = condition.comparison();
        let count = condition.operands().1;
        self.flush_under(count);
        let left = self.register(count);
        let draft = match if count == 1 { Source::Constant(0) } else { self.source(1) } {
            Source::Constant(bits) => {
                Draft { immediate: bits << 32, ..Draft::new(Operation::Branch(comparison, Right::Immediate)) }
            }
            Source::Register(right) => Draft { right, ..Draft::new(Operation::Branch(comparison, Right::Register)) },
        };
        self.produce(Draft { left, jump: Jump::ToBci(target), ..draft }, count, None);
    }

    fn compare_and_branch(&mut self, operation: Operation, kind: Kind, target: usize) {
        self.flush_under(2 * kind.slots());
        let (left, right) = (self.register(2 * kind.slots()), self.register(kind.slots()));
        self.produce(Draft { left, right, jump: Jump::ToBci(target), ..Draft::new(operation) }, 2 * kind.slots(), None);
    }

    /// A jump back to a loop's test repeats that test here, joined to the increment before it if there is one.
    fn goto(&mut self, target: usize) {
        self.flush_all();
        let header = self.block_at(target).and_then(|position| Some((position, self.drafts.get(position)?.clone())));
        let mut jump = Jump::ToBci(target);
        if let Some((position, test)) = header
            && let Some(operation) = test.operation.negated()
        {
            jump = test.jump.clone();
            let again = Draft { operation, jump: Jump::ToPosition(position + 1), ..test };
            match (self.last_in_block(), operation) {
                (Some(last), Operation::Branch(comparison, right)) if let Some(step) = last.step_of(again.left) => {
                    *last = Draft {
                        operation: Operation::CountBranch(comparison, right),
                        result: step as u16,
                        origin: last.origin,
                        ..again
                    };
                }
                _ => self.drafts.push(again),
            }
        }
        self.produce(Draft { jump, ..Draft::new(Operation::Goto) }, 0, None);
    }

    fn switch(&mut self, switch: Switch<'_>) {
        self.flush_under(1);
        let (mut keys, targets): (Vec<i32>, Vec<usize>) = switch.cases().unzip();
        keys.truncate(if switch.is_table() { 1 } else { keys.len() });
        let (left, jump) = (self.register(1), Jump::Cases { keys, targets, default: switch.default() });
        self.produce(Draft { left, jump, ..Draft::new(Operation::Switch) }, 1, None);
    }

    fn call(&mut self, constant: u16, popped: usize, pushed: Option<Kind>) {
        self.flush_references_under(popped);
        let arguments: Vec<Register> = (1..=popped).rev().map(|depth| self.register(depth)).collect();
        let owner = self.method.class().owner;
        let site = owner.keep(CallSite {
            method: AtomicU32::new(0),
            top: self.top() - popped as Register,
            constant,
            cache: AtomicU64::new(0),
            pc: self.method.bytecode_start() as usize + self.bci,
            arguments: owner.copy(&arguments),
        });
        // A void call writes its non-result where the arguments began.
        let (left, immediate) = (arguments.first().copied().unwrap_or(0), std::ptr::from_ref(site) as u64);
        self.produce(Draft { result: site.top, left, immediate, ..Draft::new(Operation::Slow) }, popped, pushed);
    }
}
