//! What each operation does, written once for every way of dispatching.
//!
//! An operation does only its common case. On anything else it stops before it has changed a thing, and the
//! reference interpreter runs its bytecode instead.

use std::sync::atomic::Ordering::Relaxed;

use jvm_abi::{TWIN_BIT, stack_pointer};
use jvm_classfile::{BasicType, Comparison, Condition, InvokeKind};
use jvm_heap::Ref;
use jvm_heap::layout::{CLASS_OFFSET, LENGTH_OFFSET};
use jvm_interpreter::{Engine, Start, activate, call_elsewhere};
use jvm_runtime::{
    Body, Class, InterpretedFrame, Method, Obj, Primitive, Result, Thread, arithmetic, element_address, load_bits,
    store_bits,
};

use crate::code::{CallSite, Cases, Instruction, Register};
use crate::operation::{Operation, Right};
use crate::translate::fits;

/// Where handlers have grown the stack by this much, because their tail calls are real calls, a jump unwinds it.
const STACK_SLACK: usize = 16 << 10;

/// Why dispatching stops. Its 16 bytes return in registers, which lets a handler end in a tail call.
pub(crate) enum Stop {
    /// The method returns these bits.
    Returned(u64),
    /// A callee threw, and the frame has saved the place.
    Threw,
    /// The instruction at this address is for the reference interpreter.
    Slow(u64),
    /// A jump to this address must poll first.
    Poll(u64),
}

/// The next instruction, or a stop.
pub(crate) type Flow = std::result::Result<&'static Instruction, Stop>;

/// What an operation works on. It is made only for an instruction of the frame's own, verified method.
pub(crate) struct Machine<'a> {
    pub at: &'static Instruction,
    pub registers: *mut u64,
    pub thread: &'a mut Thread,
    pub frame: &'a InterpretedFrame,
}

