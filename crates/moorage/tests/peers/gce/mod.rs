//! kOps manifests for GCE, from the first apply to the destroy.

mod corpus;
mod neighbours;
