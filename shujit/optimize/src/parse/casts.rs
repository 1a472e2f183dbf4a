//! Tests of an object's class, with what the profile has seen there.

use jvm_classfile::Kind;
use jvm_runtime::Class;
use shujit_stitch::Seen;
use shujit_x64::Service;

use super::frame::Arm;
use super::parser::Parser;
use crate::build::Test;
use crate::ir::{Cond, Op, Reason, Type, Value};

/// How often a reference is taken to be null, where it has been.
const NULL_SHARE: f32 = 0.2;
/// A site must have run this often before it is taken to meet nothing new.
const RUNS_BEFORE_SPECULATING: f32 = 8.0;

impl Parser<'_, '_> {
    /// The classes that the current instruction has met and that `object` could have, the commonest first.
    pub fn seen_classes(&mut self, object: Value) -> Seen {
        let Some(stitched) = self.frame.stitched else { return Seen::default() };
        let (bci, mut others) = (self.frame.bci, 0.0);
        let find = || {
            let seen = stitched.classes_at(bci);
            others = seen.others;
            // A twin may go before the class that it stands for, so it is not worth a test.
            let (twins, plain): (Vec<_>, _) = seen.classes.into_iter().partition(|(class, _)| class.is_twin());
            others += twins.iter().map(|&(_, share)| share).sum::<f32>();
            plain
        };
        let mut classes = self.build.objects.pin_all(find, |&(class, _)| class);
        let bound = self.build.type_of(object).class;
        classes.retain(|(class, _)| bound.is_none_or(|bound| class.is_subtype_of(bound)));
        classes.sort_by(|left, right| right.1.total_cmp(&left.1));
        Seen { classes, others }
    }

    /// Whether code may count on the current instruction meeting no other classes than it has.
    pub fn may_trust_classes(&self) -> bool {
        self.build.frequency() >= RUNS_BEFORE_SPECULATING * self.frame.scale && !self.frame.has_trapped(Reason::Class)
    }

    /// Whether a non-null object has just this class.
    pub fn class_test(&mut self, object: Value, class: &'static Class) -> Test {
        Test::new(Cond::Eq, self.build.class_of(object), self.build.class(class))
    }

    /// If the current instruction has met only one class, guards that the non-null `object` has it.
    pub fn assume_seen_class(&mut self, object: Value) {
        if self.build.type_of(object).is_exact {
            return;
        }
        let seen = self.seen_classes(object);
        if let ([(class, _)], true) = (&seen.classes[..], seen.others == 0.0 && self.may_trust_classes()) {
            let test = self.class_test(object, class);
            self.guard(test, Reason::Class);
        }
    }

    /// Whether a non-null object is an instance of `class`.
    pub fn subtype_test(&mut self, object: Value, class: &'static Class) -> Test {
        let id = self.build.class(class);
        self.subtype_test_by_id(object, id)
    }

    pub fn subtype_test_by_id(&mut self, object: Value, class: Value) -> Test {
        let own = self.build.class_of(object);
        let answer = self.build.pure(Op::IsSubtype, Kind::Int, &[own, class]);
        self.build.test_with(Cond::Ne, answer, 0)
    }

    /// Parses `body` for when `object` is not null.
    pub fn unless_null(&mut self, object: Value, body: impl FnOnce(&mut Self)) {
        let test = self.build.test_with(Cond::Eq, object, 0);
        let [null, present] = self.build.branch(test, NULL_SHARE);
        if self.build.resume(present) {
            body(self);
        }
        let paths = self.build.take().into_iter().chain(null).collect();
        self.build.merge(paths);
    }

    /// Guards against null, if the current instruction has run and never met it.
    fn assume_seen_non_null(&mut self, object: Value) {
        let test = self.build.test_with(Cond::Ne, object, 0);
        let has_met_only_objects =
            self.frame.profile.is_some_and(|profile| profile.has_met_only_objects(self.frame.bci));
        if has_met_only_objects && self.may_trust_classes() && self.build.simplify(test).is_ok() {
            self.guard(test, Reason::Class);
        }
    }

    pub fn check_cast(&mut self, object: Value, class: &'static Class) {
        if self.build.type_of(object).is_instance_of(class) == Some(true) {
            return;
        }
        self.assume_seen_non_null(object);
        self.unless_null(object, |parser| {
            parser.assume_seen_class(object);
            let (test, id) = (parser.subtype_test(object, class), parser.build.class(class));
            parser.check(test, Service::ClassCast, &[object, id]);
        });
        self.build.refine(object, Type::instance(class));
    }

    /// The ways on, each with its answer.
    pub fn instance_of(&mut self, object: Value, class: &'static Class) -> Vec<Arm> {
        let (yes, no) = (self.build.int(1), self.build.int(0));
        let known = self.build.type_of(object).is_instance_of(class);
        if known == Some(false) {
            return self.arm(no).into_iter().collect();
        }
        self.assume_seen_non_null(object);
        let test = self.build.test_with(Cond::Eq, object, 0);
        let [null, present] = self.build.branch(test, NULL_SHARE);
        let mut arms: Vec<Arm> = null.map(|path| (path, no)).into_iter().collect();
        self.build.resume(present);
        // Only a test that would search a list is worth a guess.
        if known.is_none() && class.header.depth as usize == jvm_abi::DISPLAY_DEPTH {
            self.assume_seen_class(object);
        }
        let test = self.subtype_test(object, class);
        let answer = self.build.select(test, yes, no);
        arms.extend(self.arm(answer));
        arms
    }
}
