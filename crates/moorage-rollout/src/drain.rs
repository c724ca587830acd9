//! Empties one node, as fast as its pods' disruption budgets allow.

use std::time::Duration;

use moorage_core::Problem;
use moorage_kube::NodeOrder;

use crate::{
    Site,
    pace::{Pace, summary},
};

/// As for kubectl, a `limit` of zero is none. `tell` hears what the drain is waiting for.
pub(crate) async fn drain(
    site: &dyn Site,
    node: &str,
    limit: Duration,
    tell: impl Fn(String),
) -> Result<(), Problem> {
    let mut pace = Pace::within(if limit.is_zero() { Duration::MAX } else { limit });
    let (mut is_cordoned, mut earlier) = (false, Vec::new());
    loop {
        let attempt = async {
            if !is_cordoned {
                site.order_node(node, NodeOrder::Cordon).await?;
                is_cordoned = true;
            }
            site.evict(node).await
        };
        // An API server that is being replaced is no reason to give up.
        let obstacles = attempt.await.unwrap_or_else(|problem| vec![problem.message]);
        if obstacles.is_empty() {
            return Ok(());
        }
        // Any pod takes a moment to go.
        if obstacles == earlier {
            tell(summary(&obstacles));
        }
        if !pace.pause().await {
            let causes = summary(&obstacles);
            return Err(Problem::new(format!(
                "node {node} was not drained in {limit:?}: {causes}"
            )));
        }
        earlier = obstacles;
    }
}
