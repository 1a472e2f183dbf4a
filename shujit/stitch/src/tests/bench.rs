//! Runs one snippet in every state, with its top operand from every source.

use std::sync::atomic::AtomicU32;

use jvm_abi::{ThreadContext, call_java};
use jvm_classfile::{BasicType, Kind};
use jvm_runtime::Thread;
use shujit_x64::CodeCache;

use crate::assembly::Assembly;
use crate::frame::Frame;
use crate::table::{Finite, Op, Passing, Source, State, Width};

/// They lie under the operands, and must come through untouched.
const BYSTANDERS: [u64; 2] = [0x1111_2222_3333_4444, 0x5555_6666_7777_8888];
const LOCALS: usize = 32;
pub const NEAR_LOCAL: usize = 1;
pub const FAR_LOCAL: usize = LOCALS - 1;

/// A value on the stack.
pub type Typed = (Kind, u64);

fn push(code: &mut Assembly, bits: u64) {
    code.add_with(Op::Push(Kind::Long, Source::Wide), [bits as i64, 0, 0]);
}

/// Puts `value` where `source` finds it, and returns the argument for that; `None` if it cannot come from there.
fn supply(code: &mut Assembly, source: Source, (kind, bits): Typed, root: u32) -> Option<i64> {
    let signed = if kind.is_wide() { bits as i64 } else { (bits as i32).into() };
    let mut in_local = |slot| {
        // A narrow value's slot has an undefined upper half.
        push(code, if kind.is_wide() { bits } else { bits | 0xdead << u32::BITS });
        code.add_with(Op::Store(Kind::Long, Source::Stack, Width::Word), [0, Frame::offset(slot) as i64, 0]);
        Frame::offset(slot) as i64
    };
    match source {
        Source::Stack => {
            push(code, bits);
            Some(0)
        }
        Source::NearLocal => Some(in_local(NEAR_LOCAL)),
        Source::FarLocal => Some(in_local(FAR_LOCAL)),
        Source::Root => (kind == Kind::Ref).then_some(root.into()),
        _ if kind == Kind::Ref && (bits != 0 || source != Source::Small) => None,
        Source::Small => i8::try_from(signed).ok().map(i64::from),
        Source::Constant => i32::try_from(signed).ok().map(i64::from),
        Source::Wide => kind.is_wide().then_some(signed),
    }
}

/// One use of a snippet.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// The deepest first.
    pub operands: &'a [Typed],
    /// Where the top operand may come from.
    pub sources: &'a [Source],
    /// How many values it leaves.
    pub results: usize,
}

impl Trial<'_> {
    /// Runs what `add` assembles, given the source and its argument, and hands the results to `check`.
    pub fn run(
        self,
        thread: &mut Thread,
        add: impl Fn(&mut Assembly, Source, i64),
        mut check: impl FnMut(&Thread, &[u64], (State, Source)),
    ) {
        let (cache, mut code) = (CodeCache::get().unwrap(), Assembly::default());
        let root = cache.datum(AtomicU32::new(self.operands.last().map_or(0, |top| top.1 as u32))).unwrap();
        let depth = BYSTANDERS.len() + self.results;
        for (&state, &source) in
            State::ALL.iter().flat_map(|state| self.sources.iter().map(move |source| (state, source)))
        {
            code.restart(State::EMPTY, 0);
            code.add(Op::Enter);
            code.add_with(Op::Reserve(Width::Word), [Frame::bytes(LOCALS) as i64, 0, 0]);
            let under_top = self.operands.iter().rev().skip(1).rev().map(|operand| operand.1);
            BYSTANDERS.into_iter().chain(under_top).for_each(|bits| push(&mut code, bits));
            let supplied = self.operands.last().map_or(Some(0), |&top| supply(&mut code, source, top, root.address(0)));
            let Some(argument) = supplied else { continue };
            code.change_state(state);
            add(&mut code, source, argument);
            for index in (0..depth).rev() {
                let offset = ThreadContext::argument(index).into();
                code.add_with(Op::Argument(Passing::Thread, Kind::Long, Source::Stack), [0, offset, 0]);
            }
            code.add(Op::Return(BasicType::Void, Source::Stack));
            let space = code.install(cache).unwrap();
            // SAFETY: the code takes no arguments, and the tests neither throw nor fill the heap.
            unsafe { call_java(std::ptr::from_mut(thread).cast(), 0, space.range().start) };
            let stack: Vec<u64> = thread.context.arguments[..depth].iter().map(|slot| slot.get()).collect();
            assert_eq!(stack[..BYSTANDERS.len()], BYSTANDERS, "in {state:?} from {source:?}");
            check(thread, &stack[BYSTANDERS.len()..], (state, source));
        }
    }
}

/// Checks that the snippet that `choose` names, with one more argument, turns `operands` into `expected`.
pub fn expect_fused(
    thread: &mut Thread,
    choose: impl Fn(Source) -> Op,
    extra: i64,
    operands: &[Typed],
    expected: &[u64],
) {
    Trial { operands, sources: Source::ALL, results: expected.len() }.run(
        thread,
        |code, source, argument| code.add_with(choose(source), [argument, extra, 0]),
        |_, results, (state, source)| {
            assert_eq!(results, expected, "{:?} of {operands:x?} in {state:?}", choose(source))
        },
    );
}

/// Checks that `ops`, which have no source, turn `operands` into `expected`.
pub fn expect(thread: &mut Thread, ops: &[Op], arguments: [i64; 3], operands: &[Typed], expected: &[u64]) {
    Trial { operands, sources: &[Source::Stack], results: expected.len() }.run(
        thread,
        |code, _, _| ops.iter().for_each(|&op| code.add_with(op, arguments)),
        |_, results, (state, _)| assert_eq!(results, expected, "{ops:?} of {operands:x?} in {state:?}"),
    );
}
