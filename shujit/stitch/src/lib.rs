//! The stitcher: compiles a method in one pass, by joining snippets that the build has assembled.
//!
//! | module | job |
//! | --- | --- |
//! | `snippets/`, the build script | says once what each snippet does, and assembles it for every state |
//! | `table` | names the snippets and the states, and holds the result |
//! | `assembly` | copies snippets and fills their holes |
//! | `journal` | tells a tool which snippet went where |
//! | `translate` | chooses the snippets for each bytecode |
//! | `link`, `guards` | find what a constant stands for, now or on its first run |
//! | `frame`, `stitched` | describe finished code to the runtime |
//! | `detours` | sends the instructions that can meet a hooked object round by a test |
//! | `stitcher` | plugs in, installs code, and patches sites on their first run |
//! | `eviction` | makes room in a full code cache |
//! | `profile`, `watch` | count what runs, and tell an optimiser |

mod assembly;
mod detours;
mod eviction;
mod frame;
mod guards;
pub mod journal;
mod link;
mod profile;
mod stitched;
mod stitcher;
#[forbid(unsafe_code)]
mod table;
#[cfg(test)]
mod tests;
#[forbid(unsafe_code)]
mod translate;
mod watch;

pub use eviction::evict_if_full;
pub use link::Link;
pub use profile::{CALLS_PER_TICK, Profile, Seen, TURNS_PER_TICK};
pub use stitched::{Stitched, TIER};
pub use stitcher::{Settings, Statistics, Stitcher};
pub use watch::Watcher;
