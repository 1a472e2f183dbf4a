//! Stack traces, and the messages of `NullPointerException`s.

use jvm_classfile::{attribute, null_pointer_message};
use jvm_runtime::known::{CLASS_LOADER, MODULE, THROWABLE_BACKTRACE, TRACE_ELEMENT};
use jvm_runtime::{Backtrace, KnownClass, KnownField, Local, Method, Module, Obj, Result, Thread};

use crate::reflect::class_name;
use crate::settings::settings;

static LINE: KnownField = KnownField::new(&TRACE_ELEMENT, "lineNumber");
static REFERENCES: [KnownField; 7] = [
    KnownField::new(&TRACE_ELEMENT, "declaringClassObject"),
    KnownField::new(&TRACE_ELEMENT, "declaringClass"),
    KnownField::new(&TRACE_ELEMENT, "methodName"),
    KnownField::new(&TRACE_ELEMENT, "fileName"),
    KnownField::new(&TRACE_ELEMENT, "moduleName"),
    KnownField::new(&TRACE_ELEMENT, "moduleVersion"),
    KnownField::new(&TRACE_ELEMENT, "classLoaderName"),
];
static LOADER_NAME: KnownField = KnownField::new(&CLASS_LOADER, "name");
static DESCRIPTOR: KnownClass = KnownClass::new("java/lang/module/ModuleDescriptor");
static VERSION: KnownClass = KnownClass::new("java/lang/module/ModuleDescriptor$Version");
static MODULE_DESCRIPTOR: KnownField = KnownField::new(&MODULE, "descriptor");
static DESCRIPTOR_VERSION: KnownField = KnownField::new(&DESCRIPTOR, "version");
static VERSION_TEXT: KnownField = KnownField::new(&VERSION, "version");

const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// The `String` of a module's version.
pub fn module_version<'t>(thread: &'t Thread, module: &Module) -> Option<Obj<'t>> {
    thread.load(module.object)?.get_ref(&MODULE_DESCRIPTOR)?.get_ref(&DESCRIPTOR_VERSION)?.get_ref(&VERSION_TEXT)
}

/// Fills in a `StackTraceElement`.
pub fn describe(thread: &mut Thread, element: Local, method: &'static Method, bci: usize) -> Result<()> {
    let (class, module) = (method.class(), method.class().module());
    let file = class.attribute(b"SourceFile").map(|body| class.pool().utf8(attribute::index(body)));
    let loader_name = thread.load(class.loader.object).and_then(|loader| loader.get_ref(&LOADER_NAME));
    let [version, loader_name] = [module_version(thread, module), loader_name].map(|text| Some(thread.root(text?)));
    let references = [
        Some(class.mirror()),
        Some(class_name(thread, class)?),
        Some(thread.intern_mutf8(method.name())?),
        file.map(|file| thread.intern_mutf8(file)).transpose()?,
        module.is_named().then(|| thread.intern_mutf8(module.name)).transpose()?,
        version,
        loader_name,
    ];
    let element = element.obj(thread);
    for (field, value) in REFERENCES.iter().zip(references) {
        element.set_ref(field, value.map(|value| value.obj(thread)));
    }
    let line = || method.declared_code()?.line_at(class.pool(), bci).map(i32::from);
    element.set(&LINE, if method.is_native() { NATIVE_LINE } else { line().unwrap_or(UNKNOWN_LINE) });
    Ok(())
}

/// A new `StackTraceElement[]` for these methods and positions in their declared code.
pub fn stack_trace_of(thread: &mut Thread, frames: &[(&'static Method, usize)]) -> Result<Local> {
    // The frames may be another thread's, which no longer keeps their classes loaded.
    for (method, _) in frames.iter().filter(|(method, _)| !method.class().owner.is_permanent()) {
        thread.root(method.class().mirror().obj(thread));
    }
    let class = TRACE_ELEMENT.initialized(thread)?;
    thread.new_object_array(class, frames, |thread, &(method, bci)| {
        let element = thread.new_instance(class)?;
        describe(thread, element, method, bci).map(|()| Some(element))
    })
}

pub fn fill_in(thread: &mut Thread, throwable: Local, _unused: i32) -> Result<Local> {
    thread.fill_backtrace(throwable).map(|()| throwable)
}

pub fn describe_throwable(thread: &mut Thread, elements: Local, throwable: Local) -> Result<()> {
    let backtrace = throwable.obj(thread).get_ref(&THROWABLE_BACKTRACE).map(|backtrace| thread.root(backtrace));
    describe_backtrace(thread, elements, backtrace, 0)
}

pub fn describe_backtrace(thread: &mut Thread, elements: Local, backtrace: Option<Local>, _depth: i32) -> Result<()> {
    let Some(backtrace) = backtrace else { return Ok(()) };
    let frames: Vec<_> = Backtrace::new(backtrace.obj(thread)).frames().collect();
    (0..).zip(frames).try_for_each(|(index, (method, bci))| {
        thread.scope(|thread| {
            let element = thread.get_element(elements, index)?.reference();
            let element = thread.non_null(element)?;
            describe(thread, element, method, bci)
        })
    })
}

/// Says what was null where the exception was thrown (JEP 358).
pub fn null_message(thread: &mut Thread, exception: Local) -> Result<Option<Local>> {
    let backtrace = Backtrace::of(exception.obj(thread))
        .filter(|backtrace| !backtrace.top_is_hidden() && !settings().plain_null_messages);
    let message = backtrace.and_then(|backtrace| backtrace.frames().next()).and_then(|(method, bci)| {
        null_pointer_message(method.pool(), method.declared_code()?, method.descriptor(), method.is_static(), bci)
    });
    message.map(|message| thread.new_string(&message)).transpose()
}
