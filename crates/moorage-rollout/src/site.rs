//! The seam between a rolling update and the world.

use async_trait::async_trait;
use moorage_core::Problem;
use moorage_engine::MachineOrder;
use moorage_kube::NodeOrder;

use crate::{Member, Record, View};

/// A write that fails may have been done all the same, and any write may be repeated.
#[async_trait]
pub trait Site: Sync {
    /// Shows the groups that are named, and the control plane.
    async fn observe(&self, groups: &[String]) -> Result<View, Problem>;

    async fn order_machine(&self, member: &Member, order: MachineOrder) -> Result<(), Problem>;

    async fn order_node(&self, node: &str, order: NodeOrder) -> Result<(), Problem>;

    /// Asks once for the eviction of a node's pods. Returns what keeps each that is still there.
    async fn evict(&self, node: &str) -> Result<Vec<String>, Problem>;

    async fn save(&self, record: &Record) -> Result<(), Problem>;
}
