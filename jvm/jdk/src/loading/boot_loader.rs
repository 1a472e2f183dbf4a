//! The boot loader's classes: from `--patch-module`, the run-time image, and `-Xbootclasspath/a`.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{JImage, descriptor, mutf8};
use jvm_runtime::exceptions::{CLASS_FORMAT, LINKAGE};
use jvm_runtime::known::STRING;
use jvm_runtime::meta::globals;
use jvm_runtime::{Class, Definition, Loader, Local, Module, Package, Result, Thread};

use super::define::define;
use super::modules::java_base;
use super::search_path::SearchPath;
use crate::lang::platform_string;
use crate::settings::settings;

/// How the location of a module in the run-time image starts.
pub const IMAGE_SCHEME: &str = "jrt:/";

struct Sources {
    image: JImage,
    patches: Vec<(&'static [u8], SearchPath)>,
    appended: SearchPath,
}

static SOURCES: OnceLock<Sources> = OnceLock::new();

fn sources() -> &'static Sources {
    SOURCES.get().expect("the image is open")
}

/// Opens the JDK's run-time image.
pub fn open_image() -> io::Result<()> {
    let path = settings().home.path().join("lib/modules");
    let image = JImage::open(&path).map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    let patches = settings().module_patches.iter().map(|(module, paths)| (module.as_bytes(), SearchPath::new(paths)));
    let appended = SearchPath::new(&settings().boot_class_path);
    SOURCES.get_or_init(|| Sources { image, patches: patches.collect(), appended });
    Ok(())
}

fn resource_of(class_name: &[u8]) -> String {
    [&mutf8::to_string(class_name), ".class"].concat()
}

fn location_of(module: &Module) -> String {
    [IMAGE_SCHEME, &mutf8::to_string(module.name)].concat()
}

impl Sources {
    /// A class file of `module`, or of no module. It comes with its jar or folder, unless it is the image's.
    fn read(&self, module: Option<&Module>, resource: &str) -> Option<(Option<&'static Path>, io::Result<Vec<u8>>)> {
        let outside_image = |path: &SearchPath| path.read(resource).map(|(place, bytes)| (Some(place), bytes));
        let Some(module) = module else { return outside_image(&self.appended) };
        let mut patches = self.patches.iter().filter(|(patched, _)| *patched == module.name);
        let in_image = || Some((None, self.image.read(&self.image.find(module.name, resource)?)));
        patches.find_map(|(_, path)| outside_image(path)).or_else(in_image)
    }
}

/// The boot loader's named module that has the package of this class.
pub fn module_of(class_name: &[u8]) -> Option<&'static Module> {
    Loader::boot().find_package(descriptor::package_name(class_name))?.module.get()
}

/// Defines the boot loader's class `name`, if it has one.
pub fn load(thread: &mut Thread, name: &[u8]) -> Result<Option<&'static Class>> {
    // Until the library has defined `java.base`, and so named its packages, there is nothing else.
    let is_early = java_base().object.load(Relaxed) == 0;
    let module = if is_early { Some(java_base()) } else { module_of(name) };
    let Some((place, bytes)) = sources().read(module, &resource_of(name)) else { return Ok(None) };
    let source = match (place, module) {
        (None, Some(module)) => location_of(module),
        _ => place.map(|place| place.display().to_string()).unwrap_or_default(),
    };
    let bytes = bytes.map_err(|error| {
        thread.throw(&CLASS_FORMAT, format_args!("cannot read {} from {source}: {error}", resource_of(name)))
    })?;
    let loader = Loader::boot();
    if is_early {
        loader.package(descriptor::package_name(name)).module.set(java_base());
    }
    let is_trusted = place.is_none() && (is_early || !settings().verifies_library);
    let definition =
        Definition { bytes: &bytes, loader, name: Some(name), is_trusted, hidden: None, protection_domain: None };
    match define(thread, &definition, &source) {
        // Another thread was first.
        Err(_) if thread.is_throwing(&LINKAGE) && loader.find_loaded(name).is_some() => {
            thread.take_exception();
            Ok(loader.find_loaded(name))
        }
        defined => defined.map(Some),
    }
}

fn is_in_use(package: &Package) -> bool {
    package.has_classes.load(Relaxed)
}

exports! {
    fn JVM_GetSystemPackages(thread) -> Local {
        let packages: Vec<_> = Loader::boot().packages().into_iter().filter(|package| is_in_use(package)).collect();
        thread.new_object_array(STRING.loaded(), packages, |thread, package| {
            thread.new_string_of_mutf8(package.name).map(Some)
        })
    }

    /// Where the boot loader found the classes of a package.
    fn JVM_GetSystemPackage(thread, name: Local) -> Option<Local> {
        let package = Loader::boot().find_package(&name.obj(thread).to_mutf8());
        let Some(package) = package.filter(|package| is_in_use(package)) else { return Ok(None) };
        if let Some(module) = package.module.get() {
            return thread.new_string(&location_of(module)).map(Some);
        }
        let mut members = globals().permanent().classes().filter(|class| class.package == package);
        let found = members.find_map(|class| sources().appended.read(&resource_of(class.name)));
        found.map(|(place, _)| platform_string(thread, place.as_os_str())).transpose()
    }
}
