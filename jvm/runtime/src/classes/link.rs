//! Linking (JVMS 5.4): verifying a class and readying its code.

use std::sync::Mutex;

use jvm_classfile::{
    ClassFile, Hierarchy, VerifyFailure, access, facts_hold, inline_subroutines, verify, verify_noting, version,
};

use super::constraints::may_be_disputed;
use super::virtuals::overridden_in;
use crate::exceptions::{CLASS_FORMAT, VERIFY};
use crate::meta::{Body, Class, ClassState, Method};
use crate::object::{Result, Thrown};
use crate::threads::Thread;
use crate::vm::vm;

/// Threads may verify a class side by side, but only one readies it.
static READYING: Mutex<()> = Mutex::new(());

struct LoadedHierarchy<'t> {
    thread: &'t mut Thread,
    current: &'static Class,
}

impl Hierarchy for LoadedHierarchy<'_> {
    type Class = &'static Class;
    type Error = Thrown;

    fn current(&self) -> &'static Class {
        self.current
    }

    fn load(&mut self, name: &[u8]) -> Result<&'static Class> {
        if name == self.current.declared_name() {
            Ok(self.current)
        } else {
            self.thread.require_class(self.current.loader, name)
        }
    }

    fn name(&self, class: &'static Class) -> &[u8] {
        class.declared_name()
    }

    fn superclass(&self, class: &'static Class) -> Option<&'static Class> {
        class.superclass
    }

    fn is_interface(&self, class: &'static Class) -> bool {
        class.is_interface()
    }

    fn is_protected_elsewhere(
        &mut self,
        class: &'static Class,
        name: &[u8],
        descriptor: &[u8],
        is_method: bool,
    ) -> bool {
        let found = match is_method {
            true => class.inherited_method(name, descriptor).map(|method| (method.access, method.class())),
            false => class.find_field(name, descriptor).map(|field| (field.access, field.class())),
        };
        found
            .is_some_and(|(flags, declarer)| flags & access::PROTECTED != 0 && declarer.package != self.current.package)
    }
}

impl Thread {
    /// Links `class` and its supertypes.
    #[inline]
    pub fn link(&mut self, class: &'static Class) -> Result<()> {
        if class.state() == ClassState::Loaded { self.link_unlinked(class) } else { Ok(()) }
    }

    #[cold]
    fn link_unlinked(&mut self, class: &'static Class) -> Result<()> {
        self.check_stack()?;
        class.superclass.iter().chain(class.interfaces).try_for_each(|supertype| self.link(supertype))?;
        if !class.is_trusted && vm().config.verifies {
            self.verify(class)?;
        }
        self.constrain_overrides(class)?;
        self.constrain_implementations(class)?;
        let mut inlined = Vec::new();
        for method in class
            .methods
            .iter()
            .filter(|method| class.version.0 < version::JAVA_7 && matches!(method.body, Body::Bytecode | Body::Checked))
        {
            let code = method.declared_code().expect("the method has code");
            match inline_subroutines(class.pool(), code) {
                Ok(replacement) => inlined.extend(replacement.map(|replacement| (method, replacement))),
                Err(error) => return Err(self.throw(&VERIFY, format_args!("{error} in {method}"))),
            }
        }
        if let Some(compiler) = vm().compiler {
            compiler.class_linked(self, class);
        }
        let _guard = READYING.lock().unwrap();
        if class.state() == ClassState::Loaded {
            inlined.iter().for_each(|(method, code)| method.replace_code(&code.body, &code.origins));
            class.set_state(ClassState::Linked);
        }
        Ok(())
    }

    fn verify(&mut self, class: &'static Class) -> Result<()> {
        let mut hierarchy = LoadedHierarchy { thread: self, current: class };
        if class.file.is_packed && facts_hold(class.verified_facts(), &mut hierarchy)? {
            return Ok(());
        }
        let bytes = class.bytes();
        let file = ClassFile::parse(&bytes).expect("the class was parsed before");
        let keep = |facts: Vec<u8>| class.status.facts.set(class.owner.keep(class.owner.copy(&facts)));
        let verdict = match class.file.is_packed || class.file.key.is_some() {
            true => verify_noting(&file, &mut hierarchy).map(keep),
            false => verify(&file, &mut hierarchy),
        };
        verdict.map_err(|failure| match failure {
            VerifyFailure::Rejected(message) => self.throw(&VERIFY, message),
            VerifyFailure::Format(error) => self.throw(&CLASS_FORMAT, format_args!("{error} in class {class}")),
            VerifyFailure::Hierarchy(thrown) => thrown,
        })
    }

    /// A method and what it overrides must mean the same by their descriptor (JVMS 5.4.2).
    fn constrain_overrides(&mut self, class: &'static Class) -> Result<()> {
        let Some(superclass) =
            class.superclass.filter(|_| class.ancestry().any(|ancestor| ancestor.loader != class.loader))
        else {
            return Ok(());
        };
        let pairs = class.virtual_table().iter().zip(superclass.virtual_table()).enumerate();
        pairs.filter(|(_, (own, old))| own.get() != old.get()).try_for_each(|(slot, _)| {
            let old = overridden_in(superclass, slot, class.package).expect("the class has taken the slot");
            self.constrain_loaders(class, old.class(), old.name(), old.descriptor())
        })
    }

    /// The same for the methods of its interfaces.
    fn constrain_implementations(&mut self, class: &'static Class) -> Result<()> {
        let may_dispute = |supertype: &&Class| !supertype.is_undisputed;
        // The JDK's loaders agree with each other, and so most classes leave here without reading a method.
        if class.is_interface()
            || class.loader.is_privileged()
            || class.ancestry().chain(class.all_interfaces()).filter(may_dispute).all(|it| it.loader == class.loader)
        {
            return Ok(());
        }
        for method in class.all_interfaces().filter(may_dispute).flat_map(|interface| interface.methods) {
            let (name, signature) = (method.name(), method.descriptor());
            let implements = |found: &&Method| found.is_public() && !found.is_static() && !found.is_abstract();
            if may_be_disputed(method)
                && let Some(found) = class.find_method(name, signature).filter(implements)
            {
                self.constrain_loaders(found.class(), method.class(), name, signature)?;
            }
        }
        Ok(())
    }
}
