//! The bytecode verifier (JVMS 4.10).

mod checking;
pub mod facts;
mod frame;
pub mod hierarchy;
mod inference;
mod member_rules;
mod rules;
mod stack_map;
mod subroutines;
mod subtyping;
mod types;

use self::checking::Checker;
use self::hierarchy::{Hierarchy, Verified, VerifyFailure};
use self::rules::Rules;
use self::subtyping::{THROWABLE, Types};
use crate::bytecode::constraints::Boundaries;
use crate::class::code::Code;
use crate::class::error::require;
use crate::class::file::ClassFile;
use crate::class::version;
use crate::names::mutf8::to_string;

/// Verifies every method of a class that has passed [`crate::check_format`].
///
/// Overriding a final method and extending a final class are for whoever links the class to refuse.
pub fn verify<H: Hierarchy>(class: &ClassFile<'_>, hierarchy: &mut H) -> Result<(), VerifyFailure<H::Error>> {
    let mut types = Types::new(class, hierarchy);
    if class.major >= version::JAVA_6 {
        let mut checker = Checker::default();
        let verdict = verify_methods(class, &mut types, |rules, boundaries| {
            check_local_variables(rules, boundaries)?;
            checker.check(rules, boundaries)
        });
        // JVMS 4.10: stack maps were optional in the version that introduced them.
        if class.major > version::JAVA_6 || matches!(verdict, Ok(()) | Err(VerifyFailure::Hierarchy(_))) {
            return verdict;
        }
    }
    verify_methods(class, &mut types, |rules, _| {
        inference::check_unreached_too(rules)?;
        subroutines::infer(rules)
    })
}

fn verify_methods<'a, H: Hierarchy>(
    class: &'a ClassFile<'a>,
    types: &mut Types<'a, H>,
    mut check_types: impl FnMut(&mut Rules<'_, 'a, H>, &Boundaries) -> Verified<(), H>,
) -> Verified<(), H> {
    let (pool, mut boundaries) = (class.pool(), Boundaries::default());
    for method in &class.methods {
        let Some(body) = method.attributes.find(pool, b"Code") else { continue };
        let mut rules = Rules { class, types, method, code: Code::parse(body)?, bci: 0 };
        match check_structure(&mut rules, &mut boundaries).and_then(|()| check_types(&mut rules, &boundaries)) {
            Err(VerifyFailure::Rejected(reason)) => {
                let [class, name, descriptor] =
                    [class.name(), pool.utf8(method.name), pool.utf8(method.descriptor)].map(to_string);
                return Err(VerifyFailure::Rejected(format!(
                    "{reason} in {class}.{name}{descriptor} at offset {}",
                    rules.bci
                )));
            }
            verdict => verdict?,
        }
    }
    Ok(())
}

/// Checks the static constraints and the exception table.
fn check_structure<H: Hierarchy>(rules: &mut Rules<'_, '_, H>, boundaries: &mut Boundaries) -> Verified<(), H> {
    boundaries.check(rules.types.pool, &rules.code).map_err(|error| rules.reject(error))?;
    require!(boundaries.fits_handlers(&rules.code), "Illegal exception table range");
    for handler in rules.code.handlers() {
        let exception = rules.types.caught(handler.catch_type);
        rules.check_assignable(exception, THROWABLE, "Catch type is not a subclass of Throwable")?;
    }
    Ok(())
}

fn check_local_variables<H: Hierarchy>(rules: &Rules<'_, '_, H>, boundaries: &Boundaries) -> Verified<(), H> {
    for variable in rules.code.local_variables(rules.types.pool) {
        let (start, length) = (usize::from(variable.start), usize::from(variable.length));
        require!(boundaries.is_range(start, start + length), "Illegal local variable table range {start}+{length}");
    }
    Ok(())
}
