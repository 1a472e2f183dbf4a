//! Which classes have `assert` switched on.

use std::iter::successors;

use jvm_classfile::descriptor;
use jvm_runtime::known::STRING;
use jvm_runtime::{Class, KnownClass, KnownField, LoaderRole, Local, Result, Thread};

use crate::settings::{Assertions, settings};

static DIRECTIVES: KnownClass = KnownClass::new("java/lang/AssertionStatusDirectives");
static CLASSES: [KnownField; 2] =
    [KnownField::new(&DIRECTIVES, "classes"), KnownField::new(&DIRECTIVES, "classEnabled")];
static PACKAGES: [KnownField; 2] =
    [KnownField::new(&DIRECTIVES, "packages"), KnownField::new(&DIRECTIVES, "packageEnabled")];
static DEFAULT: KnownField = KnownField::new(&DIRECTIVES, "deflt");

impl Assertions {
    /// What the flags that name classes and packages say of a dotted class name. The most specific one wins.
    fn directive_for(&self, class: &str) -> Option<bool> {
        let last = |flags: &[(String, bool)], name| flags.iter().rfind(|flag| flag.0 == name).map(|flag| flag.1);
        let parent = |name: &str| name.rfind('.');
        let own_package = &class[..parent(class).unwrap_or(0)];
        let mut packages = successors(Some(own_package), |package| Some(&package[..parent(package)?]));
        last(&self.classes, class).or_else(|| packages.find_map(|package| last(&self.packages, package)))
    }
}

fn fill(thread: &mut Thread, directives: Local, fields: &[KnownField; 2], flags: &[(String, bool)]) -> Result<()> {
    let names = thread.new_object_array(STRING.loaded(), flags, |thread, flag| thread.new_string(&flag.0).map(Some))?;
    let switches = thread.new_array(Class::primitive_array(jvm_classfile::BasicType::Boolean), flags.len() as i32)?;
    switches.obj(thread).write_elements(0, &flags.iter().map(|flag| u8::from(flag.1)).collect::<Vec<u8>>());
    for (field, array) in fields.iter().zip([names, switches]) {
        directives.obj(thread).set_ref(field, array.obj(thread));
    }
    Ok(())
}

exports! {
    fn JVM_DesiredAssertionStatus(_thread, _caller: Option<Local>, class: &'static Class) -> bool {
        let assertions = &settings().assertions;
        let default = if class.loader.role == LoaderRole::Boot { assertions.system } else { assertions.user };
        Ok(class.is_instance() && assertions.directive_for(&descriptor::dotted(class.name)).unwrap_or(default))
    }

    fn JVM_AssertionStatusDirectives(thread) -> Local {
        let (assertions, class) = (&settings().assertions, DIRECTIVES.initialized(thread)?);
        let directives = thread.new_instance(class)?;
        fill(thread, directives, &CLASSES, &assertions.classes)?;
        fill(thread, directives, &PACKAGES, &assertions.packages)?;
        directives.obj(thread).set(&DEFAULT, assertions.user);
        Ok(directives)
    }
}

#[test]
fn the_most_specific_and_then_the_last_flag_wins() {
    let flags = |flags: &[(&str, bool)]| flags.iter().map(|&(name, is_on)| (name.to_owned(), is_on)).collect();
    let assertions = Assertions {
        classes: flags(&[("a.b.C", false), ("a.b.C", true)]),
        packages: flags(&[("a.b", false), ("a", true), ("", false)]),
        ..Assertions::default()
    };
    let found = ["a.b.C", "a.b.D", "a.b.c.D", "a.bc.D", "D", "z.D"].map(|class| assertions.directive_for(class));
    assert_eq!(found, [Some(true), Some(false), Some(false), Some(true), Some(false), None]);
}
