//! A thin Kubernetes client, and the kinds that live inside a cluster.
