//! The node pools that are written inside a cluster's block.
//!
//! To Terraform they are fields of the cluster, so a change to one can rebuild it all. Here each
//! is a resource of its own, which the cluster's create call happens to carry.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Address, Birth, Declared, Desired, Fields, Ignored, Lifecycle, Place, Problem};
use moorage_hcl::{Block, Body, IgnoreChanges, Instance, PathStep, Value as Hcl};

use crate::{
    attributes::Attributes,
    binding::bind,
    host::Host,
    lifecycle, place,
    shape::{Nested, Shape},
    types::RESOURCES,
};

pub(crate) const CLUSTER: &str = "google_container_cluster";
const POOL: &str = "google_container_node_pool";
const DEFAULT_POOL: &str = "default-pool";

/// A pool's field, and the field of the cluster around it that gives its value.
const INHERITED: [(&str, &str); 3] =
    [("project", "project"), ("location", "location"), ("cluster", "name")];

pub(crate) fn with_pools(mut cluster: Shape) -> Shape {
    let mut pool = RESOURCES[POOL].shape.clone();
    pool.attributes.retain(|name, _| INHERITED.iter().all(|(inherited, _)| name != inherited));
    cluster
        .blocks
        .insert("node_config", Nested::Foreign(pool.blocks["node_config"].shape().clone()));
    cluster.blocks.insert("node_pool", Nested::Foreign(pool));
    cluster
}

impl Host<'_> {
    /// Declares the cluster's pools, and adds what references to them see to its `object`.
    pub(crate) fn pools(
        &mut self,
        instance: &Instance,
        cluster: &Desired,
        settings: &Declared,
        object: &mut BTreeMap<&'static str, Hcl>,
    ) {
        let named = |name| instance.body.blocks.iter().filter(move |block| block.name == name);
        let (inline, node_config): (Vec<_>, Vec<_>) =
            (named("node_pool").collect(), named("node_config").collect());
        let is_autopilot = cluster.declared.fields.bool("enable_autopilot") == Some(true);
        self.check_exclusions(cluster, &inline, &node_config, is_autopilot);

        let mut pools = Vec::new();
        for (index, block) in inline.iter().enumerate() {
            pools.push(self.inline_pool(instance, cluster, block, index));
        }
        if inline.is_empty() && !is_autopilot {
            pools.push(self.implied_pool(instance, cluster, &node_config));
        }
        self.pass_node_version(cluster, &mut pools);

        let (known, live) = (&RESOURCES[POOL], self.live(cluster));
        let (mut seen, mut listed, mut objects) = (BTreeSet::new(), Vec::new(), Vec::new());
        let mut first_config = None;
        for pool in pools {
            if !seen.insert(pool.address.clone()) {
                let problem = Problem::new(format!("{} is declared twice", pool.address));
                self.findings.error(problem.hint("give each pool its own name").at(&pool.place));
            }
            let (pool, mut object) = self.settle(known, pool, settings);
            let is_gone_for_good = live.is_some()
                && match pool.birth {
                    Birth::Scaffold { .. } => true,
                    Birth::Implied(_) => self.live(&pool).is_none(),
                    Birth::Alone | Birth::Inline(_) => false,
                };
            if is_gone_for_good {
                let attributes =
                    Attributes { declared: &pool.declared, others: &Fields::new(), exists: true };
                object = attributes.object(&known.shape);
            }
            first_config = first_config.or_else(|| object.get("node_config").cloned());
            if !is_gone_for_good {
                listed.extend(pool.declared.fields.get("name").cloned());
                objects.push(object);
            }
            self.declare(instance, pool);
        }
        // As in the provider, the list goes on with the cluster's other pools.
        let bodies = live.and_then(|live| live.body["nodePools"].as_array()).into_iter().flatten();
        for fields in bodies.map(|body| known.kind.schema().decode(body)) {
            if fields.get("name").is_none_or(|name| !listed.contains(name)) {
                let attributes =
                    Attributes { declared: &Declared::default(), others: &fields, exists: true };
                objects.push(attributes.object(&known.shape));
            }
        }
        let is_all_to_come = live.is_none() && inline.is_empty();
        let pools = if is_all_to_come {
            Hcl::unknown()
        } else {
            Hcl::tuple(objects.into_iter().map(Hcl::object))
        };
        object.insert("node_config", first_config.unwrap_or_else(|| Hcl::tuple([])));
        object.insert("node_pool", pools);
    }

    fn check_exclusions(
        &mut self,
        cluster: &Desired,
        inline: &[&Block],
        config: &[&Block],
        is_autopilot: bool,
    ) {
        let certain = |block: &&&Block| !block.unknown;
        if let Some(block) = inline.iter().chain(config).find(certain).filter(|_| is_autopilot) {
            let problem = Problem::new(format!("an Autopilot cluster takes no `{}`", block.name));
            self.findings.error(problem.hint("its nodes take their account, scopes and disks from cluster_autoscaling.auto_provisioning_defaults").at(&place(&block.span)));
        }
        if inline.iter().all(|block| block.unknown) {
            return;
        }
        let has_count = cluster.declared.fields.int("initial_node_count").is_some_and(|n| n > 0);
        let count = has_count
            .then(|| ("initial_node_count", cluster.place_of("initial_node_count").clone()));
        let config = config.iter().find(certain).map(|block| ("node_config", place(&block.span)));
        for (name, place) in count.into_iter().chain(config) {
            let message = format!("GKE takes no `{name}` on a cluster that has `node_pool` blocks");
            self.findings
                .error(Problem::new(message).hint("move it into a pool's block").at(&place));
        }
    }

    fn inline_pool(
        &mut self,
        instance: &Instance,
        cluster: &Desired,
        block: &Block,
        index: usize,
    ) -> Desired {
        let shape = RESOURCES[CLUSTER].shape.blocks["node_pool"].shape();
        let mut declared = bind(shape, &block.body, &block.span, &mut self.findings);
        declared.ignored = ignored(instance, |steps| match steps {
            [first, ..] if lifecycle::name(first) != Some("node_pool") => None,
            [_, PathStep::Index(other), ..] if *other != index => None,
            _ => steps.get(1..),
        });
        let name = declared.fields.get("name");
        if !instance.placeholder && (block.unknown || name.is_some_and(|name| !name.is_known())) {
            let message = "which `node_pool` blocks there are, and their names, must be known before the apply";
            let hint = "declare the pool as a google_container_node_pool";
            self.undecided.push(Problem::new(message).hint(hint).at(&place(&block.span)));
        }
        let key = match declared.fields.text("name") {
            Some(name) if !name.is_empty() => format!("{name:?}"),
            _ => index.to_string(),
        };
        pool_of(cluster, &key, declared, Birth::Inline(cluster.address.clone()), place(&block.span))
    }

    /// The pool that GKE makes from the cluster's own `initial_node_count` and `node_config`.
    fn implied_pool(
        &mut self,
        instance: &Instance,
        cluster: &Desired,
        config: &[&Block],
    ) -> Desired {
        let shape = RESOURCES[CLUSTER].shape.blocks["node_pool"].shape();
        let body =
            Body { attributes: Vec::new(), blocks: config.iter().copied().cloned().collect() };
        let mut declared = bind(shape, &body, &instance.span, &mut self.findings);
        declared.fields.set("name", DEFAULT_POOL);
        copy(cluster, "initial_node_count", &mut declared, "initial_node_count");
        declared.ignored = ignored(instance, |steps| match lifecycle::name(steps.first()?) {
            Some("node_config") => Some(steps),
            Some("node_pool") => steps.get(1..).filter(|rest| !rest.is_empty()),
            _ => None,
        });
        let place =
            config.first().map_or_else(|| cluster.place.clone(), |block| place(&block.span));
        pool_of(
            cluster,
            &format!("{DEFAULT_POOL:?}"),
            declared,
            Birth::Implied(cluster.address.clone()),
            place,
        )
    }

    /// A cluster's `node_version` is the version of its default pool.
    fn pass_node_version(&mut self, cluster: &Desired, pools: &mut [Desired]) {
        if !cluster.declared.fields.contains_key("node_version") {
            return;
        }
        let is_ignored = cluster.declared.ignores("node_version");
        let default =
            pools.iter_mut().find(|pool| pool.declared.fields.text("name") == Some(DEFAULT_POOL));
        match default.filter(|pool| !pool.declared.fields.contains_key("version")) {
            Some(pool) => {
                copy(cluster, "node_version", &mut pool.declared, "version");
                pool.declared.ignored.extend(is_ignored.then(|| Ignored::Path("version".into())));
            }
            None => self.findings.warn(
                Problem::new("`node_version` has no effect: it is for a default pool with no version of its own")
                    .hint("set `version` on each pool")
                    .at(cluster.place_of("node_version")),
            ),
        }
    }
}

