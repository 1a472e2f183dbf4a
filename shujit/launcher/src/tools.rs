//! The JDK's tools that are Java programs. Each is `java` with a fixed main class.

use std::ffi::OsStr;

/// A program in a JDK's `bin`.
#[derive(Debug)]
pub struct Tool {
    /// The name of its file.
    pub name: &'static str,
    /// `module/class`.
    pub main: &'static str,
    /// The VM options that it always has.
    pub flags: &'static [&'static str],
    /// Whether the launcher expands its `@files`. The other tools do that themselves, or take none.
    pub has_files_expanded: bool,
}

/// For tools that load plug-ins, which may use any module.
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];

const TOOLS: &[Tool] = &[
    Tool::new("jar", "jdk.jartool/sun.tools.jar.Main"),
    Tool::new("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    Tool::new("javac", "jdk.compiler/com.sun.tools.javac.Main").with(ALL_MODULES),
    Tool::new("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main").with(ALL_MODULES),
    Tool::new("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    Tool::new("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main"),
    Tool::new("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    Tool::new("jimage", "jdk.jlink/jdk.tools.jimage.Main").expanding_files(),
    Tool::new("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main").with(ALL_MODULES).expanding_files(),
    Tool::new("jmod", "jdk.jlink/jdk.tools.jmod.Main").expanding_files(),
    Tool::new("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main"),
    Tool::new("jpackage", "jdk.jpackage/jdk.jpackage.main.Main"),
    Tool::new("jrunscript", "java.scripting/com.sun.tools.script.shell.Main").with(ALL_MODULES),
    Tool::new("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"),
    Tool::new("keytool", "java.base/sun.security.tools.keytool.Main"),
    Tool::new("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"),
    Tool::new("serialver", "jdk.compiler/sun.tools.serialver.SerialVer"),
];

impl Tool {
    const fn new(name: &'static str, main: &'static str) -> Self {
        Self { name, main, flags: &[], has_files_expanded: false }
    }

    const fn with(self, flags: &'static [&'static str]) -> Self {
        Self { flags, ..self }
    }

    const fn expanding_files(self) -> Self {
        Self { has_files_expanded: true, ..self }
    }

    /// The tool whose file has that name. Those that inspect HotSpot or need its debugger are not ours to run.
    pub fn named(name: &OsStr) -> Option<&'static Tool> {
        TOOLS.iter().find(|tool| name == tool.name)
    }
}
