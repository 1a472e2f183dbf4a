//! What every class has, whatever its kind: a place in memory, and the lists that subtype checks read.

use std::sync::atomic::AtomicU32;

use jvm_abi::{CLASS_ALIGNMENT, ClassHeader, DISPLAY_DEPTH, TWIN_BIT};
use jvm_heap::{Ref, Shape};

use crate::meta::{Addr, Class, Method, Owner, address_of, globals};

/// Keeps the ids of a class's [`ClassHeader::secondaries`], each once, and gives their address.
pub(crate) fn list_secondaries(owner: &Owner, ids: impl Iterator<Item = u32>) -> u32 {
    let mut list = Vec::new();
    for id in ids {
        if !list.contains(&id) {
            list.push(id);
        }
    }
    list.push(0);
    address_of(owner.copy(&list))
}

/// Room for a class that is being built, whose members need its address.
pub(crate) struct ClassRoom {
    address: u32,
    virtual_count: usize,
    owner: &'static Owner,
}

impl ClassRoom {
    pub fn new(owner: &'static Owner, virtual_count: usize) -> Self {
        Self::past_alignment(0, owner, virtual_count)
    }

    pub fn for_twin(owner: &'static Owner, virtual_count: usize) -> Self {
        Self::past_alignment(TWIN_BIT, owner, virtual_count)
    }

    fn past_alignment(offset: u32, owner: &'static Owner, virtual_count: usize) -> Self {
        let bytes = offset as usize + size_of::<Class>() + virtual_count * size_of::<Addr<Method>>();
        Self { address: owner.allocate(bytes, CLASS_ALIGNMENT) as u32 + offset, virtual_count, owner }
    }

    pub fn id(&self) -> u32 {
        self.address
    }

    /// Not to be followed before [`ClassRoom::fill`].
    pub fn future(&self) -> Addr<Class> {
        Addr::promised(self.address)
    }

    /// The header of a class with these supertypes. `is_primary` is false for an interface or an array.
    pub fn header(
        &self,
        shape: Shape,
        superclass: Option<&Class>,
        interfaces: &[&Class],
        is_primary: bool,
    ) -> ClassHeader {
        let mut display = superclass.map_or([0; DISPLAY_DEPTH], |class| class.header.display);
        let depth = display.iter().position(|&listed| listed == 0).filter(|_| is_primary).unwrap_or(DISPLAY_DEPTH);
        if let Some(place) = display.get_mut(depth) {
            *place = self.address;
        }
        let own = (depth == DISPLAY_DEPTH).then_some(self.address);
        let inherited = interfaces.iter().copied().chain(superclass).flat_map(Class::secondaries).map(Class::id);
        ClassHeader {
            shape,
            display,
            depth: depth as u32,
            secondaries: list_secondaries(self.owner, own.into_iter().chain(inherited)),
            component: 0,
            selections: AtomicU32::new(address_of(&globals().no_selections)),
            mirror: address_of(self.owner.new_root(Ref::NULL)),
            sole_locker: jvm_abi::NO_LOCKER_YET.into(),
            has_finalizer: superclass.is_some_and(|class| class.header.has_finalizer),
        }
    }

    /// Moves the class in, with its virtual table.
    pub fn fill(self, class: Class, table: &[Addr<Method>]) -> &'static Class {
        assert!(table.len() == self.virtual_count && class.virtual_count as usize == table.len());
        let place = self.address as usize as *mut Class;
        // SAFETY: the room was allocated for both.
        unsafe {
            place.write(class);
            place.add(1).cast::<Addr<Method>>().copy_from_nonoverlapping(table.as_ptr(), table.len());
            &*place
        }
    }
}
