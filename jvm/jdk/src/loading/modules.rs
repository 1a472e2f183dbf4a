//! What the library tells the VM of its modules, for access checks.

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::exceptions::{ILLEGAL_ARGUMENT, ILLEGAL_STATE};
use jvm_runtime::known::{CLASS, MODULE, MODULE_ADDRESS};
use jvm_runtime::meta::{Addr, address_of, globals};
use jvm_runtime::{KnownField, Loader, Local, Module, Obj, Package, Result, Thread};

use super::names::with_slashes;

static MODULE_NAME: KnownField = KnownField::new(&MODULE, "name");
static MODULE_LOADER: KnownField = KnownField::new(&MODULE, "loader");
static CLASS_MODULE: KnownField = KnownField::new(&CLASS, "module");

const JAVA_BASE: &[u8] = b"java.base";

/// `java.base`, which has classes long before it has a `Module`.
pub fn java_base() -> &'static Module {
    let module = &Loader::boot().package(b"java/lang").module;
    module.get().unwrap_or_else(|| module.set_once(Module::new(globals().permanent(), JAVA_BASE, false)))
}

fn loader_of(module: Obj<'_>) -> &'static Loader {
    Loader::of(module.get_ref(&MODULE_LOADER))
}

/// The VM's side of a `Module`.
fn module_of(module: Obj<'_>) -> &'static Module {
    // SAFETY: only `bind` writes the field, and the object keeps its loader, and so its module, alive.
    unsafe { Addr::at(module.get(&MODULE_ADDRESS)) }.unwrap_or_else(|| loader_of(module).unnamed_module)
}

fn bind(module: &'static Module, object: Obj<'_>) {
    object.set(&MODULE_ADDRESS, address_of(module));
    module.object.store(object.raw().0, Relaxed);
}

/// Throws unless `loader` is free to give these packages to a new module `name`.
fn check_free(thread: &mut Thread, loader: &Loader, name: &[u8], packages: &[Vec<u8>]) -> Result<()> {
    let module = mutf8::to_string(name);
    let is_namesake = |package: &Package| package.module.get().is_some_and(|other| other.name == name);
    // The boot layer alone gives modules to the privileged loaders.
    if !loader.is_privileged() && loader.packages().into_iter().any(is_namesake) {
        return Err(thread.throw(&ILLEGAL_STATE, format_args!("Module {module} is already defined")));
    }
    let is_taken = |package: &&Package| package.module.get().is_some() || package.has_classes.load(Relaxed);
    let Some(taken) = packages.iter().filter_map(|name| loader.find_package(name)).find(is_taken) else {
        return Ok(());
    };
    let holder = match taken.module.get() {
        Some(other) => format!("another module, {},", mutf8::to_string(other.name)),
        None => "the unnamed module".into(),
    };
    let package = descriptor::dotted(taken.name);
    let message =
        format_args!("Package {package} for module {module} is already in {holder} defined to the class loader");
    Err(thread.throw(&ILLEGAL_STATE, message))
}

/// Runs `export` on a package of `module`, unless that is unnamed and so exports everything.
fn with_package(thread: &mut Thread, module: Local, name: Local, export: impl FnOnce(&Package, &Module)) -> Result<()> {
    let (loader, module) = (loader_of(module.obj(thread)), module_of(module.obj(thread)));
    let name = with_slashes(name.obj(thread).to_mutf8());
    match loader.find_package(&name).filter(|package| package.module.get() == Some(module)) {
        Some(package) => export(package, module),
        None if module.is_named() => {
            let package = descriptor::dotted(&name);
            return Err(thread.throw(&ILLEGAL_ARGUMENT, format_args!("Package {package} not found in {module}")));
        }
        None => {}
    }
    Ok(())
}

exports! {
    fn JVM_DefineModule(
        thread,
        object: Local,
        is_open: bool,
        _version: Option<Local>,
        _location: Option<Local>,
        packages: Local,
    ) {
        let loader = loader_of(object.obj(thread));
        let name = object.obj(thread).get_ref(&MODULE_NAME).map(Obj::to_mutf8);
        let name = thread.non_null(name)?;
        let packages = packages.obj(thread).references().flatten();
        let packages: Vec<Vec<u8>> = packages.map(|package| with_slashes(package.to_mutf8())).collect();
        let is_base = name == JAVA_BASE && loader == Loader::boot();
        if !is_base {
            check_free(thread, loader, &name, &packages)?;
        }
        let module = if is_base { java_base() } else { Module::new(loader.owner, &name, is_open) };
        packages.iter().for_each(|name| loader.package(name).module.set(module));
        bind(module, object.obj(thread));
        if is_base {
            for class in globals().owners().flat_map(|owner| owner.classes()).filter(|class| class.module() == module) {
                class.mirror().obj(thread).set_ref(&CLASS_MODULE, object.obj(thread));
            }
        }
        Ok(())
    }

    fn JVM_SetBootLoaderUnnamedModule(thread, object: Local) {
        bind(Loader::boot().unnamed_module, object.obj(thread));
        Ok(())
    }

    /// With no `other`, the module reads all unnamed ones.
    fn JVM_AddReadsModule(thread, module: Local, other: Option<Local>) {
        let module = module_of(module.obj(thread));
        module.reads.add(module.owner, other.map(|other| module_of(other.obj(thread))));
        Ok(())
    }

    fn JVM_AddModuleExports(thread, module: Local, package: Local, user: Local) {
        let user = module_of(user.obj(thread));
        with_package(thread, module, package, |package, module| package.exported_to.add(module.owner, Some(user)))
    }

    fn JVM_AddModuleExportsToAllUnnamed(thread, module: Local, package: Local) {
        with_package(thread, module, package, |package, module| package.exported_to.add(module.owner, None))
    }

    fn JVM_AddModuleExportsToAll(thread, module: Local, package: Local) {
        with_package(thread, module, package, |package, _| package.is_exported.store(true, Relaxed))
    }
}