fn pool_of(
    cluster: &Desired,
    key: &str,
    mut declared: Declared,
    birth: Birth,
    place: Place,
) -> Desired {
    for (path, from) in INHERITED {
        copy(cluster, from, &mut declared, path);
    }
    let is_removed = cluster.declared.fields.bool("remove_default_node_pool") == Some(true)
        && declared.fields.text("name") == Some(DEFAULT_POOL);
    let (birth, place) = if is_removed {
        let scaffold =
            Birth::Scaffold { whole: cluster.address.clone(), implied: birth.is_implied() };
        (scaffold, cluster.place_of("remove_default_node_pool").clone())
    } else {
        (birth, place)
    };
    Desired {
        address: Address::new(format!("{}.node_pool[{key}]", cluster.address)),
        kind: RESOURCES[POOL].kind.kind(),
        connection: cluster.connection.clone(),
        id: None,
        declared,
        depends_on: cluster.depends_on.clone(),
        birth,
        lifecycle: Lifecycle {
            timeouts: cluster.lifecycle.timeouts,
            import: cluster.lifecycle.import.clone().filter(|_| !is_removed),
            ..Lifecycle::default()
        },
        place,
    }
}

fn copy(cluster: &Desired, from: &str, pool: &mut Declared, to: &str) {
    let source = &cluster.declared;
    let Some(value) = source.fields.get(from) else { return };
    pool.fields.set(to, value.clone());
    pool.places.extend(source.places.get(from).map(|place| (to.to_owned(), place.clone())));
    pool.defaulted.extend(source.defaulted.contains(from).then(|| to.to_owned()));
    pool.sensitive.extend(source.sensitive.contains(from).then(|| to.to_owned()));
}

/// The cluster's `ignore_changes` that concern one pool. `narrow` gives their steps within it.
fn ignored(
    instance: &Instance,
    narrow: impl Fn(&[PathStep]) -> Option<&[PathStep]>,
) -> Vec<Ignored> {
    let IgnoreChanges::Paths(paths) = &instance.lifecycle.ignore_changes else {
        return vec![Ignored::All];
    };
    let shape = &RESOURCES[POOL].shape;
    paths.iter().filter_map(|path| lifecycle::ignored(shape, narrow(&path.steps)?)).collect()
}
