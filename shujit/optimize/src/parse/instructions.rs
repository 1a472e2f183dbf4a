//! What each instruction adds to the graph.

use jvm_classfile::{BasicType, BinaryOp, Instruction, Kind};
use jvm_runtime::resolve::Loadable;
use jvm_runtime::{Class, ClassState, Primitive, Resume};
use shujit_stitch::Link;
use shujit_x64::{Service, float_remainder};

use super::parser::Parser;
use crate::build::Objects;
use crate::call_outs::{self, runtime};
use crate::ir::{Cond, Function, Math, Op, Reason, Target, Value};

impl Parser<'_, '_> {
    /// Parses any instruction but a conditional branch, for objects that are not hooked.
    pub fn parse_plainly(&mut self, instruction: Instruction<'_>) {
        use Instruction::*;
        let result = match instruction {
            Nop => return,
            PushNull => self.build.null(),
            PushInt(number) => self.build.int(number),
            PushLong(number) => self.build.constant(Kind::Long, number.to_slot()),
            PushFloat(number) => self.build.constant(Kind::Float, number.to_slot()),
            PushDouble(number) => self.build.constant(Kind::Double, number.to_slot()),
            Load(_, slot) => self.frame.locals[usize::from(slot)],
            Store(_, slot) => {
                let value = self.frame.pop();
                return self.set_local(slot, value);
            }
            Increment(slot, amount) => {
                let sum = self.build.binary_with(BinaryOp::Add, self.frame.locals[usize::from(slot)], amount.into());
                return self.set_local(slot, sum);
            }
            Shuffle(shuffle) => {
                let graph = &self.build.graph;
                return shuffle
                    .apply(&mut self.frame.stack, |&value| graph[value].kind.is_wide())
                    .expect("the code was verified");
            }
            Binary(kind, op) => self.parse_binary(kind, op),
            Negate(kind) => self.build.pure(Op::Math(Math::Negate), kind, &[self.frame.pop()]),
            Convert(_, to) => self.build.convert(to, self.frame.pop()),
            Compare(_, if_nan) => {
                let (right, left) = (self.frame.pop(), self.frame.pop());
                self.build.pure(Op::Compare(if_nan), Kind::Int, &[left, right])
            }
            Goto(target) => return self.jump(target),
            Switch(switch) => return self.parse_switch(switch),
            Return(kind) => return self.parse_return(kind),
            ArrayLoad(element) => self.load_element(element),
            ArrayStore(element) => return self.store_element(element),
            ArrayLength => {
                let array = self.pop_object();
                self.build.length(array)
            }
            NewArray(element) => {
                let length = self.frame.pop();
                self.new_array(Class::primitive_array(element), length)
            }
            Throw => {
                let exception = self.pop_object();
                return self.throw(exception);
            }
            MonitorEnter => {
                let object = self.pop_object();
                let locked = self.state(Resume::After);
                self.build.append(Op::Lock, Kind::Int, &[object], locked);
                return;
            }
            MonitorExit => {
                let object = self.pop_object();
                return self.unlock(object);
            }
            If(..) | Jsr(_) | Ret(_) => unreachable!("branches are parsed apart, and subroutines were inlined"),
            _ => return self.parse_linked(instruction),
        };
        self.push(result);
    }

    /// Parses an instruction that names a constant.
    fn parse_linked(&mut self, instruction: Instruction<'_>) {
        use Instruction::*;
        let method = self.frame.method;
        let Some(link) = Link::known(method, self.frame.bci, instruction) else {
            return self.parse_unresolved(instruction);
        };
        link.awaited_class(method, instruction).inspect(|class| self.await_class(class));
        let result = match (instruction, link) {
            _ if !self.build.is_reachable() => return,
            (LoadConstant(index), Link::Constant(Loadable::Bits(bits))) => {
                self.build.constant(method.class().constant_type(index).kind().expect("it is not void"), bits)
            }
            (_, Link::Constant(Loadable::Root(slot))) => self.build.object(Objects::root(slot, method.class())),
            (GetField(_) | GetStatic(_), Link::Field(field)) => self.get_field(field),
            (_, Link::Field(field)) => return self.put_field(field),
            (_, Link::Call(callee)) => return self.parse_call(callee),
            (New(_), Link::Class(class)) => self.allocate(Op::New(class), &[]),
            (NewObjectArray(_), Link::Class(class)) => {
                let length = self.frame.pop();
                self.new_array(class, length)
            }
            (NewMultiArray(_, dimensions), Link::Class(class)) => self.new_multi_array(class, dimensions.into()),
            (CheckCast(_), Link::Class(class)) => {
                let object = self.frame.pop();
                self.check_cast(object, class);
                object
            }
            (InstanceOf(_), Link::Class(class)) => {
                let object = self.frame.pop();
                let arms = self.instance_of(object, class);
                return self.finish(arms);
            }
            _ => unreachable!("{instruction:?} has another kind of link"),
        };
        self.push(result);
    }

