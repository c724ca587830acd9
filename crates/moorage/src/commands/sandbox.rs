//! `moorage sandbox serve`.

use std::time::Duration;

use moorage_sandbox::{Options, Sandbox};

use crate::{Result, arguments::Serve, deployment::failure, interrupt, render::Console};

pub async fn serve(arguments: Serve, console: &Console) -> Result<()> {
    let stop = interrupt::watch()?;
    let mut options = Options::default()
        .with_port(arguments.port)
        .with_latency(Duration::from_millis(arguments.latency.into()))
        .with_operation_time(Duration::from_millis(arguments.operation_time.into()))
        .with_consistency_lag(Duration::from_millis(arguments.consistency_lag.into()));
    options.dir = arguments.dir;
    if let Some(programs) = arguments.kubernetes {
        options = options.with_kubernetes(programs);
    }
    let sandbox = Sandbox::start(options).await.map_err(failure)?;
    console.print(&format!("{{\"url\": \"{}\"}}\n", sandbox.url()));
    stop.cancelled().await;
    sandbox.shutdown().await;
    Ok(())
}
