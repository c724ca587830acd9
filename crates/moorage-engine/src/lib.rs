//! State, observation, execution and read-back.
