//! Defining classes: the one way in, and the library's calls that lead to it.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvm_classfile::mutf8;
use jvm_runtime::exceptions::ILLEGAL_ARGUMENT;
use jvm_runtime::known::{CLASS, CLASS_LOADER};
use jvm_runtime::{
    Class, ClassSource, Definition, Hidden, KnownField, KnownMethod, Loader, LoaderRole, Local, Result, Thread,
    console, vm,
};

use super::names::IMAGE_SCHEME;
use super::packed;
use crate::bridge::slice_from_c;
use crate::settings::settings;

static ADD_CLASS: KnownMethod = KnownMethod::new(&CLASS_LOADER, "addClass", "(Ljava/lang/Class;)V");
static CLASS_DATA: KnownField = KnownField::new(&CLASS, "classData");

/// Who defines the classes that the library reads from files. The last does so through the VM's shortcut.
const FILE_READERS: [(&[u8], &[u8]); 4] = [
    (b"java/net/URLClassLoader", b"defineClass"),
    (b"jdk/internal/loader/BuiltinClassLoader", b"defineClass"),
    (b"jdk/internal/loader/Loader", b"defineClass"),
    (b"java/lang/ClassLoader", b"findLoadedClass0"),
];
/// How far up the stack such a reader is, at most.
const DEFINING_FRAMES: usize = 5;
const FILE_SCHEMES: [&str; 3] = ["file:", "jar:", IMAGE_SCHEME];

/// Where `-verbose:class` says that a class is from, if its loader does not.
pub const UNKNOWN_SOURCE: &str = "__JVM_DefineClass__";

// The flags of `MethodHandleNatives.Constants`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

/// Whether classes are logged as they are defined. A management bean can change it.
pub fn logs_classes() -> &'static AtomicBool {
    static IS_ON: OnceLock<AtomicBool> = OnceLock::new();
    IS_ON.get_or_init(|| settings().logs_classes.into())
}

/// Defines a class, and tells its `ClassLoader`. `source` is where `-verbose:class` says that it is from.
pub fn define(thread: &mut Thread, definition: &Definition<'_>, source: &dyn Display) -> Result<&'static Class> {
    let class = thread.define_class(definition)?;
    if logs_classes().load(Relaxed) {
        let uptime = vm().started.elapsed().as_secs_f64();
        console::say(format_args!("[{uptime:.3}s][info][class,load] {class} source: {source}"));
    }
    if let Some(loader) = Local::in_root(definition.loader.object).filter(|_| !class.is_hidden) {
        ADD_CLASS.call(thread, &[loader.into(), class.mirror().into()])?;
    }
    Ok(class)
}

/// Defines a class that a loader has read at the URL `source`.
pub fn define_from(
    thread: &mut Thread,
    loader: &'static Loader,
    name: Option<&[u8]>,
    file: &ClassSource<'_>,
    protection_domain: Option<Local>,
    source: &str,
) -> Result<&'static Class> {
    let is_trusted = is_trusted(loader, source);
    define(thread, &Definition { source: file, loader, name, is_trusted, hidden: None, protection_domain }, &source)
}

fn is_trusted(loader: &Loader, source: &str) -> bool {
    loader.role != LoaderRole::Custom && source.starts_with(IMAGE_SCHEME) && !settings().verifies_library
}

/// Whether the class being defined is a file's. One that a program has made may hold its input, which no cache may.
fn is_from_file(thread: &Thread, source: &str) -> bool {
    let callers = thread.activations().take(DEFINING_FRAMES).map(|at| at.method);
    let mut callers = callers.take_while(|method| method.class().loader.role == LoaderRole::Boot);
    FILE_SCHEMES.iter().any(|scheme| source.starts_with(scheme))
        && callers.any(|method| FILE_READERS.contains(&(method.class().name, method.name())))
}

exports! {
    fn JVM_DefineClassWithSource(
        thread,
        name: Option<&[u8]>,
        loader: Option<Local>,
        start: *const u8,
        length: i32,
        protection_domain: Option<Local>,
        source: Option<&[u8]>,
    ) -> &'static Class {
        // SAFETY: the library passes a buffer of its own.
        let bytes = unsafe { slice_from_c(start, length) };
        let loader = Loader::of(loader.map(|loader| loader.obj(thread)));
        let source = source.map_or(UNKNOWN_SOURCE.into(), mutf8::to_string);
        let is_file = is_from_file(thread, &source);
        let file = if is_file { packed::from_file(bytes.into(), is_trusted(loader, &source)) } else { bytes.into() };
        define_from(thread, loader, name, &file, protection_domain, &source)
    }

    fn JVM_LookupDefineClass(
        thread,
        lookup: &'static Class,
        name: Option<&[u8]>,
        start: *const u8,
        length: i32,
        protection_domain: Option<Local>,
        initializes: bool,
        flags: i32,
        class_data: Option<Local>,
    ) -> &'static Class {
        // SAFETY: the library passes a buffer of its own.
        let (bytes, loader) = (unsafe { slice_from_c(start, length) }, lookup.loader);
        let nest_host = (flags & NESTMATE != 0).then(|| thread.nest_host(lookup)).transpose()?;
        let hidden = (flags & HIDDEN != 0).then_some(Hidden { nest_host, is_strong: flags & STRONG != 0 });
        // Only the library has a lookup in its own classes, and what it spins there need not pass the verifier.
        let is_trusted = loader.role == LoaderRole::Boot && lookup.is_trusted;
        let definition = Definition { source: &bytes.into(), loader, name, is_trusted, hidden, protection_domain };
        let class = define(thread, &definition, lookup)?;
        if class.package != lookup.package && (hidden.is_none() || nest_host.is_some()) {
            return Err(thread.throw(&ILLEGAL_ARGUMENT, "Lookup class and defined class are in different packages"));
        }
        class.mirror().obj(thread).set_ref(&CLASS_DATA, class_data.map(|data| data.obj(thread)));
        if initializes { thread.initialize(class) } else { thread.link(class) }.map(|()| class)
    }
}
