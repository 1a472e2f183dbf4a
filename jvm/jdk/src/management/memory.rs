//! Memory pools and their managers. They bear the names of HotSpot's serial collector, which monitors know.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::time::Duration;

use jvm_runtime::statistics::{Footprint, MemoryUse, collection_history};
use jvm_runtime::{Global, KnownClass, KnownMethod, Local, Result, Thread, Value, vm};

use crate::bridge::{FromC, JObject};

static USAGE: KnownClass = KnownClass::new("java/lang/management/MemoryUsage");
static POOL_BEAN: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
static MANAGER_BEAN: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
static FACTORY: KnownClass = KnownClass::new("sun/management/ManagementFactoryHelper");
static NEW_POOL: KnownMethod =
    KnownMethod::new(&FACTORY, "createMemoryPool", "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;");
static NEW_MANAGER: KnownMethod =
    KnownMethod::new(&FACTORY, "createMemoryManager", "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;");
static PLAIN_COLLECTOR: KnownClass = KnownClass::new("sun/management/GarbageCollectorImpl");
/// It is in `jdk.management`, which a JDK may lack.
pub static FULL_COLLECTOR: KnownClass = KnownClass::new("com/sun/management/internal/GarbageCollectorExtImpl");

/// A size or threshold that is not defined.
const UNDEFINED: i64 = -1;

/// The pools, in the order of a [`Footprint`].
const POOL_NAMES: [&str; 3] = ["Eden Space", "Tenured Gen", "Metaspace"];
const POOLS: [usize; 3] = [0, OLD, METADATA];
/// The only pool that has thresholds.
pub const OLD: usize = 1;
const METADATA: usize = 2;

/// The library tells beans apart by identity, so each is made once.
static POOL_BEANS: [OnceLock<Global>; 3] = [const { OnceLock::new() }; _];
static MANAGER_BEANS: [OnceLock<Global>; 3] = [const { OnceLock::new() }; _];

/// What manages some pools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Minor,
    Full,
    Metadata,
}

/// `jmmGCStat`.
#[repr(C)]
pub struct LastCollection {
    number: u64,
    start_millis: u64,
    end_millis: u64,
    usages_before: JObject,
    usages_after: JObject,
    attribute_room: i32,
    attributes: *mut u64,
    attribute_count: i32,
}

/// `jmmExtAttributeInfo`.
#[repr(C)]
pub struct AttributeInfo {
    name: *const c_char,
    letter: u8,
    description: *const c_char,
}

/// The one attribute of a collection. The library insists on having some.
const THREAD_COUNT: [&CStr; 2] = [c"GcThreadCount", c"Number of GC threads"];

fn bean(
    thread: &mut Thread,
    made: &OnceLock<Global>,
    make: impl FnOnce(&mut Thread) -> Result<Value>,
) -> Result<Option<Local>> {
    if made.get().is_none() {
        let fresh = make(thread)?.reference().expect("a factory makes a bean");
        made.get_or_init(|| Global::new(fresh.obj(thread), false));
    }
    Ok(made.get().and_then(|global| Local::in_root(global.slot())))
}

fn position_of(thread: &Thread, beans: &[OnceLock<Global>], bean: Local) -> usize {
    let is_it =
        |made: &OnceLock<Global>| made.get().and_then(|global| thread.load(global.slot())) == Some(bean.obj(thread));
    beans.iter().position(is_it).expect("the VM made the bean")
}

impl Manager {
    const ALL: [Manager; 3] = [Manager::Minor, Manager::Full, Manager::Metadata];

    /// The manager behind a bean.
    pub fn of(thread: &Thread, bean: Local) -> Manager {
        Self::ALL[position_of(thread, &MANAGER_BEANS, bean)]
    }

    /// Its bean's name.
    pub fn name(self) -> &'static str {
        ["Copy", "MarkSweepCompact", "Metaspace Manager"][self as usize]
    }

    fn pools(self) -> &'static [usize] {
        [&POOLS[..1], &POOLS[..METADATA], &POOLS[METADATA..]][self as usize]
    }

    /// How many collections it has made, and how long they took.
    pub fn totals(self) -> (u64, Duration) {
        let counts = vm().heap.counts();
        if self == Manager::Full { (counts.full, counts.full_time) } else { (counts.minor, counts.minor_time) }
    }

    /// Its bean.
    pub fn bean(self, thread: &mut Thread) -> Result<Option<Local>> {
        bean(thread, &MANAGER_BEANS[self as usize], |thread| {
            let name = thread.new_string(self.name())?.into();
            if self == Manager::Metadata {
                return NEW_MANAGER.call(thread, &[name]);
            }
            let full = thread.find_class(jvm_runtime::Loader::boot(), FULL_COLLECTOR.name().as_bytes())?;
            let class = full.map_or_else(|| PLAIN_COLLECTOR.get(thread), Ok)?;
            thread.construct(class, "(Ljava/lang/String;)V", &[name]).map(Value::from)
        })
    }
}

