//! One evaluation: each instance that the language hands over becomes a desired resource or a
//! question, and is answered with what is known of it.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use moorage_core::{
    Address, Birth, ConnectionName, DataSource, Declared, Desired, Fields, Ignored, Live, Model,
    Mutability, Problem, ResourceId,
};
use moorage_engine::{Question, World};
use moorage_hcl::{
    self as hcl, Body, Diagnostic, IgnoreChanges, Instance, Mode, ProviderUse, Span, Value as Hcl,
};

use crate::{
    Findings, Terraform,
    attributes::Attributes,
    binding::{bind, complete},
    cluster, json, lifecycle, mixed, place,
    providers::Provider,
    shape::Shape,
    types::{DATA_SOURCES, Known, RESOURCES},
};

pub(crate) struct Host<'a> {
    pub terraform: &'a Terraform,
    world: &'a World,
    pub seen: HashMap<hcl::Address, Seen>,
    pub settings: BTreeMap<ConnectionName, Rc<Declared>>,
    pub desired: Vec<Desired>,
    pub questions: Vec<Question>,
    pub undecided: Vec<Problem>,
    pub findings: Findings,
}

/// What those that depend on an instance need to know of it.
pub(crate) struct Seen {
    /// Itself, or for a data source the resources behind it.
    pub resources: BTreeSet<Address>,
    /// It does not exist yet, or could not be read yet.
    pub is_pending: bool,
    pub is_changing: bool,
    /// It has no value for want of these, which Terraform is to make and its state lacks.
    pub lacks: BTreeSet<hcl::Address>,
}

impl hcl::Host for Host<'_> {
    fn instance(&mut self, instance: &Instance) -> Result<Hcl, Vec<Diagnostic>> {
        let name = &*instance.address.type_name;
        let terraform = self.terraform;
        if let Some(values) = terraform.left.as_ref()
            && mixed::is_left(instance.address.mode, name)
        {
            return Ok(self.left(values, instance));
        }
        let object = match instance.address.mode {
            Mode::Managed => RESOURCES.get(name).and_then(|known| {
                let instance = self.with_json_blocks(&known.shape, instance);
                self.resource(known, &instance)
            }),
            Mode::Data => DATA_SOURCES.get(name).and_then(|known| {
                let instance = self.with_json_blocks(&known.shape, instance);
                self.data(known, &instance)
            }),
        };
        Ok(object.map_or_else(Hcl::unknown, Hcl::object))
    }

    fn leaves(&self, mode: Mode, type_name: &str) -> bool {
        self.terraform.left.is_some() && mixed::is_left(mode, type_name)
    }

    fn leaves_provider(&self, name: &str) -> bool {
        self.terraform.left.is_some() && !self.terraform.providers.contains_key(name)
    }
}

type Object = BTreeMap<&'static str, Hcl>;

impl<'a> Host<'a> {
    pub fn new(terraform: &'a Terraform, world: &'a World) -> Self {
        Self {
            terraform,
            world,
            seen: HashMap::new(),
            settings: BTreeMap::new(),
            desired: Vec::new(),
            questions: Vec::new(),
            undecided: Vec::new(),
            findings: terraform.findings.clone(),
        }
    }

