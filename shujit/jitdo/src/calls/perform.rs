//! What each operation does on the node that is asked. On a proxy that we have handed on, the same code relays.

use std::sync::Arc;

use jvm_classfile::{descriptor, mutf8};
use jvm_runtime::exceptions::{NO_SUCH_FIELD, NO_SUCH_METHOD};
use jvm_runtime::hooks::Place;
use jvm_runtime::known::CLASS;
use jvm_runtime::{Class, Loader, Local, Method, Result, Thread, Value};

use crate::actor::Actor;
use crate::java::{ARRAYS, CONTEXT_LOADER, LOCAL_REGISTRY, REGISTRY, refuse};
use crate::node::node;
use crate::requests::Link;
use crate::values::{
    Cargo, Context, Errands, check_type, fetch, find_lent, is_bulk_method, loader_of, note_source, program_loader,
    space_of, store_elements, unpack,
};
use crate::wire::{Action, Member, ObjectId, Operation, Parcel, Variable};

/// A request that is being served.
pub struct Service<'a> {
    pub errands: &'a dyn Errands,
    pub actor: &'a Actor,
    pub link: &'a Arc<Link>,
}

impl Service<'_> {
    /// Does what the request asks, and gives what the reply carries.
    pub fn perform(
        &self,
        thread: &mut Thread,
        operation: Operation<'_>,
        parcel: &Parcel<'_>,
    ) -> Result<Cargo<'static>> {
        let target = match operation {
            Operation::On(id, _) => node().exports.lock().unwrap().find(thread, id),
            _ => None,
        };
        let own_loader = target.and_then(|target| loader_of(target.obj(thread).class()));
        let context = |thread: &Thread| own_loader.or_else(|| self.usual_context(thread));
        let values = unpack(thread, self.errands, self.link, parcel, context)?;
        match operation {
            Operation::On(id, action) => {
                let target = target.map_or_else(|| find_lent(thread, id), Ok)?;
                self.act(thread, id, target, action, &values, parcel.bulk)
            }
            Operation::Create => self.create(thread, &values).map(|made| Value::from(made).into()),
            Operation::Registry => LOCAL_REGISTRY.call(thread, &[]).map(Cargo::from),
            Operation::Fetch(space, name) => fetch(thread, self.errands, space, name, Some(self.link)).map(Cargo::from),
        }
    }

    /// The context of classes that are meant for no program's object.
    fn usual_context(&self, thread: &Thread) -> Context {
        let joined = node().acquaintance(self.link, |caller| caller.joined);
        let joined = joined.and_then(|id| node().spaces.lock().unwrap().get(id)?.loader(thread));
        let host = || node().host_loader.get().map(|loader| Loader::of(thread.load(loader.slot())));
        joined.or_else(host).or_else(|| program_loader(thread))
    }

    fn create(&self, thread: &mut Thread, values: &[Value]) -> Result<Local> {
        let length = |value: &Value| if let Value::Int(length) = *value { Some(length) } else { None };
        if let [Value::Ref(Some(mirror)), lengths @ ..] = values
            && CLASS.has_instance(mirror.obj(thread))
            && let Some(lengths) = lengths.iter().map(length).collect::<Option<Vec<i32>>>()
        {
            let class = mirror.obj(thread).as_class();
            if (1..=descriptor::dimensions(class.name)).contains(&lengths.len()) {
                return thread.new_multi_array(class, &lengths);
            } else if !class.is_array() && class.is_hookable() {
                return thread.initialize(class).and_then(|()| thread.new_instance(class));
            }
        }
        Err(refuse(thread, self.link, "a creation of nothing that can be made"))
    }

    fn act(
        &self,
        thread: &mut Thread,
        id: ObjectId,
        target: Local,
        action: Action<'_>,
        values: &[Value],
        bulk: &[u8],
    ) -> Result<Cargo<'static>> {
        let void = |()| Value::Void;
        let result = match (action, values) {
            (Action::Get(variable), []) => match self.place(thread, target, variable, values)? {
                Place::Field(field) => thread.get_field(target, field),
                Place::Element(index) => thread.get_element(target, index as i32),
            },
            (Action::Put(variable), &[value]) => match self.place(thread, target, variable, values)? {
                Place::Field(field) => thread.put_field(target, field, value).map(void),
                Place::Element(index) => thread.put_element(target, index as i32, value).map(void),
            },
            (Action::CompareAndExchange(variable), &[expected, value]) if expected.kind() == value.kind() => {
                let place = self.place(thread, target, variable, &[value])?;
                thread.compare_and_exchange(target, place, expected, value)
            }
            (Action::Call(member), _) => self.call(thread, target, member, values),
            (Action::Read(start, count), []) => {
                let (start, count) = self.run(thread, target, start, count)?;
                let is_hooked = target.obj(thread).is_hooked();
                let (array, start) =
                    if is_hooked { (thread.copy_of_range(target, start, count)?, 0) } else { (target, start) };
                return Ok(Cargo::of_elements(thread, array, start..start + count));
            }
            (Action::Write(start, count), _) => {
                let (start, count) = self.run(thread, target, start, count)?;
                self.write(thread, (target, start, count), values, bulk).map(void)
            }
            (Action::CopyTo(from, to, count), &[Value::Ref(Some(other))]) => {
                thread.copy_array(target, from as i32, other, to as i32, count as i32).map(void)
            }
            (Action::Bulk(member), _) => self.call_in_bulk(thread, member, &[&[target.into()], values].concat()),
            (Action::Lock, []) => self.actor.lock(thread, target, self.link).map(void),
            (Action::Unlock, []) => Ok(self.actor.unlock(thread, target, self.link).into()),
            (Action::HoldsLock, []) => thread.holds_lock(target).map(Value::from),
            (Action::Wait(timeout), []) => thread.wait_on(target, timeout).map(void),
            (Action::Notify(all), []) => thread.notify(target, all).map(void),
            (Action::Borrow, []) => thread.identity_hash(target).map(|hash| {
                node().exports.lock().unwrap().lend(id, target.obj(thread), hash, self.link);
                Value::Void
            }),
            _ => Err(refuse(thread, self.link, "an action with the wrong values")),
        };
        result.map(Cargo::from)
    }

    /// A variable of `target` that can hold the `stored` values.
    fn place(&self, thread: &mut Thread, target: Local, variable: Variable<'_>, stored: &[Value]) -> Result<Place> {
        let class = target.obj(thread).class();
        let (place, descriptor, user) = match variable {
            Variable::Element(index) => {
                (Place::Element(self.run(thread, target, index, 1)?.0), &class.name[1..], class)
            }
            Variable::Field(member) => {
                let found = declarers(class, member).find_map(|class| class.find_field(member.name, member.descriptor));
                let field = found.filter(|field| !field.is_static());
                let field = field.ok_or_else(|| thread.throw(&NO_SUCH_FIELD, mutf8::to_string(member.name)))?;
                (Place::Field(field), field.descriptor(), field.class())
            }
        };
        stored.iter().try_for_each(|&value| check_type(thread, self.link, value, descriptor, user)).map(|()| place)
    }

    /// A run of elements within `array`. The caller's own bounds check has passed, so any other is a fault.
    fn run(&self, thread: &mut Thread, array: Local, start: u32, count: u32) -> Result<(usize, usize)> {
        let (array, start, count) = (array.obj(thread), start as usize, count as usize);
        let fits = array.class().is_array() && start + count <= array.declared_length();
        if fits { Ok((start, count)) } else { Err(refuse(thread, self.link, "elements outside their array")) }
    }

    fn write(&self, thread: &mut Thread, run: (Local, usize, usize), values: &[Value], bulk: &[u8]) -> Result<()> {
        let (array, start, count) = run;
        if !array.obj(thread).is_hooked() {
            return store_elements(thread, self.link, run, values, bulk);
        }
        let buffer = thread.new_array(array.obj(thread).class(), count as i32)?;
        store_elements(thread, self.link, (buffer, 0, count), values, bulk)?;
        thread.copy_array(buffer, 0, array, start as i32, count as i32)
    }

    fn call(&self, thread: &mut Thread, target: Local, member: Member<'_>, values: &[Value]) -> Result<Value> {
        let class = target.obj(thread).dispatch_class();
        let found = declarers(class, member).find_map(|class| class.declared_method(member.name, member.descriptor));
        let Some(method) = found.filter(|method| !method.is_static()) else {
            return Err(thread.throw(&NO_SUCH_METHOD, format_args!("{class}.{}", mutf8::to_string(member.name))));
        };
        self.check_arguments(thread, method, values)?;
        if let (true, Some(loader)) = (self.actor.is_worker, loader_of(class)) {
            let worker = thread.load(&thread.context.java_thread).expect("a worker has a Thread");
            worker.set_ref(&CONTEXT_LOADER, thread.load(loader.object));
        }
        let arguments = [&[target.into()], values].concat();
        // The caller has selected the method, unless it knows only the supertypes of a hidden class.
        let is_selected = !class.is_hidden && !method.is_abstract();
        let result =
            if is_selected { thread.call(method, &arguments) } else { thread.call_virtual(method, &arguments) }?;
        if let (true, Value::Ref(Some(found))) = (REGISTRY.has_instance(target.obj(thread)), result) {
            self.join_space(thread, found.obj(thread).class());
        }
        Ok(result)
    }

    fn call_in_bulk(&self, thread: &mut Thread, member: Member<'_>, arguments: &[Value]) -> Result<Value> {
        let found = ARRAYS.get(thread)?.declared_method(member.name, member.descriptor);
        let method = found.filter(|method| is_bulk_method(method));
        let method = method.ok_or_else(|| refuse(thread, self.link, "an unknown bulk operation"))?;
        self.check_arguments(thread, method, arguments).and_then(|()| thread.call(method, arguments))
    }

    fn check_arguments(&self, thread: &mut Thread, method: &'static Method, values: &[Value]) -> Result<()> {
        if values.len() != descriptor::parameters(method.descriptor()).count() {
            return Err(refuse(thread, self.link, "a call with the wrong number of arguments"));
        }
        let mut parameters = descriptor::parameters(method.descriptor()).zip(values);
        parameters.try_for_each(|(parameter, &value)| check_type(thread, self.link, value, parameter, method.class()))
    }

    /// A caller that starts by looking up another program's object goes on to use that program's classes.
    fn join_space(&self, thread: &Thread, class: &'static Class) {
        let Some(id) = loader_of(class).map(|loader| space_of(thread, loader)) else { return };
        if id.origin != node().manager.node {
            note_source(thread, id, self.link, None);
        }
        if !node().spaces.lock().unwrap().has_any_from(self.link.node) {
            node().acquaintance(self.link, |caller| _ = caller.joined.get_or_insert(id));
        }
    }
}

/// The supertypes of `class` that have the name of a member's class.
fn declarers(class: &'static Class, member: Member<'_>) -> impl Iterator<Item = &'static Class> {
    class.ancestry().chain(class.all_interfaces()).filter(move |supertype| supertype.name == member.class)
}
