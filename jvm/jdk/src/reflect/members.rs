//! The objects that stand for fields, methods, constructors, parameters and record components.

use jvm_classfile::{Attributes, access, attribute, descriptor, version};
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::{Class, Field, KnownClass, KnownField, Local, Method, Obj, Result, Thread, Value};

use super::mirror::class_array;

pub const ANNOTATIONS: &[u8] = b"RuntimeVisibleAnnotations";
pub const TYPE_ANNOTATIONS: &[u8] = b"RuntimeVisibleTypeAnnotations";

const COMMON_MODIFIERS: u16 =
    access::PUBLIC | access::PRIVATE | access::PROTECTED | access::STATIC | access::FINAL | access::SYNTHETIC;
/// The flags that mean something on a field (JVMS 4.5).
pub const FIELD_MODIFIERS: u16 = COMMON_MODIFIERS | access::VOLATILE | access::TRANSIENT | access::ENUM;
/// The flags that mean something on a method (JVMS 4.6).
pub const METHOD_MODIFIERS: u16 = COMMON_MODIFIERS
    | access::SYNCHRONIZED
    | access::BRIDGE
    | access::VARARGS
    | access::NATIVE
    | access::ABSTRACT
    | access::STRICT;

/// A library class whose instances the VM makes by filling in these fields.
struct Form<const FIELDS: usize> {
    class: &'static KnownClass,
    fields: [KnownField; FIELDS],
}

macro_rules! forms {
    ($($form:ident $name:literal [$($field:literal),*])*) => {$(
        static $form: Form<{ [$($field),*].len() }> = {
            static CLASS: KnownClass = KnownClass::new(concat!("java/lang/reflect/", $name));
            Form { class: &CLASS, fields: [$(KnownField::new(&CLASS, $field)),*] }
        };
    )*};
}

// Positions among the fields of the forms for members.
const DECLARER: usize = 0;
const SLOT: usize = 1;
const PARAMETER_TYPES: usize = 2;

forms! {
    FIELD "Field" ["clazz", "slot", "name", "type", "modifiers", "trustedFinal", "signature", "annotations"]
    METHOD "Method" [
        "clazz", "slot", "parameterTypes", "exceptionTypes", "modifiers", "signature", "annotations",
        "parameterAnnotations", "name", "returnType", "annotationDefault"
    ]
    CONSTRUCTOR "Constructor" [
        "clazz", "slot", "parameterTypes", "exceptionTypes", "modifiers", "signature", "annotations",
        "parameterAnnotations"
    ]
    PARAMETER "Parameter" ["name", "modifiers", "executable", "index"]
    COMPONENT "RecordComponent" ["clazz", "name", "type", "accessor", "signature", "annotations", "typeAnnotations"]
}

impl<const FIELDS: usize> Form<FIELDS> {
    /// A new instance, with a value for each field.
    fn fill(&self, thread: &mut Thread, values: impl IntoIterator<Item = Value>) -> Result<Local> {
        let class = self.class.initialized(thread)?;
        let object = thread.new_instance(class)?;
        for (field, value) in self.fields.iter().zip(values) {
            thread.put_field(object, field.field(), value)?;
        }
        Ok(object)
    }

    /// A member's class, and its position there.
    fn place_of(&self, member: Obj<'_>) -> (&'static Class, usize) {
        let class = member.get_ref(&self.fields[DECLARER]).expect("a member has a class").as_class();
        (class, member.get::<i32>(&self.fields[SLOT]) as usize)
    }

    /// A new array of what `make` gives for each item.
    fn array<T>(
        &self,
        thread: &mut Thread,
        items: impl Iterator<Item = T>,
        make: impl Fn(&mut Thread, T) -> Result<Local>,
    ) -> Result<Local> {
        let class = self.class.get(thread)?;
        thread.new_object_array(class, items.collect::<Vec<T>>(), |thread, item| make(thread, item).map(Some))
    }
}

/// The attributes of a class or of a part of it.
#[derive(Clone, Copy)]
pub struct Declaration {
    class: &'static Class,
    /// `None` for the class's own.
    attributes: Option<Attributes<'static>>,
}

impl Declaration {
    pub fn of_class(class: &'static Class) -> Self {
        Self { class, attributes: None }
    }

