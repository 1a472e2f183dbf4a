//! Recording what a loader has loaded, under the loader constraints of JVMS 5.3.4.

use std::sync::{LazyLock, Mutex};

use jvm_classfile::descriptor;
use rustc_hash::FxHashMap;

use crate::exceptions::LINKAGE;
use crate::meta::{Class, Loader, Method, Owner, address_of, hash_name};
use crate::object::Result;
use crate::threads::Thread;

/// Loaders that must agree on a name.
#[derive(Default)]
struct Group {
    loaders: Vec<&'static Loader>,
    /// What any of them has loaded.
    class: Option<&'static Class>,
}

/// The groups for one name. They have no loader in common, and may be empty.
#[derive(Default)]
struct Groups {
    groups: Vec<Group>,
    /// By the address of each loader, the position of its group.
    positions: FxHashMap<u32, usize>,
}

/// By class name. The lock also orders every recording.
static CONSTRAINTS: LazyLock<Mutex<FxHashMap<Vec<u8>, Groups>>> = LazyLock::new(Mutex::default);

impl Groups {
    fn add(&mut self, loaders: Vec<&'static Loader>, name: &[u8]) -> usize {
        let position = self.groups.len();
        self.positions.extend(loaders.iter().map(|&loader| (address_of(loader), position)));
        self.groups.push(Group { class: loaders.iter().find_map(|loader| loader.find_loaded(name)), loaders });
        position
    }

    fn position_of(&self, loader: &Loader) -> Option<usize> {
        self.positions.get(&address_of(loader)).copied()
    }

    /// Makes one group of two, unless they disagree.
    fn join(&mut self, mut positions: [usize; 2]) -> bool {
        positions.sort_by_key(|&position| self.groups[position].loaders.len());
        let Ok([smaller, larger]) = self.groups.get_disjoint_mut(positions) else { return true };
        if smaller.class.zip(larger.class).is_some_and(|(one, other)| one != other) {
            return false;
        }
        let Group { loaders, class } = std::mem::take(smaller);
        self.positions.extend(loaders.iter().map(|&loader| (address_of(loader), positions[1])));
        larger.loaders.extend(loaders);
        larger.class = larger.class.or(class);
        true
    }
}

pub(crate) fn forget_constraints(is_dead: &dyn Fn(&Owner) -> bool) {
    CONSTRAINTS.lock().unwrap().retain(|name, groups| {
        for Group { mut loaders, .. } in std::mem::take(groups).groups {
            loaders.retain(|loader| !is_dead(loader.owner));
            if loaders.len() > 1 {
                groups.add(loaders, name);
            }
        }
        !groups.groups.is_empty()
    });
}

/// Makes two loaders agree on `name` from now on. Returns false if they already disagree.
fn impose(name: &[u8], loaders: [&'static Loader; 2]) -> bool {
    let mut constraints = CONSTRAINTS.lock().unwrap();
    if let [Some(first), Some(second)] = loaders.map(|loader| loader.find_loaded(name)) {
        return first == second;
    }
    let groups = constraints.entry(name.to_vec()).or_default();
    let positions = loaders.map(|loader| groups.position_of(loader).unwrap_or_else(|| groups.add(vec![loader], name)));
    groups.join(positions)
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
        let mut constraints = CONSTRAINTS.lock().unwrap();
        let group =
            constraints.get_mut(class.name).and_then(|all| all.position_of(loader).map(|own| &mut all.groups[own]));
        let rival = group.map(|group| *group.class.get_or_insert(class)).filter(|&agreed| agreed != class);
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
