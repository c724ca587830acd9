//! `moorage sandbox`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Sandbox {
    /// Serve on loopback, and print {"url": …} when ready
    Serve(Serve),
}

#[derive(Args)]
pub struct Serve {
    /// 0 picks a free port
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub port: u16,
    /// Keep the data in this folder, and not in memory
    #[arg(long, value_name = "D")]
    pub dir: Option<PathBuf>,
    /// Give each cluster a real etcd, API server and controller manager, from this folder
    #[arg(long, value_name = "BINDIR")]
    pub kubernetes: Option<PathBuf>,
    /// Hold back each reply
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub latency: u32,
    /// How long each operation runs
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub operation_time: u32,
    /// How long AWS does not yet show a new resource or tag
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pub consistency_lag: u32,
}
