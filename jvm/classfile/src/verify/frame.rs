//! The types in a frame at one instruction.

use super::types::Type;
use crate::bytecode::instruction::Shuffle;

/// A frame's types. The static constraints have already kept every slot below `max_locals`.
#[derive(Clone, Default)]
pub struct Frame {
    /// As long as it needs to be: the rest are [`Type::Top`].
    pub locals: Vec<Type>,
    /// One entry for each value.
    stack: Vec<Type>,
    stack_slots: usize,
    /// Whether this is a constructor that may not have called another yet.
    pub this_is_uninitialized: bool,
}

impl Frame {
    /// The operands, from the bottom up.
    pub fn stack(&self) -> &[Type] {
        &self.stack
    }

    /// The operands, for changes that keep their widths.
    pub fn stack_mut(&mut self) -> &mut [Type] {
        &mut self.stack
    }

    /// How much of `max_stack` is in use.
    pub fn stack_slots(&self) -> usize {
        self.stack_slots
    }

    /// Empties the stack.
    pub fn clear_stack(&mut self) {
        self.stack.clear();
        self.stack_slots = 0;
    }

    /// Pushes a value. Overflow is checked after each instruction.
    #[inline]
    pub fn push(&mut self, value: Type) {
        self.stack_slots += value.slots();
        self.stack.push(value);
    }

    /// Pops a value.
    #[inline]
    pub fn pop(&mut self) -> Result<Type, &'static str> {
        let value = self.stack.pop().ok_or("Operand stack underflow")?;
        self.stack_slots -= value.slots();
        Ok(value)
    }

    /// Whether `shuffle` would touch an unusable operand, which only inference allows.
    pub fn shuffles_top(&self, shuffle: Shuffle) -> bool {
        let (moved, under) = shuffle.values(self.stack.iter().rev().map(|value| value.is_wide())).unwrap_or_default();
        self.stack.iter().rev().take(moved + under).any(|&value| value == Type::Top)
    }

    /// Rearranges the operands.
    pub fn shuffle(&mut self, shuffle: Shuffle) -> Result<(), &'static str> {
        shuffle.apply(&mut self.stack, |value| value.is_wide()).ok_or("Bad type on operand stack")?;
        match shuffle {
            Shuffle::Pop | Shuffle::Pop2 => self.stack_slots -= shuffle.slots().0,
            Shuffle::Swap => {}
            _ => self.stack_slots += shuffle.slots().0,
        }
        Ok(())
    }

    /// The type of a local.
    #[inline]
    pub fn local(&self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    /// Writes a local, spoiling any long or double that it overlaps.
    #[inline]
    pub fn store(&mut self, slot: usize, value: Type) {
        let end = slot + value.slots();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if slot > 0 && self.locals[slot - 1].is_wide() {
            self.locals[slot - 1] = Type::Top;
        }
        self.locals[end - 1] = Type::Top;
        self.locals[slot] = value;
    }

    /// Makes every object unusable that `new` has made and no constructor has run on.
    pub fn spoil_new_objects(&mut self) {
        let values = self.locals.iter_mut().chain(&mut self.stack);
        values.filter(|value| matches!(value, Type::Uninitialized(_))).for_each(|value| *value = Type::Top);
    }

    /// Retypes every copy of an object.
    pub fn replace(&mut self, old: Type, new: Type) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|value| **value == old).for_each(|value| *value = new);
    }
}
