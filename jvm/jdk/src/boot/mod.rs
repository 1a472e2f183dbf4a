//! A VM's life: setting up the process, booting the library, running the program and shutting down.

mod background;
pub mod embedded;
pub mod ending;
pub mod image;
mod key;
pub mod life;
mod native_side;
mod phases;
mod program_pack;
mod properties;
mod signals;

use std::convert::Infallible;
use std::io;
use std::sync::{OnceLock, mpsc};

use jvm_runtime::{Compiler, Config, Interpreter, Result, Thread, Unstarted, Vm, spawn};

use self::image::{PackHalf, SnapshotHalf};
use self::life::Life;
use self::native_side::load_native_side;
use crate::bridge::enter_vm_here;
use crate::library::Jdk;
use crate::settings::{Settings, settings};

/// The process's status if the VM does not boot, or the program ends in an exception.
const FAILURE: i32 = 1;

/// Whether the process's first thread has loaded the native side and installed the signal handlers.
static IS_SET_UP: OnceLock<()> = OnceLock::new();

/// Boots a VM, runs `program` on its main thread, and ends the process once no thread but daemons is left.
///
/// `program` gives the exit status. This returns only if the VM, or one of its own threads, cannot be made.
pub fn run(
    settings: Settings,
    config: Config,
    interpreter: &'static dyn Interpreter,
    compiler: Option<&'static dyn Compiler>,
    program: impl FnOnce(&mut Thread) -> Result<i32> + Send + 'static,
) -> io::Result<Infallible> {
    Life::Launched.begin();
    let (pack, snapshot) = create_vm(settings, config, interpreter, compiler)?.unzip();
    // The process's first thread has a stack of the system's choosing, so it only does its share of the set-up.
    let (for_first_thread, unstarted) = mpsc::channel();
    let main = spawn(0, |_| {
        |thread: &mut Thread| {
            snapshot.into_iter().for_each(SnapshotHalf::load);
            let status = run_main_thread(thread, for_first_thread, program);
            halt(thread, status)
        }
    })?;
    pack.into_iter().for_each(PackHalf::map);
    load_native_side()?;
    let listener = signals::install()?;
    IS_SET_UP.get_or_init(|| ());
    listener.start()?;
    unstarted.recv().into_iter().flatten().try_for_each(|thread| thread.start().map(drop))?;
    main.join();
    unreachable!("the main thread ends the process")
}

/// Makes an empty VM, and gives the image that is to fill it.
fn create_vm(
    mut settings: Settings,
    config: Config,
    interpreter: &'static dyn Interpreter,
    compiler: Option<&'static dyn Compiler>,
) -> io::Result<Option<(PackHalf, SnapshotHalf)>> {
    signals::prepare_first_thread(&settings);
    let image = image::find_or_order(&mut settings, &config);
    settings.install();
    Vm::create(config, &Jdk, interpreter, compiler).map(|_| image)
}

fn run_main_thread(
    thread: &mut Thread,
    for_first_thread: mpsc::Sender<Vec<Unstarted>>,
    program: impl FnOnce(&mut Thread) -> Result<i32>,
) -> i32 {
    // What a boot image is going to hold does not belong in the program's pack.
    if !image::is_ordered() {
        program_pack::open();
    }
    if image::is_restored() {
        thread.announce_restored_classes();
    }
    IS_SET_UP.wait();
    let Some(unstarted) = thread.scope(phases::boot_library) else { return FAILURE };
    let _else_the_process_is_ending = for_first_thread.send(unstarted);
    if image::is_ordered() {
        program_pack::open();
    }
    let status = thread.scope(program).unwrap_or(FAILURE);
    ending::shut_down(thread);
    status
}

/// Ends the process.
pub fn halt(thread: &mut Thread, status: i32) -> ! {
    let _the_next_run_may_have_more_luck = program_pack::renew(thread);
    // What runs at exit holds up no collection.
    thread.enter_safe();
    (settings().at_exit)();
    jvm_runtime::host::exit(status)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Halt(status: i32) {
    // SAFETY: a native method is calling.
    unsafe { enter_vm_here::<()>(|thread| halt(thread, status)) }
}

/// HotSpot reports to its flight recorder here.
#[unsafe(no_mangle)]
extern "C" fn JVM_BeforeHalt() {}
