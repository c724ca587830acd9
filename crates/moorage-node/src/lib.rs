//! What runs on a machine to make it a node.
