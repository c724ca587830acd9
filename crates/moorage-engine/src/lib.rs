//! State, observation, execution and read-back.

mod cloud;

pub use cloud::{
    Cloud, CloudError, Connector, Create, Delete, Fate, Freshness, Part, Read, Update,
};
