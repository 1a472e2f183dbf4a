//! Turning an optimised frame into the interpreter's frames, with the objects and locks that were left out.

use jvm_abi::CompiledFrame;
use jvm_classfile::{BasicType, Kind};
use jvm_heap::{Ref, Slot};
use jvm_runtime::meta::Addr;
use jvm_runtime::{FrameState, Local, Method, Obj, Result, Resume, Thread, store_bits};

use super::optimized::Optimized;
use crate::backend::{Location, Piece, Point, Source};
use crate::ir::{Access, VirtualObject};

/// A value that survives a collection.
#[derive(Clone, Copy)]
enum Held {
    /// With whether it is a long or a double.
    Bits(u64, bool),
    Object(Local),
    /// The virtual object with this id.
    Virtual(u32),
}

struct HeldFrame {
    method: &'static Method,
    bci: usize,
    resume: Resume,
    lock: Held,
    locals: Vec<Held>,
    operands: Vec<Held>,
}

/// What a frame stands for, taken out of it. It lasts as long as the thread's scope.
#[derive(Default)]
pub struct Captured {
    /// The outermost first.
    frames: Vec<HeldFrame>,
    objects: Vec<(VirtualObject, Vec<Held>)>,
}

struct Reader<'a> {
    thread: &'a Thread,
    code: &'a Optimized,
    read: &'a dyn Fn(Location) -> u64,
    /// Those of the values that have not been met yet.
    locations: std::slice::Iter<'a, Location>,
    met: Vec<(u16, Held)>,
    captured: Captured,
}

/// # Safety
/// A reference is current or null.
unsafe fn hold(thread: &Thread, kind: Kind, bits: u64) -> Held {
    // SAFETY: the caller's promise.
    let object = (kind == Kind::Ref).then(|| unsafe { Obj::new(Ref(bits as u32)) }).flatten();
    let bits = if kind.is_wide() { bits } else { (bits as u32).into() };
    object.map_or(Held::Bits(bits, kind.is_wide()), |object| Held::Object(thread.root(object)))
}

impl Reader<'_> {
    /// A frame has no value; it is added to the others.
    fn value(&mut self, source: Source) -> Held {
        let points = &self.code.points;
        let piece = match source {
            Source::Dead => return Held::Bits(0, false),
            Source::Piece(index) => &points.pieces[usize::from(index)],
            Source::Live(kind, number) => {
                if !self.met.iter().any(|&(own, _)| own == number) {
                    let bits = (self.read)(*self.locations.next().expect("each value has a location"));
                    // SAFETY: the collector has kept the frame's references current.
                    self.met.push((number, unsafe { hold(self.thread, kind, bits) }));
                }
                return self.met.iter().find(|&&(own, _)| own == number).expect("it has been met").1;
            }
        };
        let mut values =
            |inputs| -> Vec<Held> { points.inputs(inputs).iter().map(|&input| self.value(input)).collect() };
        match *piece {
            Piece::Bits(kind, bits) => Held::Bits(bits, kind.is_wide()),
            Piece::Root(address) => {
                // SAFETY: the code's roots last as long as it does.
                unsafe { Addr::<Slot>::at(address) }.and_then(Local::in_root).map_or(Held::Bits(0, false), Held::Object)
            }
            Piece::SameObject(id) => Held::Virtual(id),
            Piece::Sum(base, amount) => {
                let Held::Bits(bits, is_wide) = self.value(base) else { unreachable!("a sum is of integers") };
                let sum = bits.wrapping_add_signed(amount.into());
                Held::Bits(if is_wide { sum } else { (sum as u32).into() }, is_wide)
            }
            Piece::Object { object, ref inputs } => {
                let contents = values(inputs);
                self.captured.objects.push((object, contents));
                Held::Virtual(object.id)
            }
            Piece::Frame { site, resume, locals, ref inputs } => {
                let (values, method) = (values(inputs), self.code.scopes[usize::from(site.scope)].method);
                let [_caller, lock, ref rest @ ..] = values[..] else {
                    unreachable!("a state has a caller and a lock")
                };
                let (locals, operands) = rest.split_at(locals.into());
                let (locals, operands) = (locals.to_vec(), operands.to_vec());
                self.captured.frames.push(HeldFrame { method, bci: site.bci.into(), resume, lock, locals, operands });
                lock
            }
        }
    }
}

