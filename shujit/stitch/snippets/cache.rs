//! The stack cache's bookkeeping. Descriptions pop and push; this emits what the entry state makes necessary.
//!
//! Nothing here changes the flags.

use crate::snippet::{Gpr, RAX, RBX, RDX, Snippet};
use crate::state::{Home, State};

impl Home {
    /// The general register that it is, or is the twin of.
    pub fn general(self) -> Gpr {
        if matches!(self, Home::Rax | Home::Xmm0) { RAX } else { RBX }
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Home::Xmm0 | Home::Xmm1)
    }

    pub fn of(register: Gpr, is_floating: bool) -> Home {
        match (register, is_floating) {
            (RAX, false) => Home::Rax,
            (RAX, true) => Home::Xmm0,
            (RBX, false) => Home::Rbx,
            (RBX, true) => Home::Xmm1,
            _ => panic!("register {register} is not of the cache"),
        }
    }
}

/// The XMM twin of a general register; `rcx` has `xmm2`.
pub fn twin(register: Gpr) -> u8 {
    match register {
        RAX => 0,
        RBX => 1,
        _ => 2,
    }
}

impl Snippet {
    /// Copies a cached value to a general register.
    pub fn copy_out(&mut self, from: Home, to: Gpr) {
        if from.is_floating() {
            asm!(self; movq Rq(to), Rx(twin(from.general())));
        } else if from.general() != to {
            asm!(self; mov Rq(to), Rq(from.general()));
        }
    }

    /// Copies a cached value to another home.
    pub fn copy(&mut self, from: Home, to: Home) {
        match (from.is_floating(), to.is_floating()) {
            _ if from == to => {}
            (_, false) => self.copy_out(from, to.general()),
            (false, true) => asm!(self; movq Rx(twin(to.general())), Rq(from.general())),
            (true, true) => asm!(self; movaps Rx(twin(to.general())), Rx(twin(from.general()))),
        }
    }

    /// Pushes a copy of a cached value on to the processor's stack.
    pub fn push_to_memory(&mut self, home: Home) {
        self.copy_out(home, home.general());
        asm!(self; push Rq(home.general()));
    }

    fn spill_deepest(&mut self) {
        let deepest = self.cached.remove(0);
        self.push_to_memory(deepest);
    }

    /// Moves all operands to memory.
    pub fn spill(&mut self) {
        while !self.cached.is_empty() {
            self.spill_deepest();
        }
    }

    fn free_register(&self) -> Option<Gpr> {
        let is_taken =
            |register| self.held.contains(register) || self.cached.iter().any(|home| home.general() == *register);
        [RAX, RBX].iter().find(|register| !is_taken(register)).copied()
    }

    /// A cache register for a new value.
    pub fn fresh(&mut self) -> Gpr {
        if self.free_register().is_none() {
            self.spill_deepest();
        }
        let register = self.free_register().expect("the snippet holds at most one other");
        self.held.push(register);
        register
    }

    /// Caches the top `count` operands, and returns their homes, the deepest first.
    pub fn peek<const COUNT: usize>(&mut self) -> [Home; COUNT] {
        while self.cached.len() < COUNT {
            let register = self.free_register().expect("the snippet has popped none");
            asm!(self; pop Rq(register));
            self.cached.insert(0, Home::of(register, false));
        }
        *self.cached.last_chunk().expect("they are cached")
    }

    /// Pops an operand into `register`.
    pub fn pop_into(&mut self, register: Gpr) {
        match self.cached.pop() {
            Some(home) => self.copy_out(home, register),
            None => asm!(self; pop Rq(register)),
        }
    }

    /// Pops an operand into a general register: one of the cache's, unless it is the third.
    pub fn pop(&mut self) -> Gpr {
        let register = self.cached.last().map(|home| home.general()).or(self.free_register()).unwrap_or(RDX);
        self.pop_into(register);
        self.held.push(register);
        register
    }

    /// Pops an operand into whichever twin has it.
    pub fn pop_either(&mut self) -> Home {
        let Some(home) = self.cached.pop() else { return Home::of(self.pop(), false) };
        self.held.push(home.general());
        home
    }

    /// Pops an operand into the twin of the register that it returns.
    pub fn pop_floating(&mut self) -> Gpr {
        let home = self.pop_either();
        self.copy(home, Home::of(home.general(), true));
        home.general()
    }

    /// Pushes what is in a cache register.
    pub fn push(&mut self, register: Gpr) {
        self.cached.push(Home::of(register, false));
    }

    /// Pushes what is in the twin of a cache register.
    pub fn push_floating(&mut self, register: Gpr) {
        self.cached.push(Home::of(register, true));
    }

    /// The transition to `target`.
    pub fn change_state(&mut self, target: State) {
        let wanted = target.homes();
        while self.cached.len() > wanted.len() {
            self.spill_deepest();
        }
        if let [second, top] = self.cached[..]
            && second.general() != wanted[0].general()
        {
            self.copy_out(second, second.general());
            self.copy_out(top, top.general());
            asm!(self; xchg rax, rbx);
            self.cached = vec![Home::of(top.general(), false), Home::of(second.general(), false)];
        }
        for &home in wanted.iter().rev() {
            let from = self.cached.pop().unwrap_or_else(|| {
                asm!(self; pop Rq(home.general()));
                Home::of(home.general(), false)
            });
            self.copy(from, home);
        }
        self.cached = wanted.into();
    }
}
