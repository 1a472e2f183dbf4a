//! What the VM writes into a `Class` object.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::attribute::{self, InnerClass};
use jvm_classfile::{access, mutf8};
use jvm_runtime::known::{CLASS, CLASS_LOADER, CLASS_MODIFIERS};
use jvm_runtime::{Class, KnownField, Local, Obj, Result, Thread};

use crate::release::Release;

static NAME: KnownField = KnownField::new(&CLASS, "name");
static LOADER: KnownField = KnownField::new(&CLASS, "classLoader");
static MODULE: KnownField = KnownField::new(&CLASS, "module");
static COMPONENT: KnownField = KnownField::new(&CLASS, "componentType");
static IS_PRIMITIVE: KnownField = KnownField::new(&CLASS, "primitive");
static UNNAMED_MODULE: KnownField = KnownField::new(&CLASS_LOADER, "unnamedModule");

/// The flags that mean something in a class or in a row of `InnerClasses`.
const MEANINGFUL_FLAGS: u16 = VISIBILITY
    | access::STATIC
    | access::FINAL
    | access::INTERFACE
    | access::ABSTRACT
    | access::SYNTHETIC
    | access::ANNOTATION
    | access::ENUM;
const VISIBILITY: u16 = access::PUBLIC | access::PRIVATE | access::PROTECTED;

/// Fills in the Java fields of a new `Class` object. Its module stays null until the library has made that.
pub fn describe_mirror(thread: &Thread, class: &'static Class, mirror: Obj<'_>) {
    let (loader, module) = (thread.load(class.loader.object), class.module());
    mirror.set_ref(&LOADER, loader);
    if !module.is_named()
        && let Some(unnamed) = loader.and_then(|loader| loader.get_ref(&UNNAMED_MODULE))
    {
        module.object.store(unnamed.raw().0, Relaxed);
    }
    mirror.set_ref(&MODULE, thread.load(module.object));
    mirror.set_ref(&COMPONENT, class.component().map(|component| component.mirror().obj(thread)));
    mirror.set(&CLASS_MODIFIERS, declared_modifiers(class));
    if Release::current() >= Release::Jdk25 {
        mirror.set(&IS_PRIMITIVE, class.is_primitive());
    }
}

/// The rows of its `InnerClasses` attribute.
pub fn inner_classes(class: &Class) -> impl Iterator<Item = InnerClass> + use<> {
    class.attribute(b"InnerClasses").into_iter().flat_map(attribute::inner_classes)
}

/// The row of `InnerClasses` in which a class describes itself.
pub fn own_row(class: &Class) -> Option<InnerClass> {
    inner_classes(class).find(|row| class.pool().class_name(row.inner) == class.declared_name())
}

/// `Class.getModifiers`.
pub fn modifiers(thread: &mut Thread, mirror: Local) -> Result<i32> {
    Ok(mirror.obj(thread).get::<u16>(&CLASS_MODIFIERS).into())
}

/// A nested class's modifiers are those of its source.
fn declared_modifiers(class: &'static Class) -> u16 {
    if class.is_array() {
        return declared_modifiers(class.element()) & VISIBILITY | access::ABSTRACT | access::FINAL;
    }
    let flags = own_row(class).map_or(class.access, |row| row.access) & MEANINGFUL_FLAGS;
    // Old compilers left this flag off interfaces.
    if flags & access::INTERFACE != 0 { flags | access::ABSTRACT } else { flags }
}

/// `Class.getName`, which the mirror remembers.
pub fn class_name(thread: &mut Thread, class: &'static Class) -> Result<Local> {
    if let Some(name) = class.mirror().obj(thread).get_ref(&NAME) {
        return Ok(thread.root(name));
    }
    let name = match class.element().is_hidden {
        true => mutf8::from_str(&class.to_string()).to_vec(),
        false => crate::loading::with_dots(class.name),
    };
    let name = thread.intern_mutf8(&name)?;
    class.mirror().obj(thread).set_ref(&NAME, name.obj(thread));
    Ok(name)
}

/// A new `Class[]`.
pub fn class_array(thread: &mut Thread, classes: &[&'static Class]) -> Result<Local> {
    thread.new_object_array(CLASS.loaded(), classes, |_, class| Ok(Some(class.mirror())))
}
