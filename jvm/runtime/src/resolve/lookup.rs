//! Finding members by name, up a class's hierarchy (JVMS 5.4.3.2 to 5.4.3.4).

use crate::meta::{Class, Field, Method};

impl Class {
    /// The field that this name and descriptor mean in the class.
    pub fn find_field(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        let declared_in = |class: &'static Class| {
            class
                .fields
                .iter()
                .find(|field| field.name() == name && field.descriptor() == descriptor && !field.is_injected)
        };
        self.ancestry().find_map(|class| {
            declared_in(class)
                .or_else(|| class.interfaces.iter().flat_map(|direct| direct.all_interfaces()).find_map(declared_in))
        })
    }

    /// The method that it or its nearest superclass declares.
    pub fn inherited_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        self.ancestry().find_map(|class| class.declared_method(name, descriptor))
    }

    /// The method that this name and descriptor mean in the class or interface.
    pub fn find_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let is_member = |method: &&Method| {
            method.class() == self
                || (!method.is_constructor() && (!self.is_interface() || (method.is_public() && !method.is_static())))
        };
        self.inherited_method(name, descriptor)
            .filter(is_member)
            .or_else(|| self.superinterface_method(name, descriptor))
    }

    /// The instance methods that it and its superclasses declare, the nearest first.
    pub(super) fn instance_methods(
        &'static self,
        name: &[u8],
        descriptor: &[u8],
    ) -> impl Iterator<Item = &'static Method> {
        self.ancestry().filter_map(|class| class.declared_method(name, descriptor)).filter(|method| !method.is_static())
    }

    /// One of the most specific methods among its superinterfaces, with code if any has.
    pub(super) fn superinterface_method(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let candidates = self.most_specific_methods(name, descriptor);
        candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
    }

    /// The maximally specific methods among its superinterfaces.
    fn most_specific_methods(&self, name: &[u8], descriptor: &[u8]) -> Vec<&'static Method> {
        let declared = self.all_interfaces().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: Vec<&'static Method> = declared.filter(|method| !method.is_private() && !method.is_static()).collect();
        let is_overridden =
            |method: &Method| all.iter().any(|&other| other != method && other.class().is_subtype_of(method.class()));
        all.iter().copied().filter(|method| !is_overridden(method)).collect()
    }

    /// Those of the most specific methods that have code. More than one is a conflict.
    pub(super) fn default_methods(&self, name: &[u8], descriptor: &[u8]) -> Vec<&'static Method> {
        self.most_specific_methods(name, descriptor).into_iter().filter(|method| !method.is_abstract()).collect()
    }
}