    fn of_part(class: &'static Class, attributes: Attributes<'static>) -> Self {
        Self { class, attributes: Some(attributes) }
    }

    /// The body of an attribute, unless the class is too old for it to have a meaning.
    pub fn attribute(self, name: &[u8]) -> Option<&'static [u8]> {
        let body = self.attributes.map_or_else(|| self.class.attribute(name), |own| own.find(self.class.pool(), name));
        body.filter(|_| self.class.version.0 >= version::introducing(name))
    }

    /// The body of an attribute as a `byte[]`.
    pub fn bytes(self, thread: &mut Thread, name: &[u8]) -> Result<Option<Local>> {
        self.attribute(name).map(|body| thread.new_array_of(body)).transpose()
    }

    /// Its generic signature.
    pub fn signature(self, thread: &mut Thread) -> Result<Option<Local>> {
        let text = self.attribute(b"Signature").map(|body| self.class.pool().utf8(attribute::index(body)));
        text.map(|text| thread.new_string_of_mutf8(text)).transpose()
    }

    /// The `Class` object for a type that it names.
    fn type_named(self, thread: &mut Thread, descriptor: &[u8]) -> Result<Value> {
        thread.class_for_descriptor(self.class.loader, descriptor).map(|class| class.mirror().into())
    }
}

pub fn is_record(class: &'static Class) -> bool {
    class.is_final()
        && class.superclass.is_some_and(|superclass| superclass.name == b"java/lang/Record")
        && Declaration::of_class(class).attribute(b"Record").is_some()
}

/// Whether it is final, and not even reflection may write it.
pub fn is_trusted_final(field: &Field) -> bool {
    field.is_final() && (field.is_static() || field.class().is_hidden || is_record(field.class()))
}

/// A new `Field`.
pub fn field_object(thread: &mut Thread, field: &'static Field) -> Result<Local> {
    let class = field.class();
    let declaration = Declaration::of_part(class, field.attributes());
    let values = [
        class.mirror().into(),
        (field.index() as i32).into(),
        thread.intern_mutf8(field.name())?.into(),
        declaration.type_named(thread, field.descriptor())?,
        i32::from(field.access & FIELD_MODIFIERS).into(),
        is_trusted_final(field).into(),
        declaration.signature(thread)?.into(),
        declaration.bytes(thread, ANNOTATIONS)?.into(),
    ];
    FIELD.fill(thread, values)
}

/// A new `Method` or `Constructor`.
pub fn method_object(thread: &mut Thread, method: &'static Method) -> Result<Local> {
    let class = method.class();
    let declaration = Declaration::of_part(class, method.attributes());
    let parameters = descriptor::parameters(method.descriptor());
    let parameters: Vec<&Class> =
        parameters.map(|parameter| thread.class_for_descriptor(class.loader, parameter)).collect::<Result<_>>()?;
    let exceptions = declaration.attribute(b"Exceptions").into_iter().flat_map(attribute::indices);
    let exceptions: Vec<&Class> = exceptions
        .map(|index| thread.require_class(class.loader, class.pool().class_name(index)))
        .collect::<Result<_>>()?;
    let shared = [
        class.mirror().into(),
        (method.index().expect("a class declares the method") as i32).into(),
        class_array(thread, &parameters)?.into(),
        class_array(thread, &exceptions)?.into(),
        i32::from(method.access & METHOD_MODIFIERS).into(),
        declaration.signature(thread)?.into(),
        declaration.bytes(thread, ANNOTATIONS)?.into(),
        declaration.bytes(thread, b"RuntimeVisibleParameterAnnotations")?.into(),
    ];
    if method.name().starts_with(b"<") {
        return CONSTRUCTOR.fill(thread, shared);
    }
    let own = [
        thread.intern_mutf8(method.name())?.into(),
        declaration.type_named(thread, descriptor::return_type(method.descriptor()))?,
        declaration.bytes(thread, b"AnnotationDefault")?.into(),
    ];
    METHOD.fill(thread, shared.into_iter().chain(own))
}

