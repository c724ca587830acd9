//! Creates, changes and destroys Kubernetes clusters.

fn main() {}
