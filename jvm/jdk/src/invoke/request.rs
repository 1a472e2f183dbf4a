//! Finding the member that a method handle names (JVMS 5.4.3.5).

use jvm_classfile::reference_kind::{INVOKE_INTERFACE, INVOKE_SPECIAL, INVOKE_STATIC, INVOKE_VIRTUAL, PUT_STATIC};
use jvm_runtime::exceptions::{ABSTRACT_METHOD, INCOMPATIBLE_CLASS_CHANGE, NO_SUCH_METHOD};
use jvm_runtime::{Class, Field, Method, Result, Thread};

/// A member as a handle names it.
pub struct Request {
    /// The class that it is named through.
    pub named: &'static Class,
    /// Its name.
    pub name: Vec<u8>,
    /// Its descriptor.
    pub descriptor: Vec<u8>,
    /// The handle's `reference_kind`.
    pub kind: u8,
}

/// What a [`Request`] resolves to.
pub enum Target {
    /// A field.
    Field(&'static Field),
    /// A method or constructor.
    Method(&'static Method),
}

impl Request {
    fn is_for_field(&self) -> bool {
        self.kind <= PUT_STATIC
    }

    /// Whether it names a signature-polymorphic method.
    pub fn is_polymorphic(&self) -> bool {
        !self.is_for_field() && self.named.polymorphic_method(&self.name).is_some()
    }

    /// Whether it names a method that does not exist. This is far quicker than a failed resolution.
    pub fn is_hopeless(&self) -> bool {
        !self.is_for_field() && !self.is_polymorphic() && self.named.find_method(&self.name, &self.descriptor).is_none()
    }

    /// Links the class and finds the member, on behalf of `caller` if there is one.
    pub fn resolve(&self, thread: &mut Thread, caller: Option<&'static Class>) -> Result<Target> {
        thread.link(self.named)?;
        if !self.is_for_field() {
            return self.resolve_method(thread, caller).map(Target::Method);
        }
        // The library checks access to fields itself.
        let field = thread.look_up_field(None, self.named, &self.name, &self.descriptor)?;
        if let Some(caller) = caller {
            thread.constrain_loaders(caller, field.class(), &self.name, &self.descriptor)?;
        }
        Ok(Target::Field(field))
    }

    fn resolve_method(&self, thread: &mut Thread, caller: Option<&'static Class>) -> Result<&'static Method> {
        let Request { named, kind, .. } = *self;
        let as_interface = kind == INVOKE_INTERFACE || (kind != INVOKE_VIRTUAL && named.is_interface());
        let method = thread.look_up_method(caller, named, &self.name, &self.descriptor, as_interface)?;
        if method.is_signature_polymorphic() || method.name() == b"<clinit>" {
            return Err(thread.throw(&NO_SUCH_METHOD, "method resolution failed"));
        }
        if method.is_static() != (kind == INVOKE_STATIC) {
            let expected = if method.is_static() { "Expecting non-static" } else { "Expected static" };
            return Err(thread.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("{expected} method '{method}'")));
        }
        if kind == INVOKE_SPECIAL {
            self.check_special(thread, caller, method)?;
        }
        Ok(method)
    }

    fn check_special(&self, thread: &mut Thread, caller: Option<&Class>, method: &Method) -> Result<()> {
        let named = self.named;
        let is_distant = |caller: &&Class| *caller != named && !caller.interfaces.contains(&named);
        if let Some(caller) = caller.filter(|caller| named.is_interface() && is_distant(caller)) {
            let message =
                format_args!("Interface method reference: '{method}', is in an indirect superinterface of {caller}");
            return Err(thread.throw(&INCOMPATIBLE_CLASS_CHANGE, message));
        }
        // What a class inherits from an interface fails only when it is called.
        if method.is_abstract() && method.class().is_interface() == named.is_interface() {
            return Err(thread.throw(&ABSTRACT_METHOD, format_args!("'{method}'")));
        }
        Ok(())
    }
}
