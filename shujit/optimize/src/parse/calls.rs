//! Finding what a call calls: from the receiver's type, from the loaded classes, or from the profile.

use std::mem::offset_of;
use std::sync::atomic::Ordering::SeqCst;

use jvm_abi::ClassHeader;
use jvm_classfile::{BasicType, BinaryOp, Kind, access, descriptor};
use jvm_runtime::resolve::Callee;
use jvm_runtime::{Body, Class, Method};

use super::frame::Arm;
use super::parser::Parser;
use super::verdict::Verdict;
use crate::build::Objects;
use crate::ir::{Access, Cond, Reason, Target, Type, Value};

/// Beside a general call, a class gets a test of its own if it has this share of what is left.
const WORTHWHILE_SHARE: f32 = 0.2;
/// No class is taken to be rarer than this.
const LEAST_SHARE: f32 = 1e-3;

/// A call whose method depends on its receiver.
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub method: &'static Method,
    /// What the receiver must implement, if anything.
    pub interface: Option<&'static Class>,
}

impl Dispatch {
    /// What an instance of `class` runs, if that is known and throws nothing.
    fn select(self, class: &'static Class) -> Option<&'static Method> {
        let selected = match self.interface {
            Some(interface) => class.known_checked_selection(self.method, interface),
            None => class.is_subtype_of(self.method.class()).then(|| class.known_selection(self.method))?,
        };
        selected.filter(|selected| !selected.is_abstract())
    }
}

impl Parser<'_, '_> {
    pub fn parse_call(&mut self, callee: Callee) {
        let (method, appendix) = match callee {
            Callee::Direct(method) | Callee::Virtual(method) => (method, None),
            Callee::Interface { method, .. } | Callee::Special { method, .. } => (method, None),
            Callee::Linked(link) => (link.method, link.appendix),
        };
        let mut arguments = self.frame.pop_several(method.argument_types().len() - usize::from(appendix.is_some()));
        arguments.extend(appendix.map(|slot| self.build.object(Objects::root(slot, self.frame.method.class()))));
        if !method.is_static() {
            self.check_not_null(arguments[0]);
        }
        let arms = match callee {
            Callee::Direct(_) | Callee::Linked(_) => self.call_directly(method, &arguments),
            Callee::Special { interface, .. } => {
                self.check_implements(arguments[0], interface);
                self.call_directly(method, &arguments)
            }
            Callee::Virtual(_) => self.dispatch(Dispatch { method, interface: None }, &arguments),
            Callee::Interface { interface, .. } => {
                self.dispatch(Dispatch { method, interface: Some(interface) }, &arguments)
            }
        };
        self.finish(arms);
    }

    /// Calls just this method, with a receiver that is not null.
    pub fn call_directly(&mut self, method: &'static Method, arguments: &[Value]) -> Vec<Arm> {
        let arms = match method.body {
            _ if !self.build.is_reachable() => Some(Vec::new()),
            Body::ObjectInit => self.skip_construction(arguments[0]),
            Body::Linker(stub) => self.see_through_linker(stub, arguments),
            _ if !self.may_pass_guard(method, arguments) => {
                self.note(method, Verdict::Hooked);
                Some(self.call_method(Target::Direct(method), method, arguments).into_iter().collect())
            }
            _ => self.intrinsic(method, arguments).inspect(|_| _ = self.note(method, Verdict::Intrinsic)),
        };
        match arms {
            Some(arms) => arms,
            None if self.note(method, self.judge(method, arguments)).inlines() => self.inline(method, arguments),
            None => self.call_method(Target::Direct(method), method, arguments).into_iter().collect(),
        }
    }

    /// Makes a real call.
    pub fn call_method(&mut self, target: Target, method: &'static Method, arguments: &[Value]) -> Option<Arm> {
        let result = self.call(target, arguments, method.result.kind());
        if method.result.kind().is_some_and(|kind| matches!(kind, Kind::Int | Kind::Ref)) {
            self.build
                .graph
                .declare(result, Type::declared(method.class(), descriptor::return_type(method.descriptor())));
        }
        self.arm(result)
    }

    /// `Object.<init>` does nothing unless the class has a finalizer.
    fn skip_construction(&mut self, object: Value) -> Option<Vec<Arm>> {
        match self.build.type_of(object).exact_class() {
            Some(class) if class.header.has_finalizer => return None,
            Some(_) => {}
            None if self.frame.has_trapped(Reason::Intrinsic) => return None,
            None => {
                let class = self.build.class_of(object);
                let flag = self.build.load(
                    Access::metadata(BasicType::Boolean, ClassHeader::HAS_FINALIZER),
                    class,
                    Value::NONE,
                );
                let test = self.build.test_with(Cond::Eq, flag, 0);
                self.guard(test, Reason::Intrinsic);
            }
        }
        Some(self.arm(Value::NONE).into_iter().collect())
    }

