//! Doing again, for a VM that was read from an image, the parts of booting that belong to one process.

use std::ffi::OsStr;

use jvm_runtime::known::{BUILTIN_LOADER, URL_CLASS_PATH};
use jvm_runtime::{KnownClass, KnownField, KnownMethod, Local, Result, Thread, Unstarted, Value};

use super::saved::Saved;
use crate::boot::key::shapes_boot;
use crate::boot::{properties, signals};
use crate::lang::{self, SYSTEM, platform_string};
use crate::settings::settings;

static RAW_PROPERTIES: KnownClass = KnownClass::new("jdk/internal/util/SystemProps$Raw");
static READ_PLATFORM: KnownMethod = KnownMethod::new(&RAW_PROPERTIES, "platformProperties", "()[Ljava/lang/String;");
static WORKING_FOLDER_INDEX: KnownField = KnownField::new(&RAW_PROPERTIES, "_user_dir_NDX");

static VM: KnownClass = KnownClass::new("jdk/internal/misc/VM");
static PROPERTY_MAPS: [KnownField; 2] = [KnownField::new(&SYSTEM, "props"), KnownField::new(&VM, "savedProps")];
static MAP: KnownClass = KnownClass::new("java/util/Map");
static PUT: KnownMethod = KnownMethod::new(&MAP, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");

static STATIC_PROPERTY: KnownClass = KnownClass::new("jdk/internal/util/StaticProperty");
static STATIC_WORKING_FOLDER: KnownField = KnownField::new(&STATIC_PROPERTY, "USER_DIR");
static FILE: KnownClass = KnownClass::new("java/io/File");
static FILE_SYSTEM: [KnownField; 2] = [KnownField::new(&FILE, "fs"), KnownField::new(&FILE, "FS")];
static UNIX_FILE_SYSTEM: KnownClass = KnownClass::new("java/io/UnixFileSystem");
static FILE_SYSTEM_WORKING_FOLDER: KnownField = KnownField::new(&UNIX_FILE_SYSTEM, "userDir");

static DESCRIPTOR: KnownClass = KnownClass::new("java/io/FileDescriptor");
static STANDARD_STREAMS: [KnownField; 3] =
    [KnownField::new(&DESCRIPTOR, "in"), KnownField::new(&DESCRIPTOR, "out"), KnownField::new(&DESCRIPTOR, "err")];
static APPENDS: KnownField = KnownField::new(&DESCRIPTOR, "append");
static ASK_APPENDS: KnownMethod = KnownMethod::new(&DESCRIPTOR, "getAppend", "(I)Z");

static LOADERS: KnownClass = KnownClass::new("jdk/internal/loader/ClassLoaders");
static APPLICATION_LOADER: KnownField = KnownField::new(&LOADERS, "APP_LOADER");
static SET_CLASS_PATH: KnownMethod =
    KnownMethod::new(&BUILTIN_LOADER, "setClassPath", "(Ljdk/internal/loader/URLClassPath;)V");

/// Makes the current thread the saved main thread, in a VM as `initPhase3` would have left it here.
///
/// Gives the library's own threads, which are alive and have yet to be started.
pub fn resume(thread: &mut Thread) -> Result<Vec<Unstarted>> {
    let saved = Saved::get().expect("the VM is restored");
    let held = |slot| Local::in_root(slot).expect("the image holds it");
    thread.resume_core_classes()?;
    lang::adopt_main_thread(thread, held(saved.main_thread), held(saved.main_group));
    saved.initializers.iter().try_for_each(|initializer| thread.call(initializer, &[]).map(drop))?;
    restore_working_folder(thread)?;
    let engine = properties::of_engine().map(|(name, value)| (OsStr::new(name), OsStr::new(value)));
    let given = settings().properties.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()));
    for (name, value) in engine
        .filter(|(name, _)| settings().property(name).is_none())
        .chain(given.filter(|(name, _)| !shapes_boot(name)))
    {
        let value = platform_string(thread, value)?;
        set_property(thread, name, value)?;
    }
    for (number, stream) in (0..).zip(&STANDARD_STREAMS) {
        let appends = ASK_APPENDS.call(thread, &[Value::Int(number)])?;
        thread.put_field(object_in(thread, stream), APPENDS.field(), appends)?;
    }
    restore_class_path(thread)?;
    signals::handle_shutdown_signals();
    Ok(saved.unstarted.iter().filter_map(|slot| thread.load(slot)).map(lang::enliven).collect())
}

fn object_in(thread: &Thread, field: &KnownField) -> Local {
    thread.get_static(field.field()).reference().expect("booting has set the field")
}

fn set_property(thread: &mut Thread, name: &OsStr, value: Local) -> Result<()> {
    let name = platform_string(thread, name)?;
    PROPERTY_MAPS
        .iter()
        .try_for_each(|map| PUT.call(thread, &[object_in(thread, map).into(), name.into(), value.into()]).map(drop))
}

/// Asking for the platform's properties also tells `libjava` the encoding of file names.
fn restore_working_folder(thread: &mut Thread) -> Result<()> {
    let platform = READ_PLATFORM.call(thread, &[])?.reference();
    if settings().property("user.dir").is_some() {
        return Ok(());
    }
    let platform = thread.non_null(platform)?;
    let folder = thread.get_element(platform, thread.get_static(WORKING_FOLDER_INDEX.field()).int())?;
    thread.put_static(STATIC_WORKING_FOLDER.field(), folder);
    if UNIX_FILE_SYSTEM.if_loaded().is_some() {
        let holder = FILE_SYSTEM.iter().find(|field| field.if_present().is_some()).expect("File has a file system");
        thread.put_field(object_in(thread, holder), FILE_SYSTEM_WORKING_FOLDER.field(), folder)?;
    }
    let folder = thread.non_null(folder.reference())?;
    set_property(thread, "user.dir".as_ref(), folder)
}

/// An empty class path means the working folder, unless the program is a module.
fn restore_class_path(thread: &mut Thread) -> Result<()> {
    let path = settings().property("java.class.path").filter(|path| !path.is_empty());
    let path = path.or(settings().property("jdk.module.main").is_none().then_some("".as_ref()));
    let path = path.map(|path| platform_string(thread, path)).transpose()?;
    let class_path =
        thread.construct(URL_CLASS_PATH.loaded(), "(Ljava/lang/String;Z)V", &[path.into(), false.into()])?;
    SET_CLASS_PATH.call(thread, &[object_in(thread, &APPLICATION_LOADER).into(), class_path.into()]).map(drop)
}
