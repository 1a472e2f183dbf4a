//! Finding classes by name (JVMS 5.3).

use jvm_classfile::legal::MAX_DIMENSIONS;
use jvm_classfile::{BasicType, descriptor, mutf8};
use jvm_heap::ReferenceFields;

use super::known;
use crate::exceptions::{CLASS_NOT_FOUND, NO_CLASS_DEFINITION};
use crate::meta::{Class, ClassState, Loader, globals};
use crate::object::Result;
use crate::threads::Thread;
use crate::vm::vm;

impl Thread {
    /// Loads the class or array class `name`, with slashes, through `loader`, whose object the caller keeps alive.
    ///
    /// `None` if there is none and no loader has thrown `ClassNotFoundException` for it.
    pub fn find_class(&mut self, loader: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>> {
        if name.starts_with(b"[") {
            return self.find_array_class(loader, name);
        }
        if let Some(class) = loader.find_loaded(name) {
            return Ok(Some(class));
        }
        self.scope(|thread| {
            let found = thread.without_creation_hook(|thread| vm().library.find_class(thread, loader, name))?;
            let found = found.filter(|class| class.name == name && class.is_instance());
            found.map(|class| thread.record_class(loader, class)).transpose()
        })
    }

    fn find_array_class(&mut self, loader: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>> {
        let dimensions = descriptor::dimensions(name);
        let element = match &name[dimensions..] {
            _ if dimensions > MAX_DIMENSIONS => None,
            &[letter] => BasicType::from_letter(letter)
                .filter(|&found| found.kind().is_some() && found != BasicType::Object)
                .map(Class::primitive),
            [b'L', element @ .., b';'] if !element.starts_with(b"[") => self.find_class(loader, element)?,
            _ => None,
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| self.array_class(class))).transpose()
    }

    /// As [`Thread::find_class`], but a missing class is a `NoClassDefFoundError`, as in resolution.
    pub fn require_class(&mut self, loader: &'static Loader, name: &[u8]) -> Result<&'static Class> {
        match self.find_class(loader, name) {
            Ok(Some(class)) => Ok(class),
            Err(thrown) if !self.is_throwing(&CLASS_NOT_FOUND) => Err(thrown),
            missing => self.scope(|thread| {
                let cause = missing.is_err().then(|| thread.catch());
                Err(thread.throw_new(&NO_CLASS_DEFINITION, Some(&mutf8::to_string(name)), cause))
            }),
        }
    }

    /// The type that a field descriptor, or `V`, names for `loader`.
    pub fn class_for_descriptor(&mut self, loader: &'static Loader, descriptor: &[u8]) -> Result<&'static Class> {
        match descriptor {
            [b'L', name @ .., b';'] => self.require_class(loader, name),
            [b'[', ..] => self.require_class(loader, descriptor),
            primitive => Ok(Class::primitive(BasicType::of(primitive))),
        }
    }

    /// Loads the classes that the runtime itself relies on, running no Java code. The first thread does this first.
    pub fn load_core_classes(&mut self) -> Result<()> {
        for class in [&known::OBJECT, &known::CLONEABLE, &known::SERIALIZABLE, &known::CLASS] {
            class.get(self)?;
        }
        self.create_missing_mirrors()?;
        self.create_primitive_classes()?;
        for class in [
            &known::STRING,
            &known::CLASS_LOADER,
            &known::MODULE,
            &known::THROWABLE,
            &known::THREAD,
            &known::SOFT_REFERENCE,
        ] {
            class.get(self)?;
        }
        describe_references();
        Ok(())
    }

    /// Tells the collector and the compiler of the classes in a VM that was read from a snapshot. It loads none.
    pub fn announce_restored_classes(&mut self) {
        describe_references();
        if let Some(compiler) = vm().compiler {
            let classes = globals().owners().flat_map(|owner| owner.classes());
            let linked = classes.filter(|class| class.is_instance() && class.state() >= ClassState::Linked);
            linked.for_each(|class| compiler.class_linked(self, class));
        }
    }

    /// What the first thread does after that, instead of loading the core classes.
    pub fn resume_core_classes(&mut self) -> Result<()> {
        if known::MEMBER_NAME.if_loaded().is_some() { self.prepare_linkers() } else { Ok(()) }
    }
}

fn describe_references() {
    let fields = [&known::REFERENCE_NEXT, &known::REFERENCE_DISCOVERED, &known::SOFT_TIMESTAMP];
    let [next, discovered, timestamp] = fields.map(|field| field.field().offset);
    vm().heap.set_reference_fields(ReferenceFields { next, discovered, timestamp });
}
