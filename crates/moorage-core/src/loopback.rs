//! A run against a sandbox must reach nothing else.

use std::net::IpAddr;

/// Whether `host`, as a URL spells it, is this machine whatever any name server says.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_looks_like_loopback_is_not() {
        assert!(["localhost", "127.0.0.1", "127.8.0.2", "[::1]"].into_iter().all(is_loopback));
        let others = ["", "localhost.example.com", "127.0.0.1.example.com", "0.0.0.0", "[::]"];
        assert!(!others.into_iter().any(is_loopback));
    }
}
