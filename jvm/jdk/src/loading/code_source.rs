//! Defining classes for the library's loaders, with the `CodeSource` and `Package` that those would give them.
//!
//! The first class of each package from each source goes through the library's `defineClass`, which makes the
//! protection domain and checks seals and signers. Its verdict holds for the rest, which the VM defines alone.

use std::sync::{Mutex, OnceLock};

use jvm_classfile::descriptor;
use jvm_runtime::known::BUILTIN_LOADER;
use jvm_runtime::{Class, ClassSource, Global, KnownClass, KnownMethod, Loader, Local, Result, Thread, Value};
use rustc_hash::FxHashMap;

use super::define::define_from;
use super::names::with_dots;

/// `java.net.URL`.
pub static URL: KnownClass = KnownClass::new("java/net/URL");
static SECURE_LOADER: KnownClass = KnownClass::new("java/security/SecureClassLoader");
static CODE_SOURCE: KnownClass = KnownClass::new("java/security/CodeSource");
static MANIFEST: KnownClass = KnownClass::new("java/util/jar/Manifest");
static BYTE_STREAM: KnownClass = KnownClass::new("java/io/ByteArrayInputStream");

static URL_TO_STRING: KnownMethod = KnownMethod::new(&URL, "toString", "()Ljava/lang/String;");
static DEFINE_CLASS: KnownMethod = KnownMethod::new(
    &SECURE_LOADER,
    "defineClass",
    "(Ljava/lang/String;[BIILjava/security/CodeSource;)Ljava/lang/Class;",
);
static DEFINE_PACKAGE: KnownMethod = KnownMethod::new(
    &BUILTIN_LOADER,
    "defineOrCheckPackage",
    "(Ljava/lang/String;Ljava/util/jar/Manifest;Ljava/net/URL;)Ljava/lang/Package;",
);

/// A jar, folder or module whose classes are not signed.
pub struct CodeSource {
    url: Global,
    /// The text of its `URL`.
    pub location: String,
    manifest_text: Option<Vec<u8>>,
    manifest: OnceLock<Global>,
    /// By package, the class that the library has defined from here.
    first_classes: Mutex<FxHashMap<&'static [u8], &'static Class>>,
}

impl CodeSource {
    /// The source at `url`.
    pub fn new(thread: &mut Thread, url: Local, manifest_text: Option<Vec<u8>>) -> Result<Self> {
        let location = URL_TO_STRING.call(thread, &[url.into()])?.reference();
        let location = thread.non_null(location)?.obj(thread).to_text();
        let (manifest, first_classes) = Default::default();
        Ok(Self { url: Global::new(url.obj(thread), false), location, manifest_text, manifest, first_classes })
    }

    /// Defines a class that was read from here. `loader` is one of the library's, and is never unloaded.
    pub fn define(
        &self,
        thread: &mut Thread,
        loader: &'static Loader,
        name: &[u8],
        file: &ClassSource<'_>,
    ) -> Result<&'static Class> {
        let first = self.first_classes.lock().unwrap().get(descriptor::package_name(name)).copied();
        if let Some(first) = first {
            let domain = first.protection_domain(thread).map(|domain| thread.root(domain));
            return define_from(thread, loader, Some(name), file, domain, &self.location);
        }
        let class = self.define_first(thread, loader, name, &file.to_bytes())?;
        self.first_classes.lock().unwrap().insert(class.package.name, class);
        Ok(class)
    }

    fn define_first(&self, thread: &mut Thread, loader: &Loader, name: &[u8], bytes: &[u8]) -> Result<&'static Class> {
        let [object, url] = [loader.object, self.url.slot()].map(|root| Value::Ref(Local::in_root(root)));
        let package = descriptor::package_name(name);
        if !package.is_empty() && loader.package(package).module.get().is_none() {
            let (package, manifest) = (thread.new_string_of_mutf8(&with_dots(package))?, self.manifest(thread)?);
            DEFINE_PACKAGE.call(thread, &[object, package.into(), manifest.into(), url])?;
        }
        let class = CODE_SOURCE.get(thread)?;
        let source = thread.construct(class, "(Ljava/net/URL;[Ljava/security/CodeSigner;)V", &[url, Value::NULL])?;
        let (name, array) = (thread.new_string_of_mutf8(&with_dots(name))?, thread.new_array_of(bytes)?);
        let arguments = [object, name.into(), array.into(), 0.into(), (bytes.len() as i32).into(), source.into()];
        let mirror = DEFINE_CLASS.call(thread, &arguments)?.reference();
        Ok(thread.non_null(mirror)?.obj(thread).as_class())
    }

    fn manifest(&self, thread: &mut Thread) -> Result<Option<Local>> {
        if let (Some(text), None) = (&self.manifest_text, self.manifest.get()) {
            let (class, text) = (BYTE_STREAM.get(thread)?, thread.new_array_of(text)?);
            let (stream, class) = (thread.construct(class, "([B)V", &[text.into()])?, MANIFEST.get(thread)?);
            let manifest = thread.construct(class, "(Ljava/io/InputStream;)V", &[stream.into()])?;
            self.manifest.get_or_init(|| Global::new(manifest.obj(thread), false));
        }
        Ok(self.manifest.get().and_then(|manifest| Local::in_root(manifest.slot())))
    }
}
