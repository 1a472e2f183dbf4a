//! Finds a native method's C function by name (JNI specification, "Resolving Native Method Names").

use std::ffi::CString;
use std::fmt::Write;

use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::exceptions::UNSATISFIED_LINK;
use jvm_runtime::known::CLASS_LOADER;
use jvm_runtime::{KnownMethod, Local, Method, Result, Thread};

use super::libraries::find_in_boot_libraries;
use crate::release::Release;

static FIND_NATIVE: KnownMethod =
    KnownMethod::new(&CLASS_LOADER, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
/// JDK 25 also checks that the class's module may have native methods.
static FIND_NATIVE_FOR_CLASS: KnownMethod = KnownMethod::new(
    &CLASS_LOADER,
    "findNative",
    "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
);

/// The address of the function for `method` in its loader's libraries.
pub fn find_function(thread: &mut Thread, method: &'static Method) -> Result<usize> {
    let short_name = format!("Java_{}_{}", mangle(method.class().name), mangle(method.name()));
    let parameters: Vec<u8> = descriptor::parameters(method.descriptor()).flatten().copied().collect();
    let long_name = format!("{short_name}__{}", mangle(&parameters));
    let loader = Local::in_root(method.class().loader.object);
    let is_spelled = is_unambiguous(method.class().name) && is_unambiguous(method.name());
    let names = [(short_name, is_spelled), (long_name, is_spelled && is_unambiguous(&parameters))];
    for name in names.into_iter().filter_map(|(name, is_spelled)| is_spelled.then_some(name)) {
        if loader.is_none()
            && let Some(function) = find_in_boot_libraries(&CString::new(&*name).expect("a mangled name has no NUL"))
        {
            return Ok(function);
        }
        let name = thread.new_string(&name)?.into();
        let found = if Release::current() >= Release::Jdk25 {
            let java_name = thread.new_string_of_mutf8(method.name())?.into();
            FIND_NATIVE_FOR_CLASS.call(thread, &[loader.into(), method.class().mirror().into(), name, java_name])?
        } else {
            FIND_NATIVE.call(thread, &[loader.into(), name])?
        };
        if found.long() != 0 {
            return Ok(found.long() as usize);
        }
    }
    Err(thread.throw(&UNSATISFIED_LINK, format_args!("'{method}'")))
}

/// A digit up to 3 at the start of a name or after a slash would read as an escape, so such a name finds no function.
fn is_unambiguous(name: &[u8]) -> bool {
    !name.split(|&byte| byte == b'/').any(|part| matches!(part.first(), Some(b'0'..=b'3')))
}

fn mangle(name: &[u8]) -> String {
    let mut mangled = String::with_capacity(name.len());
    for unit in mutf8::to_utf16(name) {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => write!(mangled, "_0{unit:04x}").expect("a string takes any text"),
        }
    }
    mangled
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_escaped() {
        assert_eq!(super::mangle("[Lp/a_b$é;".as_bytes()), "_3Lp_a_1b_00024_000e9_2");
    }

    #[test]
    fn a_leading_digit_is_not_taken_for_an_escape() {
        assert_eq!(
            ["p/1a", "0", "p/a1", "p/4a"].map(|name| super::is_unambiguous(name.as_bytes())),
            [false, false, true, true]
        );
    }
}
