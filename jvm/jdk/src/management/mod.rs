//! What `java.lang.management` asks of the VM.

mod attributes;
mod flags;
mod interface;
mod memory;
mod notifications;
mod snapshots;
mod threads;
mod thresholds;
