//! Waits for machines to end. Until they have, they hold their volumes, interfaces and subnets.

use moorage_engine::{CloudError, Fate, Freshness};
use serde_json::json;

use crate::client::{Client, Pace, Reply, Request, Service};

/// Returns once no machine that has `value` for the filter `name` is left.
pub(crate) async fn outwait(client: &Client, name: &str, value: &str) -> Result<(), CloudError> {
    let states = ["pending", "running", "shutting-down", "stopping", "stopped"];
    let filters = json!({"Filter": [
        {"Name": name, "Value": [value]},
        {"Name": "instance-state-name", "Value": states},
    ]});
    let request = Request::new(Service::Ec2, "DescribeInstances", filters);
    let mut pace = Pace::within(client.patience().release);
    loop {
        let reservations = client.list(&request, "reservationSet", Freshness::Fresh).await?;
        let left: Vec<_> = reservations
            .iter()
            .flat_map(|found| found.texts("instancesSet", "instanceId"))
            .collect();
        if left.is_empty() {
            return Ok(());
        }
        if !pace.pause().await {
            let message = format!("these machines have yet to end: {}", left.join(", "));
            return Err(CloudError::new(Fate::Failed, message).hint("run the same command again"));
        }
    }
}
