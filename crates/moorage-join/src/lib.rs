//! Machines prove who they are, and get a node certificate.
