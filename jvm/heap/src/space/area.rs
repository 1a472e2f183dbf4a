//! A contiguous space that fills from its start.

use std::ops::Range;

use crate::memory::{self, HUGE_PAGE, PAGE};

pub struct Area {
    /// Where the area's memory begins.
    pub base: usize,
    /// Where its objects begin: at `base`, except in an eden that is being verified.
    pub start: usize,
    pub top: usize,
    /// Memory above both this and `top` is zero, and costs nothing.
    touched: usize,
}

impl Area {
    pub fn new(base: usize) -> Self {
        Self { base, start: base, top: base, touched: base }
    }

    pub fn objects(&self) -> Range<usize> {
        self.start..self.top
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }

    pub fn touched_end(&self) -> usize {
        self.touched.max(self.top)
    }

    pub fn committed(&self) -> usize {
        (self.touched_end() - self.base).next_multiple_of(PAGE)
    }

    /// Moves the top, down or up.
    pub fn set_top(&mut self, top: usize) {
        self.touched = self.touched_end();
        self.top = top;
    }

    /// Empties the area; its next object will lie at `start`.
    pub fn restart_at(&mut self, start: usize) {
        self.set_top(start);
        self.start = start;
    }

    /// Gives back the free memory past the first `kept_bytes`, without splitting a huge page.
    pub fn trim(&mut self, kept_bytes: usize) {
        let kept_end = self.top.max(self.base + kept_bytes).next_multiple_of(HUGE_PAGE);
        if self.touched > kept_end {
            // SAFETY: the pages are the area's, and above its top.
            unsafe { memory::release(kept_end..self.touched.next_multiple_of(HUGE_PAGE)) };
            self.touched = kept_end;
        }
    }
}
