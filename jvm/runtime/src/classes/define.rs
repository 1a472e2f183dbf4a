//! Deriving a class from its bytes (JVMS 5.3.5).

use std::sync::atomic::Ordering::Relaxed;

use jvm_classfile::{ClassFile, FormatError, access, attribute, check_format, descriptor, mutf8, version};

use super::build::Blueprint;
use super::source::ClassSource;
use super::virtuals;
use crate::exceptions::{
    CLASS_CIRCULARITY, CLASS_FORMAT, ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, LINKAGE, NO_CLASS_DEFINITION, SECURITY,
    UNSUPPORTED_CLASS_VERSION,
};
use crate::meta::{Class, Loader, LoaderRole, Package, globals};
use crate::object::{Local, Result, Thrown};
use crate::resolve::class_denial;
use crate::threads::Thread;
use crate::vm::vm;

/// A class file's major version is its release number plus this.
const VERSION_OFFSET: u16 = 44;
/// From Java 12 on, the minor version is 0 or says that the class needs preview features.
const FIRST_WITH_PREVIEW: u16 = 56;
const PREVIEW_MINOR: u16 = u16::MAX;
/// The largest class file whose metadata is sure to fit.
pub const MAX_CLASS_BYTES: usize = 32 << 20;
/// Metadata that stays free for linking the classes that exist.
const METADATA_RESERVE: usize = 32 << 20;
/// Its subclasses are the library's generated accessors.
const MAGIC_ACCESSOR: &[u8] = b"jdk/internal/reflect/MagicAccessorImpl";

/// What is special about a hidden class.
#[derive(Clone, Copy)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<&'static Class>,
    /// Whether it lives as long as its loader, rather than only while it is reachable.
    pub is_strong: bool,
}

/// A class to define. The caller keeps the loader's object rooted.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    /// The class file.
    pub source: &'a ClassSource<'a>,
    /// The defining loader.
    pub loader: &'static Loader,
    /// The name that the file must have, or that a hidden class takes instead of its own.
    pub name: Option<&'a [u8]>,
    /// Whether it comes from the JDK or the VM, and so is neither checked nor verified.
    pub is_trusted: bool,
    /// Set for a hidden class.
    pub hidden: Option<Hidden>,
    /// Its `ProtectionDomain`.
    pub protection_domain: Option<Local>,
}

fn version_refusal(name: &str, (major, minor): (u16, u16)) -> Option<String> {
    let newest = vm().config.java_release + VERSION_OFFSET;
    let version = format_args!("class file version {major}.{minor}");
    Some(if major < version::JAVA_1_1 {
        format!("{name} ({version}) was compiled with an invalid major version")
    } else if major > newest {
        format!(
            "{name} has been compiled by a more recent version of the Java Runtime ({version}), this version of the \
             Java Runtime only recognizes class file versions up to {newest}.0"
        )
    } else if major < FIRST_WITH_PREVIEW || minor == 0 {
        return None;
    } else if minor != PREVIEW_MINOR {
        format!("{name} ({version}) was compiled with an invalid non-zero minor version")
    } else if major != newest {
        format!(
            "{name} ({version}) was compiled with preview features that are unsupported. This version of the Java \
             Runtime only recognizes preview features for class file version {newest}.{PREVIEW_MINOR}"
        )
    } else if !vm().config.allows_preview {
        format!("Preview features are not enabled for {name} ({version}). Try running with '--enable-preview'")
    } else {
        return None;
    })
}

/// Whether a sealed `supertype` lets the class in `file` extend it.
fn permits(supertype: &Class, file: &ClassFile<'_>, loader: &Loader, package: &Package) -> bool {
    let permitted = supertype.attribute(b"PermittedSubclasses").filter(|_| supertype.version.0 >= version::JAVA_17);
    permitted.is_none_or(|permitted| {
        supertype.module() == package.module.get().unwrap_or(loader.unnamed_module)
            && (file.access & access::PUBLIC != 0 || supertype.package == package)
            && attribute::indices(permitted).any(|index| supertype.pool().class_name(index) == file.name())
    })
}

