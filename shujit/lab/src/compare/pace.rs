//! The warm-up of a program that does not time itself: how fast it prints, as the seconds pass.

/// A batch takes at least this long, and at least this share of the time before it, which keeps them few.
const SHORTEST_SECONDS: f64 = 0.005;
const LEAST_SHARE: f64 = 0.1;

/// Groups lines of output into batches.
#[derive(Default)]
pub struct Pace {
    /// When each ended, and its lines a second.
    batches: Vec<[f64; 2]>,
    lines_since: u32,
}

impl Pace {
    /// Hears of a line, this long after the start.
    pub fn note_line(&mut self, seconds: f64) {
        self.lines_since += 1;
        let start = self.batches.last().map_or(0.0, |&[end, _]| end);
        if seconds - start >= SHORTEST_SECONDS.max(LEAST_SHARE * start) {
            self.batches.push([seconds, f64::from(std::mem::take(&mut self.lines_since)) / (seconds - start)]);
        }
    }

    /// Empty for a program that prints all at once.
    pub fn curve(&self) -> Vec<[f64; 2]> {
        if self.batches.len() > 1 { self.batches.clone() } else { Vec::new() }
    }
}

#[test]
fn lines_that_come_close_together_share_a_batch() {
    let mut pace = Pace::default();
    pace.note_line(2.0);
    assert!(pace.curve().is_empty());
    [2.01, 2.02, 2.5, 2.51].into_iter().for_each(|seconds| pace.note_line(seconds));
    assert_eq!(pace.curve(), [[2.0, 0.5], [2.5, 6.0]]);
}