impl Machine<'_> {
    #[inline(always)]
    pub fn execute<E: Engine>(&mut self, operation: Operation) -> Flow {
        self.attempt::<E>(operation).unwrap_or(Err(Stop::Slow(std::ptr::from_ref(self.at) as u64)))
    }

    /// `None` where the case is not the common one.
    #[inline(always)]
    fn attempt<E: Engine>(&mut self, operation: Operation) -> Option<Flow> {
        let at = self.at;
        let result = match operation {
            Operation::Slow => return None,
            Operation::Move => self.left(),
            Operation::Constant => self.immediate(),
            Operation::Binary(kind, op, Right::Register) => {
                arithmetic::binary(kind, op, self.left(), self.read(at.right))?
            }
            Operation::Binary(kind, op, Right::Immediate) => {
                arithmetic::binary(kind, op, self.left(), self.immediate())?
            }
            Operation::Negate(kind) => arithmetic::negate(kind, self.left()),
            Operation::Convert(from, to) => arithmetic::convert(from, to, self.left()),
            Operation::Compare(kind, if_nan) => arithmetic::compare(kind, if_nan, self.left(), self.read(at.right)),

            Operation::Branch(comparison, right) => {
                return Some(self.branch(comparison, self.left(), self.bound(right)));
            }
            Operation::CompareBranch(kind, if_nan, comparison) => {
                return Some(self.branch(
                    comparison,
                    arithmetic::compare(kind, if_nan, self.left(), self.read(at.right)),
                    0,
                ));
            }
            Operation::CountBranch(comparison, right) => {
                let counter = i32::from_slot(self.left()).wrapping_add((at.result as i16).into()).to_slot();
                self.write(at.left, counter);
                return Some(self.branch(comparison, counter, self.bound(right)));
            }
            Operation::Goto => return Some(self.jump(self.immediate() as i32)),
            Operation::Switch => return Some(self.jump(self.operand::<Cases>().distance(i32::from_slot(self.left())))),
            Operation::Return => return Some(Err(Stop::Returned(self.left()))),
            Operation::ReturnNarrow => {
                return Some(Err(Stop::Returned(arithmetic::narrow(self.frame.method.result, self.left()))));
            }

            Operation::ArrayLength => self.length(self.plain_object()?) as u64,
            Operation::ArrayLoad(element) => self.load(self.element(element)?, element),
            Operation::ArrayStore(element) => return self.store_element(element),
            Operation::GetField(stored) => self.load(self.field()?, stored),
            Operation::PutField(stored) => return Some(self.store(self.field()?, stored, at.right)),
            Operation::GetStatic(stored) => self.load(self.immediate() as usize, stored),
            Operation::PutStatic(stored) => return Some(self.store(self.immediate() as usize, stored, at.left)),
            Operation::New => self.allocate()?,
            Operation::CheckCast => {
                return self.object(at.left).is_none_or(|object| self.is_instance(object)).then(|| self.next());
            }
            Operation::InstanceOf => self.object(at.left).is_some_and(|object| self.is_instance(object)).to_slot(),
            Operation::Construct => {
                return (!self.plain_object()?.dispatch_class().header.has_finalizer).then(|| self.next());
            }
            Operation::Call(kind) => {
                let (site, callee) = (self.operand::<CallSite>(), self.callee(kind)?);
                match call::<E>(self.thread, self.frame, site, callee) {
                    Ok(bits) => bits,
                    Err(_) => return Some(Err(Stop::Threw)),
                }
            }
        };
        self.write(at.result, result);
        Some(self.next())
    }

    #[inline(always)]
    fn read(&self, register: Register) -> u64 {
        // SAFETY: the translator names only the frame's slots.
        unsafe { self.registers.add(register.into()).read() }
    }

    #[inline(always)]
    fn write(&self, register: Register, bits: u64) {
        // SAFETY: the translator names only the frame's slots.
        unsafe { self.registers.add(register.into()).write(bits) }
    }

    #[inline(always)]
    fn left(&self) -> u64 {
        self.read(self.at.left)
    }

    #[inline(always)]
    fn immediate(&self) -> u64 {
        self.at.immediate.load(Relaxed)
    }

    /// What the immediate points to.
    #[inline(always)]
    fn operand<T>(&self) -> &'static T {
        // SAFETY: each operation asks for the type that the translator or the quickener put there.
        unsafe { &*(self.immediate() as *const T) }
    }

    #[inline(always)]
    fn offset(&self, bytes: isize) -> &'static Instruction {
        // SAFETY: verified code neither jumps nor falls out of its method.
        unsafe { &*std::ptr::from_ref(self.at).byte_offset(bytes) }
    }

    #[inline(always)]
    fn next(&self) -> Flow {
        Ok(self.offset(size_of::<Instruction>() as isize))
    }

    #[inline(always)]
    fn jump(&self, distance: i32) -> Flow {
        let (target, stack) = (self.offset(distance as isize), stack_pointer());
        let is_due = self.thread.must_poll(stack) || stack + STACK_SLACK < self.registers as usize;
        if is_due { Err(Stop::Poll(std::ptr::from_ref(target) as u64)) } else { Ok(target) }
    }

    #[inline(always)]
    fn bound(&self, right: Right) -> u64 {
        if right == Right::Register { self.read(self.at.right) } else { self.immediate() >> 32 }
    }

    #[inline(always)]
    fn branch(&self, comparison: Comparison, left: u64, right: u64) -> Flow {
        if arithmetic::holds(Condition::Ints(comparison), left, right) {
            self.jump(self.immediate() as i32)
        } else {
            self.next()
        }
    }

    #[inline(always)]
    fn object(&self, register: Register) -> Option<Obj<'_>> {
        // SAFETY: the verifier has checked that it is a reference, and the result borrows the thread.
        unsafe { Obj::new(Ref(self.read(register) as u32)) }
    }

    /// The left operand, unless it is null or hooked.
    #[inline(always)]
    fn plain_object(&self) -> Option<Obj<'_>> {
        self.object(self.at.left).filter(|object| object.dispatch_class().id() & TWIN_BIT == 0)
    }

    #[inline(always)]
    fn is_instance(&self, object: Obj<'_>) -> bool {
        object.is_instance_of(self.operand::<Class>())
    }

    #[inline(always)]
    fn load(&self, address: usize, stored: BasicType) -> u64 {
        // SAFETY: the address is that of a verified field or of an element in bounds.
        unsafe { load_bits(address, stored) }
    }

    #[inline(always)]
    fn store(&self, address: usize, stored: BasicType, value: Register) -> Flow {
        // SAFETY: the address is that of a verified field or of an element in bounds, and the value suits it.
        unsafe { store_bits(address, stored, self.read(value)) };
        self.next()
    }

    #[inline(always)]
    fn field(&self) -> Option<usize> {
        Some(self.plain_object()?.raw().address() + self.immediate() as usize)
    }

    #[inline(always)]
    fn length(&self, array: Obj<'_>) -> usize {
        self.load(array.raw().address() + LENGTH_OFFSET, BasicType::Int) as usize
    }

    #[inline(always)]
    fn element(&self, element: BasicType) -> Option<usize> {
        let (array, index) = (self.object(self.at.left)?, self.read(self.at.right) as u32 as usize);
        (index < self.length(array)).then(|| element_address(array.raw(), element, index))
    }

    #[inline(always)]
    fn store_element(&self, element: BasicType) -> Option<Flow> {
        let (address, value) = (self.element(element)?, self.at.result);
        let component = || self.object(self.at.left)?.dispatch_class().component();
        let fits = match element {
            // Only a boolean array would narrow anything but 0 and 1.
            BasicType::Byte => self.read(value) <= 1 || component()?.basic_type() == BasicType::Byte,
            BasicType::Object => {
                self.object(value).is_none_or(|object| component().is_some_and(|class| object.is_instance_of(class)))
            }
            _ => true,
        };
        fits.then(|| self.store(address, element, value))
    }

    #[inline(always)]
    fn allocate(&self) -> Option<u64> {
        let class = self.operand::<Class>();
        let address = self.thread.context.tlab.try_allocate(class.header.shape.size as usize)?;
        // SAFETY: the memory is new and zeroed.
        unsafe { store_bits(address + CLASS_OFFSET, BasicType::Int, class.id().into()) };
        Some(Ref::from_address(address).0.into())
    }

    #[inline(always)]
    fn callee(&self, kind: InvokeKind) -> Option<&'static Method> {
        let site = self.operand::<CallSite>();
        // SAFETY: the quickener has stored the resolved method, and caches only what outlives the site.
        let (resolved, cached) = (
            || unsafe { Method::at(site.method.load(Relaxed)) },
            |word: u64| unsafe { Method::at((word >> 32) as u32) },
        );
        match kind {
            InvokeKind::Static => Some(resolved()),
            InvokeKind::Special => self.plain_object().map(|_| resolved()),
            InvokeKind::Virtual => {
                Some(self.object(self.at.left)?.dispatch_class().virtual_method(resolved().header.table_offset))
            }
            InvokeKind::Interface => {
                let (class, cache) = (self.object(self.at.left)?.dispatch_class(), site.cache.load(Relaxed));
                if cache as u32 == class.id() {
                    Some(cached(cache))
                } else {
                    miss(self.frame.method, site, class, resolved())
                }
            }
        }
    }
}

