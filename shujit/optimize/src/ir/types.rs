//! What is known of a value.

use jvm_classfile::{BasicType, Kind, descriptor};
use jvm_runtime::{Class, MAX_ARRAY_LENGTH};

/// Bounds on a value: a range for an integer, a class for a reference.
#[derive(Clone, Copy)]
pub struct Type {
    pub min: i64,
    pub max: i64,
    /// What a reference that is not null is an instance of.
    pub class: Option<&'static Class>,
    /// Whether that is its very class.
    pub is_exact: bool,
    pub is_non_null: bool,
}

impl Type {
    /// Any value of a kind.
    pub fn any(kind: Kind) -> Self {
        if kind == Kind::Int { Self::range(i32::MIN.into(), i32::MAX.into()) } else { Self::range(i64::MIN, i64::MAX) }
    }

    /// An integer from `min` to `max`.
    pub const fn range(min: i64, max: i64) -> Self {
        Self { min, max, class: None, is_exact: false, is_non_null: false }
    }

    /// The length of an array.
    pub const LENGTH: Type = Type::range(0, MAX_ARRAY_LENGTH as i64);
    /// Any object.
    pub const NON_NULL: Type = Type { is_non_null: true, ..Type::range(i64::MIN, i64::MAX) };

    /// What a field of this type can hold.
    pub fn stored(basic_type: BasicType) -> Self {
        match basic_type {
            BasicType::Boolean => Self::range(0, 1),
            BasicType::Byte => Self::range(i8::MIN.into(), i8::MAX.into()),
            BasicType::Char => Self::range(0, u16::MAX.into()),
            BasicType::Short => Self::range(i16::MIN.into(), i16::MAX.into()),
            _ => Self::any(basic_type.kind().unwrap_or(Kind::Int)),
        }
    }

    /// An instance of `class`, or null.
    pub fn instance(class: &'static Class) -> Self {
        Self { class: Some(class), is_exact: class.element().is_final(), ..Self::any(Kind::Ref) }
    }

    /// An object of just this class.
    pub fn exactly(class: &'static Class) -> Self {
        Self { class: Some(class), is_exact: true, ..Self::NON_NULL }
    }

    /// What verified code lets into a variable of `class`. The verifier takes any object for an interface.
    pub fn verified(class: &'static Class) -> Self {
        if class.element().is_interface() { Self::any(Kind::Ref) } else { Self::instance(class) }
    }

    /// What `user` means by a field descriptor, as far as that is known without loading.
    pub fn declared(user: &Class, field: &[u8]) -> Self {
        let (dimensions, basic_type) = (descriptor::dimensions(field), BasicType::of(field));
        if basic_type != BasicType::Object {
            return Self::stored(basic_type);
        }
        let element = match descriptor::class_name(&field[dimensions..]) {
            Some(name) => user.loader.find_loaded(name),
            None => Some(Class::primitive(BasicType::of(&field[dimensions..]))),
        };
        let class = (0..dimensions).fold(element, |class, _| class?.known_array_class());
        class.map_or(Self::any(Kind::Ref), Self::verified)
    }

    /// The same, and not null.
    pub fn non_null(self) -> Self {
        Self { is_non_null: true, ..self }
    }

    /// Its class, if that is known exactly.
    pub fn exact_class(self) -> Option<&'static Class> {
        self.class.filter(|_| self.is_exact)
    }

    /// Whether its range lies within that of `other`.
    pub fn fits(self, other: Type) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    /// Whether it is an instance of `wanted` unless it is null, if that is known.
    pub fn is_instance_of(self, wanted: &'static Class) -> Option<bool> {
        if wanted.superclass.is_none() && wanted.is_instance() {
            return Some(true);
        }
        let class = self.class?;
        let may_share_subtype =
            || class.element().is_interface() || wanted.element().is_interface() || wanted.is_subtype_of(class);
        if class.is_subtype_of(wanted) { Some(true) } else { (self.is_exact || !may_share_subtype()).then_some(false) }
    }

    /// What is known of a value that has both types. If they exclude each other, the code cannot run.
    pub fn and(self, other: Type) -> Self {
        let is_sharper = match (self.class, other.class) {
            (Some(own), Some(new)) => {
                !self.is_exact && (other.is_exact || new.is_subtype_of(own) || own.is_interface())
            }
            (own, _) => own.is_none(),
        };
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        let (min, max) = if min <= max { (min, max) } else { (self.min, self.max) };
        Self { min, max, is_non_null: self.is_non_null || other.is_non_null, ..if is_sharper { other } else { self } }
    }

    /// What is known of a value that has one of the types.
    pub fn or(self, other: Type) -> Self {
        let shared = |(own, new): (&'static Class, &Class)| own.ancestry().find(|class| new.is_subtype_of(class));
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            class: self.class.zip(other.class).and_then(shared),
            is_exact: self.is_exact && other.is_exact && self.class == other.class,
            is_non_null: self.is_non_null && other.is_non_null,
        }
    }
}
