//! Every table, checked against what Google and the Terraform provider publish.

mod discovery;
mod masks;
mod provider;

use moorage_core::Schema;

/// `data.` comes before the type of a data source.
fn tables() -> Vec<(String, &'static Schema)> {
    let resources = moorage_gcp::resources().iter().map(|(n, kind)| (n.to_string(), kind.schema()));
    let sources =
        moorage_gcp::data_sources().iter().map(|(n, s)| (format!("data.{n}"), s.schema()));
    resources.chain(sources).collect()
}
