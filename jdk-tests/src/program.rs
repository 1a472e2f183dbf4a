//! Finds the programs: `area/Name.java`, or a folder `area/Name/` of sources with `Name.java` at its top.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jvm_home::java_sources;

use crate::header::Header;

/// A Java program whose main class is in the unnamed package.
pub struct Program {
    /// `area/Name`.
    pub name: String,
    pub main_class: String,
    /// The folder whose sources it shares class names with: its area, or its own.
    pub folder: PathBuf,
    pub sources: Vec<PathBuf>,
    /// The C source of its native methods.
    pub natives: Option<PathBuf>,
    pub header: Header,
}

/// Every program under `root`, in order of their names.
pub fn discover(root: &Path) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for area in fs::read_dir(root)? {
        let area = area?.path();
        for entry in fs::read_dir(&area).with_context(|| format!("{} is not an area's folder", area.display()))? {
            let path = entry?.path();
            if path.is_dir() || path.extension().is_some_and(|extension| extension == "java") {
                programs.push(read(root, &area, &path).with_context(|| path.display().to_string())?);
            }
        }
    }
    programs.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(programs)
}

fn read(root: &Path, area: &Path, path: &Path) -> Result<Program> {
    let main_class = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let (folder, sources) = if path.is_dir() { (path, java_sources(path)?) } else { (area, vec![path.to_owned()]) };
    let main_source = fs::read_to_string(folder.join(format!("{main_class}.java")))
        .with_context(|| format!("cannot read {main_class}.java"))?;
    Ok(Program {
        name: format!("{}/{main_class}", area.strip_prefix(root)?.display()),
        main_class,
        folder: folder.to_owned(),
        sources,
        natives: Some(path.join("natives.c")).filter(|source| source.exists()),
        header: Header::parse(&main_source)?,
    })
}
