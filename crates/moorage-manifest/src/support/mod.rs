//! Every field of the manifests: its type, and what moorage does with it on each cloud.

mod check;
pub(crate) mod component;
mod mark;
mod page;
mod shape;

pub(crate) use check::check;
pub use page::support_page;
pub use shape::Shape;
