//! What machines boot from: keys, builds and blueprints in the store, and who may read them.

mod access;
mod builds;
mod changes;
mod cycle;
mod lab;
mod upgrading;
