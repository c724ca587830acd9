//! The store in a folder, and in the sandbox's GCS and S3.

mod backend;
mod companions;
mod credentials;
mod documents;
mod faults;
mod folders;
mod leases;
mod locations;
mod locks;
mod other_process;
mod revisions;
mod secrets;
