//! Filling a profile.

use crate::op::Flags;
use crate::row::Filling;
use crate::snippet::{R10, Reference, Snippet};

pub fn count(snippet: &mut Snippet) {
    asm!(snippet; inc DWORD [snippet.word(0)]);
}

pub fn tick(snippet: &mut Snippet) {
    snippet.spill();
    asm!(snippet; add DWORD [snippet.word(0)], snippet.word(1));
    let call_watcher = |snippet: &mut Snippet| {
        asm!(snippet; call 0);
        snippet.refer(Reference::Filled(Filling::Address(2)));
    };
    snippet.slow_if(Flags::Below, call_watcher, |_| {});
}

pub fn note_class(snippet: &mut Snippet, is_third: bool) {
    if is_third {
        let in_memory = 2 - snippet.cached.len() as i8;
        asm!(snippet; mov r10d, [BYTE rsp + 8 * in_memory]);
    } else {
        let [top] = snippet.peek();
        snippet.copy_out(top, R10);
    }
    asm!(snippet; mov r11d, snippet.word(0));
    asm!(snippet; cmp r10d, BYTE 1);
    asm!(snippet; adc DWORD [r11 + 8], BYTE 0);
    asm!(snippet; test r10d, r10d);
    snippet.unless(Flags::Equal, |snippet| {
        asm!(snippet; mov r10d, [r10 * 8]);
        asm!(snippet; or [r11], r10d);
        asm!(snippet; not r10d);
        asm!(snippet; or [r11 + 4], r10d);
    });
}

pub fn drop_frame(snippet: &mut Snippet) {
    asm!(snippet; leave);
}
