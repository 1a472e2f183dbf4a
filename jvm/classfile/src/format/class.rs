//! The class itself: its flags, supertypes and attributes.

use nom::Parser;
use nom::multi::length_count;

use super::attributes::{Attribute, DECLARATION, check_list};
use super::checked::{Checked, has_duplicates};
use super::constants::Constants;
use super::flags;
use crate::class::error::require;
use crate::class::file::ClassFile;
use crate::class::read::{self, u2};
use crate::class::{access, attribute, tag, version};
use crate::names::known::OBJECT;

const UNIQUE: &[&[u8]] = &[
    b"SourceFile",
    b"SourceDebugExtension",
    b"InnerClasses",
    b"EnclosingMethod",
    b"BootstrapMethods",
    b"NestHost",
    b"NestMembers",
    b"Record",
    b"PermittedSubclasses",
];

/// Checks the flags, the name and the supertypes.
pub fn check_header(class: &ClassFile<'_>, constants: &Constants<'_>) -> Checked {
    check_flags(class.access, class.major)?;
    let name = constants.class(class.this_class, "this class")?;
    if name != OBJECT || class.super_class != 0 {
        let super_name = constants.class(class.super_class, "superclass")?;
        let is_interface = class.access & access::INTERFACE != 0;
        require!(!is_interface || super_name == OBJECT, "Interfaces must have java.lang.Object as superclass");
    }
    for &interface in &class.interfaces {
        constants.class(interface, "interface")?;
    }
    let names = class.interfaces.iter().map(|&interface| constants.pool.class_name(interface));
    require!(!has_duplicates(names), "Duplicate interface name");
    Ok(())
}

/// Checks the attributes, and that they supply the bootstrap methods that constants name.
pub fn check_attributes<'a>(class: &ClassFile<'a>, constants: &mut Constants<'a>) -> Checked {
    let (mut bootstraps, mut nest_attributes) = (0, 0);
    check_list(constants, class.attributes, &[UNIQUE, DECLARATION], |constants, attribute| {
        nest_attributes += usize::from(matches!(attribute.name, b"NestHost" | b"NestMembers"));
        match attribute.name {
            b"SourceFile" => attribute.check_index(constants, tag::UTF8),
            b"NestHost" => attribute.check_index(constants, tag::CLASS),
            b"NestMembers" => attribute.check_classes(constants),
            b"PermittedSubclasses" => {
                require!(class.access & access::FINAL == 0, "PermittedSubclasses attribute in final class");
                attribute.check_classes(constants)
            }
            b"EnclosingMethod" => {
                let (enclosing, method) = attribute.parse(|body| (u2, u2).parse(body))?;
                constants.expect(enclosing, tag::CLASS, "enclosing class")?;
                constants.expect_optional(method, tag::NAME_AND_TYPE, "enclosing method")
            }
            b"InnerClasses" => check_inner_classes(constants, attribute),
            b"BootstrapMethods" => check_bootstraps(constants, attribute).map(|count| bootstraps = count),
            b"Record" => check_record(constants, attribute),
            _ => attribute.check_common(constants),
        }
    })?;
    require!(nest_attributes <= 1, "Conflicting NestHost and NestMembers attributes");
    require!(bootstraps >= constants.bootstraps_needed, "Missing BootstrapMethods entry {bootstraps}");
    Ok(())
}

fn check_flags(flags: u16, major: u16) -> Checked {
    let is_module = major >= version::JAVA_9 && flags & access::MODULE != 0;
    require!(!is_module && flags::suit_class(flags, major), "Illegal class modifiers {flags:#X}");
    Ok(())
}

fn check_inner_classes(constants: &Constants<'_>, attribute: Attribute<'_>) -> Checked {
    // An older class may have bytes to spare, but none too few.
    read::table::<4>(attribute.body)?;
    if constants.since(version::JAVA_5) {
        require!(
            !has_duplicates(read::rows::<4>(attribute.parse(read::table::<4>)?)),
            "Duplicate entry in InnerClasses attribute"
        );
    }
    for row in attribute::inner_classes(attribute.body) {
        constants.expect(row.inner, tag::CLASS, "inner class")?;
        if row.outer != 0 {
            constants.class(row.outer, "outer class")?;
        }
        constants.expect_optional(row.name, tag::UTF8, "inner class name")?;
        require!(row.inner != row.outer, "Class is both outer and inner class");
        check_flags(row.access, constants.pool.major_version())?;
    }
    Ok(())
}

/// Returns how many bootstrap methods there are.
fn check_bootstraps(constants: &Constants<'_>, attribute: Attribute<'_>) -> Checked<usize> {
    let rows = attribute.parse(|body| length_count(u2, attribute::bootstrap_row).parse(body))?;
    for &(handle, arguments) in &rows {
        constants.expect(handle, tag::METHOD_HANDLE, "bootstrap method")?;
        for [argument] in read::rows(arguments) {
            require!(
                constants.pool.loadable_kind(argument).is_some(),
                "Bootstrap argument {argument} has bad constant type"
            );
        }
    }
    Ok(rows.len())
}

fn check_record<'a>(constants: &mut Constants<'a>, attribute: Attribute<'a>) -> Checked {
    for component in attribute.parse(|body| length_count(u2, attribute::record_component).parse(body))? {
        constants.field(component.name, component.descriptor)?;
        check_list(constants, component.attributes, &[DECLARATION], |constants, attribute| {
            attribute.check_common(constants)
        })?;
    }
    Ok(())
}