fn pool_bean(thread: &mut Thread, pool: usize) -> Result<Option<Local>> {
    bean(thread, &POOL_BEANS[pool], |thread| {
        let name = thread.new_string(POOL_NAMES[pool])?.into();
        let threshold = if pool == OLD { 0 } else { UNDEFINED }.into();
        NEW_POOL.call(thread, &[name, (pool != METADATA).into(), threshold, threshold])
    })
}

fn new_usage(thread: &mut Thread, initial: usize, memory: MemoryUse, max: i64) -> Result<Local> {
    let class = USAGE.get(thread)?;
    let sizes = [initial as i64, memory.used as i64, memory.committed as i64, max];
    thread.construct(class, "(JJJJ)V", &sizes.map(Value::from))
}

/// A `MemoryUsage`. The generations share the heap's limit, which the old one can fill alone.
pub fn pool_usage(thread: &mut Thread, footprint: Footprint, pool: usize) -> Result<Local> {
    let max = [UNDEFINED, vm().heap.usage().max as i64, UNDEFINED][pool];
    new_usage(thread, 0, footprint.0[pool], max)
}

/// Has a pool's peak start again from its present size.
pub fn reset_peak(thread: &Thread, pool: Local) {
    collection_history().peak.0[position_of(thread, &POOL_BEANS, pool)] = MemoryUse::default();
}

c_functions! {
    fn GetMemoryPools(thread, manager: Option<Local>) -> Local {
        let pools = manager.map_or(&POOLS[..], |bean| Manager::of(thread, bean).pools());
        let class = POOL_BEAN.get(thread)?;
        thread.new_object_array(class, pools, |thread, &pool| pool_bean(thread, pool))
    }

    fn GetMemoryManagers(thread, pool: Option<Local>) -> Local {
        let pool = pool.map(|bean| position_of(thread, &POOL_BEANS, bean));
        let mut managers = Manager::ALL.to_vec();
        managers.retain(|manager| pool.is_none_or(|pool| manager.pools().contains(&pool)));
        let class = MANAGER_BEAN.get(thread)?;
        thread.new_object_array(class, &managers, |thread, manager| manager.bean(thread))
    }

    fn GetMemoryUsage(thread, is_heap: bool) -> Local {
        if !is_heap {
            return pool_usage(thread, Footprint::now(), METADATA);
        }
        let jvm_heap::Usage { used, committed, max, .. } = vm().heap.usage();
        new_usage(thread, vm().config.initial_heap, MemoryUse { used, committed }, max as i64)
    }

    fn GetMemoryPoolUsage(thread, pool: Local) -> Local {
        pool_usage(thread, Footprint::now(), position_of(thread, &POOL_BEANS, pool))
    }

    fn GetPeakMemoryPoolUsage(thread, pool: Local) -> Local {
        let now = Footprint::now();
        let peak = collection_history().raise_peak(now);
        pool_usage(thread, peak, position_of(thread, &POOL_BEANS, pool))
    }

    fn GetPoolCollectionUsage(thread, pool: Local) -> Option<Local> {
        let pool = position_of(thread, &POOL_BEANS, pool);
        let last = collection_history().last;
        let own = Manager::ALL.iter().zip(last).filter(|(manager, _)| manager.pools().contains(&pool));
        let newest = own.map(|(_, collection)| collection).max_by_key(|collection| collection.end);
        newest.map(|collection| pool_usage(thread, collection.after, pool)).transpose()
    }

    fn GetGCExtAttributeInfo(_thread, _collector: JObject, info: &mut MaybeUninit<AttributeInfo>, _room: i32) -> i32 {
        let [name, description] = THREAD_COUNT.map(CStr::as_ptr);
        info.write(AttributeInfo { name, letter: b'I', description });
        Ok(1)
    }

    fn GetLastGCStat(thread, collector: Local, report: &mut LastCollection) {
        let last = collection_history().last[Manager::of(thread, collector) as usize];
        // SAFETY: the report has valid handles, and room for the attribute.
        let arrays = unsafe {
            *report.attributes = 1;
            [report.usages_before, report.usages_after].map(|array| Local::from_c(thread, array))
        };
        report.attribute_count = 1;
        report.number = last.number;
        (report.start_millis, report.end_millis) = (last.start.as_millis() as u64, last.end.as_millis() as u64);
        for (array, footprint) in arrays.into_iter().zip([last.before, last.after]) {
            let array = thread.non_null(array)?;
            for pool in POOLS {
                let usage = pool_usage(thread, footprint, pool)?;
                thread.put_element(array, pool as i32, usage.into())?;
            }
        }
        Ok(())
    }
}
