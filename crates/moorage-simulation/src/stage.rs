//! What all the runs of one trial share.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use http::{Method, Request, Response, header::CONTENT_LENGTH};
use moorage_sandbox::Options;
use serde_json::{Value, json};
use tokio::{net::TcpListener, time::Instant};

use crate::{
    backstage::Backstage,
    call::Call,
    clock::Ticker,
    dice::Dice,
    inventory::Inventory,
    tally::{Happening, Tally},
};

/// Above the largest that any system hands out.
const NO_SUCH_PID: i32 = i32::MAX;

pub struct Stage {
    pub cloud: Backstage,
    pub ticker: Ticker,
    /// Whether the runs are to seem to be on one machine, where each can tell if another is alive.
    is_one_machine: bool,
    /// Whether GKE is as it was before it closed the kubelet's read-only port by default.
    leaves_port_unset: bool,
    lag: Duration,
    began: Instant,
    /// Every request and fault, if they are wanted.
    trace: Option<RefCell<Vec<String>>>,
    pub tally: RefCell<Tally>,
    /// The names of the runs that have begun and not ended.
    pub running: RefCell<BTreeSet<String>>,
    /// The run that wrote each lock, by the lock's id.
    lock_holders: RefCell<BTreeMap<String, String>>,
    last_holder: RefCell<Option<String>>,
    /// When each of Google's service accounts was made, by its address.
    accounts: RefCell<BTreeMap<String, Instant>>,
    /// `None` while deletions need no cause. Otherwise the inventory before each write since the
    /// first deletion, so that nothing can go and come back unseen.
    pub snapshots: RefCell<Option<Vec<Inventory>>>,
    pub has_seen_removal: Cell<bool>,
    /// Of runs that have ended. What a killed run spawned may still call its port, which must not
    /// pass to another trial meanwhile.
    pub dead_ends: RefCell<Vec<TcpListener>>,
}

impl Stage {
    pub fn set(mut dice: Dice, traces: bool) -> Self {
        let lag = Duration::from_millis(dice.pick(&[0, 500, 1500]));
        // The longest outlasts a lease, so that the next run meets what a killed one began.
        let operation_time = Duration::from_millis(dice.pick(&[0, 300, 2000, 8000, 120_000]));
        let options =
            Options::default().with_operation_time(operation_time).with_consistency_lag(lag);
        Self {
            cloud: Backstage::open(&options),
            ticker: Ticker::default(),
            is_one_machine: dice.chance(50),
            leaves_port_unset: dice.chance(70),
            lag,
            began: Instant::now(),
            trace: traces.then(RefCell::default),
            tally: RefCell::default(),
            running: RefCell::default(),
            lock_holders: RefCell::default(),
            last_holder: RefCell::default(),
            accounts: RefCell::default(),
            snapshots: RefCell::default(),
            has_seen_removal: Cell::default(),
            dead_ends: RefCell::default(),
        }
    }

    pub fn count(&self, happening: Happening) {
        self.tally.borrow_mut().add(happening, 1);
    }

    pub fn trace(&self, line: impl FnOnce() -> String) {
        if let Some(trace) = &self.trace {
            let seconds = self.began.elapsed().as_secs_f64();
            trace.borrow_mut().push(format!("{seconds:8.2} {}", line()));
        }
    }

    pub fn take_trace(&self) -> Vec<String> {
        self.trace.as_ref().map(RefCell::take).unwrap_or_default()
    }

    /// Has the sandbox log the request, and refuse it in the words of its API.
    pub fn refuse(&self, request: Request<Bytes>, status: u16) -> Response<Bytes> {
        let fault = json!({"nth": 1, "effect": {"status": status}});
        self.cloud.call::<Value>(Method::POST, "_sandbox/faults", fault);
        self.cloud.send(request)
    }

