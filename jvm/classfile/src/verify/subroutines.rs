//! Type inference for a method that has `jsr` subroutines (JVMS 4.10.2.5).
//!
//! All the calls of a subroutine share its frames. After its `ret`, the locals that it has not used get back the types
//! that they had at each `jsr`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::hierarchy::{Hierarchy, Verified, VerifyFailure};
use super::inference::{self, FALLS_OFF, Inference};
use super::rules::{Rules, ensure};
use super::types::Type;
use crate::analysis::dataflow::{Analysis, Solution, may_change_locals};
use crate::analysis::subroutines::inline_subroutines;
use crate::bytecode::decode::instructions;
use crate::bytecode::instruction::Instruction;
use crate::class::code::{Code, Handler};

/// A [`Call`] takes as much memory as this many types, beside its slots.
const CALL_COST: usize = 8;

/// Infers and checks the types in the method that `rules` are for, and in what [`inline_subroutines`] makes of it.
pub fn infer<H: Hierarchy>(rules: &mut Rules<'_, '_, H>) -> Verified<(), H> {
    let (code, mut callers) = (rules.code, FxHashMap::<u16, Vec<usize>>::default());
    for (bci, instruction) in instructions(code.bytecode) {
        if let Instruction::Jsr(target) = instruction {
            callers.entry(target as u16).or_default().push(bci);
        }
    }
    if callers.is_empty() {
        return inference::infer(rules);
    }
    let (inference, frame) = Inference::start(rules);
    let mut analysis = Subroutines { inference, callers, exits: FxHashMap::default() };
    Solution::solve(&mut analysis, &code, State { frame, calls: Vec::new() })?;

    // The engines' safety rests on the code that they run, and so not on the inliner being right.
    let inlined = inline_subroutines(rules.types.pool, code).map_err(|error| rules.reject(error))?;
    let inlined = inlined.expect("the method has a jsr");
    let code = Code::parse(&inlined.body)?;
    let mut inner = Rules { class: rules.class, types: &mut *rules.types, method: rules.method, code, bci: 0 };
    // The classes whose join matters have been loaded by now, and HotSpot would miss none of the others.
    inner.types.loads_to_join = false;
    let verdict = inference::infer(&mut inner);
    inner.types.loads_to_join = true;
    rules.bci = inlined.origins[inner.bci].into();
    verdict
}

/// A subroutine that every path to some place has entered and not left.
#[derive(Clone)]
struct Call {
    subroutine: u16,
    /// The locals that any of those paths has read or written since.
    used: BTreeSet<usize>,
}

#[derive(Clone)]
struct State {
    frame: Frame,
    /// The outermost first.
    calls: Vec<Call>,
}

impl State {
    fn note_use(&mut self, slots: impl Iterator<Item = usize> + Clone) {
        self.calls.iter_mut().for_each(|call| call.used.extend(slots.clone()));
    }

    /// The state in which `caller`, the frame at a `jsr`, goes on when the call at `depth` returns in this one.
    fn resumed(&self, depth: usize, caller: &Frame) -> State {
        let mut frame = self.frame.clone();
        frame.locals.clone_from(&caller.locals);
        let is_second_half = |slot: usize| slot > 0 && self.frame.local(slot - 1).is_wide();
        for &slot in self.calls[depth].used.iter().filter(|&&slot| !is_second_half(slot)) {
            frame.store(slot, self.frame.local(slot));
        }
        State { frame, calls: self.calls[..depth].to_vec() }
    }

    fn cost(&self) -> usize {
        let calls: usize = self.calls.iter().map(|call| CALL_COST + call.used.len()).sum();
        calls + self.frame.locals.len() + self.frame.stack().len()
    }
}

struct Subroutines<'r, 'm, 'a, H: Hierarchy> {
    inference: Inference<'r, 'm, 'a, H>,
    /// By subroutine, the bci of each `jsr` to it.
    callers: FxHashMap<u16, Vec<usize>>,
    /// By subroutine, the bci of its `ret`, once that is reached.
    exits: FxHashMap<u16, usize>,
}

