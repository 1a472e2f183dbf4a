//! The boot loader's classes: from `--patch-module`, the run-time image, this program, and `-Xbootclasspath/a`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, io};

use jvm_classfile::{JImage, descriptor, mutf8};
use jvm_runtime::exceptions::{CLASS_FORMAT, LINKAGE};
use jvm_runtime::known::STRING;
use jvm_runtime::meta::globals;
use jvm_runtime::{Class, ClassSource, Definition, Loader, Local, Module, Package, Result, Thread};

use super::define::define;
use super::modules::java_base;
use super::names::{IMAGE_SCHEME, resource_of};
use super::packed;
use super::search_path::SearchPath;
use crate::lang::platform_string;
use crate::settings::settings;

struct Sources {
    image: JImage,
    patches: Vec<(&'static [u8], SearchPath)>,
    appended: SearchPath,
}

static SOURCES: OnceLock<Sources> = OnceLock::new();

fn sources() -> &'static Sources {
    SOURCES.get().expect("the image is open")
}

/// The JDK's run-time image.
pub fn image() -> &'static JImage {
    &sources().image
}

/// Where that is.
pub fn image_path() -> PathBuf {
    settings().home.path().join("lib/modules")
}

/// Opens the JDK's run-time image.
pub fn open_image() -> io::Result<()> {
    let path = image_path();
    let image = JImage::open(&path).map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    let patches = settings().module_patches.iter().map(|(module, paths)| (module.as_bytes(), SearchPath::new(paths)));
    let appended = SearchPath::new(&settings().boot_class_path);
    SOURCES.get_or_init(|| Sources { image, patches: patches.collect(), appended });
    Ok(())
}

/// Where a class file was found.
#[derive(Clone, Copy)]
enum Origin {
    Image(&'static Module),
    /// A jar or a folder.
    Path(&'static Path),
    /// Among the classes that are part of this program.
    BuiltIn,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Image(module) => write!(out, "{IMAGE_SCHEME}{}", mutf8::to_string(module.name)),
            Origin::Path(path) => path.display().fmt(out),
            Origin::BuiltIn => out.write_str("shujit"),
        }
    }
}

impl Sources {
    /// The file of the class `name` in `module`, or in no module.
    fn read(&self, module: Option<&'static Module>, name: &[u8]) -> Option<(Origin, io::Result<ClassSource<'static>>)> {
        let on_path = |path: &SearchPath| {
            let (place, bytes) = path.read(&resource_of(name))?;
            Some((Origin::Path(place), bytes.map(|bytes| packed::from_file(bytes.into(), false))))
        };
        let Some(module) = module else {
            let built_in = shujit_classes::class_file(name).map(|bytes| (Origin::BuiltIn, Ok(bytes.into())));
            return built_in.or_else(|| on_path(&self.appended));
        };
        let mut patches = self.patches.iter().filter(|(patched, _)| *patched == module.name);
        let in_image = || Some((Origin::Image(module), read_from_image(module, name)?));
        patches.find_map(|(_, path)| on_path(path)).or_else(in_image)
    }
}

/// The class `name` of `module`, as the run-time image has it.
pub fn read_from_image(module: &Module, name: &[u8]) -> Option<io::Result<ClassSource<'static>>> {
    let image = image();
    packed::from_image(module, name, || Some(image.read(&image.find(module.name, resource_of(name))?)))
}

/// Defines the boot loader's class `name`, if it has one.
pub fn load(thread: &mut Thread, name: &[u8]) -> Result<Option<&'static Class>> {
    // Until the library has defined `java.base`, and so named its packages, there is nothing else.
    let is_early = java_base().object.load(Relaxed) == 0;
    let module = if is_early { Some(java_base()) } else { Loader::boot().module_of(name) };
    let Some((origin, source)) = sources().read(module, name) else { return Ok(None) };
    let source = &source.map_err(|error| {
        thread.throw(&CLASS_FORMAT, format_args!("cannot read {} from {origin}: {error}", resource_of(name)))
    })?;
    let loader = Loader::boot();
    if is_early {
        loader.package(descriptor::package_name(name)).module.set(java_base());
    }
    let is_trusted = !matches!(origin, Origin::Path(_)) && (is_early || !settings().verifies_library);
    let definition = Definition { source, loader, name: Some(name), is_trusted, hidden: None, protection_domain: None };
    match define(thread, &definition, &origin) {
        // Another thread was first.
        Err(_) if thread.is_throwing(&LINKAGE) && loader.find_loaded(name).is_some() => {
            thread.take_exception();
            Ok(loader.find_loaded(name))
        }
        defined => defined.map(Some),
    }
}

/// Where the boot loader found a class of `package`. One that was defined from bytes, as a proxy is, has no place.
fn origin_of(package: &Package) -> Option<Origin> {
    if !package.has_classes.load(Relaxed) {
        return None;
    }
    let module = package.module.get();
    let mut members = globals().permanent().classes().filter(|class| class.package == package);
    let origin = members.find_map(|class| sources().read(module, class.name))?.0;
    Some(module.map_or(origin, Origin::Image))
}

exports! {
    fn JVM_GetSystemPackages(thread) -> Local {
        let mut packages = Loader::boot().packages();
        packages.retain(|package| origin_of(package).is_some());
        thread.new_object_array(STRING.loaded(), packages, |thread, package| {
            thread.new_string_of_mutf8(package.name).map(Some)
        })
    }

    /// Where the boot loader found the classes of a package.
    fn JVM_GetSystemPackage(thread, name: Local) -> Option<Local> {
        let package = Loader::boot().find_package(&name.obj(thread).to_mutf8());
        match package.and_then(origin_of) {
            Some(Origin::Path(path)) => platform_string(thread, path.as_os_str()).map(Some),
            found => found.map(|origin| thread.new_string(&origin.to_string())).transpose(),
        }
    }
}