    fn with_json_blocks<'i>(&mut self, shape: &Shape, instance: &'i Instance) -> Cow<'i, Instance> {
        match json::with_blocks(shape, &instance.body, &mut self.findings) {
            Cow::Borrowed(_) => Cow::Borrowed(instance),
            Cow::Owned(body) => Cow::Owned(Instance { body, ..instance.clone() }),
        }
    }

    pub fn settings_of(
        &mut self,
        provider: Provider,
        key: &str,
        block: Option<(&Body, &Span)>,
    ) -> Rc<Declared> {
        let settings =
            || Rc::new(provider.settings(block, &self.terraform.environment, &mut self.findings));
        self.settings.entry(provider.connection(key)).or_insert_with(settings).clone()
    }

    fn connection(
        &mut self,
        of_type: Provider,
        instance: &Instance,
    ) -> Option<(ConnectionName, Rc<Declared>)> {
        let Instance { provider: ProviderUse { key, name, body }, span, address, .. } = instance;
        let Some(&provider) =
            self.terraform.providers.get(&**name).filter(|p| p.has_types_of(of_type))
        else {
            let message = format!("the provider `{name}` has no {}", address.type_name);
            self.findings.error(Problem::new(message).at(&place(span)));
            return None;
        };
        let settings = self.settings_of(provider, key, body.as_deref().map(|body| (body, span)));
        Some((provider.connection(key), settings))
    }

    pub fn live(&self, desired: &Desired) -> Option<&'a Live> {
        self.world.live(&desired.address, desired.id.as_ref()?)
    }

    fn resource(&mut self, known: &Known<dyn Model>, instance: &Instance) -> Option<Object> {
        let (connection, settings) = self.connection(known.provider, instance)?;
        let mut declared = bind(&known.shape, &instance.body, &instance.span, &mut self.findings);
        declared.ignored = match &instance.lifecycle.ignore_changes {
            IgnoreChanges::All(_) => vec![Ignored::All],
            IgnoreChanges::Paths(paths) => paths
                .iter()
                .filter_map(|path| lifecycle::ignored(&known.shape, &path.steps))
                .collect(),
        };
        let mut desired = Desired {
            address: Address::new(instance.address.to_string()),
            kind: known.kind.kind(),
            connection,
            id: None,
            declared,
            depends_on: self.resources_behind(instance),
            birth: Birth::Alone,
            lifecycle: lifecycle::lifecycle(instance, &mut self.findings),
            place: place(&instance.span),
        };
        desired.lifecycle.triggers = self.triggers(instance);
        if known.provider == Provider::Kubernetes {
            let cluster = self.cluster_behind(&desired, &settings);
            let key = Some(&*instance.provider.key).filter(|key| *key != "kubernetes");
            let fields = &mut desired.declared.fields;
            fields.extend(cluster.map(|cluster| (moorage_kube::CLUSTER.to_owned(), cluster)));
            fields.extend(key.map(|key| (moorage_kube::CONNECTION.to_owned(), key.into())));
        }
        let (desired, mut object) = self.settle(known, desired, &settings);
        self.check_import(instance, &desired);
        if &*instance.address.type_name == cluster::CLUSTER {
            self.pools(instance, &desired, &settings, &mut object);
        }
        let live = self.live(&desired);
        let seen = Seen {
            resources: [desired.address.clone()].into(),
            is_pending: live.is_none(),
            is_changing: self.world.is_changing(&desired.address),
            lacks: BTreeSet::new(),
        };
        self.require_left_values(instance);
        self.seen.insert(instance.address.clone(), seen);
        self.declare(instance, desired);
        Some(object)
    }

    pub fn declare(&mut self, instance: &Instance, desired: Desired) {
        if !instance.placeholder {
            self.desired.push(desired);
        }
    }

    /// Completes and identifies a resource, and gives the object that references to it see.
    pub fn settle(
        &mut self,
        known: &Known<dyn Model>,
        mut desired: Desired,
        settings: &Declared,
    ) -> (Desired, Object) {
        let model = known.kind;
        complete(
            &mut desired.declared,
            settings,
            &desired.place,
            &mut self.findings,
            |fields, settings| {
                model.complete(fields, &settings.clone().with("_address", desired.address.as_str()))
            },
        );
        self.hold_ignored_identity(model, &mut desired);
        if model.schema().row("name_prefix").is_some() {
            self.hold_generated_name(&mut desired);
        }
        let declared = &desired.declared;
        desired.id = match known.provider {
            Provider::Local => Some(ResourceId::of_address(&desired.address)),
            _ => model.identify(&declared.fields),
        };
        let shown = desired.id.as_ref().filter(|_| known.provider != Provider::Local);
        if shown.is_some_and(|id| declared.scrub(id.as_str()) != id.as_str()) {
            let message = "a sensitive value is part of this resource's name, which plans and the ledger show";
            self.findings.warn(Problem::new(message).at(&desired.place));
        }

        let live = self.live(&desired);
        let predicted = model.predict(&declared.fields);
        // What follows from the fields of a local resource changes with them, in place.
        let others = live.filter(|_| known.provider == Provider::Local).map(|live| {
            live.fields.clone().into_iter().chain(predicted.clone()).collect::<Fields>()
        });
        let others = others.as_ref().or(live.map(|live| &live.fields)).unwrap_or(&predicted);
        self.terraform.secrets.remember(model.schema(), declared, others);
        let mut object =
            Attributes { declared, others, exists: live.is_some() }.object(&known.shape);
        let id = || desired.id.as_ref().map_or_else(Hcl::unknown, |id| Hcl::string(id.as_str()));
        object.entry("id").or_insert_with(id);
        (desired, object)
    }

    /// An ignored change to a name must not move the resource, so the applied name stands.
    fn hold_ignored_identity(&self, model: &dyn Model, desired: &mut Desired) {
        let declared = &mut desired.declared;
        let applied =
            self.world.last_applied(&desired.address).filter(|_| !declared.ignored.is_empty());
        for (path, value) in applied.into_iter().flat_map(|applied| applied.iter()) {
            let is_immutable =
                model.schema().row(path).is_some_and(|row| row.mutability == Mutability::Immutable);
            if is_immutable && declared.ignores(path) && declared.fields.get(path) != Some(value) {
                let held = declared.fields.clone().with(path, value.clone());
                if model.identify(&held) != model.identify(&declared.fields) {
                    declared.fields = held;
                }
            }
        }
    }

    /// A name that nobody wrote stays for as long as its prefix does, wherever the block moves.
    fn hold_generated_name(&self, Desired { address, declared, .. }: &mut Desired) {
        let Some(applied) = self.world.last_applied(address) else { return };
        let has_same_prefix = declared.fields.get("name_prefix") == applied.get("name_prefix");
        if has_same_prefix && !declared.places.contains_key("name") {
            declared
                .fields
                .extend(applied.get("name").map(|name| ("name".to_owned(), name.clone())));
        }
    }

    fn data(&mut self, known: &Known<dyn DataSource>, instance: &Instance) -> Option<Object> {
        let (connection, settings) = self.connection(known.provider, instance)?;
        let header = place(&instance.span);
        let mut declared = bind(&known.shape, &instance.body, &instance.span, &mut self.findings);
        complete(&mut declared, &settings, &header, &mut self.findings, |fields, settings| {
            known.kind.complete(fields, settings)
        });
        let question = Question {
            address: Address::new(instance.address.to_string()),
            connection,
            kind: known.kind.kind(),
            arguments: declared.fields.clone(),
        };
        let is_ready =
            !instance.placeholder && declared.fields.is_known() && !self.must_wait(instance);
        let answer = match self.world.answer(&question).filter(|_| is_ready) {
            Some(Err(error)) => {
                let mut problem =
                    error.clone().into_problem(format_args!("cannot read {}", question.address));
                problem.message = match known.provider {
                    // A program can print any part or form of what it was given.
                    Provider::Local if !declared.sensitive.is_empty() => {
                        format!(
                            "cannot read {}: its program failed, and was given a sensitive value",
                            question.address
                        )
                    }
                    _ => self.terraform.secrets.mask(&declared.scrub(&problem.message)),
                };
                match instance.in_check {
                    true => self.findings.warn(problem.at(&header)),
                    false => self.undecided.push(problem.at(&header)),
                }
                None
            }
            answer => answer.and_then(|answer| answer.as_ref().ok()),
        };
        self.questions.extend(is_ready.then_some(question));
        let resources = self.resources_behind(instance);
        let lacks = self.lacked_by(instance);
        let seen = Seen { resources, is_pending: !is_ready, is_changing: false, lacks };
        self.seen.insert(instance.address.clone(), seen);

        // What the server says wins here: an argument may be a short form of it.
        let nothing = Fields::new();
        let others = answer.unwrap_or(&nothing);
        self.terraform.secrets.remember(known.kind.schema(), &declared, others);
        declared
            .fields
            .retain(|path, _| !others.contains_key(path) || declared.sensitive.contains(path));
        Some(
            Attributes { declared: &declared, others, exists: answer.is_some() }
                .object(&known.shape),
        )
    }

    /// A data source is read after the changes to what it depends on. As in Terraform, a mere
    /// update holds it back only through `depends_on`, or from within its own module.
    fn must_wait(&self, instance: &Instance) -> bool {
        instance.depends_on.iter().any(|address| {
            let is_close = || {
                address.module == instance.address.module
                    || instance.explicit_depends_on.contains(address)
            };
            self.seen
                .get(address)
                .is_none_or(|seen| seen.is_pending || (seen.is_changing && is_close()))
        })
    }

    pub fn resources_behind(&self, instance: &Instance) -> BTreeSet<Address> {
        let seen = instance.depends_on.iter().filter_map(|address| self.seen.get(address));
        seen.flat_map(|seen| &seen.resources).cloned().collect()
    }
}
