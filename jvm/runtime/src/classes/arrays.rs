//! The classes that have no class file: arrays and primitive types.

use jvm_abi::ClassHeader;
use jvm_classfile::legal::MAX_DIMENSIONS;
use jvm_classfile::{BasicType, access, descriptor};
use jvm_heap::layout::HEADER_BYTES;
use jvm_heap::{PERMANENT_OWNER, Shape, ShapeKind};

use super::hierarchy::ClassRoom;
use super::known::{CLONEABLE, OBJECT, SERIALIZABLE};
use crate::exceptions::ILLEGAL_ARGUMENT;
use crate::meta::{Class, ClassBytes, ClassKind, ClassState, ClassStatus, globals};
use crate::object::Result;
use crate::threads::Thread;

impl Class {
    /// A primitive type, or `void`.
    #[inline]
    pub fn primitive(basic_type: BasicType) -> &'static Class {
        globals().primitives[basic_type as usize].get().expect("the type is primitive")
    }

    /// The class of arrays of a primitive type.
    #[inline]
    pub fn primitive_array(element: BasicType) -> &'static Class {
        Self::primitive(element).known_array_class().expect("primitive arrays are core classes")
    }

    /// A class with no members, which lives where `model` does and is as accessible.
    fn memberless(header: ClassHeader, name: &[u8], kind: ClassKind, model: &'static Class) -> Class {
        Class {
            header,
            resolved: &[],
            status: ClassStatus::new(ClassState::Initialized),
            name: model.owner.copy(name),
            kind,
            access: (model.access & access::PUBLIC) | access::FINAL | access::ABSTRACT,
            version: OBJECT.loaded().version,
            is_hidden: false,
            is_trusted: true,
            skips_access_checks: false,
            is_undisputed: true,
            superclass: None,
            interfaces: &[],
            fields: &[],
            methods: &[],
            loader: model.loader,
            owner: model.owner,
            package: model.package,
            file: ClassBytes::default(),
            virtual_count: 0,
            fields_end: 0,
        }
    }

    fn build_array_class(&'static self) -> &'static Class {
        let (object, element) = (OBJECT.loaded(), self.basic_type());
        let interfaces = self.owner.copy(&[CLONEABLE.loaded(), SERIALIZABLE.loaded()]);
        let room = ClassRoom::new(self.owner, object.virtual_table().len());
        let shape = Shape::array(element.size(), element == BasicType::Object, self.owner.id);
        let header = ClassHeader { component: self.id(), ..room.header(shape, Some(object), interfaces, false) };
        let class =
            Class::memberless(header, &[b"[", &self.descriptor()[..]].concat(), ClassKind::Array(element), self);
        let class = Class { superclass: Some(object), interfaces, virtual_count: object.virtual_count, ..class };
        room.fill(class, object.virtual_table())
    }
}

impl Thread {
    pub(super) fn create_primitive_classes(&mut self) -> Result<()> {
        for basic_type in BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]) {
            let room = ClassRoom::new(globals().permanent(), 0);
            let shape = Shape::instance(HEADER_BYTES as u32, &[], ShapeKind::Instance, 0, PERMANENT_OWNER);
            let (header, kind) = (room.header(shape, None, &[], true), ClassKind::Primitive(basic_type));
            let class = room.fill(Class::memberless(header, basic_type.name().as_bytes(), kind, OBJECT.loaded()), &[]);
            globals().primitives[basic_type as usize].set(class);
            class.owner.adopt(class);
            self.create_mirror(class)?;
            if basic_type != BasicType::Void {
                self.array_class(class)?;
            }
        }
        Ok(())
    }

    /// The class of arrays of `component`.
    #[inline]
    pub fn array_class(&mut self, component: &'static Class) -> Result<&'static Class> {
        component.known_array_class().map_or_else(|| self.create_array_class(component), Ok)
    }

    #[cold]
    fn create_array_class(&mut self, component: &'static Class) -> Result<&'static Class> {
        if component.basic_type() == BasicType::Void || descriptor::dimensions(component.name) >= MAX_DIMENSIONS {
            return Err(self.throw_bare(&ILLEGAL_ARGUMENT));
        }
        let class = component.build_array_class();
        self.create_mirror(class)?;
        let winner = component.status.array_class.set_once(class);
        if winner == class {
            class.owner.adopt(class);
        }
        Ok(winner)
    }
}
