//! The ways of running bytecode. The help text, the lab and the tests all read this one table.

/// What `-Xengine:NAME` picks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    Interpreter,
    Switch,
    Token,
    Direct,
    Stitch,
    #[default]
    Adaptive,
}

/// One row of [`ENGINES`].
#[derive(Debug)]
pub struct EngineInfo {
    pub engine: Engine,
    /// The name in `-Xengine:NAME`.
    pub name: &'static str,
    /// Whether it generates code, so that `-Xcomp` means something to it.
    pub compiles: bool,
    /// Its line in the help text.
    pub summary: &'static str,
}

/// Every engine, slowest first, in the order of [`Engine`].
pub const ENGINES: &[EngineInfo] = &[
    EngineInfo { engine: Engine::Interpreter, name: "interpreter", compiles: false, summary: "the reference engine" },
    EngineInfo { engine: Engine::Switch, name: "switch", compiles: false, summary: "register code, in a switch loop" },
    EngineInfo { engine: Engine::Token, name: "token", compiles: false, summary: "register code, token threaded" },
    EngineInfo { engine: Engine::Direct, name: "direct", compiles: false, summary: "register code, direct threaded" },
    EngineInfo { engine: Engine::Stitch, name: "stitch", compiles: true, summary: "the JIT that joins snippets" },
    EngineInfo { engine: Engine::Adaptive, name: "adaptive", compiles: true, summary: "stitches, then optimises" },
];

impl Engine {
    /// The engine that `-Xengine:name` picks.
    pub fn named(name: &str) -> Option<Self> {
        ENGINES.iter().find(|info| info.name == name).map(|info| info.engine)
    }

    /// Its row of [`ENGINES`].
    pub fn info(self) -> &'static EngineInfo {
        &ENGINES[self as usize]
    }

    /// The name in `-Xengine:NAME`.
    pub fn name(self) -> &'static str {
        self.info().name
    }
}

impl EngineInfo {
    /// The flag that picks this engine.
    pub fn flag(&self) -> String {
        format!("-Xengine:{}", self.name)
    }
}

#[test]
fn the_table_is_in_the_order_of_the_enum() {
    for info in ENGINES {
        assert_eq!(info.engine.name(), info.name);
    }
}
