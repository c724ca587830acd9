//! Where a cloud's model declares its resources.
//!
//! A model is a plain function of the manifests and of what is known so far. It runs again
//! whenever the engine has learnt more, so it never waits: what it cannot know yet is unknown.

use std::collections::{BTreeMap, BTreeSet};

use moorage_blueprint::Version;
use moorage_core::{
    Address, Birth, Catalogue, ConnectionName, DataSource, Declared, Desired, Fields, Ignored,
    Invalid, KindName, Lifecycle, Live, Mutability, Place, Problem, ResourceId, Schema, Value,
};
use moorage_engine::{CloudError, Evaluation, Question, World};

use crate::{
    boot::{Hosting, keys::LastKeys},
    depot,
    term::Term,
};

/// The address of the record that stands for the cluster as a whole.
pub(crate) const CLUSTER: &str = "cluster";

/// The connection of what exists only in the ledger.
pub(crate) const LOCAL: &str = "local";

pub(crate) struct Graph<'a> {
    pub world: &'a World,
    /// Without it, machines get no script.
    pub hosting: Option<&'a Hosting>,
    pub last_keys: Option<&'a LastKeys>,
    /// The version that workers and addons stay with, while the control plane is being upgraded.
    pub held_version: Option<Version>,
    catalogue: &'a Catalogue,
    data_sources: &'a [&'static dyn DataSource],
    connection: ConnectionName,
    settings: Fields,
    handles: BTreeMap<Address, Handle>,
    /// The only resource that is asked for, if not all are.
    focus: Option<&'a Address>,
    evaluation: Evaluation,
}

/// A resource or look-up that is being written.
#[must_use]
pub(crate) struct Block {
    kind: KindName,
    address: Address,
    place: Place,
    declared: Declared,
    needs: BTreeSet<Address>,
    /// Unless it is the cloud's.
    connection: Option<ConnectionName>,
}

/// A declared resource, as others may refer to it.
#[derive(Clone, Debug)]
pub(crate) struct Handle {
    pub address: Address,
    /// `None` while it is unknown, or the server's to choose.
    pub id: Option<ResourceId>,
    values: Fields,
}

impl Block {
    /// `place` is what asks for it: a subnet's entry, a group, or the cluster.
    pub fn new(kind: &str, address: impl Into<String>, place: &Place) -> Self {
        Self {
            kind: KindName::new(kind),
            address: Address::new(address.into()),
            place: place.clone(),
            declared: Declared::default(),
            needs: BTreeSet::new(),
            connection: None,
        }
    }

    /// The resource at `address` as it was last applied, for something that is not yet free to go.
    pub fn as_recorded(kind: &str, address: &Address, applied: &Fields, place: &Place) -> Self {
        let block = Self::new(kind, address.as_str(), place);
        applied.iter().fold(block, |block, (path, value)| block.set(path, value.clone()))
    }

    pub fn set(mut self, path: &str, term: impl Into<Term>) -> Self {
        let Term { value, place, is_default, needs } = term.into();
        self.declared.fields.set(path, value);
        self.needs.extend(needs);
        if is_default {
            self.declared.defaulted.insert(path.to_owned());
        } else {
            self.declared.defaulted.remove(path);
            self.declared.places.extend(place.map(|place| (path.to_owned(), place)));
        }
        self
    }

    pub fn set_some(self, path: &str, term: Option<impl Into<Term>>) -> Self {
        match term {
            Some(term) => self.set(path, term),
            None => self,
        }
    }

    /// It is made after `others`, and deleted before them, though none of its fields names them.
    pub fn after<'h>(mut self, others: impl IntoIterator<Item = &'h Handle>) -> Self {
        self.needs.extend(others.into_iter().map(|other| other.address.clone()));
        self
    }

    /// The value at `path` is sent on create, and is not compared after.
    pub fn ignoring(mut self, path: &str) -> Self {
        self.declared.ignored.push(Ignored::Path(path.to_owned()));
        self
    }

    /// For a resource whose address follows from its fields.
    pub fn addressed(self, address: String) -> Self {
        Self { address: Address::new(address), ..self }
    }

    /// Keeps the value at `path` out of plans, and with the state's secrets.
    pub fn hiding(mut self, path: &str) -> Self {
        self.declared.sensitive.extend(self.fields().contains_key(path).then(|| path.to_owned()));
        self
    }

    /// For what is reached by another connection than the cloud's.
    pub fn through(self, connection: &str) -> Self {
        Self { connection: Some(ConnectionName::new(connection)), ..self }
    }

    pub fn fields(&self) -> &Fields {
        &self.declared.fields
    }

    /// Applies the table's defaults and checks, then the kind's own completion.
    fn complete(
        &mut self,
        schema: &Schema,
        completion: impl FnOnce(&mut Fields) -> Vec<Invalid>,
    ) -> Vec<Invalid> {
        let Declared { fields, defaulted, sensitive, .. } = &mut self.declared;
        // A field with no row would be dropped in silence, which no manifest must ever suffer.
        let mut faults: Vec<_> = (fields.keys())
            .filter(|path| schema.row(path).is_none_or(|r| r.mutability == Mutability::Computed))
            .map(|path| Invalid::new(path, "cannot be set").hint("this is a fault in moorage"))
            .collect();
        for row in schema.rows() {
            let is_in_use = row.block().is_none_or(|block| fields.has_block(block));
            match (fields.get(&row.path), &row.default) {
                (Some(value), _) => {
                    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
                    let known = items.iter().filter(|item| item.is_known());
                    let wrong = known.filter_map(|item| row.check?(item));
                    faults.extend(wrong.map(|message| Invalid::new(&row.path, message)));
                    sensitive.extend(row.secret.then(|| row.path.clone()));
                }
                (None, Some(default)) if is_in_use => {
                    fields.set(&row.path, default.clone());
                    defaulted.insert(row.path.clone());
                }
                (None, _) => {}
            }
        }
        faults.extend(completion(fields));
        faults
    }
}

