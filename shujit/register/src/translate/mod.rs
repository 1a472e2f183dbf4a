//! From stack code to register code, in one pass.
//!
//! Loads and constants emit nothing: they wait on a model of the operand stack until an instruction names them.
//! A store becomes the result register of the instruction before it. At the edges of a block every operand is
//! in its own slot.

mod draft;
mod operands;

use jvm_classfile::{BasicType, BinaryOp, Condition, Constant, Instruction, Kind, Shuffle, Switch, instructions};
use jvm_runtime::meta::{Link, address_of};
use jvm_runtime::{Method, Primitive, arithmetic};

use self::draft::{Draft, Jump};
use self::operands::Translator;
use crate::code::{ARGUMENT_GROUP, CallSite, HandlerOf, Register, Source, Translation};
use crate::frame::SPARE_SLOTS;
use crate::operation::{Operation, Right, loaded_as, stored_as};

/// The register code of a linked method that has bytecode, made on first use. `None` leaves it to the reference.
#[inline(always)]
pub(crate) fn translation(method: &'static Method, handler_of: HandlerOf) -> Option<&'static Translation> {
    Translation::of(method).or_else(|| {
        let (max_stack, max_locals) = method.frame_limits();
        (Translation::suits(method) && max_stack + max_locals + SPARE_SLOTS <= Register::MAX.into())
            .then(|| translate(method, handler_of).attach())
    })
}

#[cold]
fn translate(method: &'static Method, handler_of: HandlerOf) -> &'static Translation {
    let (code, kinds) = (method.code(), std::cell::LazyCell::new(|| method.slot_kinds()));
    let mut starts_block = vec![false; code.bytecode.len()];
    let targets = instructions(code.bytecode).flat_map(|(_, instruction)| instruction.targets());
    targets.chain(code.handlers().map(|handler| handler.target.into())).for_each(|target| starts_block[target] = true);

    let mut translator = Translator::new(method);
    if method.is_synchronized() {
        translator.produce(Draft::new(Operation::Lock), 0, None);
    }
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
            LoadConstant(index) => match self.method.pool().get(index) {
                Some(Constant::Integer(value)) => self.instruction(PushInt(value)),
                Some(Constant::Long(value)) => self.instruction(PushLong(value)),
                Some(Constant::Float(value)) => self.instruction(PushFloat(value)),
                Some(Constant::Double(value)) => self.instruction(PushDouble(value)),
                _ => self.produce(Draft::new(Operation::Slow), 0, pushed),
            },
            Load(kind, local) => self.push(kind, Source::Register(local)),
            Store(kind, local) => self.store(kind, local),
            Increment(local, amount) => self.increment(local, amount),
            Shuffle(shuffle) => self.shuffle(shuffle),
            Binary(kind, op) => self.binary(kind, op, popped),
            Negate(kind) => self.operate(Operation::Negate(kind), &[popped], pushed),
            Convert(from, to) => self.operate(Operation::Convert(from, to), &[popped], pushed),
            Compare(kind, if_nan) => self.operate(Operation::Compare(kind, if_nan), &[popped, kind.slots()], pushed),
            ArrayLength => self.operate(Operation::ArrayLength, &[1], pushed),
            ArrayLoad(element) => self.operate(Operation::ArrayLoad(loaded_as(element)), &[2, 1], pushed),
            ArrayStore(element) => {
                self.operate(Operation::ArrayStore(stored_as(element)), &[popped, popped - 1, popped - 2], None);
            }
            If(condition, target) => self.branch(condition, target),
            Goto(target) => self.goto(target),
            Switch(switch) => self.switch(switch),
            Return(_) => self.leave(popped),
            GetField(_) | PutStatic(_) | InstanceOf(_) | NewArray(_) | NewObjectArray(_) => {
                self.operate(Operation::Slow, &[popped], pushed)
            }
            PutField(_) => self.operate(Operation::Slow, &[popped, popped - 1], None),
            CheckCast(_) => {
                let left = self.register(1);
                self.produce(Draft { left, ..Draft::new(Operation::Slow) }, 0, None);
            }
            Invoke(..) | InvokeDynamic(_) => self.call(popped, pushed),
            GetStatic(_) | New(_) | NewMultiArray(..) | Throw | MonitorEnter | MonitorExit => {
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
        use BinaryOp::{Add, And, Mul, Or, Sub, Xor};
        let right_depth = popped - kind.slots();
        match (self.source(popped), op, self.source(right_depth)) {
            (_, Sub, Source::Constant(bits)) if matches!(kind, Kind::Int | Kind::Long) => {
                self.with_constant(kind, Add, popped, arithmetic::negate(kind, bits), popped)
            }
            (_, _, Source::Constant(bits)) => self.with_constant(kind, op, popped, bits, popped),
            (Source::Constant(bits), Add | Mul | And | Or | Xor, _) => {
                self.with_constant(kind, op, right_depth, bits, popped)
            }
            _ => self.operate(Operation::Binary(kind, op, Right::Register), &[popped, right_depth], Some(kind)),
        }
    }

    /// Applies `op` to the operand at `depth` and to `immediate`.
    fn with_constant(&mut self, kind: Kind, op: BinaryOp, depth: usize, immediate: u64, popped: usize) {
        let left = self.register(depth);
        self.produce(
            Draft { left, immediate, ..Draft::new(Operation::Binary(kind, op, Right::Immediate)) },
            popped,
            Some(kind),
        );
    }

    /// A synchronized method leaves through the reference interpreter, which narrows the result itself.
    fn leave(&mut self, slots: usize) {
        let result = self.method.result;
        match if slots == 0 { Source::Constant(0) } else { self.source(slots) } {
            _ if self.method.is_synchronized() => self.produce(Draft::new(Operation::Slow), slots, None),
            Source::Constant(bits) => {
                let immediate = arithmetic::narrow(result, bits);
                self.produce(Draft { immediate, ..Draft::new(Operation::Return(Right::Immediate)) }, slots, None);
            }
            Source::Register(_) => {
                if result == BasicType::Boolean {
                    self.with_constant(Kind::Int, BinaryOp::And, 1, 1, 1);
                } else if result.size() < size_of::<i32>() {
                    self.operate(Operation::Convert(Kind::Int, result), &[1], Some(Kind::Int));
                }
                self.operate(Operation::Return(Right::Register), &[slots], None);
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

    /// A jump to a return is that return. A jump back to a loop's test repeats that test here, joined to the
    /// increment before it if there is one.
    fn goto(&mut self, target: usize) {
        if let (leave @ Instruction::Return(_), _) = Instruction::decode(self.method.bytecode(), target) {
            self.bci = target;
            return self.instruction(leave);
        }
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
        let immediate = keys.first().map_or(0, |first| first.to_slot() << u32::BITS);
        let operation = if switch.is_table() { Operation::TableSwitch } else { Operation::LookupSwitch };
        keys.retain(|_| !switch.is_table());
        let (left, jump) = (self.register(1), Jump::Cases { keys, targets, default: switch.default() });
        self.produce(Draft { left, immediate, jump, ..Draft::new(operation) }, 1, None);
    }

    fn call(&mut self, popped: usize, pushed: Option<Kind>) {
        self.flush_references_under(popped);
        let mut arguments: Vec<Register> = (1..=popped).rev().map(|depth| self.register(depth)).collect();
        let (owner, top) = (self.method.class().owner, self.top() - popped as Register);
        arguments.resize(popped.max(1).next_multiple_of(ARGUMENT_GROUP), 0);
        let groups = arguments.as_chunks().0;
        let site = owner.keep(CallSite {
            method: Link::empty(),
            cached_class: 0.into(),
            interface: Link::empty(),
            is_special: false.into(),
            appendix: Link::empty(),
            top,
            pc: self.method.bytecode_start() as usize + self.bci,
            intrinsic: 0.into(),
            first_arguments: groups[0],
            further_arguments: owner.copy(&groups[1..]),
        });
        let (left, right, immediate) = (arguments[0], arguments[1], address_of(site).into());
        // A void call writes its non-result where the arguments began.
        self.produce(Draft { result: top, left, right, immediate, ..Draft::new(Operation::Slow) }, popped, pushed);
    }
}
