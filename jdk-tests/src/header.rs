//! A program's settings, from its `// test:` comments. `docs/testing.md` lists them.

use anyhow::{Context, Result, bail};

/// How to compile, run and judge a program.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Options for both JVMs.
    pub flags: Vec<String>,
    /// More options for `javac`.
    pub javac: Vec<String>,
    pub min_jdk: u32,
    /// The status that the program ends with on the stock JDK.
    pub exit: i32,
    pub compare_stderr: bool,
    /// Run under `-Xstress:gc=N` too.
    pub gc_stress: Option<u64>,
}

impl Header {
    /// Reads the settings in a program's source.
    pub fn parse(source: &str) -> Result<Self> {
        let mut header = Self::default();
        for line in source.lines().filter_map(|line| line.strip_prefix("// test:")) {
            header.apply(line).with_context(|| format!("in `// test:{line}`"))?;
        }
        Ok(header)
    }

    fn apply(&mut self, line: &str) -> Result<()> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["flags", ref flags @ ..] => self.flags.extend(flags.iter().map(ToString::to_string)),
            ["javac", ref flags @ ..] => self.javac.extend(flags.iter().map(ToString::to_string)),
            ["min-jdk", feature] => self.min_jdk = feature.parse()?,
            ["exit", status] => self.exit = status.parse()?,
            ["stderr"] => self.compare_stderr = true,
            ["gc-stress", interval] => self.gc_stress = Some(interval.parse()?),
            _ => bail!("expected flags, javac, min-jdk N, exit N, stderr or gc-stress N"),
        }
        Ok(())
    }
}