impl Handle {
    /// A declared or computed field. What takes it is made after this resource.
    pub fn get(&self, path: &str) -> Term {
        let value = self.values.get(path).cloned().unwrap_or(Value::Unknown);
        Term { needs: [self.address.clone()].into(), ..value.into() }
    }

    /// All its fields, for what is made from several.
    pub fn values(&self) -> &Fields {
        &self.values
    }

    /// The resource's id, as a field that names it.
    pub fn reference(&self) -> Term {
        let value = self.id.as_ref().map_or(Value::Unknown, |id| id.as_str().into());
        Term { needs: [self.address.clone()].into(), ..value.into() }
    }
}

impl<'a> Graph<'a> {
    pub fn new(
        world: &'a World,
        catalogue: &'a Catalogue,
        data_sources: &'a [&'static dyn DataSource],
        focus: Option<&'a Address>,
    ) -> Self {
        let (connection, settings) = (ConnectionName::new(LOCAL), Fields::new());
        let connections = [LOCAL, depot::CONNECTION]
            .map(|name| (ConnectionName::new(name), Fields::new()))
            .into();
        let evaluation = Evaluation { connections, ..Evaluation::default() };
        Self {
            world,
            hosting: None,
            last_keys: None,
            held_version: None,
            catalogue,
            data_sources,
            connection,
            settings,
            handles: BTreeMap::new(),
            focus,
            evaluation,
        }
    }

    /// Sets the connection to the cloud.
    pub fn connect(&mut self, name: &str, settings: Fields) {
        self.add_connection(name, settings.clone());
        (self.connection, self.settings) = (ConnectionName::new(name), settings);
    }

    /// One for blocks to go [`through`](Block::through).
    pub fn add_connection(&mut self, name: &str, settings: Fields) {
        self.evaluation.connections.insert(ConnectionName::new(name), settings);
    }

    /// Adds to what kinds complete their fields from, with no new connection.
    pub fn assume(&mut self, setting: &str, value: impl Into<Value>) {
        self.settings.set(setting, value);
    }

    /// If not, a model may leave out `whole`, provided that nothing else of its own refers to it.
    pub fn wants(&self, whole: &str) -> bool {
        self.focus.is_none_or(|address| address.is_within(&Address::new(whole)))
    }

    /// What sets this cluster apart from every other of its name.
    pub fn cluster_uid(&self) -> String {
        let recorded = self.world.last_applied(&Address::new(CLUSTER));
        let uid = recorded.and_then(|fields| fields.text("uid"));
        uid.unwrap_or(self.world.unused_uid().as_str()).to_owned()
    }

    pub fn resource(&mut self, mut block: Block) -> Handle {
        let Some(model) = self.catalogue.get(&block.kind) else {
            self.error(Problem::new(format!("this moorage has no kind {}", block.kind)));
            return Handle { address: block.address, id: None, values: Fields::new() };
        };
        let faults =
            block.complete(model.schema(), |fields| model.complete(fields, &self.settings));
        self.report(&block, faults);
        let Block { kind, address, place, declared, needs, connection } = block;
        let is_local = connection.as_ref().is_some_and(|name| name.as_str() == LOCAL);
        let in_ledger = || is_local.then(|| ResourceId::of_address(&address));
        let connection = connection.unwrap_or_else(|| self.connection.clone());
        let desired = Desired {
            id: model.identify(&declared.fields).or_else(in_ledger),
            address: address.clone(),
            kind,
            connection,
            declared,
            depends_on: needs,
            birth: Birth::Alone,
            lifecycle: Lifecycle::default(),
            place,
        };
        let id = desired.lasting_id().cloned();
        let live = match &id {
            Some(id) => self.world.live(&address, id),
            None => self.world.live_at(&address),
        };
        let (declared, predicted) =
            (&desired.declared.fields, model.predict(&desired.declared.fields));
        let layers = live.map(|live| &live.fields).into_iter().chain([&predicted, declared]);
        let recorded =
            layers.flat_map(|it| it.iter()).filter(|(path, _)| model.schema().records(path));
        let mut values = Fields::new();
        values.extend(recorded.map(|(path, value)| (path.clone(), value.clone())));
        self.evaluation.desired.push(desired);
        let handle = Handle { address, id, values };
        self.handles.insert(handle.address.clone(), handle.clone());
        handle
    }

    /// Declares what needs no completing: it is a record of the ledger, as it is.
    pub fn hold(&mut self, desired: Desired) {
        self.evaluation.desired.push(desired);
    }

    /// All that has been declared so far.
    pub fn declared(&self) -> &[Desired] {
        &self.evaluation.desired
    }

    /// What has been declared at `address`.
    pub fn handle(&self, address: &str) -> Option<Handle> {
        self.handles.get(&Address::new(address)).cloned()
    }

    /// All that has been declared at or under `whole`.
    pub fn handles_within(&self, whole: &Address) -> Vec<Handle> {
        self.handles.values().filter(|handle| handle.address.is_within(whole)).cloned().collect()
    }

    /// What the cloud now holds of a resource that is there, and is not about to be made again.
    pub fn live(&self, resource: &Handle) -> Option<&'a Live> {
        self.world.live_at(&resource.address)
    }

    /// `None` until it is answered, and for good if it fails. A failure stops an apply, but not a
    /// destroy: the image or zone that a cluster was made with may be long gone.
    pub fn look_up(&mut self, block: Block) -> Option<Fields> {
        self.ask(block)?.map_err(|problem| self.cannot_apply(problem)).ok()
    }

    /// As [`look_up`](Self::look_up), for a model that can do without the answer.
    pub fn ask(&mut self, block: Block) -> Option<Result<Fields, Problem>> {
        let (doing, place) = (format!("cannot look up {}", block.address), block.place.clone());
        Some(self.answer(block)?.map_err(|error| error.into_problem(doing).at(&place)))
    }

    /// As [`ask`](Self::ask), for a model that words a failure by itself.
    pub fn answer(&mut self, mut block: Block) -> Option<Result<Fields, CloudError>> {
        let Some(source) = self.data_sources.iter().find(|s| s.kind() == block.kind) else {
            self.error(Problem::new(format!("this moorage cannot look up a {}", block.kind)));
            return None;
        };
        let faults = block.complete(source.schema(), |args| source.complete(args, &self.settings));
        self.report(&block, faults);
        if !block.declared.fields.is_known() {
            return None;
        }
        let Block { kind, address, declared, connection, .. } = block;
        let connection = connection.unwrap_or_else(|| self.connection.clone());
        let question = Question { address, connection, kind, arguments: declared.fields };
        let answer = self.world.answer(&question).cloned();
        if !self.evaluation.questions.contains(&question) {
            self.evaluation.questions.push(question);
        }
        answer
    }

    pub fn output(&mut self, name: &str, term: impl Into<Term>) {
        let value = term.into().value;
        if value.is_known() {
            let output = moorage_engine::Output { value: value.to_json(), sensitive: false };
            self.evaluation.outputs.insert(name.to_owned(), output);
        }
    }

    pub fn warn(&mut self, problem: Problem) {
        add_once(&mut self.evaluation.warnings, problem);
    }

    /// Something wrong with the manifests themselves, which stops every command.
    pub fn error(&mut self, problem: Problem) {
        add_once(&mut self.evaluation.errors, problem);
    }

    /// Something in the cloud that is not as the manifests need it. A destroy goes ahead.
    pub fn cannot_apply(&mut self, problem: Problem) {
        add_once(&mut self.evaluation.undecided, problem);
    }

    pub fn finish(self) -> Evaluation {
        self.evaluation
    }

    fn report(&mut self, block: &Block, faults: Vec<Invalid>) {
        for Invalid { path, message, hint, is_warning } in faults {
            let place = Some(block.declared.places.get(&path).unwrap_or(&block.place).clone());
            let message = format!("{path} of {} {message}", block.address);
            let problem = Problem { message, hint, place };
            if is_warning { self.warn(problem) } else { self.error(problem) }
        }
    }
}

/// `kind["key"]`, as one step of an address.
pub(crate) fn keyed(kind: &str, key: impl std::fmt::Display) -> String {
    format!("{kind}[{:?}]", key.to_string())
}

fn add_once(problems: &mut Vec<Problem>, problem: Problem) {
    if !problems.contains(&problem) {
        problems.push(problem);
    }
}
