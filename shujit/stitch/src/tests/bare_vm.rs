//! A VM that can load the JDK's classes and has no other library, and so can run code that does not throw.

use std::cell::Cell;
use std::sync::{LazyLock, Mutex};

use jvm_classfile::JImage;
use jvm_home::JdkHome;
use jvm_runtime::{CallLink, Class, Config, Definition, Library, Loader, LoaderRole, Local, Method, Obj, Result};
use jvm_runtime::{Thread, ThreadStatus, Vm};

use crate::{Settings, Stitcher};

const MAX_HEAP: usize = 64 << 20;

struct BareLibrary(JImage);

pub fn define(thread: &mut Thread, bytes: &[u8]) -> Result<&'static Class> {
    let loader = Loader::boot();
    thread.define_class(&Definition {
        source: &bytes.into(),
        loader,
        name: None,
        is_trusted: true,
        hidden: None,
        protection_domain: None,
    })
}

impl Library for BareLibrary {
    fn find_class(&self, thread: &mut Thread, _: &'static Loader, name: &[u8]) -> Result<Option<&'static Class>> {
        let resource = self.0.find("java.base", [name, b".class"].concat());
        resource.map(|resource| define(thread, &self.0.read(&resource).unwrap())).transpose()
    }

    fn loader_role(&self, _: Obj<'_>) -> LoaderRole {
        unreachable!("there is only the boot loader")
    }

    fn describe_mirror(&self, _: &Thread, _: &'static Class, _: Obj<'_>) {}

    unsafe fn invoke_native(&self, _: &mut Thread, method: &'static Method, _: &[Cell<u64>]) -> Result<u64> {
        unreachable!("{method} is native")
    }

    fn link_call_site(&self, _: &mut Thread, caller: &'static Method, _: u16) -> Result<CallLink> {
        unreachable!("{caller} has a dynamic call")
    }

    fn link_polymorphic(&self, _: &mut Thread, caller: &'static Class, _: &'static Class, _: u16) -> Result<CallLink> {
        unreachable!("{caller} calls a handle")
    }

    fn make_constant(&self, _: &mut Thread, caller: &'static Class, _: u16) -> Result<Option<Local>> {
        unreachable!("{caller} has a dynamic constant")
    }

    fn set_thread_status(&self, _: Obj<'_>, _: ThreadStatus) {}

    fn is_interrupted(&self, _: Obj<'_>, _: bool) -> bool {
        false
    }

    fn unload(&self, _: &dyn Fn(&Class) -> bool) {}
}

fn boot() -> Mutex<&'static Stitcher> {
    let jdk = JdkHome::find().unwrap();
    let library = Box::leak(Box::new(BareLibrary(JImage::open(jdk.path().join("lib/modules")).unwrap())));
    let stitcher = Stitcher::create(Settings { threshold: 0, ..Settings::default() }).unwrap();
    Vm::create(Config::new(jdk.feature() as u16, MAX_HEAP), library, &jvm_interpreter::Interpreter, Some(stitcher))
        .unwrap();
    // A failed assertion is no crash.
    drop(std::panic::take_hook());
    let thread = Thread::attach();
    thread.load_core_classes().unwrap();
    thread.detach();
    Mutex::new(stitcher)
}

/// Runs `test` as the VM's only thread.
pub fn with_vm(test: impl FnOnce(&mut Thread, &'static Stitcher)) {
    static VM: LazyLock<Mutex<&'static Stitcher>> = LazyLock::new(boot);
    let stitcher = VM.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let thread = Thread::attach();
    test(thread, &stitcher);
    thread.detach();
}
