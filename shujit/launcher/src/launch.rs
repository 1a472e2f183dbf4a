//! Starts the VM that the options describe.

use std::mem::take;
use std::process::ExitCode;

use anyhow::{Context, Result};
use jvm_cache::Cache;
use jvm_home::JdkHome;
use jvm_jdk::bridge::JniEnv;
use jvm_jdk::{Settings, machine};
use jvm_runtime::{Config, Interpreter};
use shujit_register::Dispatching;

use crate::compilers::Compilers;
use crate::engine::Engine;
use crate::options::{Action, Options, Program, Verification};
use crate::{api_jar, launcher_helper, main_jar, stats};

const CANNOT_START: &str = "cannot start the VM";

/// Boots a VM on `jdk`, does what `options.action` asks, and ends the process.
pub fn launch(jdk: JdkHome, mut options: Options) -> Result<ExitCode> {
    if let Action::Run(Program::Jar(jar)) = &options.action {
        main_jar::check(jar.as_ref())?;
    }
    let (settings, config, compilers) = prepare(jdk, &mut options)?;
    let interpreter = interpreter(&options);
    let program = move |thread: &mut _| launcher_helper::perform(thread, &options);
    match jvm_jdk::run(settings, config, interpreter, compilers.plug_in(), program).context(CANNOT_START)? {}
}

/// Boots a VM on `jdk` for another program, whose current thread becomes the main one.
pub fn embed(jdk: JdkHome, mut options: Options) -> Result<JniEnv> {
    let (settings, config, compilers) = prepare(jdk, &mut options)?;
    jvm_jdk::embed(settings, config, interpreter(&options), compilers.plug_in()).context(CANNOT_START)
}

fn prepare(jdk: JdkHome, options: &mut Options) -> Result<(Settings, Config, Compilers)> {
    if options.logs_code {
        shujit_x64::reports::start_log();
    }
    if options.writes_perf_map {
        shujit_x64::reports::start_perf_map()?;
    }
    let config = runtime_config(&jdk, options);
    let compilers = Compilers::create(options);
    if compilers.plug_in().is_none() && options.engine.info().compiles {
        options.engine = Engine::Direct;
    }
    Ok((library_settings(jdk, options, compilers), config, compilers))
}

/// What runs the methods that have no compiled code.
fn interpreter(options: &Options) -> &'static dyn Interpreter {
    let registers = |way| {
        let way = if options.counts_dispatches { Dispatching::Counted } else { way };
        shujit_register::engine(way, !options.disable_intrinsics)
    };
    match options.engine {
        Engine::Interpreter if options.counts_dispatches => shujit_register::COUNTED_STACK,
        Engine::Switch => registers(Dispatching::Switch),
        Engine::Token => registers(Dispatching::Token),
        Engine::Direct => registers(Dispatching::Direct),
        _ => &jvm_interpreter::Interpreter,
    }
}

fn runtime_config(jdk: &JdkHome, options: &Options) -> Config {
    let memory = &options.memory;
    let initial_heap = memory.initial_heap.unwrap_or(0) as usize;
    let default_heap =
        || initial_heap.max(machine::default_heap(memory.max_ram.map(|size| size as usize), memory.max_ram_percentage));
    let defaults = Config::new(jdk.feature() as u16, memory.max_heap.map_or_else(default_heap, |size| size as usize));
    Config {
        initial_heap,
        young_heap: memory.young_heap.unwrap_or(0) as usize,
        collector_threads: memory.collector_threads,
        has_few_addresses: machine::address_limit().is_some(),
        max_metadata: memory.max_metadata.map_or(defaults.max_metadata, |size| size as usize),
        stack_size: memory.thread_stack.map_or(defaults.stack_size, |size| size as usize),
        stress_gc: options.stress_gc.map_or(0, |period| period.get().try_into().unwrap_or(u32::MAX)),
        allows_preview: options.enable_preview,
        verifies: options.verification != Verification::None,
        finalizes: !options.disable_finalization,
        logs_collections: options.verbose_gc,
        max_trace_depth: options.max_stack_trace_depth.map_or(defaults.max_trace_depth, |depth| depth as usize),
        exits_on_out_of_memory: options.exit_on_out_of_memory,
        error_file: options.error_file.clone(),
        ..defaults
    }
}

/// Moves what the class library needs out of `options`.
fn library_settings(home: JdkHome, options: &mut Options, compilers: Compilers) -> Settings {
    if let Some(command) = options.java_command(home.feature()) {
        options.set_property("sun.java.command", command);
    }
    if options.action == Action::Run(Program::Source) {
        api_jar::offer_to_source_launcher(options);
    }
    let stats = options.stats.take();
    Settings {
        home,
        properties: take(&mut options.properties),
        input_arguments: take(&mut options.input_arguments),
        boot_class_path: take(&mut options.boot_class_path),
        module_patches: take(&mut options.module_patches),
        assertions: take(&mut options.assertions),
        verifies_library: options.verification == Verification::All,
        logs_classes: options.verbose_class,
        reduces_signals: options.reduce_signals,
        processor_count: options.processor_count,
        ignores_explicit_gc: options.disable_explicit_gc,
        plain_null_messages: options.plain_null_messages,
        disables_intrinsics: options.disable_intrinsics,
        added_builtins: shujit_jitdo::BUILTINS,
        cache: Cache::of_user().ok().filter(|_| !options.disable_sharing),
        at_exit: Box::new(move || stats.iter().for_each(|destination| stats::report(destination, compilers))),
    }
}
