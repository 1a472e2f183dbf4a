//! Class loaders, with their packages and modules.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvm_classfile::descriptor;
use jvm_heap::{Ref, Slot};

use super::address::Link;
use super::class::Class;
use super::globals::globals;
use super::owner::Owner;
use super::table::{Table, hash_name};

/// Which loader this is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LoaderRole {
    /// The one that `null` stands for.
    Boot,
    /// The library's platform loader.
    Platform,
    /// The library's loader of the class path.
    Application,
    /// Any other. Only these can be unloaded.
    Custom,
}

/// The VM's side of a `ClassLoader`.
pub struct Loader {
    /// Holds the loader and its classes.
    pub owner: &'static Owner,
    /// Which loader this is.
    pub role: LoaderRole,
    /// The `ClassLoader`; null for the boot loader.
    pub object: &'static Slot,
    /// Where its classes belong that are in no named module.
    pub unnamed_module: &'static Module,
    /// The classes that it has defined or been the initiating loader of.
    pub(crate) classes: Table<Class>,
    packages: Table<Package>,
}

impl Loader {
    pub(crate) fn new(owner: &'static Owner, role: LoaderRole, object: Ref) -> &'static Loader {
        let (object, unnamed_module) = (owner.new_root(object), Module::new(owner, b"", false));
        owner.keep(Loader {
            owner,
            role,
            object,
            unnamed_module,
            classes: Table::default(),
            packages: Table::default(),
        })
    }

    pub(super) fn boot_in(owner: &'static Owner) -> &'static Loader {
        Self::new(owner, LoaderRole::Boot, Ref::NULL)
    }

    /// The boot loader.
    #[inline]
    pub fn boot() -> &'static Loader {
        globals().boot_loader.get().expect("the boot loader is made with the metadata")
    }

    /// Whether the library's own annotations count in its classes.
    pub fn is_privileged(&self) -> bool {
        matches!(self.role, LoaderRole::Boot | LoaderRole::Platform)
    }

    /// The class that it is recorded to know by `name`, which is no array's.
    pub fn find_loaded(&self, name: &[u8]) -> Option<&'static Class> {
        self.classes.find(hash_name(name), |class| class.name == name)
    }

    /// The package `name`, with slashes, if a module or a class has brought it about.
    pub fn find_package(&self, name: &[u8]) -> Option<&'static Package> {
        self.packages.find(hash_name(name), |package| package.name == name)
    }

    /// Its named module that has the package of the class `name`.
    pub fn module_of(&self, name: &[u8]) -> Option<&'static Module> {
        self.find_package(descriptor::package_name(name))?.module.get()
    }

    /// The package `name`, made on demand in the unnamed module.
    pub fn package(&self, name: &[u8]) -> &'static Package {
        let make = || self.owner.keep(Package::new(self.owner.copy(name)));
        self.packages.find_or_add(self.owner, hash_name(name), |package| package.name == name, make)
    }

    /// All its packages.
    pub fn packages(&self) -> Vec<&'static Package> {
        self.packages.items()
    }
}

/// A set of modules. It holds their serial numbers, since a member may be unloaded first.
#[derive(Default)]
pub struct ModuleSet {
    serials: Table<u32>,
    all_unnamed: AtomicBool,
}

impl ModuleSet {
    /// Adds `module`, or all unnamed modules for `None`. `owner` holds the set.
    pub fn add(&self, owner: &Owner, module: Option<&Module>) {
        match module {
            Some(&Module { serial, .. }) => {
                _ = self.serials.find_or_add(owner, serial, |_| true, || owner.keep(serial))
            }
            None => self.all_unnamed.store(true, Relaxed),
        }
    }

    fn contains(&self, module: &Module) -> bool {
        (!module.is_named() && self.all_unnamed.load(Relaxed)) || self.serials.find(module.serial, |_| true).is_some()
    }
}

/// The VM's side of a `Module`.
pub struct Module {
    /// Holds the module.
    pub owner: &'static Owner,
    /// Empty for an unnamed module.
    pub name: &'static [u8],
    /// The `Module`; null until the library has made it.
    pub object: &'static Slot,
    /// The modules that it reads, beside itself and `java.base`.
    pub reads: ModuleSet,
    is_open: bool,
    serial: u32,
}

impl Module {
    /// A module with no packages yet.
    pub fn new(owner: &'static Owner, name: &[u8], is_open: bool) -> &'static Module {
        let (name, object) = (owner.copy(name), owner.new_root(Ref::NULL));
        let serial = globals().modules_made.fetch_add(1, Relaxed);
        owner.keep(Module { owner, name, object, reads: ModuleSet::default(), is_open, serial })
    }

    /// Whether it has a name.
    pub fn is_named(&self) -> bool {
        !self.name.is_empty()
    }

    /// Whether its code may name classes of `other`.
    pub fn can_read(&self, other: &Module) -> bool {
        !self.is_named() || self == other || other.name == b"java.base" || self.reads.contains(other)
    }
}

/// A run-time package: a name within one loader.
pub struct Package {
    /// With slashes; empty for the unnamed package.
    pub name: &'static [u8],
    /// The named module that it is part of.
    pub module: Link<Module>,
    /// Whether every module may use it.
    pub is_exported: AtomicBool,
    /// The modules that may use it otherwise.
    pub exported_to: ModuleSet,
    /// Whether a class has been defined in it.
    pub has_classes: AtomicBool,
}

impl Package {
    fn new(name: &'static [u8]) -> Self {
        let (is_exported, has_classes) = Default::default();
        Self { name, module: Link::empty(), is_exported, exported_to: ModuleSet::default(), has_classes }
    }

    /// Whether code in `user` may use its public classes.
    pub fn is_exported_to(&self, user: &Module) -> bool {
        self.module.get().is_none_or(|own| {
            own == user || own.is_open || self.is_exported.load(Relaxed) || self.exported_to.contains(user)
        })
    }
}

compare_by_address!(Loader, Module, Package);
