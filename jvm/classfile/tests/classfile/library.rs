//! A [`Hierarchy`] of the JDK's classes, and of one class under test at a time.

use std::collections::{BTreeSet, HashMap};

use jvm_classfile::builder::{ClassBuilder, PoolBuilder};
use jvm_classfile::{ClassFile, Code, Hierarchy, Member, VerifyFailure, access, check_format, known, mutf8, verify};

use crate::stock::IMAGE;

struct Loaded {
    name: Vec<u8>,
    superclass: Option<usize>,
    is_interface: bool,
    /// Whether each member is protected, by name and descriptor.
    members: HashMap<[Vec<u8>; 2], bool>,
}

#[derive(Default)]
pub struct Library {
    classes: Vec<Loaded>,
    by_name: HashMap<Vec<u8>, usize>,
    /// What the last class linked asked its loader for.
    pub requested: BTreeSet<String>,
}

impl Library {
    /// Parses, checks and verifies a class. The error of a failed load is the missing name.
    pub fn link(&mut self, bytes: &[u8]) -> Result<(), VerifyFailure<String>> {
        let class = ClassFile::parse(bytes)?;
        check_format(&class)?;
        verify(&class, &mut self.around(&class).map_err(VerifyFailure::Hierarchy)?)
    }

    /// The hierarchy in which a checked class is verified.
    pub fn around(&mut self, class: &ClassFile<'_>) -> Result<Linking<'_>, String> {
        self.requested.clear();
        let interfaces = class.interfaces.iter().map(|&interface| class.pool().class_name(interface));
        self.requested.extend(interfaces.chain(class.super_name()).map(|name| mutf8::to_string(name).into_owned()));
        // A class of the JDK has to be the one that its subclasses extend.
        let current = self.find(class.name()).or_else(|_| self.define(class))?;
        Ok(Linking { library: self, current })
    }

    /// The verdict in the words of `Judge.java`.
    pub fn verdict(&mut self, bytes: &[u8]) -> &'static str {
        match self.link(bytes) {
            Ok(()) => "linked",
            Err(VerifyFailure::Rejected(_)) => "VerifyError",
            Err(VerifyFailure::Format(_)) => "ClassFormatError",
            Err(VerifyFailure::Hierarchy(_)) => "NoClassDefFoundError",
        }
    }

    fn find(&mut self, name: &[u8]) -> Result<usize, String> {
        if let Some(&known) = self.by_name.get(name) {
            return Ok(known);
        }
        let bytes = jdk_class(name).ok_or_else(|| mutf8::to_string(name))?;
        let class = self.define(&ClassFile::parse(&bytes).unwrap())?;
        self.by_name.insert(name.to_vec(), class);
        Ok(class)
    }

    fn define(&mut self, class: &ClassFile<'_>) -> Result<usize, String> {
        let superclass = class.super_name().map(|name| self.find(name)).transpose()?;
        let members = class.fields.iter().chain(&class.methods).map(|member| {
            (
                [member.name, member.descriptor].map(|text| class.pool().utf8(text).to_vec()),
                member.access & access::PROTECTED != 0,
            )
        });
        let is_interface = class.access & access::INTERFACE != 0;
        self.classes.push(Loaded { name: class.name().to_vec(), superclass, is_interface, members: members.collect() });
        Ok(self.classes.len() - 1)
    }
}

fn package(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

fn jdk_class(name: &[u8]) -> Option<Vec<u8>> {
    let resource = IMAGE.find(IMAGE.module_of_package(package(name))?, [name, b".class"].concat())?;
    Some(IMAGE.read(&resource).unwrap())
}

pub struct Linking<'a> {
    library: &'a mut Library,
    current: usize,
}

impl Hierarchy for Linking<'_> {
    type Class = usize;
    type Error = String;

    fn current(&self) -> usize {
        self.current
    }

    fn load(&mut self, name: &[u8]) -> Result<usize, String> {
        self.library.requested.insert(mutf8::to_string(name).into_owned());
        self.library.find(name)
    }

    fn name(&self, class: usize) -> &[u8] {
        &self.library.classes[class].name
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        self.library.classes[class].superclass
    }

    fn is_interface(&self, class: usize) -> bool {
        self.library.classes[class].is_interface
    }

    fn is_protected_elsewhere(&mut self, class: usize, name: &[u8], descriptor: &[u8], _is_method: bool) -> bool {
        let key = [name.to_vec(), descriptor.to_vec()];
        let mut lineage = std::iter::successors(Some(class), |&class| self.superclass(class));
        let found = lineage.find_map(|class| Some((class, *self.library.classes[class].members.get(&key)?)));
        found.is_some_and(|(owner, is_protected)| {
            is_protected && package(self.name(owner)) != package(self.name(self.current))
        })
    }
}

/// The same class, claiming another major version.
pub fn with_version(class: &[u8], major: u16) -> Vec<u8> {
    const MAJOR_VERSION: std::ops::Range<usize> = 6..8;
    let mut copy = class.to_vec();
    copy[MAJOR_VERSION].copy_from_slice(&major.to_be_bytes());
    copy
}

/// A public class `T` whose one method is public, static and called `run`.
pub fn class_with_method(major: u16, descriptor: &[u8], code: impl FnOnce(&mut PoolBuilder) -> Vec<u8>) -> Vec<u8> {
    let mut class = ClassBuilder::new(access::PUBLIC, b"T", known::OBJECT);
    class.major = major;
    let code = code(&mut class.pool);
    class.method(access::PUBLIC | access::STATIC, b"run", descriptor, &code);
    class.finish().unwrap()
}

/// Each method that has code.
pub fn bodies<'a>(class: &'a ClassFile<'a>) -> impl Iterator<Item = (&'a Member<'a>, Code<'a>)> {
    class
        .methods
        .iter()
        .filter_map(|method| Some((method, Code::parse(method.attributes.find(class.pool(), b"Code")?).unwrap())))
}
