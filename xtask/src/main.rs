//! Peer tools, the peer suite and benchmarks.

fn main() {}
