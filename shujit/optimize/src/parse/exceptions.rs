//! Checks, and the ways that exceptions take.
//!
//! Where none has been seen, an exception deoptimises on its way to a handler. Where one has, it stays in the code.

use std::mem::{replace, take};

use jvm_classfile::{Instruction, Kind};
use jvm_runtime::exceptions::{ARITHMETIC, ARRAY_INDEX, CLASS_CAST, NULL_POINTER};
use jvm_runtime::{Class, Resume};
use shujit_x64::Service;

use super::frame::Edge;
use super::parser::Parser;
use crate::build::{Builder, Test};
use crate::call_outs::runtime;
use crate::ir::{Cond, Op, Reason, Target, Value};

/// How often something is taken to throw, if it has done so before.
const THROWING_SHARE: f32 = 0.05;

fn thrown_by(thrower: Service) -> Option<&'static Class> {
    let known = match thrower {
        Service::NullPointer => &NULL_POINTER,
        Service::ArrayIndex => &ARRAY_INDEX,
        Service::ClassCast => &CLASS_CAST,
        Service::DivisionByZero => &ARITHMETIC,
        _ => return None,
    };
    known.if_loaded()
}

impl Parser<'_, '_> {
    /// Whether the current instruction's checks have never failed.
    pub fn has_passed_checks(&self) -> bool {
        !self.frame.has_trapped(Reason::Check) && !self.frame.has_thrown()
    }

    /// Goes on if `test` holds, and otherwise has `thrower` throw.
    pub fn check(&mut self, test: Test, thrower: Service, arguments: &[Value]) {
        if self.has_passed_checks() {
            return self.guard(test, Reason::Check);
        }
        let [passing, failing] = self.build.branch(test, 1.0 - THROWING_SHARE);
        if self.build.resume(failing) && !self.skip_to_handler(thrower) {
            self.call(runtime(thrower.function()), arguments, None);
            self.build.end(Op::Unreachable, &[], Value::NONE);
        }
        self.build.resume(passing);
    }

    /// Goes straight to the handler for what `thrower` throws, if that never looks at the exception.
    fn skip_to_handler(&mut self, thrower: Service) -> bool {
        let Some((depth, target)) = thrown_by(thrower).and_then(|class| self.find_ignoring_handler(class)) else {
            return false;
        };
        // A checkpoint might be within a callee that is left now.
        self.build.set_checkpoint(Value::NONE);
        let (stack, path) = (vec![self.build.null()], self.build.take().expect("the check can fail"));
        let frame = self.callers.get_mut(depth).unwrap_or(&mut self.frame);
        frame.pending.push(Edge { target, path, locals: frame.locals.clone(), stack });
        true
    }

    /// The depth of the frame that catches this class, and its handler, if that drops it and no lock is on the way.
    fn find_ignoring_handler(&self, thrown: &'static Class) -> Option<(usize, usize)> {
        for depth in (0..=self.callers.len()).rev() {
            let frame = self.callers.get(depth).unwrap_or(&self.frame);
            for handler in frame.code.handlers().filter(|handler| handler.covers(frame.bci)) {
                if handler.catch_type == 0
                    || thrown.is_subtype_of(frame.method.class().resolved_class(handler.catch_type)?)
                {
                    let is_dropped = match Instruction::decode(frame.code.bytecode, handler.target.into()) {
                        (Instruction::Store(_, slot), next) => !frame.outline.is_live(next, slot.into()),
                        _ => false,
                    };
                    return is_dropped.then_some((depth, handler.target.into()));
                }
            }
            if frame.lock.exists() {
                break;
            }
        }
        None
    }

    pub fn check_not_null(&mut self, object: Value) {
        if !self.build.type_of(object).is_non_null {
            let test = self.build.test_with(Cond::Ne, object, 0);
            self.check(test, Service::NullPointer, &[]);
        }
    }

    /// Takes an operand that must not be null.
    pub fn pop_object(&mut self) -> Value {
        let object = self.frame.pop();
        self.check_not_null(object);
        object
    }

    /// Ends the current instruction's work with a call, and gives its result, if it has one of this kind.
    pub fn call(&mut self, target: Target, arguments: &[Value], result: Option<Kind>) -> Value {
        let state = self.state(Resume::After);
        self.call_with_state(target, arguments, result, state)
    }

    pub fn call_with_state(
        &mut self,
        target: Target,
        arguments: &[Value],
        result: Option<Kind>,
        state: Value,
    ) -> Value {
        let arguments: Vec<Value> = arguments.iter().map(|&argument| self.build.passed(argument)).collect();
        let op = Op::Call { target, returns: result.is_some() };
        let bits = self.build.append(op, Builder::passed_as(result.unwrap_or(Kind::Int)), &arguments, state);
        if self.expects_exception()
            && let Some(ended) = self.build.end(Op::Catch, &[], Value::NONE)
        {
            let [returning, throwing] =
                [1.0 - THROWING_SHARE, THROWING_SHARE].map(|share| self.build.fork(&ended, share));
            self.build.resume(throwing);
            let exception = self.build.add(Op::Caught, Kind::Ref, &[], Value::NONE);
            self.throw(exception);
            self.build.resume(returning);
        }
        result.map_or(Value::NONE, |kind| self.build.reinterpret(kind, bits))
    }

    /// Whether exceptions have come this way as far as a frame that has a handler or a lock.
    fn expects_exception(&self) -> bool {
        let frames = std::iter::once(&self.frame).chain(self.callers.iter().rev());
        let has_thrown = |frame: &&super::frame::Frame| frame.has_thrown() || frame.has_trapped(Reason::Check);
        frames.take_while(has_thrown).any(|frame| frame.minds_exceptions())
    }

    /// Ends the path by throwing an object from the current instruction.
    pub fn throw(&mut self, exception: Value) {
        let (class, bci) = (self.frame.method.class(), self.frame.bci);
        for handler in self.frame.code.handlers().filter(|handler| handler.covers(bci)) {
            let [caught, passing] = match handler.catch_type {
                0 => [self.build.take(), None],
                index => {
                    let Some(wanted) = class.resolved_class(index) else {
                        return self.end_throwing(Op::Deoptimize(Reason::Unresolved), exception);
                    };
                    let test = self.subtype_test(exception, wanted);
                    self.build.branch(test, 0.5)
                }
            };
            self.send(caught, handler.target.into(), vec![exception]);
            self.build.resume(passing);
        }
        if !self.build.is_reachable() {
            return;
        } else if self.frame.lock.exists() {
            let state = self.throwing_state(exception);
            self.build.append(Op::Unlock, Kind::Int, &[self.frame.lock], state);
        }
        if let Some(caller) = self.callers.pop() {
            let callee = replace(&mut self.frame, caller);
            self.build.site = self.frame.site();
            self.throw(exception);
            self.callers.push(replace(&mut self.frame, callee));
            self.build.site = self.frame.site();
        } else {
            let op = Op::Call { target: runtime(Service::Throw.function()), returns: false };
            self.build.append(op, Kind::Int, &[exception], Value::NONE);
            self.build.end(Op::Unreachable, &[], Value::NONE);
        }
    }

    fn end_throwing(&mut self, op: Op, exception: Value) {
        let state = self.throwing_state(exception);
        self.build.end(op, &[], state);
    }

    /// Such a state has the exception as its one operand.
    fn throwing_state(&mut self, exception: Value) -> Value {
        let operands = take(&mut self.frame.stack);
        self.push(exception);
        let state = self.state(Resume::Throwing);
        self.frame.stack = operands;
        state
    }
}
