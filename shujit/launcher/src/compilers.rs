//! The compilers that an engine needs.

use jvm_jdk::machine::address_limit;
use jvm_runtime::Compiler;
use shujit_optimize::Adaptive;
use shujit_stitch::Stitcher;
use shujit_x64::CodeCache;

use crate::engine::Engine;
use crate::options::Options;

/// Where addresses are few, the code cache takes a small part of them.
const ADDRESSES_PER_CODE_BYTE: usize = 128;

/// Neither, if the options ask for an interpreter or if memory cannot be executable.
#[derive(Clone, Copy, Default)]
pub struct Compilers {
    pub stitcher: Option<&'static Stitcher>,
    pub adaptive: Option<&'static Adaptive>,
}

impl Compilers {
    /// Makes those that `options` ask for.
    pub fn create(options: &Options) -> Self {
        let limit = options.memory.max_code.map(|size| size as usize);
        if let Some(limit) = limit.or_else(|| Some(address_limit()? / ADDRESSES_PER_CODE_BYTE)) {
            CodeCache::set_limit(limit);
        }
        let defaults = shujit_stitch::Settings::default();
        let threshold = if options.compile_eagerly { 0 } else { defaults.threshold };
        let stitcher = shujit_stitch::Settings { threshold, uses_intrinsics: !options.disable_intrinsics, ..defaults };
        match options.engine {
            Engine::Stitch => Self { stitcher: Stitcher::create(stitcher).ok(), adaptive: None },
            Engine::Adaptive => {
                let stresses_deoptimization = options.stress_deoptimization;
                let highest_avx_level = options.highest_avx_level;
                let adaptive = Adaptive::create(shujit_optimize::Settings {
                    stitcher,
                    stresses_deoptimization,
                    is_in_foreground: options.compile_in_foreground,
                    highest_avx_level,
                })
                .ok();
                Self { stitcher: adaptive.map(Adaptive::stitcher), adaptive }
            }
            _ => Self::default(),
        }
    }

    /// What the runtime talks to.
    pub fn plug_in(self) -> Option<&'static dyn Compiler> {
        self.adaptive.map(|adaptive| adaptive as _).or(self.stitcher.map(|stitcher| stitcher as _))
    }
}
