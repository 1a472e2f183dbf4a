//! The system properties that the VM supplies. The library adds the platform's.

use std::env;
use std::ffi::OsString;

use jvm_runtime::known::{STRING, VERSION_PROPERTIES};
use jvm_runtime::{KnownField, Local, Result, Thread, vm};

use super::image;
use crate::lang::platform_string;
use crate::settings::settings;

static VENDOR: KnownField = KnownField::new(&VERSION_PROPERTIES, "VENDOR");

const NAME: &str = "shujit";
const EXTENSION_LIBRARIES: &str = "/usr/java/packages/lib";
const SYSTEM_LIBRARIES: &str = "/usr/lib64:/lib64:/lib:/usr/lib";
/// Debian and its derivatives build their own folders into `java`.
const DEBIAN_VENDORS: [&str; 3] = ["Debian", "Ubuntu", "Private Build"];
const DEBIAN_LIBRARIES: &str =
    "/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/usr/lib/jni:/lib:/usr/lib";

/// `java.library.path`, as this JDK's own `java` has it.
fn library_path(thread: &mut Thread) -> Result<OsString> {
    VERSION_PROPERTIES.initialized(thread)?;
    let vendor = thread.get_static(VENDOR.field()).reference();
    let is_debian = vendor.is_some_and(|vendor| DEBIAN_VENDORS.contains(&&*vendor.obj(thread).to_text()));
    let standard = [EXTENSION_LIBRARIES, if is_debian { DEBIAN_LIBRARIES } else { SYSTEM_LIBRARIES }];
    let folders: Vec<OsString> = env::var_os("LD_LIBRARY_PATH").into_iter().chain(standard.map(Into::into)).collect();
    Ok(folders.join(":".as_ref()))
}

/// The properties that depend on the engine, and so are in no image.
pub(super) fn of_engine() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mode = if vm().compiler.is_some() { "mixed mode" } else { "interpreted mode" };
    [("java.vm.info", mode)].into_iter().chain(vm().compiler.map(|_| ("sun.management.compiler", NAME)))
}

fn own_properties(thread: &mut Thread) -> Result<Vec<(&'static str, OsString)>> {
    let home = &settings().home;
    let mut properties = vec![
        ("java.home", home.path().into()),
        ("java.library.path", library_path(thread)?),
        ("java.vm.name", NAME.into()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", home.feature().to_string().into()),
        ("java.vm.vendor", NAME.into()),
        // Programs read this as the Java version, which it has been since Java 9.
        ("java.vm.version", home.version().into()),
        ("jdk.debug", "release".into()),
        ("sun.boot.library.path", home.path().join("lib").into()),
    ];
    properties.extend(of_engine().filter(|_| !image::is_recording()).map(|(name, value)| (name, value.into())));
    Ok(properties)
}

exports! {
    /// Names and values by turns. The last value of a name wins.
    fn JVM_GetProperties(thread) -> Local {
        let own = own_properties(thread)?;
        let own = own.iter().flat_map(|(name, value)| [name.as_ref(), value.as_os_str()]);
        let given = settings().properties.iter().flat_map(|(name, value)| [name.as_os_str(), value]);
        let texts: Vec<_> = own.chain(given).collect();
        thread.new_object_array(STRING.loaded(), texts, |thread, text| platform_string(thread, text).map(Some))
    }

    fn JVM_GetVmArguments(thread) -> Local {
        let arguments = &settings().input_arguments;
        thread.new_object_array(STRING.loaded(), arguments, |thread, text| platform_string(thread, text).map(Some))
    }
}
