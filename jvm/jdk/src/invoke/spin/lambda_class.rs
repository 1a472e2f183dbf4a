//! Writes a lambda's class, with the members that the library would give it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvm_classfile::access::{FINAL, PRIVATE, PUBLIC, STATIC};
use jvm_classfile::reference_kind::{INVOKE_STATIC, NEW_INVOKE_SPECIAL};
use jvm_classfile::{Kind, descriptor, known, opcode};
use jvm_runtime::{CallLink, Class, KnownClass, KnownMethod, Method, Thread};

use super::emit::{Emitter, SpunClass, Variable, link_to_last_method, method_descriptor};
use super::stand_in::Spun;
use crate::invoke::types::Signature;
use crate::release::Release;

static OBJECTS: KnownClass = KnownClass::new("java/util/Objects");
/// Returns its argument, so a site that is linked to it gives its appendix.
static IDENTITY: KnownMethod = KnownMethod::new(&OBJECTS, "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;");

/// No class file may declare this name, so reflection does not list it.
const FACTORY_NAME: &[u8] = b"<new>";
const SERIAL_FORM: &[u8] = b"java/lang/invoke/SerializedLambda";
const SERIAL_FORM_CONSTRUCTOR: &[u8] = b"(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;I\
    Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V";
/// The stack that a method needs besides the arguments of its one call: a new object twice, and a value in the making.
const SPARE_STACK: usize = 6;

/// The method that a lambda calls.
pub struct Implementation {
    /// Its handle's `reference_kind`.
    pub kind: u8,
    /// The class that it is called through.
    pub named: &'static Class,
    /// What that resolves to.
    pub method: &'static Method,
    /// The handle's parameters, the receiver first.
    pub parameters: Vec<&'static Class>,
    /// The handle's result.
    pub result: &'static Class,
}

impl Implementation {
    /// Whether the first parameter is the method's receiver.
    pub fn has_receiver(&self) -> bool {
        !matches!(self.kind, INVOKE_STATIC | NEW_INVOKE_SPECIAL)
    }

    fn call(&self, emitter: &mut Emitter<'_>) {
        let Self { named, method, .. } = self;
        let index = emitter.pool.method(named.name, method.name(), method.descriptor(), named.is_interface());
        match self.kind {
            INVOKE_STATIC => emitter.code.op_index(opcode::INVOKESTATIC, index),
            NEW_INVOKE_SPECIAL => emitter.code.op_index(opcode::INVOKESPECIAL, index),
            _ if named.is_interface() => emitter.code.invoke_interface(index, method.descriptor()),
            _ => emitter.code.op_index(opcode::INVOKEVIRTUAL, index),
        };
    }
}

/// A lambda expression or method reference.
pub struct Lambda {
    /// The class that has the site.
    pub caller: &'static Class,
    /// The name of the interface's method.
    pub name: &'static [u8],
    /// The site's type: from what is captured to the interface.
    pub factory: Signature,
    /// The interface, and then any markers.
    pub interfaces: Vec<&'static Class>,
    /// The type of the interface's method, and then those of any bridges.
    pub methods: Vec<Signature>,
    /// The type that each method enforces.
    pub instantiated: Signature,
    /// What each method calls.
    pub implementation: Implementation,
    /// Whether it has a serial form.
    pub is_serializable: bool,
}

impl Lambda {
    /// Adds an interface, unless it has it.
    pub fn implement(&mut self, interface: &'static Class) {
        if !self.interfaces.contains(&interface) {
            self.interfaces.push(interface);
        }
    }

    /// Defines its class. A site that captures nothing always gives the same instance.
    pub fn link(&self, thread: &mut Thread) -> Spun<CallLink> {
        let class = Writer::new(self).write()?.define(thread, self.caller, true)?;
        if !self.factory.parameters.is_empty() {
            return Ok(link_to_last_method(class));
        }
        OBJECTS.initialized(thread)?;
        let instance = thread.construct(class, "()V", &[])?;
        let appendix = Some(self.caller.owner.new_root(instance.obj(thread).raw()));
        Ok(CallLink { method: IDENTITY.get(thread)?, appendix })
    }
}

struct Writer<'a> {
    lambda: &'a Lambda,
    class_name: Vec<u8>,
    /// The name and descriptor of the field for each captured value.
    fields: Vec<(String, &'static [u8])>,
}

