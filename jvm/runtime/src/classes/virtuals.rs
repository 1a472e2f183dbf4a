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

fn is_inherited_by(method: &Method, package: &Package) -> bool {
    method.is_public() || method.is_protected() || method.class().package == package
}

/// Whether a method in `package` overrides what is in `slot`, or anything that this in turn overrides.
fn overrides_slot(superclass: &'static Class, slot: usize, package: &Package) -> bool {
    let holders = superclass.ancestry().map_while(|class| class.virtual_table().get(slot));
    holders.map(|holder| holder.get()).any(|holder| is_inherited_by(holder, package))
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
            if !holder.matches(name_hash, name, descriptor)
                || !superclass.is_some_and(|class| overrides_slot(class, slot, package))
            {
                continue;
            } else if holder.is_final() {
                return Err(holder);
            }
            plan.filled.push((slot, position));
            // A package-private method can be overridden by fewer than a slot that is more widely visible.
            if member.access & (access::PUBLIC | access::PROTECTED) != 0
                || !(holder.is_public() || holder.is_protected())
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