    /// Carries out a request of the run that is named `run`.
    pub fn serve(&self, run: &str, call: &Call, request: Request<Bytes>) -> Response<Bytes> {
        if call.is_to_lock {
            return self.serve_lock(run, request);
        }
        if call.is_write && !call.is_to_store {
            self.has_seen_removal.set(self.has_seen_removal.get() || call.is_removal);
            if let Some(snapshots) = &mut *self.snapshots.borrow_mut() {
                snapshots.extend(self.has_seen_removal.get().then(|| self.cloud.inventory()));
            }
        }
        match request.uri().path().split_once("/serviceAccounts") {
            Some((_, rest)) if !call.is_to_store => {
                let address = rest.trim_start_matches('/').replace("%40", "@");
                self.serve_account(&address, request)
            }
            _ if request.uri().path() == "/" && !call.is_write => {
                let reply = self.cloud.send(request);
                self.note_aws_lag(&reply);
                reply
            }
            _ if self.leaves_port_unset
                && request.method() == Method::POST
                && request.uri().path().ends_with("/clusters") =>
            {
                self.serve_old_cluster(request)
            }
            _ => self.cloud.send(request),
        }
    }

    /// Makes a cluster that has no default for the port, unless the request gives one.
    fn serve_old_cluster(&self, request: Request<Bytes>) -> Response<Bytes> {
        const DEFAULTS: &str = "/nodePoolDefaults/nodeConfigDefaults";
        const KUBELET: &str = "nodeKubeletConfig";
        let sent = json_of(request.body())["cluster"].take();
        let reply = self.cloud.send(request);
        if reply.status().is_success() && sent.pointer(&format!("{DEFAULTS}/{KUBELET}")).is_none() {
            let inventory = self.cloud.inventory();
            let mut clusters = inventory.of_kind("gcp.container.cluster");
            let mut made =
                clusters.find(|it| it.name() == sent["name"]).expect("it was made").clone();
            if let Some(Value::Object(defaults)) = made.body.pointer_mut(DEFAULTS) {
                defaults.remove(KUBELET);
            }
            self.cloud.put(&made.id, made.body);
        }
        reply
    }

    /// The sandbox makes AWS's reads lag. A refusal of an id that does exist shows when one did.
    fn note_aws_lag(&self, reply: &Response<Bytes>) {
        if self.lag.is_zero() || !reply.status().is_client_error() {
            return;
        }
        let text = String::from_utf8_lossy(reply.body());
        let is_named = |name: &str| name.contains('-') && text.contains(&format!("'{name}'"));
        if text.contains(".NotFound") && self.cloud.inventory().iter().any(|it| is_named(it.name()))
        {
            self.count(Happening::LaggingRead);
        }
    }

    /// Compute and GKE read their own writes, but IAM takes a while to show a new account.
    fn serve_account(&self, address: &str, request: Request<Bytes>) -> Response<Bytes> {
        let made = self.accounts.borrow().get(address).copied();
        if request.method() == Method::GET && made.is_some_and(|at| at.elapsed() < self.lag) {
            self.count(Happening::LaggingRead);
            return self.refuse(request, 404);
        }
        let reply = self.cloud.send(request);
        if address.is_empty()
            && let Some(email) = json_of(reply.body())["email"].as_str()
        {
            self.accounts.borrow_mut().insert(email.to_owned(), Instant::now());
        }
        reply
    }

    /// All runs are in this one process, so each is shown the others' locks as it would find them
    /// if they were not.
    fn serve_lock(&self, run: &str, request: Request<Bytes>) -> Response<Bytes> {
        let sent = json_of(request.body());
        let mut reply = self.cloud.send(request);
        if let Some(id) = sent["id"].as_str().filter(|_| reply.status().is_success()) {
            self.lock_holders.borrow_mut().insert(id.to_owned(), run.to_owned());
            let holder = (!sent["holder"].is_null()).then(|| run.to_owned());
            let earlier = self.last_holder.replace(holder);
            if earlier.is_some_and(|it| it != run && self.running.borrow().contains(&it)) {
                self.count(Happening::Takeover);
            }
        }
        let (mut lock, holders) = (json_of(reply.body()), self.lock_holders.borrow());
        let holder = lock["id"].as_str().and_then(|id| holders.get(id));
        let Some(holder) = holder.filter(|it| *it != run && !lock["holder"].is_null()) else {
            return reply;
        };
        if !self.is_one_machine {
            lock["holder"]["host"] = "elsewhere".into();
        } else if !self.running.borrow().contains(holder) {
            lock["holder"]["pid"] = NO_SUCH_PID.into();
        }
        *reply.body_mut() = lock.to_string().into();
        reply.headers_mut().remove(CONTENT_LENGTH);
        reply
    }
}

fn json_of(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}
