//! Overriding (JVMS 5.4.5), and the virtual table that it gives.
//!
//! The table holds only methods that classes declare. Interfaces' methods are selected on demand.

use jvm_classfile::{ClassFile, access};

use crate::meta::{Addr, Class, Method, Package};

/// Which of a new class's methods go in which slots.
pub(super) struct VirtualPlan {
    /// How many slots there are.
    pub count: usize,
    /// A slot and the position of the method that fills it. The other slots are inherited.
    pub filled: Vec<(usize, usize)>,
    /// By method, its `table_offset`.
    pub table_offsets: Vec<u32>,
}

fn is_inherited_everywhere(method: &Method) -> bool {
    method.is_public() || method.is_protected()
}

/// What `slot` holds in a class and in its superclasses, the nearest first.
fn holders(class: &'static Class, slot: usize) -> impl Iterator<Item = &'static Method> {
    class.ancestry().map_while(move |class| Some(class.virtual_table().get(slot)?.get()))
}

/// The nearest of the holders of `slot` that a method in `package` can override.
pub(super) fn overridden_in(superclass: &'static Class, slot: usize, package: &Package) -> Option<&'static Method> {
    holders(superclass, slot).find(|holder| is_inherited_everywhere(holder) || holder.class().package == package)
}

/// Plans the table of the class in `file`. Fails with a final method that it would override.
pub(super) fn plan(
    file: &ClassFile<'_>,
    superclass: Option<&'static Class>,
    package: &Package,
) -> Result<VirtualPlan, &'static Method> {
    let inherited = superclass.map_or(&[][..], Class::virtual_table);
    let mut plan =
        VirtualPlan { count: inherited.len(), filled: Vec::new(), table_offsets: vec![0; file.methods.len()] };
    if file.access & access::INTERFACE != 0 {
        return Ok(plan);
    }
    for (position, member) in file.methods.iter().enumerate() {
        let (name, descriptor) = (file.pool().utf8(member.name), file.pool().utf8(member.descriptor));
        if member.access & (access::STATIC | access::PRIVATE) != 0 || name.starts_with(b"<") {
            continue;
        }
        let (name_hash, mut own_slot) = (Method::hash(name), None);
        for (slot, holder) in inherited.iter().map(|holder| holder.get()).enumerate() {
            let Some(superclass) = superclass.filter(|_| holder.matches(name_hash, name, descriptor)) else { continue };
            let Some(overridden) = overridden_in(superclass, slot, package) else { continue };
            if overridden.is_final() {
                return Err(overridden);
            }
            plan.filled.push((slot, position));
            // A package-private method can be overridden by fewer than a slot that is more widely visible.
            if member.access & (access::PUBLIC | access::PROTECTED) != 0
                || !holders(superclass, slot).any(is_inherited_everywhere)
            {
                own_slot = Some(slot);
            }
        }
        if file.access & access::FINAL != 0 {
            continue;
        }
        // A final method has a slot too, where a subclass that overrides it is caught.
        let slot = own_slot.unwrap_or_else(|| {
            plan.filled.push((plan.count, position));
            plan.count += 1;
            plan.count - 1
        });
        if member.access & access::FINAL == 0 {
            plan.table_offsets[position] = (size_of::<Class>() + slot * size_of::<Addr<Method>>()) as u32;
        }
    }
    Ok(plan)
}

impl VirtualPlan {
    /// The table, once the methods exist.
    pub fn table(&self, superclass: Option<&Class>, methods: &'static [Method]) -> Vec<Addr<Method>> {
        let mut table = superclass.map_or(Vec::new(), |class| class.virtual_table().to_vec());
        for &(slot, position) in &self.filled {
            match table.get_mut(slot) {
                Some(holder) => {
                    holder.get().is_overridden.store(true, std::sync::atomic::Ordering::SeqCst);
                    *holder = Addr::of(&methods[position]);
                }
                None => table.push(Addr::of(&methods[position])),
            }
        }
        table
    }
}