impl<H: Hierarchy> Subroutines<'_, '_, '_, H> {
    /// Returns to every `jsr` so far reached of the subroutine that the `ret` at `bci` leaves through `slot`.
    fn leave(&mut self, solution: &mut Solution<State>, state: &State, bci: usize, slot: u16) -> Verified<(), H> {
        let Type::ReturnAddress(subroutine) = state.frame.local(slot.into()) else {
            return Err("Register does not contain return address".into());
        };
        ensure(*self.exits.entry(subroutine).or_insert(bci) == bci, "Multiple returns to single jsr")?;
        let depth = state.calls.iter().position(|call| call.subroutine == subroutine);
        let (depth, bytecode) = (depth.ok_or("Illegal return from subroutine")?, self.inference.rules.code.bytecode);
        // Whether a call counts as recursive depends on the order in which paths reach it. This one is HotSpot's.
        for jsr in self.callers[&subroutine].clone().into_iter().rev() {
            let (_, next) = Instruction::decode(bytecode, jsr);
            ensure(next < bytecode.len(), FALLS_OFF)?;
            self.inference.spend(state.cost())?;
            if let Some(caller) = solution.block_state(jsr) {
                solution.flow(self, &state.resumed(depth, &caller.frame), next)?;
            }
        }
        Ok(())
    }
}

impl<H: Hierarchy> Analysis for Subroutines<'_, '_, '_, H> {
    type State = State;
    type Error = VerifyFailure<H::Error>;

    fn step(&mut self, state: &mut State, bci: usize, instruction: Instruction<'_>) -> Verified<(), H> {
        self.inference.rules.bci = bci;
        self.inference.spend(state.calls.len())?;
        match instruction {
            Instruction::Jsr(target) => {
                let subroutine = target as u16;
                ensure(state.calls.iter().all(|call| call.subroutine != subroutine), "Recursive call to jsr entry")?;
                state.calls.push(Call { subroutine, used: BTreeSet::new() });
                state.frame.spoil_new_objects();
                state.frame.push(Type::ReturnAddress(subroutine));
                self.inference.rules.check_stack_size(&state.frame)
            }
            Instruction::Ret(slot) => {
                state.note_use([slot.into()].into_iter());
                state.frame.spoil_new_objects();
                Ok(())
            }
            Instruction::Load(kind, slot) | Instruction::Store(kind, slot) => {
                state.note_use(usize::from(slot)..usize::from(slot) + kind.slots());
                self.inference.step(&mut state.frame, bci, instruction)
            }
            Instruction::Increment(slot, _) => {
                state.note_use([slot.into()].into_iter());
                self.inference.step(&mut state.frame, bci, instruction)
            }
            // Retyping an object's copies uses them.
            _ if may_change_locals(&instruction) && !state.calls.is_empty() => {
                let old = state.frame.locals.clone();
                self.inference.step(&mut state.frame, bci, instruction)?;
                let retyped: Vec<usize> = (0..old.len()).filter(|&slot| old[slot] != state.frame.local(slot)).collect();
                state.note_use(retyped.iter().copied());
                self.inference.spend(retyped.len() * state.calls.len())
            }
            _ => self.inference.step(&mut state.frame, bci, instruction),
        }?;
        match instruction.targets().count() {
            0 => Ok(()),
            copies => self.inference.spend(copies * state.cost()),
        }
    }

    fn caught(&mut self, state: &State, handler: Handler) -> Verified<State, H> {
        self.inference.spend(state.cost())?;
        Ok(State { frame: self.inference.caught(&state.frame, handler)?, calls: state.calls.clone() })
    }

    /// Keeps the calls that both have, in the same order.
    fn merge(&mut self, known: &mut State, incoming: &State) -> Verified<bool, H> {
        self.inference.spend(known.cost() + known.calls.len() * incoming.calls.len())?;
        let (mut changed, mut rest) = (self.inference.merge(&mut known.frame, &incoming.frame)?, &incoming.calls[..]);
        known.calls.retain_mut(|call| {
            let Some(position) = rest.iter().position(|other| other.subroutine == call.subroutine) else {
                changed = true;
                return false;
            };
            rest[position].used.iter().for_each(|&slot| changed |= call.used.insert(slot));
            rest = &rest[position + 1..];
            true
        });
        Ok(changed)
    }

    fn concerns_handlers(instruction: &Instruction<'_>) -> bool {
        may_change_locals(instruction) || matches!(instruction, Instruction::Load(..) | Instruction::Increment(..))
    }

    fn follow_subroutine(&mut self, solution: &mut Solution<State>, state: &State, bci: usize) -> Verified<(), H> {
        match Instruction::decode(self.inference.rules.code.bytecode, bci).0 {
            Instruction::Ret(slot) => return self.leave(solution, state, bci, slot),
            // What the `ret` passes on depends on this frame too.
            Instruction::Jsr(target) => {
                self.exits.get(&(target as u16)).into_iter().for_each(|&ret| solution.revisit(ret))
            }
            other => unreachable!("{other:?} has nothing to do with subroutines"),
        }
        Ok(())
    }
}
