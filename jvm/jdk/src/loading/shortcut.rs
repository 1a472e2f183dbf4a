//! Loads ordinary classes for the platform and application loaders, sparing them their search in Java.
//!
//! A loader asks whether a class is loaded before it searches, and holds the lock for that name meanwhile.
//! That is when the VM defines it.

use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Mutex};

use jvm_classfile::legal;
use jvm_runtime::known::{BUILTIN_LOADER, CLASS_LOADER};
use jvm_runtime::{Class, KnownClass, KnownField, KnownMethod, Loader, LoaderRole, Local, Module, Result, Thread};

use super::code_source::CodeSource;
use super::names::{IMAGE_SCHEME, resource_of, with_dots};
use super::{boot_loader, class_path};
use crate::lang::SYSTEM;
use crate::settings::settings;

static SECURITY_MANAGER: KnownField = KnownField::new(&SYSTEM, "security");
static PARENT: KnownField = KnownField::new(&BUILTIN_LOADER, "parent");
static LOADED_MODULE: KnownClass = KnownClass::new("jdk/internal/loader/BuiltinClassLoader$LoadedModule");
static FIND_MODULE: KnownMethod = KnownMethod::new(
    &BUILTIN_LOADER,
    "findLoadedModule",
    "(Ljava/lang/String;)Ljdk/internal/loader/BuiltinClassLoader$LoadedModule;",
);
static MODULE_URL: KnownMethod = KnownMethod::new(&LOADED_MODULE, "codeSourceURL", "()Ljava/net/URL;");

/// A module, with its source if that is the run-time image.
type ModuleSource = (&'static Module, Option<Arc<CodeSource>>);

/// The modules that classes have been asked of.
static MODULE_SOURCES: Mutex<Vec<ModuleSource>> = Mutex::new(Vec::new());

/// Whether the VM may do the work of `loader`, because it is the library's and no security manager has a say.
pub fn applies_to(thread: &Thread, loader: &Loader) -> bool {
    matches!(loader.role, LoaderRole::Platform | LoaderRole::Application)
        && !settings().disables_intrinsics
        && SECURITY_MANAGER.if_present().is_none_or(|field| thread.get_static(field).reference().is_none())
}

/// Whether the loader itself is asking. A program that asks by reflection may mean to define the class its own way.
fn is_about_to_search(thread: &Thread) -> bool {
    let mut methods = thread.activations().map(|at| at.method);
    let asker = methods.find(|method| !method.name().starts_with(b"findLoadedClass"));
    asker.is_some_and(|asker| [BUILTIN_LOADER.loaded(), CLASS_LOADER.loaded()].contains(&asker.class()))
}

/// Defines the class `name` if `loader` is sure to. `None` leaves everything to the library.
pub fn load(thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>> {
    let may_load = applies_to(thread, loader) && is_about_to_search(thread) && legal::is_class_name(name);
    let Some(object) = Local::in_root(loader.object).filter(|_| may_load) else { return Ok(None) };
    if let Some(module) = loader.module_of(name) {
        let Some(source) = image_source(thread, object, module, name)? else { return Ok(None) };
        let file = boot_loader::read_from_image(module, name).and_then(std::io::Result::ok);
        return file.map(|file| source.define(thread, loader, name, &file)).transpose();
    }
    if loader.role != LoaderRole::Application || belongs_to_ancestor(thread, object, name)? {
        return Ok(None);
    }
    let found = class_path::read(thread, object, &resource_of(name))?;
    found.map(|(source, file)| source.define(thread, loader, name, &file)).transpose()
}

fn belongs_to_ancestor(thread: &mut Thread, application: Local, name: &[u8]) -> Result<bool> {
    let platform = Loader::of(application.obj(thread).get_ref(&PARENT));
    let has_claim = |loader: &Loader| loader.module_of(name).is_some() || loader.find_loaded(name).is_some();
    Ok(has_claim(platform) || has_claim(Loader::boot()) || thread.find_class(Loader::boot(), name)?.is_some())
}

/// The source of `module`, which holds the class `name`, if that is the run-time image alone.
fn image_source(
    thread: &mut Thread,
    loader: Local,
    module: &'static Module,
    name: &[u8],
) -> Result<Option<Arc<CodeSource>>> {
    if let Some((_, source)) = MODULE_SOURCES.lock().unwrap().iter().find(|(known, _)| *known == module) {
        return Ok(source.clone());
    }
    let name = thread.new_string_of_mutf8(&with_dots(name))?;
    let loaded = FIND_MODULE.call(thread, &[loader.into(), name.into()])?.reference();
    let url = loaded.map(|loaded| MODULE_URL.call(thread, &[loaded.into()])).transpose()?;
    let source = url.and_then(|url| url.reference()).map(|url| CodeSource::new(thread, url, None)).transpose()?;
    let is_patched = settings().module_patches.iter().any(|(patched, _)| patched.as_bytes() == module.name);
    let source = source.filter(|source| source.location.starts_with(IMAGE_SCHEME) && !is_patched).map(Arc::new);
    MODULE_SOURCES.lock().unwrap().push((module, source.clone()));
    Ok(source)
}
