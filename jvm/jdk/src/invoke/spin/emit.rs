//! Writing and defining the classes that the VM spins.

use jvm_classfile::builder::{ClassBuilder, CodeBuilder, PoolBuilder};
use jvm_classfile::{Kind, access, descriptor, known, opcode};
use jvm_runtime::{CallLink, Class, Definition, Hidden, Thread, Thrown};

use super::stand_in::{Spun, Unlinked};
use crate::loading::define;

/// The descriptor of `Object`.
pub const OBJECT: &[u8] = b"Ljava/lang/Object;";
/// The descriptor of `String`.
pub const STRING: &[u8] = b"Ljava/lang/String;";

/// A method's code, with the constants of its class at hand.
pub struct Emitter<'a> {
    /// The instructions so far.
    pub code: CodeBuilder,
    /// The class's constants.
    pub pool: &'a mut PoolBuilder,
    /// The locals that hold the parameters, without the receiver.
    pub parameters: Vec<Variable>,
    locals: u16,
}

/// A local variable.
#[derive(Clone, Copy)]
pub struct Variable(Kind, u16);

impl Variable {
    /// The receiver.
    pub const THIS: Variable = Variable(Kind::Ref, 0);
}

impl Emitter<'_> {
    /// A new local.
    pub fn variable(&mut self, kind: Kind) -> Variable {
        let variable = Variable(kind, self.locals);
        self.locals += kind.slots() as u16;
        variable
    }

    /// Pushes a local.
    pub fn load(&mut self, Variable(kind, slot): Variable) -> &mut Self {
        self.code.load(kind, slot);
        self
    }

    /// Pops into a local.
    pub fn store(&mut self, Variable(kind, slot): Variable) -> &mut Self {
        self.code.store(kind, slot);
        self
    }

    /// An instruction without operands.
    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.code.op(opcode);
        self
    }

    /// An instruction that names a class.
    pub fn class_op(&mut self, opcode: u8, class: &[u8]) -> &mut Self {
        self.code.op_index(opcode, self.pool.class(class));
        self
    }

    /// An instruction that names a field.
    pub fn field_op(&mut self, opcode: u8, class: &[u8], name: &[u8], field_type: &[u8]) -> &mut Self {
        self.code.op_index(opcode, self.pool.field(class, name, field_type));
        self
    }

    /// Calls a method of a class that is no interface.
    pub fn call(&mut self, opcode: u8, class: &[u8], name: &[u8], signature: &[u8]) -> &mut Self {
        self.code.op_index(opcode, self.pool.method(class, name, signature, false));
        self
    }

    /// Pushes a small `int`.
    pub fn push_int(&mut self, value: i16) -> &mut Self {
        self.code.push_int(value);
        self
    }

    /// Pushes a `long`.
    pub fn push_long(&mut self, value: i64) -> &mut Self {
        self.code.load_constant(Kind::Long, self.pool.long(value));
        self
    }

    /// Pushes a `String`.
    pub fn push_string(&mut self, text: &[u8]) -> &mut Self {
        self.code.load_constant(Kind::Ref, self.pool.string(text));
        self
    }

    /// Pushes a new, unconstructed instance twice.
    pub fn allocate(&mut self, class: &[u8]) -> &mut Self {
        self.class_op(opcode::NEW, class).op(opcode::DUP)
    }
}

/// A class that the VM is writing.
pub struct SpunClass(pub ClassBuilder);

impl SpunClass {
    /// A class with no members.
    pub fn new(name: &[u8]) -> SpunClass {
        SpunClass(ClassBuilder::new(access::SUPER | access::FINAL | access::SYNTHETIC, name, known::OBJECT))
    }

    /// Adds a method that returns what `body` leaves on its stack, which has at most `max_stack` slots.
    pub fn method(
        &mut self,
        flags: u16,
        name: &[u8],
        signature: &[u8],
        max_stack: usize,
        body: impl FnOnce(&mut Emitter<'_>),
    ) -> Spun<()> {
        let locals = u16::from(flags & access::STATIC == 0);
        let mut emitter = Emitter { code: CodeBuilder::new(), pool: &mut self.0.pool, parameters: Vec::new(), locals };
        emitter.parameters =
            descriptor::parameters(signature).filter_map(Kind::of).map(|kind| emitter.variable(kind)).collect();
        body(&mut emitter);
        emitter.code.return_value(Kind::of(descriptor::return_type(signature)));
        let code = emitter.code.finish(max_stack as u16, emitter.locals).map_err(|_| Unlinked::Declined)?;
        self.0.method(flags, name, signature, &code);
        Ok(())
    }

    /// Defines and initialises it as a hidden nestmate of `neighbour`.
    pub fn define(self, thread: &mut Thread, neighbour: &'static Class, is_strong: bool) -> Spun<&'static Class> {
        let bytes = self.0.finish().map_err(|_| Unlinked::Declined)?;
        let hidden = Some(Hidden { nest_host: Some(thread.nest_host(neighbour)?), is_strong });
        let protection_domain = neighbour.protection_domain(thread).map(|domain| thread.root(domain));
        let definition = Definition {
            source: &bytes[..].into(),
            loader: neighbour.loader,
            name: None,
            is_trusted: true,
            hidden,
            protection_domain,
        };
        let class = define(thread, &definition, &neighbour.to_string()).map_err(|Thrown| {
            // The library reports this in its own way.
            thread.take_exception();
            Unlinked::Declined
        })?;
        thread.initialize(class)?;
        Ok(class)
    }
}

/// Links a site to the last method of `class`.
pub fn link_to_last_method(class: &'static Class) -> CallLink {
    CallLink { method: class.methods.last().expect("the class was given a method"), appendix: None }
}

/// The descriptor of a method with these parameters and this result.
pub fn method_descriptor<'a>(parameters: impl IntoIterator<Item = &'a [u8]>, result: &[u8]) -> Vec<u8> {
    let mut method = vec![b'('];
    parameters.into_iter().for_each(|parameter| method.extend(parameter));
    method.push(b')');
    method.extend(result);
    method
}
