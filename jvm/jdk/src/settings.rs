//! What this process was started with. None of it is the program's state, so a restored VM takes it afresh.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::OnceLock;

use jvm_cache::Cache;
use jvm_home::JdkHome;

use crate::bridge::Builtins;

/// The settings that the class library acts on.
pub struct Settings {
    /// The JDK whose library runs.
    pub home: JdkHome,
    /// System properties, which override the VM's own.
    pub properties: Vec<(OsString, OsString)>,
    /// What `RuntimeMXBean.getInputArguments` reports.
    pub input_arguments: Vec<OsString>,
    /// Jars and folders that the boot loader searches for classes outside its modules.
    pub boot_class_path: Vec<PathBuf>,
    /// By module, jars and folders that are searched before it.
    pub module_patches: Vec<(OsString, Vec<PathBuf>)>,
    /// Where `assert` is on.
    pub assertions: Assertions,
    /// Whether the JDK's own classes are verified too.
    pub verifies_library: bool,
    /// Whether each class that is defined gets a line on standard output.
    pub logs_classes: bool,
    /// Whether the signals that end a process, and SIGQUIT, are left alone.
    pub reduces_signals: bool,
    /// The number of processors to report, rather than the true one.
    pub processor_count: Option<NonZeroU32>,
    /// Whether `System.gc` does nothing.
    pub ignores_explicit_gc: bool,
    /// Whether a `NullPointerException` goes without its helpful message.
    pub plain_null_messages: bool,
    /// Whether the library does all its own work, where the VM has a quicker way.
    pub disables_intrinsics: bool,
    /// The native methods that plug-ins bring for built-in classes. Each is bound on its first call.
    pub added_builtins: Builtins,
    /// Where boot images and packs are kept; `None` to use none.
    pub cache: Option<Cache>,
    /// Runs just before the process ends.
    pub at_exit: Box<dyn Fn() + Send + Sync>,
}

/// `-ea`, `-da`, `-esa` and `-dsa`, in the shape of `java.lang.AssertionStatusDirectives`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    /// The default for classes outside the boot loader.
    pub user: bool,
    /// The default for the boot loader's classes.
    pub system: bool,
    /// Dotted class names in command-line order; the last for a name wins.
    pub classes: Vec<(String, bool)>,
    /// Dotted package names likewise, each with its subpackages. The unnamed package is `""`.
    pub packages: Vec<(String, bool)>,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

impl Settings {
    /// The value that the command line gives a property.
    pub(crate) fn property(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.properties.iter().rfind(|(given, _)| given == name.as_ref()).map(|(_, value)| value.as_os_str())
    }

    pub(crate) fn install(self) {
        assert!(SETTINGS.set(self).is_ok(), "a process has one VM");
    }
}

/// The running VM's settings.
pub fn settings() -> &'static Settings {
    SETTINGS.get().expect("the process has been set up")
}
