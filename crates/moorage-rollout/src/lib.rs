//! Validates a cluster, and replaces its machines safely.
