//! Founds, joins, backs up and restores the etcd of a control plane.