impl Captured {
    /// Reads the state at a point, through `read`.
    pub fn new(thread: &Thread, code: &Optimized, point: &Point, read: &dyn Fn(Location) -> u64) -> Self {
        let locations = code.points.locations_at(point).1.iter();
        let mut reader = Reader { thread, code, read, locations, met: Vec::new(), captured: Self::default() };
        reader.value(point.state);
        reader.captured
    }

    fn innermost(&mut self) -> &mut HeldFrame {
        self.frames.last_mut().expect("a state has a frame")
    }

    /// Adds what a call has returned.
    ///
    /// # Safety
    /// A reference is current or null.
    pub unsafe fn add_result(&mut self, thread: &Thread, kind: Kind, bits: u64) {
        // SAFETY: the caller's promise.
        self.innermost().operands.push(unsafe { hold(thread, kind, bits) });
    }

    /// Makes the innermost frame throw.
    pub fn throw(&mut self, exception: Local) {
        let frame = self.innermost();
        (frame.resume, frame.operands) = (Resume::Throwing, vec![Held::Object(exception)]);
    }

    /// Makes the virtual objects, locks them for `frame`, and gives the frames. Nothing may collect before they run.
    pub fn restore(mut self, thread: &mut Thread, frame: CompiledFrame) -> Result<Vec<FrameState>> {
        let mut made = Vec::new();
        for (object, contents) in &mut self.objects {
            if object.locks > 0 {
                thread.prepare_to_lock(object.class.get());
            }
            made.push((object.id, make(thread, *object, contents)?));
        }
        let bits = |thread: &Thread, held: Held| match held {
            Held::Bits(bits, _) => bits,
            Held::Object(object) => Obj::bits(object.obj(thread)),
            Held::Virtual(id) => {
                Obj::bits(made.iter().find(|&&(own, _)| own == id).expect("it is described").1.obj(thread))
            }
        };
        for (object, contents) in &self.objects {
            let own = Ref(bits(thread, Held::Virtual(object.id)) as u32);
            for (access, &content) in Access::contents(object.class.get(), contents.len()).zip(contents) {
                // SAFETY: the object has that field or element, and the value has its type.
                unsafe { store_bits(own.address() + access.offset as usize, access.stored, bits(thread, content)) };
            }
            // SAFETY: the object is new, so locking it neither waits nor fails.
            (0..object.locks).try_for_each(|_| unsafe { thread.enter_monitor(own, frame.frame_pointer()) })?;
        }
        let innermost = self.innermost();
        if let Some(exception) = innermost.operands.pop_if(|_| innermost.resume == Resume::Throwing) {
            // SAFETY: the exception is an object, read from its root just now.
            thread.throw_object(unsafe { thread.assume(Ref(bits(thread, exception) as u32)) });
        }
        let restore = |frame: HeldFrame| {
            let mut locals: Vec<u64> = frame.locals.iter().map(|&local| bits(thread, local)).collect();
            locals.resize(frame.method.frame_limits().1, 0);
            let operands =
                frame.operands.iter().map(|&held| (bits(thread, held), matches!(held, Held::Bits(_, true)))).collect();
            let lock = Ref(bits(thread, frame.lock) as u32);
            FrameState { method: frame.method, bci: frame.bci, resume: frame.resume, locals, operands, lock }
        };
        Ok(self.frames.into_iter().map(restore).collect())
    }
}

/// Allocates a virtual object, or finds it among the cached boxes. Leaves in `contents` what is yet to be stored.
fn make(thread: &mut Thread, object: VirtualObject, contents: &mut Vec<Held>) -> Result<Local> {
    let class = object.class.get();
    if let (Some(lowest), &[Held::Bits(bits, is_wide), Held::Object(boxes)]) = (object.lowest_cached, &contents[..]) {
        let number = if is_wide { bits as i64 } else { (bits as i32).into() };
        let index = usize::try_from(number.wrapping_sub(lowest.into()))
            .ok()
            .filter(|&index| index < boxes.obj(thread).length());
        debug_assert_eq!(boxes.obj(thread).element_type(), Some(BasicType::Object));
        if let Some(cached) = index.and_then(|index| boxes.obj(thread).element(index)) {
            contents.clear();
            return Ok(thread.root(cached));
        }
    }
    if class.is_array() { thread.new_array(class, contents.len() as i32) } else { thread.new_instance(class) }
}
