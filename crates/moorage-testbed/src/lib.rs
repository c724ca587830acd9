//! Runs other people's tools against the sandbox, on loopback only.
