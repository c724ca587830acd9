//! A folder of files, a sandbox, and the `moorage` binary run between the two.
//!
//! ```ignore
//! let site = Site::case("no-rebuild");
//! site.apply();
//! let run = site.run("apply --yes -var machine_type=e2-standard-8").succeeds();
//! assert_eq!(run.writes(), ["PUT nodePools/default-pool"]);
//! site.assert_settled();
//! ```

mod cloud;
mod command;
mod findings;
mod run;
mod site;

pub use cloud::{Cloud, Request, Resource};
pub use command::build;
#[allow(unused_imports, reason = "only the peer tests name `Moorage`")]
pub use command::{Moorage, Running};
pub use run::Run;
pub use site::Site;
