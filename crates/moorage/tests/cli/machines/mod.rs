//! A kOps cluster's machines, on both clouds, with no Kubernetes.

mod lab;
mod looking;
mod removing;
mod rolling;
