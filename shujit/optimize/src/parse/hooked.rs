//! Hooked objects. The rest of the parser takes every object that it looks into for plain, and this makes it so.
//!
//! Until there can be a hooked object, code only assumes that there is none. From then on it guards. Where a
//! guard has failed, it branches, and leaves the hooked case to the runtime.

use jvm_abi::TWIN_BIT;
use jvm_classfile::{BasicType, BinaryOp, Instruction, Kind};
use jvm_heap::layout::CLASS_OFFSET;
use jvm_runtime::hooks::Unhooked;
use jvm_runtime::meta::address_of;
use jvm_runtime::{Class, Method, known};
use shujit_stitch::Link;
use shujit_x64::Service;

use super::parser::Parser;
use crate::build::Test;
use crate::call_outs::runtime;
use crate::ir::{Access, Cond, Op, Reason, Value};

/// How often a site is taken to meet a hook, if it has done so before.
const HOOKED_SHARE: f32 = 0.1;

/// An instruction that a hook may have to do.
struct Use {
    /// How many operands it takes.
    operands: usize,
    result: Option<Kind>,
    /// What keeps it plain.
    unhooked: Unhooked,
    /// Does the instruction either way. It takes the operands, with `constant` among them at that position.
    service: Service,
    constant: Option<(usize, u32)>,
}

impl Parser<'_, '_> {
    fn is_plain(&mut self, object: Value, unhooked: Unhooked) -> bool {
        let by_type =
            self.build.type_of(object).class.filter(|class| !class.is_interface()).map(Unhooked::instances_of);
        matches!(self.build.graph[object].op, Op::Constant(_) | Op::New(_) | Op::NewArray(_) | Op::Box(_))
            || by_type.into_iter().chain([unhooked]).any(|unhooked| self.build.objects.assume(unhooked))
    }

    /// Whether a non-null object is plain. Its class id may have been folded to that of a final class.
    fn plain_test(&mut self, object: Value) -> Test {
        let id = self.build.load(Access::metadata(BasicType::Int, CLASS_OFFSET as i32), object, Value::NONE);
        let bit = self.build.binary_with(BinaryOp::And, id, TWIN_BIT.into());
        self.build.test_with(Cond::Eq, bit, 0)
    }

    /// Sees to it that `object`, an instance of `class` or null, is plain. False where that has failed before.
    pub fn require_plain(&mut self, object: Value, class: &'static Class) -> bool {
        if self.is_plain(object, Unhooked::instances_of(class)) {
            return true;
        } else if self.frame.has_trapped(Reason::Hooked) {
            return false;
        }
        self.unless_null(object, |parser| {
            let test = parser.plain_test(object);
            parser.guard(test, Reason::Hooked);
        });
        true
    }

    /// Whether a call may do without the guard in front of `method`. `Object`'s methods have none.
    pub fn may_pass_guard(&mut self, method: &'static Method, arguments: &[Value]) -> bool {
        method.is_static()
            || method.class() == known::OBJECT.loaded()
            || self.require_plain(arguments[0], method.class())
    }

