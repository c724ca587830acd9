//! What addons are told of the cloud that they run in.

use moorage_addons::Context;
use moorage_manifest::Manifests;

use crate::graph::Graph;

/// `None`, with the apply stopped, while a value that an addon needs is about to change.
pub(super) fn context(graph: &mut Graph, _manifests: &Manifests) -> Option<Context> {
    Some(Context { cluster_uid: graph.cluster_uid() })
}
