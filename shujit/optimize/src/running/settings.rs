//! What the command line can change.

/// Those of both tiers.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Those of the first tier.
    pub stitcher: shujit_stitch::Settings,
    /// `-Xstress:deopt`: guards fail now and then for no reason.
    pub stresses_deoptimization: bool,
    /// `-Xbatch`: a thread waits for the code that it asks for, so that a run repeats.
    pub is_in_foreground: bool,
    /// `-XX:UseAVX`: 2 keeps vector loops to AVX2, and less forbids them.
    pub highest_avx_level: Option<u8>,
}