    /// A test of null resolves nothing (JVMS 6.5), so it may have run any number of times.
    fn parse_unresolved(&mut self, instruction: Instruction<'_>) {
        if !matches!(instruction, Instruction::CheckCast(_) | Instruction::InstanceOf(_)) {
            return self.deoptimize(Reason::Unresolved);
        }
        let test = self.build.test_with(Cond::Eq, self.frame.pop(), 0);
        self.guard(test, Reason::Unresolved);
        let result = if let Instruction::CheckCast(_) = instruction { self.build.null() } else { self.build.int(0) };
        self.push(result);
    }

    /// Code that is hot within an initialiser asks each time, since other threads must wait for that.
    fn await_class(&mut self, class: &'static Class) {
        if class.state() < ClassState::Initializing && !self.frame.has_trapped(Reason::Unresolved) {
            return self.deoptimize(Reason::Unresolved);
        }
        let (id, again) = (self.build.class(class), self.state(Resume::At));
        // Once the class is ready, the code is compiled again without the question.
        let ask = Op::Call { target: Target::Leaf(call_outs::initialization_test(), None), returns: true };
        let is_ready = self.build.append(ask, Kind::Int, &[id], Value::NONE);
        let test = self.build.test_with(Cond::Eq, is_ready, 0);
        self.guard(test, Reason::Unresolved);
        self.call_with_state(runtime(call_outs::initialize), &[id], None, again);
    }

    fn set_local(&mut self, slot: u16, value: Value) {
        let (old, graph) = (std::mem::replace(&mut self.frame.locals[usize::from(slot)], value), &self.build.graph);
        // An older state would keep the old value alive beside the new. A counter's step can wait instead.
        let is_step = graph.with_constant(value, BinaryOp::Add).is_some_and(|(base, _)| graph[base].op == Op::Phi);
        if old.exists() && !is_step && graph.inputs(self.build.checkpoint()).contains(&old) {
            self.build.set_checkpoint(Value::NONE);
        }
    }

    fn parse_binary(&mut self, kind: Kind, op: BinaryOp) -> Value {
        let (right, left) = (self.frame.pop(), self.frame.pop());
        match (kind, op) {
            (Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem) => {
                let test = self.build.test_with(Cond::Ne, right, 0);
                self.check(test, Service::DivisionByZero, &[]);
            }
            (_, BinaryOp::Rem) => {
                let arguments =
                    [self.build.passed(left), self.build.passed(right), self.build.int((kind == Kind::Double).into())];
                let target = Target::Leaf(Function(float_remainder as *const () as usize), None);
                let bits = self.build.append(
                    Op::Call { target, returns: true },
                    self.build.kind(arguments[0]),
                    &arguments,
                    Value::NONE,
                );
                return self.build.reinterpret(kind, bits);
            }
            _ => {}
        }
        self.build.binary(op, left, right)
    }

    fn unlock(&mut self, object: Value) {
        let state = self.checkpoint();
        self.build.append(Op::Unlock, Kind::Int, &[object], state);
    }

    fn parse_return(&mut self, kind: Option<Kind>) {
        let result = kind.map_or(Value::NONE, |_| self.frame.pop());
        let result = self.build.narrow(self.frame.method.result, result);
        if self.frame.lock.exists() {
            self.unlock(self.frame.lock);
        }
        if !self.callers.is_empty() {
            if self.build.graph[self.build.checkpoint()].site.scope >= self.frame.scope {
                self.build.set_checkpoint(Value::NONE);
            }
            let arm = self.arm(result);
            self.frame.returns.extend(arm);
        } else if self.frame.method.result == BasicType::Void {
            self.build.end(Op::Return, &[], Value::NONE);
        } else {
            let bits = self.build.passed(result);
            self.build.end(Op::Return, &[bits], Value::NONE);
        }
    }
}