/// Fills an empty inline cache, and otherwise asks the class.
#[inline(never)]
fn miss(caller: &Method, site: &CallSite, class: &'static Class, resolved: &'static Method) -> Option<&'static Method> {
    let named = caller.class().resolved_class(caller.pool().member_class(site.constant))?;
    let is_checked = named == resolved.class() && !resolved.is_private();
    let selected = class.known_selection(resolved).filter(|_| is_checked || class.is_subtype_of(named))?;
    let outlives_site = class.owner.is_permanent() || class.owner.id == caller.class().owner.id;
    if outlives_site && site.cache.load(Relaxed) == 0 {
        site.cache.store(u64::from(selected.address()) << 32 | u64::from(class.id()), Relaxed);
    }
    Some(selected)
}

/// Out of line, since a handler with locals on the stack could not end in a tail call.
#[inline(never)]
fn call<E: Engine>(
    thread: &mut Thread,
    frame: &InterpretedFrame,
    site: &CallSite,
    callee: &'static Method,
) -> Result<u64> {
    frame.pc.set(site.pc as *const u8);
    frame.top.set(frame.locals.wrapping_add(site.top.into()));
    // SAFETY: the site names the registers of the callee's arguments, and the callee's class is linked.
    unsafe {
        if callee.body == Body::Bytecode && !callee.is_guarded() && fits(callee) {
            activate::<E>(thread, callee, Start::Picked(frame.locals, site.arguments.as_ptr()))
        } else {
            call_elsewhere(thread, callee, |slot| *frame.locals.add(site.arguments[slot].into()))
        }
    }
}
