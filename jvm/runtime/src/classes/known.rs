//! Classes and members of the boot library that Rust names. Each is looked up on first use.

use crate::meta::{Class, Field, Link, Loader, Method};
use crate::object::{FieldLocation, Obj, Result, Value};
use crate::threads::Thread;

/// A class of the boot loader.
pub struct KnownClass {
    name: &'static str,
    found: Link<Class>,
}

impl KnownClass {
    /// The class with this name, with slashes.
    pub const fn new(name: &'static str) -> Self {
        Self { name, found: Link::empty() }
    }

    /// Its name, with slashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The class, if it has been loaded.
    #[inline]
    pub fn if_loaded(&self) -> Option<&'static Class> {
        self.found.get().or_else(|| self.find())
    }

    #[cold]
    fn find(&self) -> Option<&'static Class> {
        Loader::boot().find_loaded(self.name.as_bytes()).map(|class| self.found.set_once(class))
    }

    /// The class, which is known to be loaded: it is a core class, or there is an instance.
    #[inline]
    pub fn loaded(&self) -> &'static Class {
        self.if_loaded().unwrap_or_else(|| panic!("{} is not loaded", self.name))
    }

    /// Loads the class.
    #[inline]
    pub fn get(&self, thread: &mut Thread) -> Result<&'static Class> {
        self.if_loaded().map_or_else(|| thread.require_class(Loader::boot(), self.name.as_bytes()), Ok)
    }

    /// Loads and initialises the class.
    pub fn initialized(&self, thread: &mut Thread) -> Result<&'static Class> {
        let class = self.get(thread)?;
        thread.initialize(class).map(|()| class)
    }

    /// `instanceof`, loading nothing.
    #[inline]
    pub fn has_instance(&self, object: Obj<'_>) -> bool {
        self.if_loaded().is_some_and(|class| object.is_instance_of(class))
    }
}

/// A field that a [`KnownClass`] declares, or that the VM injects into it.
pub struct KnownField {
    class: &'static KnownClass,
    name: &'static str,
    found: Link<Field>,
}

impl KnownField {
    /// The field with this name.
    pub const fn new(class: &'static KnownClass, name: &'static str) -> Self {
        Self { class, name, found: Link::empty() }
    }

    /// The field, if this JDK has it. Its class must be loaded.
    #[inline]
    pub fn if_present(&self) -> Option<&'static Field> {
        self.found.get().or_else(|| self.find())
    }

    #[cold]
    fn find(&self) -> Option<&'static Field> {
        self.class.loaded().field_named(self.name.as_bytes()).map(|field| self.found.set_once(field))
    }

    /// The field. Its class must be loaded.
    #[inline]
    pub fn field(&self) -> &'static Field {
        self.if_present().unwrap_or_else(|| panic!("{} has no field {}", self.class.name, self.name))
    }
}

impl FieldLocation for KnownField {
    #[inline]
    fn field(&self) -> &Field {
        KnownField::field(self)
    }
}

/// A method that a [`KnownClass`] declares.
pub struct KnownMethod {
    class: &'static KnownClass,
    name: &'static str,
    descriptor: &'static str,
    found: Link<Method>,
}

impl KnownMethod {
    /// The method with this name and descriptor.
    pub const fn new(class: &'static KnownClass, name: &'static str, descriptor: &'static str) -> Self {
        Self { class, name, descriptor, found: Link::empty() }
    }

    /// Loads its class and finds the method.
    #[inline]
    pub fn get(&self, thread: &mut Thread) -> Result<&'static Method> {
        self.found.get().map_or_else(|| self.find(thread), Ok)
    }

    #[cold]
    fn find(&self, thread: &mut Thread) -> Result<&'static Method> {
        let method = self.class.get(thread)?.declared_method(self.name.as_bytes(), self.descriptor.as_bytes());
        let method = method.unwrap_or_else(|| panic!("{} has no {}{}", self.class.name, self.name, self.descriptor));
        Ok(self.found.set_once(method))
    }

    /// Calls it, virtually unless it is static.
    pub fn call(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        let method = self.get(thread)?;
        if method.is_static() { thread.call(method, arguments) } else { thread.call_virtual(method, arguments) }
    }
}

