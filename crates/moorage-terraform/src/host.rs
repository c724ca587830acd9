//! One evaluation: each instance that the language hands over becomes a desired resource or a
//! question, and is answered with what is known of it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use moorage_core::{
    Address, Birth, ConnectionName, Declared, Desired, Fields, Ignored, Model, Mutability, Problem,
};
use moorage_engine::{Question, World};
use moorage_hcl::{
    self as hcl, Body, Diagnostic, IgnoreChanges, Instance, Mode, Span, Value as Hcl,
};

use crate::{
    Findings, Terraform,
    attributes::Attributes,
    binding::{bind, complete},
    cluster, lifecycle, place, providers,
    types::{DATA_SOURCES, Known, RESOURCES},
};

pub(crate) struct Host<'a> {
    terraform: &'a Terraform,
    world: &'a World,
    seen: HashMap<hcl::Address, Seen>,
    pub settings: BTreeMap<ConnectionName, Rc<Declared>>,
    pub desired: Vec<Desired>,
    pub origins: HashMap<Address, hcl::Address>,
    pub questions: Vec<Question>,
    pub undecided: Vec<Problem>,
    pub findings: Findings,
}

/// What those that depend on an instance need to know of it.
struct Seen {
    /// Itself, or for a data source the resources behind it.
    resources: BTreeSet<Address>,
    /// It does not exist yet, or could not be read yet.
    is_pending: bool,
    is_changing: bool,
}

impl hcl::Host for Host<'_> {
    fn instance(&mut self, instance: &Instance) -> Result<Hcl, Vec<Diagnostic>> {
        let name = &*instance.address.type_name;
        let object = match instance.address.mode {
            Mode::Managed => RESOURCES.get(name).and_then(|known| self.resource(known, instance)),
            Mode::Data => DATA_SOURCES.get(name).and_then(|known| self.data(known, instance)),
        };
        Ok(object.map_or_else(Hcl::unknown, Hcl::object))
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
            origins: HashMap::new(),
            questions: Vec::new(),
            undecided: Vec::new(),
            findings: terraform.findings.clone(),
        }
    }

    pub fn settings_of(&mut self, key: &str, block: Option<(&Body, &Span)>) -> Rc<Declared> {
        let environment = &self.terraform.environment.settings;
        let settings = || Rc::new(providers::settings(block, environment, &mut self.findings));
        self.settings.entry(ConnectionName::new(key)).or_insert_with(settings).clone()
    }

    fn settings_for(
        &mut self,
        Instance { provider, span, address, .. }: &Instance,
    ) -> Option<Rc<Declared>> {
        if !self.terraform.google.contains(&*provider.name) {
            let message = format!(
                "{} belongs to the Google provider, not `{}`",
                address.type_name, provider.name
            );
            self.findings.error(Problem::new(message).at(&place(span)));
            return None;
        }
        Some(self.settings_of(&provider.key, provider.body.as_deref().map(|body| (body, span))))
    }

    fn resource(&mut self, known: &Known<dyn Model>, instance: &Instance) -> Option<Object> {
        let settings = self.settings_for(instance)?;
        let mut declared = bind(&known.shape, &instance.body, &instance.span, &mut self.findings);
        declared.ignored = match &instance.lifecycle.ignore_changes {
            IgnoreChanges::All(_) => vec![Ignored::All],
            IgnoreChanges::Paths(paths) => paths
                .iter()
                .filter_map(|path| lifecycle::ignored(&known.shape, &path.steps))
                .collect(),
        };
        let desired = Desired {
            address: Address::new(instance.address.to_string()),
            kind: known.kind.kind(),
            connection: ConnectionName::new(instance.provider.key.clone()),
            id: None,
            declared,
            depends_on: self.resources_behind(instance),
            birth: Birth::Alone,
            lifecycle: lifecycle::lifecycle(instance, &mut self.findings),
            place: place(&instance.span),
        };
        let (desired, mut object) = self.settle(known, desired, &settings);
        if &*instance.address.type_name == cluster::CLUSTER {
            self.pools(instance, &desired, &settings, &mut object);
        }
        let live = desired.id.as_ref().and_then(|id| self.world.live(&desired.address, id));
        let seen = Seen {
            resources: [desired.address.clone()].into(),
            is_pending: live.is_none(),
            is_changing: self.world.is_changing(&desired.address),
        };
        self.seen.insert(instance.address.clone(), seen);
        self.declare(instance, desired);
        Some(object)
    }

    pub fn declare(&mut self, instance: &Instance, desired: Desired) {
        if !instance.placeholder {
            self.origins.insert(desired.address.clone(), instance.address.clone());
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
            |fields, settings| model.complete(fields, settings),
        );
        self.hold_ignored_identity(model, &mut desired);
        let declared = &desired.declared;
        desired.id = model.identify(&declared.fields);
        if desired.id.as_ref().is_some_and(|id| declared.scrub(id.as_str()) != id.as_str()) {
            let message = "a sensitive value is part of this resource's name, which plans and the ledger show";
            self.findings.warn(Problem::new(message).at(&desired.place));
        }

        let live = desired.id.as_ref().and_then(|id| self.world.live(&desired.address, id));
        let predicted = model.predict(&declared.fields);
        let others = live.map_or(&predicted, |live| &live.fields);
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

    fn data(
        &mut self,
        known: &Known<dyn moorage_gcp::DataSource>,
        instance: &Instance,
    ) -> Option<Object> {
        let (settings, header) = (self.settings_for(instance)?, place(&instance.span));
        let mut declared = bind(&known.shape, &instance.body, &instance.span, &mut self.findings);
        complete(&mut declared, &settings, &header, &mut self.findings, |fields, settings| {
            known.kind.complete(fields, settings)
        });
        let question = Question {
            address: Address::new(instance.address.to_string()),
            connection: ConnectionName::new(instance.provider.key.clone()),
            kind: known.kind.kind(),
            arguments: declared.fields.clone(),
        };
        let is_ready =
            !instance.placeholder && declared.fields.is_known() && !self.must_wait(instance);
        let answer = match self.world.answer(&question).filter(|_| is_ready) {
            Some(Err(error)) => {
                let mut problem =
                    error.clone().into_problem(format_args!("cannot read {}", question.address));
                problem.message = declared.scrub(&problem.message);
                self.undecided.push(problem.at(&header));
                None
            }
            answer => answer.and_then(|answer| answer.as_ref().ok()),
        };
        self.questions.extend(is_ready.then_some(question));
        let resources = self.resources_behind(instance);
        let seen = Seen { resources, is_pending: !is_ready, is_changing: false };
        self.seen.insert(instance.address.clone(), seen);

        // What the server says wins here: an argument may be a short form of it.
        let nothing = Fields::new();
        let others = answer.unwrap_or(&nothing);
        declared.fields.retain(|path, _| !others.contains_key(path));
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

    fn resources_behind(&self, instance: &Instance) -> BTreeSet<Address> {
        let seen = instance.depends_on.iter().filter_map(|address| self.seen.get(address));
        seen.flat_map(|seen| &seen.resources).cloned().collect()
    }
}
