//! What an image holds beyond a boot, because most programs go on to need it.

use jvm_runtime::known::{CLASS, OBJECT};
use jvm_runtime::{KnownClass, KnownField, KnownMethod, Loader, Result, Thread, Value};

/// Their initialisers depend on nothing that a program could change first: no property of its own, time zone, file
/// or random seed. A JDK may lack some.
const INITIALIZED: [&str; 12] = [
    "java/lang/invoke/MethodHandles$Lookup",
    // The first `VarHandle`.
    "java/util/concurrent/atomic/AtomicReference",
    // Its `EnumMap` makes the first reflective call, which from JDK 21 on spins method handles.
    "java/util/stream/StreamOpFlag",
    "java/util/stream/Collectors",
    "java/util/Spliterators",
    "java/util/regex/Pattern",
    "java/util/Formatter",
    // The tables of all locales. Launching has always fixed the default one before `main`.
    "sun/util/cldr/CLDRBaseLocaleDataMetaInfo",
    "sun/util/resources/cldr/provider/CLDRBaseLocaleDataMetaInfo",
    "java/util/jar/Attributes$Name",
    "java/util/zip/ZipUtils",
    "java/util/concurrent/TimeUnit",
];

/// What launching a main class and printing a line take. With these, a small program needs no pack.
const LOADED: [&str; 26] = [
    "java/lang/Class$Atomic",
    "java/lang/Class$ReflectionData",
    "java/lang/NamedPackage",
    "java/lang/PublicMethods$Key",
    "java/lang/PublicMethods$MethodList",
    "java/lang/RuntimePermission",
    "java/lang/Shutdown",
    "java/lang/Shutdown$Lock",
    "java/lang/StringCoding",
    "java/lang/Void",
    "java/nio/HeapCharBuffer",
    "java/nio/charset/CoderResult",
    "java/security/AllPermission",
    "java/security/BasicPermissionCollection",
    "java/security/Permissions",
    "java/security/SecureClassLoader$1",
    "java/security/SecureClassLoader$CodeSourceKey",
    "java/security/SecureClassLoader$DebugHolder",
    "java/security/UnresolvedPermission",
    "jdk/internal/misc/Blocker",
    "jdk/internal/misc/MainMethodFinder",
    "jdk/internal/misc/MethodFinder",
    "sun/launcher/LauncherHelper",
    "sun/net/util/URLUtil",
    "sun/security/util/Debug",
    "sun/security/util/LazyCodeSourcePermissionCollection",
];

static CONSTRUCTOR: KnownClass = KnownClass::new("java/lang/reflect/Constructor");
static GET_CONSTRUCTOR: KnownMethod =
    KnownMethod::new(&CLASS, "getConstructor", "([Ljava/lang/Class;)Ljava/lang/reflect/Constructor;");
static NEW_INSTANCE: KnownMethod =
    KnownMethod::new(&CONSTRUCTOR, "newInstance", "([Ljava/lang/Object;)Ljava/lang/Object;");

static REFLECTION: KnownClass = KnownClass::new("jdk/internal/reflect/ReflectionFactory");
/// What says that reflection has read its properties, in JDK 17 and later.
static REFLECTION_SETTINGS: [KnownField; 2] =
    [KnownField::new(&REFLECTION, "initted"), KnownField::new(&REFLECTION, "config")];

/// Does that work in a VM that has just booted.
pub fn warm_up(thread: &mut Thread) -> Result<()> {
    // Reflection reads its properties at the first call, so a program can still set them.
    let settings = REFLECTION_SETTINGS.iter().find_map(KnownField::if_present).expect("reflection has settings");
    let as_booted = thread.get_static(settings);
    take_first_steps(thread)?;
    thread.put_static(settings, as_booted);
    Ok(())
}

fn take_first_steps(thread: &mut Thread) -> Result<()> {
    for name in LOADED {
        thread.find_class(Loader::boot(), name.as_bytes())?;
    }
    for name in INITIALIZED {
        thread.find_class(Loader::boot(), name.as_bytes())?.map(|class| thread.initialize(class)).transpose()?;
    }
    // As a service loader makes its providers.
    let constructor = GET_CONSTRUCTOR.call(thread, &[OBJECT.loaded().mirror().into(), Value::NULL])?;
    NEW_INSTANCE.call(thread, &[constructor, Value::NULL]).map(drop)
}