impl<'a> Writer<'a> {
    fn new(lambda: &'a Lambda) -> Self {
        static SPUN: AtomicU32 = AtomicU32::new(0);
        let mut class_name = [lambda.caller.name, b"$$Lambda"].concat();
        if Release::current() == Release::Jdk17 {
            class_name.extend(format!("${}", SPUN.fetch_add(1, Relaxed) + 1).bytes());
        }
        let fields = (1..).map(|number| format!("arg${number}")).zip(descriptor::parameters(lambda.factory.descriptor));
        Self { lambda, class_name, fields: fields.collect() }
    }

    fn write(&self) -> Spun<SpunClass> {
        let lambda = self.lambda;
        let mut class = SpunClass::new(&self.class_name);
        lambda.interfaces.iter().for_each(|interface| class.0.interface(interface.name));
        self.fields.iter().for_each(|(name, field_type)| class.0.field(PRIVATE | FINAL, name.as_bytes(), field_type));

        let max_stack = SPARE_STACK + usize::from(lambda.implementation.method.argument_slots);
        let constructor = method_descriptor(self.fields.iter().map(|field| field.1), b"V");
        class.method(PRIVATE, b"<init>", &constructor, max_stack, |emitter| self.construct(emitter))?;
        for method in &lambda.methods {
            class.method(PUBLIC, lambda.name, method.descriptor, max_stack, |emitter| self.forward(emitter, method))?;
        }
        if lambda.is_serializable {
            let max_stack = SPARE_STACK + descriptor::parameter_slots(SERIAL_FORM_CONSTRUCTOR);
            let body = |emitter: &mut Emitter<'_>| self.make_serial_form(emitter);
            class.method(PRIVATE | FINAL, b"writeReplace", b"()Ljava/lang/Object;", max_stack, body)?;
        }
        if !self.fields.is_empty() {
            class.method(PRIVATE | STATIC, FACTORY_NAME, lambda.factory.descriptor, max_stack, |emitter| {
                emitter.allocate(&self.class_name);
                for captured in emitter.parameters.clone() {
                    emitter.load(captured);
                }
                emitter.call(opcode::INVOKESPECIAL, &self.class_name, b"<init>", &constructor);
            })?;
        }
        Ok(class)
    }

    fn access_field(&self, emitter: &mut Emitter<'_>, opcode: u8, position: usize) {
        let (name, field_type) = &self.fields[position];
        emitter.field_op(opcode, &self.class_name, name.as_bytes(), field_type);
    }

    fn construct(&self, emitter: &mut Emitter<'_>) {
        emitter.load(Variable::THIS).call(opcode::INVOKESPECIAL, known::OBJECT, b"<init>", b"()V");
        for (position, captured) in emitter.parameters.clone().into_iter().enumerate() {
            self.access_field(emitter.load(Variable::THIS).load(captured), opcode::PUTFIELD, position);
        }
    }

    fn forward(&self, emitter: &mut Emitter<'_>, method: &Signature) {
        let Lambda { instantiated, implementation, .. } = self.lambda;
        if implementation.kind == NEW_INVOKE_SPECIAL {
            emitter.allocate(implementation.named.name);
        }
        for position in 0..self.fields.len() {
            self.access_field(emitter.load(Variable::THIS), opcode::GETFIELD, position);
        }
        for (position, wanted) in implementation.parameters[self.fields.len()..].iter().enumerate() {
            emitter.load(emitter.parameters[position]);
            emitter.convert(method.parameters[position], instantiated.parameters[position]);
            emitter.convert(instantiated.parameters[position], wanted);
        }
        implementation.call(emitter);
        emitter.convert(implementation.result, method.result);
    }

    fn make_serial_form(&self, emitter: &mut Emitter<'_>) {
        let Lambda { caller, name, factory, methods, instantiated, implementation, .. } = self.lambda;
        emitter.allocate(SERIAL_FORM);
        emitter.code.load_constant(Kind::Ref, emitter.pool.class(caller.name));
        emitter.push_string(factory.result.name).push_string(name).push_string(methods[0].descriptor);
        emitter.push_int(implementation.kind.into()).push_string(implementation.named.name);
        emitter.push_string(implementation.method.name()).push_string(implementation.method.descriptor());
        emitter.push_string(instantiated.descriptor);
        emitter.push_int(self.fields.len() as i16).class_op(opcode::ANEWARRAY, known::OBJECT);
        for (position, captured) in factory.parameters.iter().enumerate() {
            emitter.op(opcode::DUP).push_int(position as i16).load(Variable::THIS);
            self.access_field(emitter, opcode::GETFIELD, position);
            emitter.box_value(captured.basic_type());
            emitter.op(opcode::AASTORE);
        }
        emitter.call(opcode::INVOKESPECIAL, SERIAL_FORM, b"<init>", SERIAL_FORM_CONSTRUCTOR);
    }
}
