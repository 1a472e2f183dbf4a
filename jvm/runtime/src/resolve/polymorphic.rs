//! Signature-polymorphic methods (JVMS 2.9.3), and the variants of those that are stubs.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{Stub, stub_data};
use jvm_classfile::{BasicType, Kind, access, descriptor};

use crate::classes::known::{FORM_ENTRY, HANDLE_FORM, LAMBDA_FORM, MEMBER_NAME, MEMBER_TARGET, METHOD_HANDLE};
use crate::meta::{Addr, Body, Class, LoaderRole, Method, MethodDeclaration, globals, hash_name};
use crate::object::Result;
use crate::threads::Thread;

impl Class {
    /// Its signature-polymorphic method with this name.
    pub fn polymorphic_method(&self, name: &[u8]) -> Option<&'static Method> {
        let methods = if self.may_be_polymorphic() { self.methods } else { &[] };
        methods.iter().find(|method| method.name() == name && method.is_signature_polymorphic())
    }

    fn may_be_polymorphic(&self) -> bool {
        matches!(self.name, b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle")
            && self.loader.role == LoaderRole::Boot
    }
}

/// The descriptor with every reference as `Object`, and every narrow type as `int`.
fn erase(signature: &[u8]) -> Vec<u8> {
    let erased = |field: &[u8]| -> &[u8] {
        match BasicType::of(field).kind() {
            None => b"V",
            Some(Kind::Int) => b"I",
            Some(Kind::Long) => b"J",
            Some(Kind::Float) => b"F",
            Some(Kind::Double) => b"D",
            Some(Kind::Ref) => b"Ljava/lang/Object;",
        }
    };
    let parameters: Vec<&[u8]> = descriptor::parameters(signature).map(erased).collect();
    [b"(", &parameters.concat()[..], b")", erased(descriptor::return_type(signature))].concat()
}

impl Method {
    /// Whether it takes its descriptor from its call site.
    pub fn is_signature_polymorphic(&self) -> bool {
        self.is_native() && self.is_varargs() && self.class().may_be_polymorphic()
    }

    /// If this declares `invokeBasic` or a `linkTo*`, its variant for call sites with this descriptor.
    pub(super) fn linker_for(&'static self, signature: &[u8]) -> Option<&'static Method> {
        let body = match self.name() {
            b"invokeBasic" => Body::Linker(Stub::InvokeBasic),
            b"linkToStatic" => Body::Linker(Stub::LinkToStatic),
            b"linkToSpecial" => Body::Linker(Stub::LinkToSpecial),
            b"linkToVirtual" => Body::Linker(Stub::LinkToVirtual),
            b"linkToInterface" => Body::Linker(Stub::LinkToInterface),
            b"linkToNative" => Body::Native,
            _ => return None,
        };
        let (owner, erased) = (globals().permanent(), erase(signature));
        let make = || {
            let declaration = MethodDeclaration {
                access: self.access & !access::VARARGS,
                name: owner.copy_utf8(self.name()),
                descriptor: owner.copy_utf8(&erased),
                attributes: 0,
                code: 0,
                body,
                is_hidden: true,
                table_offset: 0,
            };
            owner.keep(Method::new(Addr::of(self.class()), owner, declaration, &mut Vec::new()))
        };
        let matches = |method: &Method| method.body == body && method.descriptor() == erased;
        Some(globals().handle_intrinsics.find_or_add(owner, hash_name(&erased), matches, make))
    }
}

impl Thread {
    /// Tells the stubs where a handle's target is. The library does this before it resolves its first `MemberName`.
    pub fn prepare_linkers(&mut self) -> Result<()> {
        [&METHOD_HANDLE, &LAMBDA_FORM, &MEMBER_NAME].into_iter().try_for_each(|class| class.get(self).map(drop))?;
        stub_data().handle_form.store(HANDLE_FORM.field().offset, Relaxed);
        stub_data().form_entry.store(FORM_ENTRY.field().offset, Relaxed);
        stub_data().member_target.store(MEMBER_TARGET.field().offset, Relaxed);
        Ok(())
    }
}
