//! How classes lie in one another: inner classes, nests and sealed hierarchies.

use jvm_classfile::attribute;
use jvm_runtime::exceptions::{INCOMPATIBLE_CLASS_CHANGE, VIRTUAL_MACHINE};
use jvm_runtime::known::OBJECT;
use jvm_runtime::{Class, Local, Result, Thread};

use super::members::Declaration;
use super::mirror::{class_array, inner_classes, own_row};

/// Whether the `Class` constant `index` of `user` stands for `class`. Loads nothing if the names differ.
fn names(thread: &mut Thread, user: &'static Class, index: u16, class: &'static Class) -> Result<bool> {
    Ok(index != 0 && user.pool().class_name(index) == class.name && thread.resolve_class(user, index)? == class)
}

/// Throws unless `outer` agrees that `inner` is a member of it.
fn check_membership(thread: &mut Thread, outer: &'static Class, inner: &'static Class) -> Result<()> {
    for row in inner_classes(outer) {
        if names(thread, outer, row.outer, outer)? && names(thread, outer, row.inner, inner)? {
            return Ok(());
        }
    }
    let message = format_args!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(thread.throw(&INCOMPATIBLE_CLASS_CHANGE, message))
}

pub fn declared_classes(thread: &mut Thread, class: &'static Class) -> Result<Local> {
    let mut members = Vec::new();
    for row in inner_classes(class) {
        if names(thread, class, row.outer, class)? {
            members.push(thread.resolve_class(class, row.inner)?);
        }
    }
    class_array(thread, &members)
}

pub fn declaring_class(thread: &mut Thread, class: &'static Class) -> Result<Option<&'static Class>> {
    let Some(row) = own_row(class).filter(|row| row.outer != 0) else { return Ok(None) };
    let outer = thread.resolve_class(class, row.outer)?;
    check_membership(thread, outer, class).map(|()| Some(outer))
}

pub fn simple_name(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    let row = own_row(class).filter(|row| row.name != 0);
    row.map(|row| thread.intern_mutf8(class.pool().utf8(row.name))).transpose()
}

/// The enclosing class, then the name and descriptor of the method if there is one.
pub fn enclosing_method(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    let Some(body) = Declaration::of_class(class).attribute(b"EnclosingMethod") else { return Ok(None) };
    let enclosing = attribute::enclosing_method(body);
    let mut parts = [Some(thread.resolve_class(class, enclosing.class)?.mirror()), None, None];
    if enclosing.method != 0 {
        let (name, descriptor) = class.pool().name_and_type(enclosing.method);
        parts[1] = Some(thread.intern_mutf8(name)?);
        parts[2] = Some(thread.intern_mutf8(descriptor)?);
    }
    thread.new_object_array(OBJECT.loaded(), parts, |_, part| Ok(part)).map(Some)
}

pub fn nest_host(thread: &mut Thread, class: &'static Class) -> Result<&'static Class> {
    thread.nest_host(class)
}

pub fn are_nestmates(thread: &mut Thread, first: &'static Class, second: &'static Class) -> Result<bool> {
    Ok(thread.nest_host(first)? == thread.nest_host(second)?)
}

/// The classes that an attribute of `class` lists, without those that cannot be resolved.
fn listed_classes(thread: &mut Thread, class: &'static Class, name: &[u8]) -> Result<Option<Vec<&'static Class>>> {
    let Some(body) = Declaration::of_class(class).attribute(name) else { return Ok(None) };
    let mut listed = Vec::new();
    for index in attribute::indices(body) {
        match thread.resolve_class(class, index) {
            Ok(found) => listed.extend(found.is_instance().then_some(found)),
            Err(thrown) if thread.is_throwing(&VIRTUAL_MACHINE) => return Err(thrown),
            Err(_) => _ = thread.take_exception(),
        }
    }
    Ok(Some(listed))
}

pub fn nest_members(thread: &mut Thread, class: &'static Class) -> Result<Local> {
    let host = thread.nest_host(class)?;
    let mut members = vec![host];
    for member in listed_classes(thread, host, b"NestMembers")?.unwrap_or_default() {
        if thread.nest_host(member)? == host {
            members.push(member);
        }
    }
    class_array(thread, &members)
}

pub fn permitted_subclasses(thread: &mut Thread, class: &'static Class) -> Result<Option<Local>> {
    listed_classes(thread, class, b"PermittedSubclasses")?.map(|permitted| class_array(thread, &permitted)).transpose()
}
