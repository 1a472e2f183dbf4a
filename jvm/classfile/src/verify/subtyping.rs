//! Naming types and relating them (JVMS 4.10.1.2), loading as few classes as HotSpot does.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::hierarchy::{Hierarchy, Verified, VerifyFailure};
use super::types::{Element, Name, Reference, Type};
use crate::class::file::ClassFile;
use crate::class::pool::ConstantPool;
use crate::names::types::{BasicType, Kind};
use crate::names::{descriptor, known, mutf8};

/// Numbered first, so that they can be constants.
const FIRST_NAMES: [&[u8]; 4] = [known::OBJECT, known::THROWABLE, known::CLONEABLE, known::SERIALIZABLE];
const OBJECT_NAME: Name = Name(0);
const ARRAY_INTERFACES: [Name; 2] = [Name(2), Name(3)];
pub const OBJECT: Type = Type::class(OBJECT_NAME);
pub const THROWABLE: Type = Type::class(Name(1));

/// Pools have several entries for each class that they name.
const CONSTANTS_PER_NAME: usize = 8;

/// The types in a method descriptor.
#[derive(Clone)]
pub struct Signature {
    /// Positions for [`Types::parameter`].
    pub parameters: Range<u32>,
    pub result: Option<Type>,
}

/// What a [`Name`] stands for.
struct Named<'a, Class> {
    text: Cow<'a, [u8]>,
    loaded: Option<Class>,
}

/// The types that one class mentions.
pub struct Types<'a, H: Hierarchy> {
    pub hierarchy: &'a mut H,
    pub pool: ConstantPool<'a>,
    /// The class being verified.
    pub current: Type,
    /// Unless this is set, [`Types::join`] takes classes that have not been loaded to share only `Object`.
    pub loads_to_join: bool,
    numbers: FxHashMap<Cow<'a, [u8]>, Name>,
    names: Vec<Named<'a, H::Class>>,
    /// The type of each Class constant, or [`Type::Top`] until it is asked for.
    constants: Vec<Type>,
    /// By the index of the descriptor's text.
    signatures: FxHashMap<u16, Signature>,
    parameters: Vec<Type>,
}

impl<'a, H: Hierarchy> Types<'a, H> {
    /// Knows only `class` itself to be loaded.
    pub fn new(class: &'a ClassFile<'_>, hierarchy: &'a mut H) -> Self {
        let pool = class.pool();
        let expected = FIRST_NAMES.len() + pool.len() / CONSTANTS_PER_NAME;
        let numbers = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        let (names, constants) = (Vec::with_capacity(expected), vec![Type::Top; pool.len()]);
        let signatures = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        let mut types = Types {
            hierarchy,
            pool,
            current: Type::Top,
            loads_to_join: true,
            numbers,
            names,
            constants,
            signatures,
            parameters: Vec::with_capacity(expected),
        };
        for name in FIRST_NAMES {
            types.number(name.into());
        }
        types.current = Type::class(types.number_loaded(class.name().into(), types.hierarchy.current()));
        types
    }

    /// The type of a class, or of an array given by its descriptor.
    pub fn named(&mut self, name: &'a [u8]) -> Type {
        if name.starts_with(b"[") { self.described(name) } else { Type::class(self.number(name.into())) }
    }

    /// The type of a Class constant.
    #[inline]
    pub fn constant(&mut self, index: u16) -> Type {
        if self.constants[usize::from(index)] == Type::Top {
            self.constants[usize::from(index)] = self.named(self.pool.class_name(index));
        }
        self.constants[usize::from(index)]
    }

    /// The type of a field descriptor.
    pub fn described(&mut self, field: &'a [u8]) -> Type {
        let dimensions = descriptor::dimensions(field);
        let element = match descriptor::class_name(&field[dimensions..]) {
            Some(name) => Element::Class(self.number(name.into())),
            None if dimensions == 0 => return Kind::of(field).map_or(Type::Top, Type::Primitive),
            None => Element::Primitive(BasicType::of(&field[dimensions..])),
        };
        Type::Reference(Reference { dimensions: dimensions as u8, element })
    }

    /// The types in the method descriptor whose text is at `index`.
    pub fn signature(&mut self, index: u16) -> Signature {
        if let Some(known) = self.signatures.get(&index) {
            return known.clone();
        }
        let (text, start) = (self.pool.utf8(index), self.parameters.len() as u32);
        for parameter in descriptor::parameters(text) {
            let parameter = self.described(parameter);
            self.parameters.push(parameter);
        }
        let result =
            Some(descriptor::return_type(text)).filter(|result| result != b"V").map(|result| self.described(result));
        let signature = Signature { parameters: start..self.parameters.len() as u32, result };
        self.signatures.insert(index, signature.clone());
        signature
    }

