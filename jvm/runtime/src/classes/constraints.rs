//! Recording what a loader has loaded, under the loader constraints of JVMS 5.3.4.

use std::sync::{LazyLock, Mutex};

use jvm_classfile::descriptor;
use rustc_hash::FxHashMap;

use crate::exceptions::LINKAGE;
use crate::meta::{Class, Loader, Method, Owner, hash_name};
use crate::object::Result;
use crate::threads::Thread;

/// Loaders that must agree on a name.
type Group = Vec<&'static Loader>;

/// By class name, groups with no loader in common. The lock also orders every recording.
static CONSTRAINTS: LazyLock<Mutex<FxHashMap<Vec<u8>, Vec<Group>>>> = LazyLock::new(Mutex::default);

pub(crate) fn forget_constraints(is_dead: &dyn Fn(&Owner) -> bool) {
    CONSTRAINTS.lock().unwrap().retain(|_, groups| {
        groups.iter_mut().for_each(|group| group.retain(|loader| !is_dead(loader.owner)));
        groups.retain(|group| group.len() > 1);
        !groups.is_empty()
    });
}

fn agreed_class(group: &[&'static Loader], name: &[u8]) -> Option<&'static Class> {
    group.iter().find_map(|loader| loader.find_loaded(name))
}

/// Makes two loaders agree on `name` from now on. Returns false if they already disagree.
fn impose(name: &[u8], loaders: [&'static Loader; 2]) -> bool {
    let mut constraints = CONSTRAINTS.lock().unwrap();
    if let [Some(first), Some(second)] = loaders.map(|loader| loader.find_loaded(name)) {
        return first == second;
    }
    let groups = constraints.entry(name.to_vec()).or_default();
    let [first, second] =
        loaders.map(|loader| groups.iter().find(|group| group.contains(&loader)).cloned().unwrap_or(vec![loader]));
    if let [Some(one), Some(other)] = [&first, &second].map(|group| agreed_class(group, name))
        && one != other
    {
        return false;
    }
    if first != second {
        groups.retain(|group| *group != first && *group != second);
        groups.push([first, second].concat());
    }
    true
}

/// The classes in a member's `signature` on which two loaders can disagree.
fn disputable_classes(signature: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_method = signature.starts_with(b"(");
    let parameters = is_method.then(|| descriptor::parameters(signature)).into_iter().flatten();
    let types = parameters.chain([if is_method { descriptor::return_type(signature) } else { signature }]);
    let classes = types.filter_map(|field| descriptor::class_name(&field[descriptor::dimensions(field)..]));
    // Only the JDK's own loaders can define a class under `java`, and they share no package.
    classes.filter(|class| !class.starts_with(b"java/"))
}

/// Whether a call through an interface can reach `method`, and two loaders can disagree on what it means.
pub(super) fn may_be_disputed(method: &Method) -> bool {
    method.is_public() && !method.is_static() && disputable_classes(method.descriptor()).next().is_some()
}

impl Thread {
    /// Records that `loader` knows `class` by its name, and returns the class that was recorded first.
    pub(super) fn record_class(&mut self, loader: &'static Loader, class: &'static Class) -> Result<&'static Class> {
        let constraints = CONSTRAINTS.lock().unwrap();
        let group = constraints.get(class.name).and_then(|groups| groups.iter().find(|group| group.contains(&loader)));
        let rival = group.and_then(|group| agreed_class(group, class.name)).filter(|&agreed| agreed != class);
        if let Some(rival) = rival.filter(|_| loader.find_loaded(class.name).is_none()) {
            drop(constraints);
            let (who, other, sort) = (self.describe_loader(loader), self.describe_loader(rival.loader), class.sort());
            let message = format!(
                "loader constraint violation: loader {who} wants to load {sort} {class}. A different {} with the same \
                 name was previously loaded by {other}. ({})",
                rival.sort(),
                self.describe_place(rival)
            );
            return Err(self.throw(&LINKAGE, message));
        }
        let add = || {
            loader.owner.depend_on(class);
            class
        };
        Ok(loader.classes.find_or_add(loader.owner, hash_name(class.name), |known| known.name == class.name, add))
    }

    /// Makes the loaders of two classes agree on the classes in a member's `signature`.
    pub fn constrain_loaders(&mut self, user: &Class, declarer: &Class, name: &[u8], signature: &[u8]) -> Result<()> {
        if user.loader == declarer.loader {
            return Ok(());
        }
        let Some(disputed) = disputable_classes(signature).find(|class| !impose(class, [user.loader, declarer.loader]))
        else {
            return Ok(());
        };
        let message = format!(
            "loader constraint violation: when resolving {declarer}.{} the class loader {} of {user} and the class \
             loader {} of {declarer} have different Class objects for the type {} ({})",
            descriptor::dotted(name),
            self.describe_loader(user.loader),
            self.describe_loader(declarer.loader),
            descriptor::dotted(disputed),
            self.describe_places(user, declarer)
        );
        Err(self.throw(&LINKAGE, message))
    }
}
