//! `Get*Field` and `Set*Field`. A field knows its own type, so one function serves all types.

use jvm_runtime::{Field, Local, Thread, Value};

use super::values::{AnyValue, value_from_c};
use crate::bridge::JObject;

fn value_for(thread: &Thread, field: &Field, value: AnyValue) -> Value {
    // SAFETY: native code passes a value of the field's type.
    unsafe { value_from_c(thread, field.basic_type, value.bits(field.basic_type)) }
}

c_functions! {
    fn GetField(thread, object: Local, field: &'static Field) -> Value {
        thread.get_field(object, field)
    }

    fn SetField(thread, object: Local, field: &'static Field, value: AnyValue) {
        thread.put_field(object, field, value_for(thread, field, value))
    }

    fn GetStaticField(thread, _class: JObject, field: &'static Field) -> Value {
        Ok(thread.get_static(field))
    }

    fn SetStaticField(thread, _class: JObject, field: &'static Field, value: AnyValue) {
        thread.put_static(field, value_for(thread, field, value));
        Ok(())
    }
}
