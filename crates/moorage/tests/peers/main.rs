//! Moorage beside other people's tools.

mod coverage;
mod differential;
mod provider;