    fn use_of(&self, instruction: Instruction<'_>) -> Option<Use> {
        use Instruction::*;
        let (method, reference) = (self.frame.method, Some(Kind::Ref));
        let link = || {
            Link::known(method, self.frame.bci, instruction)
                .filter(|link| link.awaited_class(method, instruction).is_none())
        };
        // `baload` and `bastore` serve boolean arrays too.
        let arrays_of = |element| Unhooked::Arrays(Some(element).filter(|&element| element != BasicType::Byte));
        let any_object = Unhooked::Instances(known::OBJECT.loaded());
        let creation = |operands, service, class: &'static Class| {
            method.offers_creation(class).then_some((
                operands,
                reference,
                Unhooked::Creations,
                service,
                Some((0, class.id())),
            ))
        };
        let (operands, result, unhooked, service, constant) = match instruction {
            ArrayLoad(element) => (2, element.kind(), arrays_of(element), Service::LoadElement, None),
            ArrayStore(element) => (3, None, arrays_of(element), Service::StoreElement, None),
            ArrayLength => (1, Some(Kind::Int), Unhooked::Arrays(None), Service::ArrayLength, None),
            MonitorEnter => (1, None, any_object, Service::MonitorEnter, None),
            MonitorExit => (1, None, any_object, Service::MonitorExit, None),
            NewArray(element) => creation(1, Service::NewArray, Class::primitive_array(element))?,
            GetField(_) | PutField(_) | New(_) | NewObjectArray(_) => match (instruction, link()?) {
                (New(_), Link::Class(class)) => creation(0, Service::NewInstance, class)?,
                (_, Link::Class(class)) => creation(1, Service::NewArray, class)?,
                (_, Link::Field(field)) => {
                    let (unhooked, address) = (Unhooked::Instances(field.class()), Some((1, address_of(field))));
                    match instruction {
                        GetField(_) => (1, field.basic_type.kind(), unhooked, Service::GetField, address),
                        _ => (2, None, unhooked, Service::PutField, address),
                    }
                }
                _ => unreachable!("{instruction:?} has another kind of link"),
            },
            _ => return None,
        };
        Some(Use { operands, result, unhooked, service, constant })
    }

    /// Runs `look` on the top `count` operands, and leaves them where they were.
    fn with_operands<R>(&mut self, count: usize, look: impl FnOnce(&mut Self, &[Value]) -> R) -> R {
        let operands = self.frame.pop_several(count);
        let result = look(self, &operands);
        self.frame.popped.clear();
        self.frame.stack.extend(operands);
        result
    }

    /// What must hold for the current instruction to be plain; `None` if that is sure.
    fn doubt(&mut self, used: &Use) -> Option<Test> {
        if used.unhooked == Unhooked::Creations {
            return (!self.build.objects.assume(used.unhooked)).then(|| {
                let flag = self.build.append(Op::HasCreationHook, Kind::Int, &[], Value::NONE);
                self.build.test_with(Cond::Eq, flag, 0)
            });
        }
        let object = self.frame.stack[self.frame.stack.len() - used.operands];
        // Every index is out of a hooked array's bounds, so a guard on those serves.
        let is_guarded =
            matches!(used.service, Service::LoadElement | Service::StoreElement) && self.has_passed_checks();
        (!is_guarded && !self.is_plain(object, used.unhooked)).then(|| {
            self.with_operands(used.operands, |parser, _| parser.check_not_null(object));
            self.plain_test(object)
        })
    }

    /// Parses any instruction but a conditional branch.
    pub fn parse_instruction(&mut self, instruction: Instruction<'_>) {
        let Some((test, used)) = self.use_of(instruction).and_then(|used| Some((self.doubt(&used)?, used))) else {
            return self.parse_plainly(instruction);
        };
        if !self.frame.has_trapped(Reason::Hooked) {
            self.guard(test, Reason::Hooked);
            return self.parse_plainly(instruction);
        }
        self.checkpoint();
        let [plain, hooked] = self.build.branch(test, 1.0 - HOOKED_SHARE);
        self.build.resume(hooked);
        let slow = self.with_operands(used.operands, |parser, operands| {
            let mut arguments = operands.to_vec();
            used.constant.inspect(|&(position, address)| arguments.insert(position, parser.build.int(address as i32)));
            let result = parser.call(runtime(used.service.function()), &arguments, used.result);
            parser.arm(result)
        });
        self.build.resume(plain);
        self.parse_plainly(instruction);
        let result =
            used.result.map_or(Value::NONE, |_| self.frame.stack.pop().expect("the instruction has pushed it"));
        let arms = self.arm(result).into_iter().chain(slow).collect();
        self.finish(arms);
    }
}
