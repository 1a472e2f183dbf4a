//! Writing a class around its members.

use super::encode;
use super::pool::PoolBuilder;
use crate::class::error::{FormatError, require};
use crate::class::file::MAGIC;
use crate::class::version;

/// Items that are written after their count.
#[derive(Default)]
struct List {
    count: usize,
    bytes: Vec<u8>,
}

impl List {
    fn add(&mut self, numbers: &[u16]) -> &mut Vec<u8> {
        self.count += 1;
        self.bytes.extend(encode(numbers));
        &mut self.bytes
    }

    fn add_attribute(&mut self, name: u16, body: &[u8]) {
        self.add(&[name]).extend((body.len() as u32).to_be_bytes().iter().chain(body));
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(encode(&[self.count as u16]));
        out.extend(&self.bytes);
    }
}

/// An attribute's name and body.
type Attribute<'a> = (&'a [u8], &'a [u8]);

/// A class being written.
pub struct ClassBuilder {
    /// Where code gets the indices of its operands.
    pub pool: PoolBuilder,
    /// Java 8, unless changed.
    pub major: u16,
    access: u16,
    this_class: u16,
    super_class: u16,
    interfaces: List,
    fields: List,
    methods: List,
    attributes: List,
    bootstraps: List,
}

impl ClassBuilder {
    /// A class with no members.
    pub fn new(access: u16, name: &[u8], super_name: &[u8]) -> ClassBuilder {
        let mut pool = PoolBuilder::default();
        let (this_class, super_class) = (pool.class(name), pool.class(super_name));
        let (interfaces, fields, methods, attributes, bootstraps) = Default::default();
        ClassBuilder {
            pool,
            major: version::JAVA_8,
            access,
            this_class,
            super_class,
            interfaces,
            fields,
            methods,
            attributes,
            bootstraps,
        }
    }

    /// Adds an interface that the class implements.
    pub fn interface(&mut self, name: &[u8]) {
        self.interfaces.add(&[self.pool.class(name)]);
    }

    /// Adds a field.
    pub fn field(&mut self, access: u16, name: &[u8], descriptor: &[u8]) {
        add_member(&mut self.fields, &mut self.pool, access, name, descriptor, &[]);
    }

    /// Adds a method whose `code` came from [`super::CodeBuilder::finish`].
    pub fn method(&mut self, access: u16, name: &[u8], descriptor: &[u8], code: &[u8]) {
        add_member(&mut self.methods, &mut self.pool, access, name, descriptor, &[(b"Code", code)]);
    }

    /// Adds an attribute of the class.
    pub fn attribute(&mut self, name: &[u8], body: &[u8]) {
        self.attributes.add_attribute(self.pool.utf8(name), body);
    }

    /// Adds a row of `BootstrapMethods` and returns its position, for [`PoolBuilder::dynamic`].
    pub fn bootstrap_method(&mut self, handle: u16, arguments: &[u16]) -> u16 {
        self.bootstraps.add(&[handle, arguments.len() as u16]).extend(encode(arguments));
        (self.bootstraps.count - 1) as u16
    }

    /// The class file, unless something has outgrown the format.
    pub fn finish(mut self) -> Result<Vec<u8>, FormatError> {
        if self.bootstraps.count > 0 {
            let mut body = Vec::new();
            self.bootstraps.write(&mut body);
            self.attribute(b"BootstrapMethods", &body);
        }
        let mut out = MAGIC.to_be_bytes().to_vec();
        out.extend(encode(&[0, self.major]));
        self.pool.write(&mut out)?;
        out.extend(encode(&[self.access, self.this_class, self.super_class]));
        for list in [self.interfaces, self.fields, self.methods, self.attributes] {
            require!(list.count <= u16::MAX.into(), "Too many members");
            list.write(&mut out);
        }
        Ok(out)
    }
}

fn add_member(
    members: &mut List,
    pool: &mut PoolBuilder,
    access: u16,
    name: &[u8],
    descriptor: &[u8],
    attributes: &[Attribute<'_>],
) {
    let mut list = List::default();
    for (name, body) in attributes {
        list.add_attribute(pool.utf8(name), body);
    }
    list.write(members.add(&[access, pool.utf8(name), pool.utf8(descriptor)]));
}
