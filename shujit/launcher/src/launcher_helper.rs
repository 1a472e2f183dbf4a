//! Does what the command line asks in a booted VM, through the JDK's own `LauncherHelper` as `java` does.

use jvm_jdk::platform_string;
use jvm_runtime::exceptions::NO_SUCH_METHOD;
use jvm_runtime::known::{STRING, VERSION_PROPERTIES};
use jvm_runtime::{Class, KnownClass, KnownField, KnownMethod, Method, Result, Thread, Value, vm};

use crate::options::{Action, Options, Program, Stream};

static HELPER: KnownClass = KnownClass::new("sun/launcher/LauncherHelper");
static LOAD_MAIN: KnownMethod =
    KnownMethod::new(&HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static SHOW_SETTINGS: KnownMethod = KnownMethod::new(&HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
static LIST_MODULES: KnownMethod = KnownMethod::new(&HELPER, "listModules", "()V");
static DESCRIBE_MODULE: KnownMethod = KnownMethod::new(&HELPER, "describeModule", "(Ljava/lang/String;)V");
/// Whether the `main` that the helper chose takes no arguments: a flag on JDK 25, a bit of `mainType` on 21.
static HAS_NO_ARGUMENTS: KnownField = KnownField::new(&HELPER, "noArgMain");
static MAIN_TYPE: KnownField = KnownField::new(&HELPER, "mainType");
const MAIN_WITHOUT_ARGUMENTS: i32 = 2;

static PRINT_VERSION: KnownMethod = KnownMethod::new(&VERSION_PROPERTIES, "print", "(Z)V");
static LAUNCHER_NAME: KnownField = KnownField::new(&VERSION_PROPERTIES, "launcher_name");
static RUNTIME_VERSION: KnownField = KnownField::new(&VERSION_PROPERTIES, "java_runtime_version");

/// Performs `options.action`, and gives the exit status.
pub fn perform(thread: &mut Thread, options: &Options) -> Result<i32> {
    if let Some(flag) = &options.show_settings {
        show_settings(thread, flag, options)?;
    }
    let version_stream = if let Action::Version(stream) = options.action { Some(stream) } else { options.show_version };
    if let Some(stream) = version_stream {
        PRINT_VERSION.call(thread, &[(stream == Stream::Stderr).into()])?;
    }
    match &options.action {
        Action::Run(program) => run(thread, program, options)?,
        Action::FullVersion(stream) => print_full_version(thread, *stream),
        Action::ListModules => drop(LIST_MODULES.call(thread, &[])?),
        Action::DescribeModule(name) => {
            let name = platform_string(thread, name)?;
            DESCRIBE_MODULE.call(thread, &[name.into()])?;
        }
        Action::Nothing => {
            Stream::Stderr.print(&crate::help::usage());
            return Ok(1);
        }
        Action::Version(_) | Action::ValidateModules | Action::Help(_) | Action::ExtraHelp(_) | Action::ApiJar => {}
    }
    Ok(0)
}

fn show_settings(thread: &mut Thread, flag: &str, options: &Options) -> Result<()> {
    let (flag, memory) = (thread.new_string(flag)?, &options.memory);
    let [initial, max, stack] =
        [memory.initial_heap, memory.max_heap, memory.thread_stack].map(|size| Value::Long(size.unwrap_or(0) as i64));
    SHOW_SETTINGS.call(thread, &[true.into(), flag.into(), initial, max, stack]).map(drop)
}

fn print_full_version(thread: &Thread, stream: Stream) {
    let [name, version] = [&LAUNCHER_NAME, &RUNTIME_VERSION].map(|field| {
        thread.get_static(field.field()).reference().map(|text| text.obj(thread).to_text()).unwrap_or_default()
    });
    stream.print(&match stream {
        Stream::Stdout => format!("{name} {version}\n"),
        Stream::Stderr => format!("{name} full version \"{version}\"\n"),
    });
}

fn run(thread: &mut Thread, program: &Program, options: &Options) -> Result<()> {
    let target = platform_string(thread, program.target(vm().config.java_release.into()))?;
    let mirror = LOAD_MAIN.call(thread, &[true.into(), program.launch_mode().into(), target.into()])?.reference();
    let class = thread.non_null(mirror)?.obj(thread).as_class();
    if options.dry_run {
        return Ok(());
    }
    let main = main_method(thread, class)?;
    thread.initialize(class)?;
    let mut arguments = Vec::new();
    if !main.is_static() {
        arguments.push(thread.construct(class, "()V", &[])?.into());
    }
    if main.argument_types().len() > arguments.len() {
        let decode = |thread: &mut Thread, word: &_| platform_string(thread, word).map(Some);
        let words = options.arguments.iter().map(|word| word.as_os_str());
        arguments.push(thread.new_object_array(STRING.loaded(), words, decode)?.into());
    }
    if main.is_static() { thread.call(main, &arguments) } else { thread.call_virtual(main, &arguments) }.map(drop)
}

fn main_method(thread: &mut Thread, class: &'static Class) -> Result<&'static Method> {
    let read = |field: &KnownField| field.if_present().map_or(0, |field| thread.get_static(field).int());
    let has_no_arguments = read(&HAS_NO_ARGUMENTS) != 0 || read(&MAIN_TYPE) & MAIN_WITHOUT_ARGUMENTS != 0;
    let descriptor: &[u8] = if has_no_arguments { b"()V" } else { b"([Ljava/lang/String;)V" };
    let main = class.find_method(b"main", descriptor);
    main.ok_or_else(|| thread.throw(&NO_SUCH_METHOD, Method::describe(class, b"main", descriptor)))
}
