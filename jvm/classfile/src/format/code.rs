//! The `Code` attribute (JVMS 4.7.3) and its tables. Its instructions are the verifier's business.

use super::attributes::{Attribute, check_list};
use super::checked::Checked;
use super::constants::{Constants, Role};
use crate::class::attributes::Attributes;
use crate::class::code::{Code, LocalVariable};
use crate::class::error::require;
use crate::class::{read, tag, version};
use crate::names::types::Kind;

/// Checks the code of a method whose arguments take `argument_slots` locals.
pub fn check<'a>(constants: &mut Constants<'a>, attribute: Attribute<'a>, argument_slots: usize) -> Checked {
    let code = Code::parse(attribute.body)?;
    let attributes = attribute.parse(|_| Attributes::parse(code.attributes.as_bytes()))?;
    let length = code.bytecode.len();
    require!((1..=u16::MAX.into()).contains(&length), "Invalid method Code length {length}");
    require!(argument_slots <= code.max_locals.into(), "Arguments can't fit into locals");
    for handler in code.handlers() {
        require!(handler.start < handler.end && usize::from(handler.end) <= length, "Illegal exception table range");
        require!(usize::from(handler.target) < length, "Illegal exception table handler");
        constants.expect_optional(handler.catch_type, tag::CLASS, "catch type")?;
    }
    let (mut variables, mut generic_variables) = (Vec::new(), Vec::new());
    check_list(constants, attributes, &[&[b"StackMapTable"]], |constants, attribute| match attribute.name {
        b"LineNumberTable" => {
            let mut lines = read::rows(attribute.parse(read::table::<2>)?);
            require!(lines.all(|[start, _]| usize::from(start) < length), "Invalid pc in LineNumberTable");
            Ok(())
        }
        b"LocalVariableTable" => check_variables(constants, &code, attribute, &mut variables),
        b"LocalVariableTypeTable" => check_variables(constants, &code, attribute, &mut generic_variables),
        _ => Ok(()),
    })?;
    if constants.since(version::JAVA_5) && !variables.is_empty() {
        for table in [&mut variables, &mut generic_variables] {
            table.sort_unstable();
            require!(
                table.is_sorted_by(|first, second| first < second),
                "Duplicated LocalVariableTable attribute entry"
            );
        }
        let all_match = generic_variables.iter().all(|variable| variables.binary_search(variable).is_ok());
        require!(all_match, "LVTT entry does not match any LVT entry");
    }
    Ok(())
}

/// Checks either table of local variables, and adds what identifies each row to `identities`.
fn check_variables(
    constants: &mut Constants<'_>,
    code: &Code<'_>,
    attribute: Attribute<'_>,
    identities: &mut Vec<[u16; 4]>,
) -> Checked {
    attribute.parse(read::table::<5>)?;
    for LocalVariable { start, length, name, descriptor, slot } in LocalVariable::table(attribute.body) {
        let fits = usize::from(start) + usize::from(length.max(1)) <= code.bytecode.len();
        require!(fits, "Invalid range {start}+{length} in LocalVariableTable");
        constants.text(name, Role::FieldName)?;
        let slots = if attribute.name == b"LocalVariableTable" {
            Kind::of(constants.text(descriptor, Role::FieldDescriptor)?).map_or(0, Kind::slots)
        } else {
            constants.expect(descriptor, tag::UTF8, "signature of a local variable").map(|()| 1)?
        };
        require!(usize::from(slot) + slots <= code.max_locals.into(), "Invalid index {slot} in LocalVariableTable");
        identities.push([start, length, name, slot]);
    }
    Ok(())
}
