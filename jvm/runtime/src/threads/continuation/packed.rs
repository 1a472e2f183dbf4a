//! A parked stack without its pages.
//!
//! Threads that wait in the same place have nearly the same bytes, once their stacks' own addresses are allowed
//! for. So they share a *template*, and each keeps only its references and the words that differ.

use std::hash::BuildHasher;
use std::ops::Range;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jvm_heap::Slot;
use rustc_hash::FxBuildHasher;

use crate::threads::Thread;

const WORD: usize = size_of::<usize>();
/// A mask tells which of this many words differ.
const GROUP: usize = usize::BITS as usize;
const RECENT_TEMPLATES: usize = 256;

static RECENT: [Mutex<Option<Arc<Template>>>; RECENT_TEMPLATES] = [const { Mutex::new(None) }; _];

/// What stacks with one template have in common.
#[derive(PartialEq, Eq, Hash)]
struct Outline {
    word_count: usize,
    /// How far below the top each reference is.
    reference_depths: Vec<usize>,
    return_addresses: Vec<usize>,
    /// The addresses of the root slots of the mirrors that keep its classes loaded.
    mirrors: Vec<usize>,
}

struct Template {
    outline: Outline,
    words: Box<[usize]>,
    /// Where they were.
    place: Range<usize>,
}

impl Template {
    /// The template with this outline, made from `words` unless there is a recent one.
    fn of(outline: Outline, words: &[usize], place: Range<usize>) -> Arc<Template> {
        let mut recent = RECENT[FxBuildHasher.hash_one(&outline) as usize % RECENT_TEMPLATES].lock().unwrap();
        recent.take_if(|recent| recent.outline != outline);
        recent.get_or_insert_with(|| Arc::new(Template { outline, words: words.into(), place })).clone()
    }

    /// What one of its words is likely to be in the stack that ends at `top`.
    #[inline]
    fn predict(&self, word: usize, top: usize) -> usize {
        if self.place.contains(&word) { top - (self.place.end - word) } else { word }
    }

    /// For each group of `words`, a mask and then those that are not as predicted.
    fn differences(&self, words: &[usize], top: usize) -> Box<[usize]> {
        let mut differences = Vec::with_capacity(GROUP);
        for (own, common) in words.chunks(GROUP).zip(self.words.chunks(GROUP)) {
            let mask_position = differences.len();
            differences.push(0);
            for (bit, (&own, &common)) in own.iter().zip(common).enumerate() {
                if own != self.predict(common, top) {
                    differences[mask_position] |= 1 << bit;
                    differences.push(own);
                }
            }
        }
        differences.as_slice().into()
    }

    /// The reverse of [`Template::differences`].
    fn restore(&self, differences: &[usize], top: usize, words: &mut [usize]) {
        let mut differences = differences.iter().copied();
        let mut next = || differences.next().expect("the masks count the differences");
        for (own, common) in words.chunks_mut(GROUP).zip(self.words.chunks(GROUP)) {
            own.iter_mut().zip(common).for_each(|(own, &common)| *own = self.predict(common, top));
            let mut mask = next();
            while mask != 0 {
                own[mask.trailing_zeros() as usize] = next();
                mask &= mask - 1;
            }
        }
    }
}

