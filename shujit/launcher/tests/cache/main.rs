//! The cache changes no result, takes nothing from the run that filled it, and is passed over when it is bad.

mod boot_image;
mod damage;
mod packs;
mod site;

/// The outcome of a system call that gives 0 if it succeeds.
fn checked(status: libc::c_int) -> std::io::Result<()> {
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
