//! `moorage kubeconfig`.

use moorage_core::{Address, Ledger, Problem, Record};
use moorage_engine::Explanation;
use moorage_gcp::{ControlPlaneEndpoint, kubeconfig_entry};
use moorage_kube::{kubeconfig_path, merge_kubeconfig};
use serde_json::json;

use crate::{
    Result,
    arguments::{Global, Kubeconfig},
    input::Subject,
    manifests::Extent,
    render::Console,
};

const CLUSTER: &str = "gcp.container.cluster";

pub async fn run(arguments: &Kubeconfig, global: &Global, console: &Console) -> Result<()> {
    let subject = Subject::find(&arguments.folder, global, console)?;
    let (input, deployment, _) =
        subject.open(&arguments.variables, Extent::Partial, global, console).await?;
    if let Some(set) = input.manifests() {
        let hint = format!("run `moorage export kubeconfig {} --admin`", set.name());
        return Err(Problem::new("this command is for GKE's clusters").hint(hint).into());
    }
    let (state, clouds) = (deployment.read_state().await?, deployment.clouds().await?);
    let connectors = clouds.connectors();
    let (address, Record { id, .. }) = choose(&state.ledger, arguments.cluster.as_deref())?;

    let explanation = input.engine(&connectors).explain(&state.ledger, id, true).await?;
    let Explanation { verdict, live, .. } = explanation;
    let Some(live) = live.filter(|_| verdict.proof().is_some()) else {
        return Err(
            Problem::new(format!("{id} is not this deployment's: {}", verdict.because())).into()
        );
    };
    let endpoint = match (arguments.internal_ip, arguments.dns_endpoint) {
        (true, _) => ControlPlaneEndpoint::Internal,
        (_, true) => ControlPlaneEndpoint::Dns,
        _ => ControlPlaneEndpoint::Usual,
    };
    let entry = kubeconfig_entry(&live, id, endpoint, &clouds.target)
        .map_err(|error| error.into_problem(format_args!("cannot reach {address}")))?;
    let path = match &global.kubeconfig {
        Some(path) => path.clone(),
        None => kubeconfig_path(&|name| std::env::var_os(name))?,
    };
    merge_kubeconfig(&path, &entry)?;
    console.say(&format!("{} is now the current context in {}.\n", entry.name, path.display()));
    console.document(json!({
        "format_version": 1,
        "context": entry.name,
        "server": entry.server,
        "kubeconfig": path.to_string_lossy(),
    }));
    Ok(())
}

fn choose<'a>(ledger: &'a Ledger, wanted: Option<&str>) -> Result<(&'a Address, &'a Record)> {
    let clusters =
        || ledger.records.iter().filter(|(_, r)| r.kind.as_str() == CLUSTER && r.covers.is_none());
    let is_wanted = |(address, record): &(&Address, &Record)| {
        let names = [Some(address.as_str()), Some(record.id.as_str()), record.applied.text("name")];
        wanted.is_none() || names.contains(&wanted)
    };
    let problem = match (Vec::from_iter(clusters().filter(is_wanted)).as_slice(), wanted) {
        ([only], _) => return Ok(*only),
        ([], None) => {
            return Err(Problem::new("the state has no cluster").hint("apply first").into());
        }
        ([], Some(name)) => Problem::new(format!("the state has no cluster {name}")),
        _ => Problem::new("there is more than one cluster to choose from"),
    };
    let addresses: Vec<_> = clusters().map(|(address, _)| address.as_str()).collect();
    Err(problem.hint(format!("give --cluster one of: {}", addresses.join(", "))).into())
}