macro_rules! known {
    ($($class:ident $name:literal { $($field:ident $field_name:literal),* })*) => {$(
        #[doc = concat!("`", $name, "`.")]
        pub static $class: KnownClass = KnownClass::new($name);
        $(
            #[doc = concat!("`", $name, ".", $field_name, "`.")]
            pub static $field: KnownField = KnownField::new(&$class, $field_name);
        )*
    )*};
}

known! {
    OBJECT "java/lang/Object" {}
    CLONEABLE "java/lang/Cloneable" {}
    SERIALIZABLE "java/io/Serializable" {}
    CLASS "java/lang/Class" { CLASS_ADDRESS "vmClass", CLASS_OWNER "vmOwner", CLASS_MODIFIERS "modifiers" }
    STRING "java/lang/String" { STRING_VALUE "value", STRING_CODER "coder" }
    CLASS_LOADER "java/lang/ClassLoader" { LOADER_ADDRESS "vmLoader", LOADER_OWNER "vmOwner", LOADER_NAME "nameAndId" }
    MODULE "java/lang/Module" { MODULE_ADDRESS "vmModule" }
    REFERENCE "java/lang/ref/Reference" {
        REFERENT "referent", REFERENCE_NEXT "next", REFERENCE_DISCOVERED "discovered"
    }
    SOFT_REFERENCE "java/lang/ref/SoftReference" { SOFT_TIMESTAMP "timestamp" }
    THROWABLE "java/lang/Throwable" {
        THROWABLE_MESSAGE "detailMessage", THROWABLE_CAUSE "cause", THROWABLE_BACKTRACE "backtrace",
        THROWABLE_DEPTH "depth"
    }
    THREAD "java/lang/Thread" { THREAD_NAME "name" }
    CONTINUATION "jdk/internal/vm/Continuation" { CONTINUATION_RECORD "vmRecord", CONTINUATION_OWNER "vmOwner", CONTINUATION_FRAMES "vmFrames" }
    METHOD_HANDLE "java/lang/invoke/MethodHandle" { HANDLE_FORM "form" }
    LAMBDA_FORM "java/lang/invoke/LambdaForm" { FORM_ENTRY "vmentry" }
    MEMBER_NAME "java/lang/invoke/MemberName" { MEMBER_TARGET "vmTarget" }
    HANDLE_NATIVES "java/lang/invoke/MethodHandleNatives" {}
    METHOD "java/lang/reflect/Method" {}
    METHOD_ACCESSOR "jdk/internal/reflect/MethodAccessorImpl" {}
    FINALIZER "java/lang/ref/Finalizer" {}
    TRACE_ELEMENT "java/lang/StackTraceElement" {}
    VERSION_PROPERTIES "java/lang/VersionProps" {}
    BUILTIN_LOADER "jdk/internal/loader/BuiltinClassLoader" {}
    URL_CLASS_PATH "jdk/internal/loader/URLClassPath" {}
}

/// The fields that the VM adds to classes of the boot loader: class, name and descriptor.
pub(super) const INJECTED: [(&str, &str, &str); 13] = [
    ("java/lang/Class", "vmClass", "I"),
    ("java/lang/Class", "vmOwner", "I"),
    // JDK 25 declares these three itself.
    ("java/lang/Class", "modifiers", "C"),
    ("java/lang/Class", "protectionDomain", "Ljava/security/ProtectionDomain;"),
    ("java/lang/Class", "signers", "[Ljava/lang/Object;"),
    ("java/lang/ClassLoader", "vmLoader", "I"),
    ("java/lang/ClassLoader", "vmOwner", "I"),
    ("java/lang/Module", "vmModule", "I"),
    // The address of the method or field that a resolved `MemberName` stands for.
    ("java/lang/invoke/MemberName", "vmTarget", "I"),
    // The address of the method of a frame that a `StackWalker` has seen.
    ("java/lang/StackFrameInfo", "vmMethod", "I"),
    ("jdk/internal/vm/Continuation", "vmRecord", "J"),
    ("jdk/internal/vm/Continuation", "vmFrames", "J"),
    ("jdk/internal/vm/Continuation", "vmOwner", "I"),
];