/// The used part of a stack, with the thread on top of it.
pub(super) struct Packed {
    template: Arc<Template>,
    differences: Box<[usize]>,
    references: Box<[Slot]>,
    /// The thread's handles and lock entries, which stay where they are.
    outer_roots: Box<[&'static Slot]>,
}

impl Packed {
    /// Takes the contents of the stack that ends at `top`.
    ///
    /// # Safety
    /// `thread` is parked at the top of that stack. Neither is used again before [`Packed::unpack`].
    pub unsafe fn new(thread: &Thread, top: usize) -> Self {
        thread.handles.release_if_empty();
        thread.release_empty_lock_stack();
        thread.context.arguments.iter().for_each(|argument| argument.set(0));
        let place = thread.nesting.stack_pointer.get()..top;
        let mut outline = Outline {
            word_count: place.len() / WORD,
            reference_depths: Vec::with_capacity(GROUP),
            return_addresses: thread.compiled_frames().map(|frame| frame.return_address()).collect(),
            mirrors: Vec::new(),
        };
        thread.visit_running_classes(&mut |class| outline.mirrors.push(class.mirror_slot().as_ptr() as usize));
        outline.mirrors.dedup();
        let (mut references, mut outer_roots) = (Vec::with_capacity(GROUP), Vec::new());
        thread.visit_roots(&mut |slots| {
            for slot in slots.iter().filter(|slot| slot.load(Relaxed) != 0) {
                let address = slot.as_ptr() as usize;
                if place.contains(&address) {
                    outline.reference_depths.push(top - address);
                    references.push(slot.load(Relaxed));
                    slot.store(0, Relaxed);
                } else {
                    // SAFETY: the thread owns that memory, and this owns the thread.
                    outer_roots.push(unsafe { Slot::from_ptr(slot.as_ptr()) });
                }
            }
        });
        // SAFETY: the caller's promise. Only the system and assembly have seen this memory as unwritten.
        let words = unsafe { slice::from_raw_parts(place.start as *const usize, outline.word_count) };
        let template = Template::of(outline, words, place);
        let references = references.iter().copied().map(Slot::new).collect();
        Self { differences: template.differences(words, top), template, references, outer_roots: outer_roots.into() }
    }

    /// Puts the contents back.
    ///
    /// # Safety
    /// `top` is the one that they were taken from, and nothing else uses that stack.
    pub unsafe fn unpack(self, top: usize) {
        let outline = &self.template.outline;
        // SAFETY: the caller's promise; the references were among those words.
        unsafe {
            let words = slice::from_raw_parts_mut((top as *mut usize).sub(outline.word_count), outline.word_count);
            self.template.restore(&self.differences, top, words);
            for (depth, reference) in outline.reference_depths.iter().zip(self.references) {
                ((top - depth) as *mut Slot).write(reference);
            }
        }
    }

    /// Gives just the thread, which lay at `address` in the stack that ends at `top`, for it to be dropped.
    pub fn into_thread(self, address: usize, top: usize) -> Thread {
        let mut words = vec![0; self.template.outline.word_count];
        self.template.restore(&self.differences, top, &mut words);
        let thread = &words[words.len() - (top - address) / WORD..][..size_of::<Thread>() / WORD];
        // SAFETY: these are the thread's bytes, which nothing else will drop.
        unsafe { thread.as_ptr().cast::<Thread>().read() }
    }

    pub fn visit_roots(&self, visit: &mut dyn FnMut(&[Slot])) {
        visit(&self.references);
        self.outer_roots.iter().for_each(|&slot| visit(slice::from_ref(slot)));
    }

    /// The mirrors of the unloadable classes that it is running.
    pub fn mirrors(&self) -> impl Iterator<Item = &Slot> {
        // SAFETY: a live stack keeps these classes loaded.
        self.template.outline.mirrors.iter().map(|&address| unsafe { Slot::from_ptr(address as _) })
    }

    /// Where its compiled frames go on.
    pub fn return_addresses(&self) -> &[usize] {
        &self.template.outline.return_addresses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_differ_beyond_the_stacks_addresses_are_kept() {
        let stack =
            |top: usize| -> Vec<usize> { (1..=150).map(|i| if i % 3 == 0 { top - 8 * i } else { i }).collect() };
        let (first_top, top) = (1 << 40, 1 << 41);
        let outline = Outline { word_count: 150, reference_depths: vec![], return_addresses: vec![], mirrors: vec![] };
        let template = Template::of(outline, &stack(first_top), first_top - 150 * WORD..first_top);
        let (mut words, mut restored) = (stack(top), vec![0; 150]);
        // A number that happens to be an address in the template's stack must come back as it was.
        (words[2], words[63], words[149]) = (first_top - 24, usize::MAX, 0);
        let differences = template.differences(&words, top);
        template.restore(&differences, top, &mut restored);
        assert_eq!((differences.len(), restored), (3 + 150_usize.div_ceil(GROUP), words));
    }
}