    /// One parameter of a [`Signature`].
    pub fn parameter(&self, position: u32) -> Type {
        self.parameters[position as usize]
    }

    /// What a handler catches.
    pub fn caught(&mut self, catch_type: u16) -> Type {
        if catch_type == 0 { THROWABLE } else { self.constant(catch_type) }
    }

    /// Whether a value of type `from` can be used as a `to`.
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Verified<bool, H> {
        match (from, to) {
            _ if from == to => Ok(true),
            (_, Type::Top) | (Type::Null, Type::Reference(_)) => Ok(true),
            (Type::Reference(from), Type::Reference(to)) => self.is_subtype(from, to),
            _ => Ok(false),
        }
    }

    /// The most precise type that both are assignable to, for inference (JVMS 4.10.2.2).
    pub fn join(&mut self, known: Type, incoming: Type) -> Verified<Type, H> {
        let can_relate = match (known, incoming) {
            (Type::Reference(first), Type::Reference(second)) if first != second => {
                self.loads_to_join || self.is_loaded(first) && self.is_loaded(second)
            }
            _ => true,
        };
        Ok(match (known, incoming) {
            _ if can_relate && self.is_assignable(incoming, known)? => known,
            (Type::Null, Type::Reference(_)) => incoming,
            (Type::Reference(known), Type::Reference(incoming)) => {
                let name = match (known.element, incoming.element) {
                    (Element::Class(first), Element::Class(second))
                        if can_relate && known.dimensions == incoming.dimensions =>
                    {
                        self.common_superclass(first, second)?
                    }
                    _ => OBJECT_NAME,
                };
                let dimensions = known.reference_depth().min(incoming.reference_depth());
                Type::Reference(Reference { dimensions, element: Element::Class(name) })
            }
            _ => Type::Top,
        })
    }

    /// The superclass of the current class that is called `name`. It loads nothing.
    pub fn ancestor_named(&self, name: &[u8]) -> Option<H::Class> {
        self.lineage(self.hierarchy.current()).skip(1).find(|&class| self.hierarchy.name(class) == name)
    }

    /// A type as error messages spell it.
    pub fn describe(&self, value: Type) -> String {
        match value {
            Type::Reference(Reference { dimensions, element }) => {
                let element = match element {
                    Element::Primitive(primitive) => primitive.name().into(),
                    Element::Class(name) => mutf8::to_string(&self.names[name.0 as usize].text),
                };
                format!("'{element}{}'", "[]".repeat(dimensions.into()))
            }
            Type::Primitive(kind) => format!("{kind:?}").to_lowercase(),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    fn is_loaded(&self, reference: Reference) -> bool {
        matches!(reference.element, Element::Class(name) if self.names[name.0 as usize].loaded.is_some())
    }

    fn is_subtype(&mut self, from: Reference, to: Reference) -> Verified<bool, H> {
        let Element::Class(target) = to.element else { return Ok(false) };
        if from.reference_depth() < to.dimensions {
            return Ok(false);
        }
        if target == OBJECT_NAME {
            return Ok(true);
        }
        match from.element {
            Element::Class(source) if from.dimensions == to.dimensions => {
                // Any class passes for any interface, unloaded: calls through interfaces are checked when they run.
                let target = self.load(target)?;
                if self.hierarchy.is_interface(target) {
                    return Ok(true);
                }
                let source = self.load(source)?;
                Ok(self.lineage(source).any(|class| class == target))
            }
            _ => Ok(ARRAY_INTERFACES.contains(&target)),
        }
    }

    fn common_superclass(&mut self, first: Name, second: Name) -> Verified<Name, H> {
        let (first, second) = (self.load(first)?, self.load(second)?);
        let common = self.lineage(first).find(|&class| self.lineage(second).any(|other| other == class));
        Ok(common.map_or(OBJECT_NAME, |class| self.number_loaded(self.hierarchy.name(class).to_vec().into(), class)))
    }

    /// `class` and its superclasses.
    fn lineage(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        std::iter::successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    fn load(&mut self, name: Name) -> Verified<H::Class, H> {
        let Named { text, loaded } = &mut self.names[name.0 as usize];
        match *loaded {
            Some(class) => Ok(class),
            None => Ok(*loaded.insert(self.hierarchy.load(text).map_err(VerifyFailure::Hierarchy)?)),
        }
    }

    fn number(&mut self, text: Cow<'a, [u8]>) -> Name {
        *self.numbers.entry(text).or_insert_with_key(|text| {
            self.names.push(Named { text: text.clone(), loaded: None });
            Name(self.names.len() as u32 - 1)
        })
    }

    /// Numbers a class that is at hand, which the current loader might not find by its name.
    fn number_loaded(&mut self, text: Cow<'a, [u8]>, class: H::Class) -> Name {
        let name = self.number(text);
        self.names[name.0 as usize].loaded.get_or_insert(class);
        name
    }
}