    /// Calls what the non-null receiver selects.
    pub fn dispatch(&mut self, call: Dispatch, arguments: &[Value]) -> Vec<Arm> {
        let receiver = arguments[0];
        if let Some(only) = self.only_choice(call, self.build.type_of(receiver)) {
            return self.call_directly(only, arguments);
        }
        let seen = self.seen_classes(receiver);
        let cases: Vec<_> =
            seen.classes.iter().map_while(|&(class, share)| Some((class, call.select(class)?, share))).collect();
        let is_complete = seen.others == 0.0 && self.may_trust_classes() && cases.len() == seen.classes.len();
        let mut left = seen.others + seen.classes.iter().map(|&(_, share)| share).sum::<f32>();
        let mut groups: Vec<(&'static Method, Vec<_>)> = Vec::new();
        self.checkpoint();
        for (position, &(class, selected, share)) in cases.iter().enumerate() {
            let is_worthwhile = share >= WORTHWHILE_SHARE * left && self.is_small_enough(selected);
            if !is_complete && !is_worthwhile {
                break;
            }
            let test = self.class_test(receiver, class);
            let [matching, others] = if is_complete && position + 1 == cases.len() {
                self.guard(test, Reason::Class);
                [self.build.take(), None]
            } else {
                self.build.branch(test, (share / left.max(f32::EPSILON)).clamp(LEAST_SHARE, 1.0 - LEAST_SHARE))
            };
            match groups.iter_mut().find(|(method, _)| *method == selected) {
                Some((_, paths)) => paths.extend(matching),
                None => groups.push((selected, matching.into_iter().collect())),
            }
            self.build.resume(others);
            left -= share;
        }
        let mut arms = if self.build.is_reachable() { self.dispatch_at_run_time(call, arguments) } else { Vec::new() };
        for (selected, paths) in groups {
            self.build.merge(paths);
            arms.extend(self.call_directly(selected, arguments));
        }
        arms
    }

    /// The one method that a receiver of this type can select, while no more classes are loaded.
    fn only_choice(&mut self, call: Dispatch, receiver: Type) -> Option<&'static Method> {
        if let Some(class) = receiver.exact_class() {
            return call.select(class);
        }
        let declarer = Some(call.method.class()).filter(|_| call.interface.is_none());
        let classes =
            receiver.class.filter(|class| !class.is_interface() && !class.is_array()).into_iter().chain(declarer);
        let (class, selected) = classes.into_iter().find_map(|class| Some((class, call.select(class)?)))?;
        // Another package can pass over a package-private one, to a method that it overrides.
        if selected.is_final() && (selected.is_public() || selected.is_protected() || selected == call.method) {
            return Some(selected);
        }
        // Only a method in a virtual table learns that it is overridden.
        let is_leaf = selected.header.table_offset != 0 && !selected.is_overridden.load(SeqCst) && class.is_instance();
        is_leaf.then_some(selected).inspect(|selected| self.leaf_methods.push(selected))
    }

    fn check_implements(&mut self, receiver: Value, interface: &'static Class) {
        let test = self.subtype_test(receiver, interface);
        self.guard(test, Reason::Check);
    }

    /// Guards that the receiver's virtual table has a public method for `method`.
    fn check_public(&mut self, receiver: Value, method: &Method) {
        let class = self.build.class_of(receiver);
        let slot = Access::metadata(BasicType::Int, method.header.table_offset as i32);
        let selected = self.build.load(slot, class, Value::NONE);
        let flags = Access::metadata(BasicType::Char, offset_of!(Method, access) as i32);
        let flags = self.build.load(flags, selected, Value::NONE);
        let flag = self.build.binary_with(BinaryOp::And, flags, access::PUBLIC.into());
        let test = self.build.test_with(Cond::Ne, flag, 0);
        self.guard(test, Reason::Check);
    }

    fn dispatch_at_run_time(&mut self, Dispatch { method, interface }: Dispatch, arguments: &[Value]) -> Vec<Arm> {
        if let Some(interface) = interface.filter(|&interface| method.leaves_unproved(interface)) {
            self.check_implements(arguments[0], interface);
        }
        if interface.is_some() && method.header.table_offset != 0 {
            self.check_public(arguments[0], method);
        }
        let target = match method.header.table_offset {
            0 if method.is_private() || !method.class().is_interface() => return self.call_directly(method, arguments),
            0 => Target::Interface(method),
            _ => Target::Virtual(method),
        };
        self.note(method, Verdict::Dispatched);
        self.call_method(target, method, arguments).into_iter().collect()
    }
}
