//! Constants, locals, and shuffles of the stack.

use jvm_classfile::Kind;

use crate::op::{Source, Width};
use crate::operands::{Place, full_type};
use crate::snippet::{RCX, RDX, Snippet};
use crate::state::Home;

pub fn push(snippet: &mut Snippet, kind: Kind, source: Source) {
    if let Some(place) = snippet.place_of(source) {
        let register = snippet.fresh();
        snippet.push_loaded(register, full_type(kind), place);
    } else {
        let register = snippet.take_cached(kind, source);
        snippet.push(register);
    }
}

/// A local of 32 bits leaves the upper half of its slot undefined.
pub fn store(snippet: &mut Snippet, kind: Kind, source: Source, local: Width) {
    let value = snippet.take_stored(full_type(kind), source);
    snippet.store(full_type(kind), Place::Local(local, snippet.word(1)), value);
}

pub fn increment(snippet: &mut Snippet, local: Width, amount: Width) {
    let place = Place::Local(local, snippet.word(0));
    asm_at!(snippet, Kind::Int => (add DWORD) place, snippet.word(1));
    if amount == Width::Byte {
        snippet.shorten_immediate();
    }
}

pub fn drop(snippet: &mut Snippet) {
    if snippet.cached.pop().is_none() {
        asm!(snippet; pop rcx);
    }
}

pub fn duplicate(snippet: &mut Snippet) {
    let [top] = snippet.peek();
    let copy = Home::of(snippet.fresh(), top.is_floating());
    snippet.copy(top, copy);
    snippet.cached.push(copy);
}

/// Copies the top `count` values to under them and `under` more. The top two stay what and where they are.
pub fn tuck(snippet: &mut Snippet, count: usize, under: usize) {
    let top: [Home; 2] = snippet.peek();
    let lifted = &[RCX, RDX][..count + under - top.len()];
    lifted.iter().for_each(|&register| asm!(snippet; pop Rq(register)));
    top[top.len() - count..].iter().for_each(|&home| snippet.push_to_memory(home));
    lifted.iter().rev().for_each(|&register| asm!(snippet; push Rq(register)));
}

/// Once both are cached, only the state changes.
pub fn swap(snippet: &mut Snippet) {
    snippet.peek::<2>();
    snippet.cached.reverse();
}