impl Thread {
    /// Defines a class, and roots its mirror in the open scope. If the boot loader has defined that name
    /// meanwhile, gives that class; for any other loader it is an error.
    pub fn define_class(&mut self, definition: &Definition<'_>) -> Result<&'static Class> {
        let &Definition { loader, hidden, .. } = definition;
        let file = self.parse_class(definition)?;
        let name = definition.name.unwrap_or(file.name());
        let blueprint = self.guard_circularity(loader, name, |thread| thread.plan_class(definition, &file, name))?;
        // A class that loses only in `record_class` leaves its metadata behind, so that is for races.
        if let Some(earlier) = loader.find_loaded(name).filter(|_| hidden.is_none()) {
            return Err(self.throw_duplicate(loader, earlier));
        }
        self.make_room_for_class(definition)?;
        // Nothing may collect from here on, for nothing holds a new owner until the mirror does.
        let mirror = self.new_mirror()?;
        let owner = if hidden.is_some_and(|hidden| !hidden.is_strong) { globals().new_owner() } else { loader.owner };
        let class = blueprint.build(owner);
        if let Some(mirror) = mirror {
            self.bind_mirror(class, mirror.obj(self), definition.protection_domain);
        }
        if let Some(hidden) = hidden {
            hidden.nest_host.inspect(|host| owner.depend_on(host));
            class.status.nest_host.set(hidden.nest_host.unwrap_or(class));
        } else if let Some(earlier) = Some(self.record_class(loader, class)?).filter(|&recorded| recorded != class) {
            return Err(self.throw_duplicate(loader, earlier));
        }
        owner.adopt(class);
        class.package.has_classes.store(true, Relaxed);
        globals().classes_loaded.fetch_add(1, Relaxed);
        globals().classes_packed.fetch_add(class.file.is_packed.into(), Relaxed);
        Ok(class)
    }

    /// Refuses a class file of more than [`MAX_CLASS_BYTES`].
    pub fn throw_class_too_large(&mut self, name: &str) -> Thrown {
        self.throw(&CLASS_FORMAT, format_args!("Class file {name} is larger than {} MB", MAX_CLASS_BYTES >> 20))
    }

    fn throw_duplicate(&mut self, loader: &Loader, earlier: &Class) -> Thrown {
        let (who, sort, place) = (self.describe_loader(loader), earlier.sort(), self.describe_place(earlier));
        self.throw(
            &LINKAGE,
            format_args!("loader {who} attempted duplicate {sort} definition for {earlier}. ({place})"),
        )
    }

    fn parse_class<'a>(&mut self, definition: &Definition<'a>) -> Result<ClassFile<'a>> {
        let expected = definition.name.map_or("<Unknown>".into(), mutf8::to_string);
        let malformed =
            |thread: &mut Thread, error: FormatError| thread.throw(&CLASS_FORMAT, error.in_class(&expected));
        if definition.source.length() > MAX_CLASS_BYTES {
            return Err(self.throw_class_too_large(&expected));
        } else if !definition.is_trusted {
            let version = definition.source.version().map_err(|error| malformed(self, error))?;
            if let Some(refusal) = version_refusal(&expected, version) {
                return Err(self.throw(&UNSUPPORTED_CLASS_VERSION, refusal));
            }
        }
        let file = definition.source.parse().map_err(|error| malformed(self, error))?;
        if file.major >= version::JAVA_9 && file.access & access::MODULE != 0 {
            return Err(self.throw(
                &NO_CLASS_DEFINITION,
                format_args!("{expected} is not a class because access_flag ACC_MODULE is set"),
            ));
        }
        if !definition.is_trusted && definition.source.packed().is_none() {
            check_format(&file).map_err(|error| self.throw(&CLASS_FORMAT, error))?;
        }
        if definition.hidden.is_none() && definition.name.is_some_and(|name| name != file.name()) {
            let found = mutf8::to_string(file.name());
            return Err(self.throw(&NO_CLASS_DEFINITION, format_args!("{expected} (wrong name: {found})")));
        }
        if file.name().starts_with(b"java/") && !definition.loader.is_privileged() && !definition.is_trusted {
            let package = descriptor::dotted(descriptor::package_name(file.name()));
            return Err(self.throw(&SECURITY, format_args!("Prohibited package name: {package}")));
        }
        Ok(file)
    }

    fn guard_circularity<R>(
        &mut self,
        loader: &'static Loader,
        name: &[u8],
        load_supertypes: impl FnOnce(&mut Thread) -> Result<R>,
    ) -> Result<R> {
        self.check_stack()?;
        if self.defining.borrow().iter().any(|(definer, pending)| *definer == loader && pending == name) {
            return Err(self.throw(&CLASS_CIRCULARITY, mutf8::to_string(name)));
        }
        self.defining.borrow_mut().push((loader, name.to_vec()));
        let result = load_supertypes(self);
        self.defining.borrow_mut().pop();
        result
    }

    /// Loads the supertypes, and checks that the class may extend them.
    fn plan_class<'a>(
        &mut self,
        definition: &Definition<'a>,
        file: &'a ClassFile<'a>,
        name: &'a [u8],
    ) -> Result<Blueprint<'a>> {
        let loader = definition.loader;
        let names = file.interfaces.iter().map(|&index| file.pool().class_name(index));
        if definition.hidden.is_none() && names.clone().chain(file.super_name()).any(|supertype| supertype == name) {
            return Err(self.throw(&CLASS_CIRCULARITY, mutf8::to_string(name)));
        }
        let interfaces = names.map(|name| self.require_class(loader, name)).collect::<Result<Vec<&'static Class>>>()?;
        let superclass = file.super_name().map(|name| self.require_class(loader, name)).transpose()?;
        let package = loader.package(descriptor::package_name(name));
        let skips_access_checks = superclass.is_some_and(|class| class.skips_access_checks)
            || (name == MAGIC_ACCESSOR && loader.role == LoaderRole::Boot);
        let dotted = || descriptor::dotted(name);

        for (supertype, as_interface) in
            superclass.iter().map(|&class| (class, false)).chain(interfaces.iter().map(|&class| (class, true)))
        {
            if let Some(refusal) =
                self.supertype_refusal(supertype, as_interface, permits(supertype, file, loader, package))
            {
                return Err(self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("class {} {refusal}", dotted())));
            }
            if let Some(denial) = class_denial(loader, package, supertype).filter(|_| !skips_access_checks) {
                let relation = if as_interface { "superinterface" } else { "superclass" };
                let message = format_args!("class {} cannot access its {relation} {supertype}{denial}", dotted());
                return Err(self.throw(&ILLEGAL_ACCESS, message));
            }
        }
        let virtuals = virtuals::plan(file, superclass, package).map_err(|method| {
            let (name, signature) = (mutf8::to_string(method.name()), mutf8::to_string(method.descriptor()));
            let message =
                format_args!("class {} overrides final method {}.{name}{signature}", dotted(), method.class());
            self.throw(&INCOMPATIBLE_CLASS_CHANGE, message)
        })?;
        let (is_hidden, is_trusted) = (definition.hidden.is_some(), definition.is_trusted || skips_access_checks);
        Ok(Blueprint {
            source: definition.source,
            file,
            name,
            loader,
            package,
            superclass,
            interfaces,
            virtuals,
            is_hidden,
            is_trusted,
            skips_access_checks,
        })
    }

    /// Why a class cannot have `supertype` as an interface, or else as its superclass.
    fn supertype_refusal(&self, supertype: &Class, as_interface: bool, is_permitted: bool) -> Option<String> {
        Some(match (as_interface, supertype.is_interface()) {
            (false, true) => format!("has interface {supertype} as super class"),
            (true, false) => {
                let place = self.describe_place(supertype);
                format!("can not implement {supertype}, because it is not an interface ({place})")
            }
            _ if supertype.is_final() => format!("cannot inherit from final class {supertype}"),
            _ if is_permitted => return None,
            (false, _) => format!("cannot inherit from sealed class {supertype}"),
            (true, _) => format!("cannot implement sealed interface {supertype}"),
        })
    }

    fn make_room_for_class(&mut self, definition: &Definition<'_>) -> Result<()> {
        /// Metadata takes at most this many times the class file's size.
        const EXPANSION: usize = 16;
        if !definition.loader.owner.is_permanent() || definition.hidden.is_some() {
            self.collect_if_metadata_grew();
        }
        let reserve = if definition.is_trusted { METADATA_RESERVE / 2 } else { METADATA_RESERVE };
        self.make_metadata_room(reserve + EXPANSION * definition.source.length(), definition.is_trusted)
    }
}
