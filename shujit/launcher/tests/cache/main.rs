//! The cache changes no result, takes nothing from the run that filled it, and is passed over when it is bad.

mod boot_image;
mod damage;
mod packs;
mod site;
