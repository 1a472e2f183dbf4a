//! Asking a loader for a class.

use jvm_classfile::mutf8;
use jvm_runtime::exceptions::CLASS_NOT_FOUND;
use jvm_runtime::known::CLASS_LOADER;
use jvm_runtime::{Class, KnownClass, KnownField, KnownMethod, Loader, LoaderRole, Local, Obj, Result, Thread};

use super::names::{with_dots, with_slashes};
use super::{boot_loader, shortcut};

static LOAD_CLASS: KnownMethod = KnownMethod::new(&CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
/// Null unless the loader is parallel-capable.
static LOCKS_BY_NAME: KnownField = KnownField::new(&CLASS_LOADER, "parallelLockMap");
static PARENT: KnownField = KnownField::new(&CLASS_LOADER, "parent");
/// What defines a generated reflection accessor. Its parent is the loader of the member's class.
static ACCESSOR_LOADER: KnownClass = KnownClass::new("jdk/internal/reflect/DelegatingClassLoader");

/// Which loader a `ClassLoader` is.
pub fn role_of(loader: Obj<'_>) -> LoaderRole {
    match loader.class().name {
        _ if loader.class().loader.role != LoaderRole::Boot => LoaderRole::Custom,
        b"jdk/internal/loader/ClassLoaders$PlatformClassLoader" => LoaderRole::Platform,
        b"jdk/internal/loader/ClassLoaders$AppClassLoader" => LoaderRole::Application,
        _ => LoaderRole::Custom,
    }
}

/// Has `loader` load a class that it is not yet known to have.
pub fn find_class(thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>> {
    let Some(object) = Local::in_root(loader.object) else { return boot_loader::load(thread, name) };
    // An accessor must get the classes that the parent has, and not every `loadClass` looks for those first.
    if ACCESSOR_LOADER.has_instance(object.obj(thread)) {
        return thread.find_class(Loader::of(object.obj(thread).get_ref(&PARENT)), name);
    }
    // The library's loaders hand a class in one of the boot loader's modules straight to that.
    if shortcut::applies_to(thread, loader)
        && Loader::boot().module_of(name).is_some()
        && let Some(class) = thread.find_class(Loader::boot(), name)?
    {
        return Ok(Some(class));
    }
    let dotted = thread.new_string_of_mutf8(&with_dots(name))?;
    let load = |thread: &mut Thread| {
        let mirror = LOAD_CLASS.call(thread, &[object.into(), dotted.into()])?.reference();
        Ok(mirror.map(|mirror| mirror.obj(thread).as_class()))
    };
    if object.obj(thread).get_ref(&LOCKS_BY_NAME).is_some() {
        return load(thread);
    }
    thread.synchronized(object, |thread| loader.find_loaded(name).map_or_else(|| load(thread), |class| Ok(Some(class))))
}

exports! {
    /// `Class.forName`.
    fn JVM_FindClassFromCaller(thread, name: &[u8], initializes: bool, loader: Option<Local>) -> &'static Class {
        let loader = Loader::of(loader.map(|loader| loader.obj(thread)));
        let Some(class) = thread.find_class(loader, name)? else {
            return Err(thread.throw(&CLASS_NOT_FOUND, mutf8::to_string(name)));
        };
        if initializes { thread.initialize(class).map(|()| class) } else { Ok(class) }
    }

    fn JVM_FindClassFromBootLoader(thread, name: &[u8]) -> Option<&'static Class> {
        thread.find_class(Loader::boot(), name)
    }

    fn JVM_FindLoadedClass(thread, loader: Option<Local>, name: Local) -> Option<&'static Class> {
        let name = with_slashes(name.obj(thread).to_mutf8());
        let loader = Loader::of(loader.map(|loader| loader.obj(thread)));
        match loader.find_loaded(&name) {
            None => thread.without_creation_hook(|thread| shortcut::load(thread, loader, &name)),
            loaded => Ok(loaded),
        }
    }
}
