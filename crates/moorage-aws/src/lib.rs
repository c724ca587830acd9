//! AWS: a thin client, and one file per resource kind.
//!
//! [`resources`] and [`data_sources`] describe what can be declared, with no network. [`Aws`]
//! connects those descriptions to the cloud or to a sandbox.

mod affiliation;
mod arn;
mod attachments;
mod autoscaling;
mod catalogue;
mod client;
mod cluster;
mod connection;
mod description;
mod document;
mod ec2;
mod elb;
mod entry;
mod events;
mod iam;
mod identity;
mod kind;
mod lag;
mod leftovers;
mod machines;
mod membership;
mod references;
mod route53;
mod rows;
mod s3;
mod sqs;
mod ssm;
mod tagged;
mod tags;

pub use affiliation::Affiliation;
pub use arn::partition_of;
pub use attachments::Attachments;
pub use catalogue::{data_sources, resources};
pub use connection::{Aws, Target};
