//! The instructions that touch only the frame: constants, locals, arithmetic, shuffles and branches.
//!
//! Each function runs one instruction and moves past it.

use jvm_abi::stack_pointer;
use jvm_classfile::{BasicType, BinaryOp, Condition, Instruction, Kind, Shuffle, opcode};
use jvm_runtime::{InterpretedFrame, Primitive, Result, Thread, arithmetic, vm};

use crate::cursor::Cursor;

/// Why the interpreter stops running a frame's instructions.
pub enum Leave {
    /// The method returns these bits.
    Returned(u64),
    /// An exception is in flight, from the saved place.
    Threw,
    /// Compiled code at this address takes over, from the saved place.
    ToCompiledLoop(usize),
}

impl From<jvm_runtime::Thrown> for Leave {
    fn from(_: jvm_runtime::Thrown) -> Self {
        Leave::Threw
    }
}

/// Go on with the next instruction, or leave.
pub type Step = std::result::Result<(), Leave>;

impl Cursor<'_> {
    #[inline(always)]
    pub fn constant(&mut self, kind: Kind, value: impl Primitive, length: isize) {
        self.push(kind, value.to_slot());
        self.advance(length);
    }

    #[inline(always)]
    pub fn load(&mut self, kind: Kind, slot: usize, length: isize) {
        self.push(kind, self.local(slot));
        self.advance(length);
    }

    #[inline(always)]
    pub fn store(&mut self, kind: Kind, slot: usize, length: isize) {
        let value = self.pop(kind);
        self.set_local(slot, value);
        self.advance(length);
    }

    #[inline(always)]
    pub fn increment(&mut self, slot: usize, amount: i32, length: isize) {
        self.set_local(slot, i32::from_slot(self.local(slot)).wrapping_add(amount).to_slot());
        self.advance(length);
    }

    #[inline(always)]
    pub fn wide(&mut self) {
        let slot = usize::from(self.u16_at(2));
        match self.u8_at(1) {
            opcode::IINC => self.increment(slot, (self.u16_at(4) as i16).into(), 6),
            opcode::LLOAD | opcode::DLOAD => self.load(Kind::Long, slot, 4),
            opcode::LSTORE | opcode::DSTORE => self.store(Kind::Long, slot, 4),
            opcode::ILOAD | opcode::FLOAD | opcode::ALOAD => self.load(Kind::Int, slot, 4),
            _ => self.store(Kind::Int, slot, 4),
        }
    }

    #[inline(always)]
    pub fn shuffle(&mut self, shuffle: Shuffle) {
        let (moved, under) = shuffle.slots();
        if let Shuffle::Pop | Shuffle::Pop2 = shuffle {
            self.drop_slots(moved);
        } else {
            // Shift both groups up, and copy the upper one into the gap.
            self.push_slots(moved, 0);
            (1..=moved + under).for_each(|depth| self.poke(depth, self.peek(depth + moved)));
            (1..=moved).for_each(|depth| self.poke(depth + moved + under, self.peek(depth)));
        }
        self.advance(1);
    }

    #[inline(always)]
    pub fn swap(&mut self) {
        let (top, second) = (self.peek(1), self.peek(2));
        self.poke(1, second);
        self.poke(2, top);
        self.advance(1);
    }

    /// Ends a one-byte instruction with its result.
    #[inline(always)]
    fn produce(&mut self, kind: Kind, bits: u64) {
        self.push(kind, bits);
        self.advance(1);
    }

    #[inline(always)]
    pub fn negate(&mut self, kind: Kind) {
        let value = self.pop(kind);
        self.produce(kind, arithmetic::negate(kind, value));
    }

    #[inline(always)]
    pub fn convert(&mut self, from: Kind, to: BasicType) {
        let value = self.pop(from);
        self.produce(to.kind().unwrap_or(Kind::Int), arithmetic::convert(from, to, value));
    }

    /// An operator that cannot throw.
    #[inline(always)]
    pub fn binary(&mut self, kind: Kind, op: BinaryOp) {
        let (right, left) = (self.pop(if op.is_shift() { Kind::Int } else { kind }), self.pop(kind));
        self.produce(kind, arithmetic::binary(kind, op, left, right).unwrap_or(0));
    }

    #[inline(always)]
    pub fn divide(&mut self, thread: &mut Thread, kind: Kind, op: BinaryOp) -> Result<()> {
        if self.peek(kind.slots()) == 0 {
            self.save();
            return Err(thread.throw_division_by_zero());
        }
        self.binary(kind, op);
        Ok(())
    }

    #[inline(always)]
    pub fn compare(&mut self, kind: Kind, if_nan: i8) {
        let (right, left) = (self.pop(kind), self.pop(kind));
        self.produce(Kind::Int, arithmetic::compare(kind, if_nan, left, right));
    }

    #[inline(always)]
    pub fn branch(&mut self, thread: &mut Thread, condition: Condition) -> Step {
        let right = if condition.operands().1 == 2 { self.pop(Kind::Int) } else { 0 };
        if arithmetic::holds(condition, self.pop(Kind::Int), right) {
            return self.jump(thread, (self.u16_at(1) as i16).into());
        }
        self.advance(3);
        Ok(())
    }

    /// Jumps. A loop polls for a safepoint, and moves to compiled code once it is warm.
    #[inline(always)]
    pub fn jump(&mut self, thread: &mut Thread, distance: i32) -> Step {
        self.advance(distance as isize);
        if distance <= 0 {
            let is_warm = thread.warm_up(self.method(), 1);
            if is_warm || thread.must_poll(stack_pointer()) {
                self.save();
                return interrupt_loop(thread, self.frame(), is_warm);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn table_switch(&mut self, thread: &mut Thread) -> Step {
        // After padding: the default, the lowest key, the highest key, and a distance for each key.
        let table = 4 - self.bci() % 4;
        let (key, low, high) = (i32::from_slot(self.pop(Kind::Int)), self.i32_at(table + 4), self.i32_at(table + 8));
        let entry = if (low..=high).contains(&key) { table + 12 + 4 * key.abs_diff(low) as usize } else { table };
        self.jump(thread, self.i32_at(entry))
    }

    #[inline(always)]
    pub fn lookup_switch(&mut self, thread: &mut Thread) -> Step {
        let (key, bci) = (i32::from_slot(self.pop(Kind::Int)), self.bci());
        self.jump(thread, lookup_target(self.frame(), bci, key) as i32 - bci as i32)
    }

    #[inline(always)]
    pub fn finish(&mut self, kind: Option<Kind>) -> Step {
        let value = kind.map_or(0, |kind| self.pop(kind));
        // A synchronized method may yet throw from here.
        self.save();
        Err(Leave::Returned(if kind == Some(Kind::Int) {
            arithmetic::narrow(self.method().result, value)
        } else {
            value
        }))
    }
}

#[inline(never)]
fn lookup_target(frame: &InterpretedFrame, bci: usize, key: i32) -> usize {
    let (Instruction::Switch(switch), _) = Instruction::decode(frame.method.code().bytecode, bci) else {
        unreachable!("the opcode is that of a switch")
    };
    switch.target_of(key)
}

#[cold]
fn interrupt_loop(thread: &mut Thread, frame: &InterpretedFrame, is_warm: bool) -> Step {
    // The frame fitted when it was made, so no overflow is due here.
    thread.poll(usize::MAX)?;
    let entry =
        vm().compiler.filter(|_| is_warm).and_then(|compiler| compiler.loop_entry(thread, frame.method, frame.bci()));
    entry.map_or(Ok(()), |entry| Err(Leave::ToCompiledLoop(entry)))
}
