//! The native methods of `jitdo.Engine`.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use jvm_jdk::bridge::Builtins;
use jvm_jdk::builtins;
use jvm_runtime::hooks::CreationHook;
use jvm_runtime::{Class, Global, Loader, Local, Result, Thread, Value};

use crate::calls::{Caller, RemoteCreation, ask, connect, dispatch_event, work};
use crate::java::{ADDRESS, REGISTRY, fail, refuse};
use crate::net::{Credentials, Secret};
use crate::node::{Node, node};
use crate::requests::Manager;
use crate::values::{find_remote_class, preload_classes, program_loader, route_of};
use crate::wire::{Address, NodeId, Operation, StrandId};

/// What the launcher hands to the class library.
pub const BUILTINS: Builtins = builtins! {
    "jitdo/Engine" {
        "open" => open,
        "setTimeoutMillis" => set_timeout,
        "createOn" => create_on,
        "createLocally" => create_locally,
        "addressOf" => address_of,
        "listen" => listen,
        "registryAt" => registry_at,
        "fetchClass" => fetch_class,
        "preloadClasses" => preload,
        "dispatchEvent" => dispatch_event,
        "releaseDeadProxies" => release_dead_proxies,
        "work" => run_worker,
    }
};

fn address(thread: &Thread, host: Local, port: i32) -> Address {
    Address { host: host.obj(thread).to_text(), port: port as u16 }
}

fn open(thread: &mut Thread, secret_file: Option<Local>, timeout_millis: i64) -> Result<()> {
    let chosen = secret_file.map(|file| PathBuf::from(file.obj(thread).to_text()));
    let secret = thread.blocking(|| Secret::load_or_create(&chosen.map_or_else(Secret::default_path, Ok)?));
    let secret = secret.map_err(|error| fail(thread, error))?;
    let (manager, events) = Manager::new(Credentials::new(&secret), Duration::from_millis(timeout_millis as u64));
    Node::start(manager, events);
    Ok(())
}

fn set_timeout(_: &mut Thread, millis: i64) -> Result<()> {
    node().manager.set_timeout(Duration::from_millis(millis as u64));
    Ok(())
}

fn create_on(thread: &mut Thread, host: Local, port: i32) -> Result<()> {
    let hook: Rc<dyn CreationHook> = Rc::new(RemoteCreation(address(thread, host, port)));
    thread.set_creation_hook(Some(hook));
    Ok(())
}

fn create_locally(thread: &mut Thread) -> Result<()> {
    thread.set_creation_hook(None);
    Ok(())
}

fn address_of(thread: &mut Thread, object: Option<Local>) -> Result<Option<Local>> {
    let Some(route) = object.and_then(|object| route_of(object.obj(thread))) else { return Ok(None) };
    let Address { host, port } = &route.home.address;
    let (class, host) = (ADDRESS.get(thread)?, thread.new_string(host)?);
    thread.construct(class, "(Ljava/lang/String;I)V", &[host.into(), i32::from(*port).into()]).map(Some)
}

fn listen(thread: &mut Thread, host: Local, port: i32) -> Result<i32> {
    if let Some(loader) = program_loader(thread).and_then(|loader| thread.load(loader.object)) {
        node().host_loader.get_or_init(|| Global::new(loader, false));
    }
    let address = address(thread, host, port);
    let bound = thread.blocking(|| node().manager.listen(&address));
    bound
        .map(|bound| bound.port().into())
        .map_err(|error| fail(thread, format_args!("cannot listen on {address}: {error}")))
}

fn registry_at(thread: &mut Thread, host: Local, port: i32) -> Result<Local> {
    let link = connect(thread, &address(thread, host, port))?;
    match ask(thread, &link, Operation::Registry, &[])? {
        Value::Ref(Some(registry)) if REGISTRY.has_instance(registry.obj(thread)) => Ok(registry),
        _ => Err(refuse(thread, &link, "no registry where one belongs")),
    }
}

fn fetch_class(thread: &mut Thread, mirror: Local, name: Local) -> Result<Option<Local>> {
    let (loader, name) = (Loader::of(Some(mirror.obj(thread))), name.obj(thread).to_mutf8());
    find_remote_class(thread, &Caller, loader, &name)
}

fn preload(thread: &mut Thread, class: &'static Class) -> Result<()> {
    preload_classes(thread, class);
    Ok(())
}

fn release_dead_proxies(thread: &mut Thread) -> Result<()> {
    let mut collections = 0;
    loop {
        collections = thread.await_collection(collections);
        node().sweep(thread);
    }
}

fn run_worker(thread: &mut Thread, origin: i64, serial: i64) -> Result<()> {
    work(thread, StrandId { origin: NodeId(origin as u64), serial: serial as u64 });
    Ok(())
}
