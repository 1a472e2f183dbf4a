//! What each operation does, written once for every way of dispatching.
//!
//! An operation does only its common case, and never collects. On anything else it stops before it has changed a
//! thing, and the reference interpreter runs its bytecode instead.

mod calls;
mod library;
mod machine;

use jvm_classfile::{BasicType, Comparison, Condition};
use jvm_heap::Ref;
use jvm_heap::layout::{CLASS_OFFSET, LENGTH_OFFSET};
use jvm_runtime::{Class, Field, MAX_ARRAY_LENGTH, Obj, Primitive, arithmetic, element_address, store_bits};

pub(crate) use self::calls::ROOM;
use self::machine::{Flow, Went};
pub(crate) use self::machine::{Machine, Stop, Stretch};
use crate::code::{Cases, Register};
use crate::opcodes::Meaning;
use crate::operation::{Operation, Right};

impl Machine<'_> {
    /// Runs an instruction; and the next, if the opcode stands for that too and the first has not jumped.
    ///
    /// Inlining leaves each handler only its own operations. Without optimisation it would get the code and the stack
    /// of them all.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn execute(&mut self, (first, second): Meaning) -> Result<(), Stop> {
        if self.attempt(first).ok_or(Stop::Slow(self.at))?? == Went::On
            && let Some(second) = second
        {
            self.attempt(second).ok_or(Stop::Slow(self.at))??;
        }
        Ok(())
    }

    /// `None` where the case is not the common one.
    #[inline(always)]
    fn attempt(&mut self, operation: Operation) -> Option<Flow> {
        let at = self.at;
        let result = match operation {
            Operation::Slow | Operation::CallOut(_) | Operation::Lock => return None,
            Operation::Move => self.left(),
            Operation::Constant => self.immediate(),
            Operation::Binary(kind, op, Right::Register) => arithmetic::binary(kind, op, self.left(), self.right())?,
            Operation::Binary(kind, op, Right::Immediate) => {
                arithmetic::binary(kind, op, self.left(), self.immediate())?
            }
            Operation::Negate(kind) => arithmetic::negate(kind, self.left()),
            Operation::Convert(from, to) => arithmetic::convert(from, to, self.left()),
            Operation::Compare(kind, if_nan) => arithmetic::compare(kind, if_nan, self.left(), self.right()),

            Operation::Branch(comparison, right) => {
                return Some(self.branch(comparison, self.left(), self.bound(right)));
            }
            Operation::CompareBranch(kind, if_nan, comparison) => {
                return Some(self.branch(comparison, arithmetic::compare(kind, if_nan, self.left(), self.right()), 0));
            }
            Operation::CountBranch(comparison, right) => {
                let counter = i32::from_slot(self.left()).wrapping_add((at.result as i16).into()).to_slot();
                self.write(at.left, counter);
                return Some(self.branch(comparison, counter, self.bound(right)));
            }
            Operation::Goto => return Some(self.jump(self.immediate() as i32)),
            Operation::TableSwitch => {
                let position = (self.left() as u32).wrapping_sub(self.halves()[1]);
                return Some(self.jump(self.operand::<Cases>(0).distance(position as usize)));
            }
            Operation::LookupSwitch => {
                let cases = self.operand::<Cases>(0);
                let position = cases.keys.binary_search(&i32::from_slot(self.left())).unwrap_or(usize::MAX);
                return Some(self.jump(cases.distance(position)));
            }
            Operation::Return(Right::Register) => return Some(self.leave(self.left())),
            Operation::Return(Right::Immediate) => return Some(self.leave(self.immediate())),
            Operation::Call(binding) => return self.call(binding),
            Operation::CallGetter => return self.call_getter(),
            Operation::Library(function) => self.apply(function)?,

            Operation::ArrayLength => self.length(self.plain_object()?) as u64,
            Operation::ArrayLoad(element) => self.load(self.element(element)?, element),
            Operation::ArrayStore(element) => return self.store_element(element),
            Operation::GetField(stored) => self.load(self.field()?, stored),
            Operation::PutField(stored) => return Some(self.store(self.field()?, stored, at.right)),
            Operation::PutVolatile => {
                let field = self.operand::<Field>(0);
                let (base, value) = if field.is_static() {
                    (0, self.left())
                } else {
                    (self.plain_object()?.raw().address(), self.right())
                };
                // SAFETY: the verifier has checked the classes of the object and of the value. A static's offset is
                // its address.
                unsafe { field.store(base + field.offset as usize, value) };
                return Some(self.go_on());
            }
            Operation::GetStatic(stored) => self.load(self.immediate() as usize, stored),
            Operation::PutStatic(stored) => return Some(self.store(self.immediate() as usize, stored, at.left)),
            Operation::New => self.allocate(self.class().header.shape.size as usize)?.0.into(),
            Operation::NewArray => self.allocate_array()?.0.into(),
            Operation::CheckCast => {
                return self.object(at.left).is_none_or(|object| self.is_instance(object)).then(|| self.go_on());
            }
            Operation::InstanceOf => self.object(at.left).is_some_and(|object| self.is_instance(object)).to_slot(),
            Operation::Construct => {
                return (!self.plain_object()?.dispatch_class().header.has_finalizer).then(|| self.go_on());
            }
        };
        Some(self.give(result))
    }

    #[inline(always)]
    fn bound(&self, right: Right) -> u64 {
        if right == Right::Register { self.right() } else { self.halves()[1].into() }
    }

    #[inline(always)]
    fn branch(&mut self, comparison: Comparison, left: u64, right: u64) -> Flow {
        if arithmetic::holds(Condition::Ints(comparison), left, right) {
            self.jump(self.immediate() as i32)
        } else {
            self.go_on()
        }
    }

    #[inline(always)]
    fn class(&self) -> &'static Class {
        self.operand(0)
    }

    #[inline(always)]
    fn is_instance(&self, object: Obj<'_>) -> bool {
        object.is_instance_of(self.class())
    }

    #[inline(always)]
    fn store(&mut self, address: usize, stored: BasicType, value: Register) -> Flow {
        // SAFETY: the address is that of a verified field or of an element in bounds, and the value suits it.
        unsafe { store_bits(address, stored, self.read(value)) };
        self.go_on()
    }

    #[inline(always)]
    fn field(&self) -> Option<usize> {
        Some(self.plain_object()?.raw().address() + self.immediate() as usize)
    }

    #[inline(always)]
    fn element(&self, element: BasicType) -> Option<usize> {
        let (array, index) = (self.object(self.at.left)?, self.right() as u32 as usize);
        (index < self.length(array)).then(|| element_address(array.raw(), element, index))
    }

    #[inline(always)]
    fn store_element(&mut self, element: BasicType) -> Option<Flow> {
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
    fn allocate(&self, bytes: usize) -> Option<Ref> {
        let address = self.thread.context.tlab.try_allocate(bytes)?;
        // SAFETY: the memory is new and zeroed.
        unsafe { store_bits(address + CLASS_OFFSET, BasicType::Int, self.class().id().into()) };
        Some(Ref::from_address(address))
    }

    #[inline(always)]
    fn allocate_array(&self) -> Option<Ref> {
        let length = Some(self.left() as u32 as usize).filter(|&length| length <= MAX_ARRAY_LENGTH)?;
        let array = self.allocate(self.class().header.shape.array_bytes(length))?;
        // SAFETY: allocated just now, with room for a length.
        unsafe { store_bits(array.address() + LENGTH_OFFSET, BasicType::Int, length as u64) };
        Some(array)
    }
}