/// The field that a `Field` stands for.
pub fn field_of(field: Obj<'_>) -> &'static Field {
    let (class, slot) = FIELD.place_of(field);
    &class.fields[slot]
}

/// The method that a `Method` or `Constructor` stands for.
pub fn method_of(executable: Obj<'_>) -> &'static Method {
    let is_method = METHOD.class.has_instance(executable);
    let (class, slot) = if is_method { METHOD.place_of(executable) } else { CONSTRUCTOR.place_of(executable) };
    &class.methods[slot]
}

/// The types of the parameters of a `Method` or `Constructor`, as a `Class[]`.
pub fn parameter_types(executable: Obj<'_>) -> Obj<'_> {
    let fields: &[KnownField] =
        if METHOD.class.has_instance(executable) { &METHOD.fields } else { &CONSTRUCTOR.fields };
    executable.get_ref(&fields[PARAMETER_TYPES]).expect("an executable has parameter types")
}

pub fn declared_fields(thread: &mut Thread, class: &'static Class, public_only: bool) -> Result<Local> {
    thread.link(class)?;
    let fields = class.fields.iter().filter(|field| !field.is_injected && (field.is_public() || !public_only));
    FIELD.array(thread, fields, field_object)
}

fn visible_methods(class: &'static Class, public_only: bool) -> impl Iterator<Item = &'static Method> {
    class.methods.iter().filter(move |method| method.is_public() || !public_only)
}

pub fn declared_methods(thread: &mut Thread, class: &'static Class, public_only: bool) -> Result<Local> {
    thread.link(class)?;
    let methods = visible_methods(class, public_only).filter(|method| !method.name().starts_with(b"<"));
    METHOD.array(thread, methods, method_object)
}

pub fn declared_constructors(thread: &mut Thread, class: &'static Class, public_only: bool) -> Result<Local> {
    thread.link(class)?;
    CONSTRUCTOR.array(
        thread,
        visible_methods(class, public_only).filter(|method| method.is_constructor()),
        method_object,
    )
}

pub fn record_components(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    let Some(body) = Declaration::of_class(class).attribute(b"Record") else { return Ok(None) };
    let make = |thread: &mut Thread, component: attribute::RecordComponent<'static>| {
        let declaration = Declaration::of_part(class, component.attributes);
        let (name, descriptor) = (class.pool().utf8(component.name), class.pool().utf8(component.descriptor));
        let accessor = class.inherited_method(name, &[b"()", descriptor].concat());
        let values = [
            class.mirror().into(),
            thread.intern_mutf8(name)?.into(),
            declaration.type_named(thread, descriptor)?,
            accessor.map(|accessor| method_object(thread, accessor)).transpose()?.into(),
            declaration.signature(thread)?.into(),
            declaration.bytes(thread, ANNOTATIONS)?.into(),
            declaration.bytes(thread, TYPE_ANNOTATIONS)?.into(),
        ];
        COMPONENT.fill(thread, values)
    };
    COMPONENT.array(thread, attribute::record_components(body), make).map(Some)
}

/// The parameters that `MethodParameters` lists, if the method has that attribute.
pub fn parameters(thread: &mut Thread, executable: Local) -> Result<Option<Local>> {
    let method = method_of(executable.obj(thread));
    let Some(body) = method.attribute(b"MethodParameters") else { return Ok(None) };
    let make = |thread: &mut Thread, (index, row): (usize, attribute::MethodParameter)| {
        let name = match method.pool().get_utf8(row.name) {
            Some(name) => Some(thread.new_string_of_mutf8(name)?),
            None if row.name == 0 => None,
            None => return Err(thread.throw(&ILLEGAL_ARGUMENT, "Wrong type at constant pool index")),
        };
        PARAMETER.fill(thread, [name.into(), i32::from(row.access).into(), executable.into(), (index as i32).into()])
    };
    PARAMETER.array(thread, attribute::method_parameters(body).enumerate(), make).map(Some)
}

pub fn method_type_annotations(thread: &mut Thread, executable: Local) -> Result<Option<Local>> {
    let method = method_of(executable.obj(thread));
    Declaration::of_part(method.class(), method.attributes()).bytes(thread, TYPE_ANNOTATIONS)
}

pub fn field_type_annotations(thread: &mut Thread, field: Local) -> Result<Option<Local>> {
    let field = field_of(field.obj(thread));
    Declaration::of_part(field.class(), field.attributes()).bytes(thread, TYPE_ANNOTATIONS)
}
