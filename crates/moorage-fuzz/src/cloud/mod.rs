//! The real clients, with a sandbox behind a relay that can spoil its replies.

mod call;
mod deployment;
mod harm;
mod relay;

pub use call::Call;
pub use deployment::{
    AWS_CLUSTER, Deployment, EVERY_KIND, GCE_CLUSTER, Site, empty_sandbox, resource_ids,
};
pub use harm::{Harm, endless_page};
pub use relay::Relay;

/// Each case has a runtime of its own, since it may pause the clock.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.expect("a runtime starts").block_on(work)
}
