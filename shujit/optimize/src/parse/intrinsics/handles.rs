//! Calls through constant method handles.

use jvm_abi::Stub;
use jvm_runtime::{KnownField, Method, known};

use crate::ir::{Access, Op, Value};
use crate::parse::calls::Dispatch;
use crate::parse::frame::Arm;
use crate::parse::parser::Parser;

impl Parser<'_, '_> {
    /// Calls what `invokeBasic` or a `linkTo*` would jump on to, if that is known.
    pub fn see_through_linker(&mut self, stub: Stub, arguments: &[Value]) -> Option<Vec<Arm>> {
        if stub == Stub::InvokeBasic {
            let form = self.read_now(arguments[0], &known::HANDLE_FORM)?;
            let entry = self.read_now(form, &known::FORM_ENTRY)?;
            let method = self.method_of(entry)?;
            return Some(self.call_directly(method, arguments));
        }
        let (&member, arguments) = arguments.split_last()?;
        let method = self.method_of(member)?;
        let kinds = arguments.iter().map(|&argument| Some(self.build.kind(argument)));
        if !method.argument_types().iter().map(|basic_type| basic_type.kind()).eq(kinds) {
            return None;
        } else if stub != Stub::LinkToStatic {
            self.check_not_null(arguments[0]);
        }
        let interface = Some(method.class()).filter(|class| class.is_interface());
        Some(match stub {
            Stub::LinkToVirtual | Stub::LinkToInterface => self.dispatch(Dispatch { method, interface }, arguments),
            _ => self.call_directly(method, arguments),
        })
    }

    /// A field of a constant, which the library changes only for something that does the same.
    fn read_now(&mut self, object: Value, field: &KnownField) -> Option<Value> {
        let access = Access { is_final: true, ..Access::field(field.field()) };
        matches!(self.build.graph[object].op, Op::Object(_)).then(|| self.build.load(access, object, Value::NONE))
    }

    fn method_of(&mut self, member: Value) -> Option<&'static Method> {
        let Op::Object(root) = self.build.graph[member].op else { return None };
        self.build.objects.member_target(root)
    }
}
