//! Recorded requests, sent again. Statuses must be equal, and replies too, field by field, but for
//! the [`TOLERANCES`].

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::{Value, json};

use crate::client::Client;
use crate::recording::{self, Exchange};
use crate::tolerances::{Difference, TOLERANCES};

#[test]
fn the_sandbox_answers_as_the_recordings_do() {
    let patterns: Vec<_> =
        TOLERANCES.iter().map(|tolerance| Regex::new(tolerance.place).unwrap()).collect();
    let (mut needed, mut unexplained, mut replayed) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (name, exchanges) in recording::all() {
        let mut replay = Replay::new();
        // Network Connectivity is not simulated.
        let exchanges: Vec<_> =
            exchanges.iter().filter(|it| !it.path.starts_with("networkconnectivity/")).collect();
        for (index, exchange) in exchanges.iter().enumerate() {
            replay.prepare(exchange, &exchanges[index + 1..]);
            if replay.is_stricter(exchange) {
                continue;
            }
            let (recorded, answered) =
                (leaves(&exchange.reply), leaves(&replay.send(exchange, &name)));
            for field in recorded.keys().chain(answered.keys()) {
                let (theirs, ours) = (recorded.get(field), answered.get(field));
                let Some(difference) = Difference::between(theirs, ours) else { continue };
                let place = format!("{name} {} {field}", subject(exchange));
                let excuses = |&index: &usize| {
                    TOLERANCES[index].difference == difference && patterns[index].is_match(&place)
                };
                match (0..TOLERANCES.len()).find(excuses) {
                    Some(index) => needed.insert(index),
                    None => unexplained.insert(format!(
                        "{place}: recorded {}, answered {}",
                        json!(theirs),
                        json!(ours)
                    )),
                };
            }
            replayed += 1;
        }
    }
    assert!(unexplained.is_empty(), "{}", Vec::from_iter(unexplained).join("\n"));
    let idle = TOLERANCES.iter().enumerate().filter(|(index, _)| !needed.contains(index));
    assert_eq!(
        idle.map(|(_, it)| (it.place, it.because)).collect::<Vec<_>>(),
        [],
        "tolerances that excuse nothing"
    );
    assert!(replayed > 300, "only {replayed} exchanges were found");
}

/// What a reply is about: `operations`, or the collection that was read.
fn subject(exchange: &Exchange) -> &str {
    if exchange.method == "GET" { exchange.path.rsplit('/').nth(1).unwrap() } else { "operations" }
}

/// Every scalar and empty object, by its dotted path.
fn leaves(value: &Value) -> BTreeMap<String, Value> {
    let children: Vec<_> = match value {
        Value::Object(members) => {
            members.iter().map(|(name, member)| (name.clone(), member)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    };
    if children.is_empty() {
        return BTreeMap::from([(String::new(), value.clone())]);
    }
    let below = |(name, child): (String, _)| {
        leaves(child).into_iter().map(move |(path, leaf)| (format!(".{name}{path}"), leaf))
    };
    children.into_iter().flat_map(below).collect()
}

struct Replay {
    client: Client,
    /// The recording's words, and what stands for each in the sandbox.
    words: BTreeMap<String, String>,
    /// One placeholder serves all addresses, or all subnetworks. These exist: name and range.
    namesakes: BTreeMap<&'static str, Vec<(String, Value)>>,
    created: usize,
    refused: bool,
}

impl Replay {
    fn new() -> Self {
        let client = Client::start();
        let project = client.get("cloudresourcemanager/v1/projects/replayed").ok();
        let words = [
            ("${projectId}", "replayed"),
            ("${projectNumber}", project["projectNumber"].as_str().unwrap()),
            ("${uniqueId}", "uniq0123456789"),
            ("${networkID}", "the-network"),
            ("${routerID}", "the-router"),
        ];
        let words =
            words.into_iter().map(|(theirs, ours)| (theirs.to_owned(), ours.to_owned())).collect();
        Self { client, words, namesakes: BTreeMap::new(), created: 0, refused: false }
    }

    /// Sets up what the recording took for granted, and works out what its placeholders mean now.
    fn prepare(&mut self, exchange: &Exchange, later: &[&Exchange]) {
        if exchange.reply["description"] == "Default network for the project" {
            self.words.insert("${networkID}".into(), "default".into());
        }
        self.plant_foreign_firewall(exchange, later);
        for (collection, placeholder) in
            [("addresses", "${addressID}"), ("subnetworks", "${subnetworkID}")]
        {
            if !exchange.path.contains(&format!("/{collection}")) {
                continue;
            }
            let existing = self.namesakes.entry(collection).or_default();
            let current = self.words.entry(placeholder.into()).or_default();
            match (exchange.method.as_str(), exchange.status) {
                ("GET", 404) => {
                    self.created += 1;
                    *current = format!("namesake-{}", self.created);
                }
                ("GET", _) => {
                    let alike =
                        existing.iter().rfind(|(_, range)| *range == exchange.reply["ipCidrRange"]);
                    current.clone_from(&alike.unwrap().0);
                }
                ("DELETE", _) => existing.retain(|(name, _)| name != current),
                _ if exchange.request["name"].is_string() => {
                    existing.push((current.clone(), exchange.request["ipCidrRange"].clone()))
                }
                _ => {}
            }
        }
    }

    /// In the recorded project, something outside the test kept putting rules into new networks.
    fn plant_foreign_firewall(&mut self, exchange: &Exchange, later: &[&Exchange]) {
        if exchange.method != "DELETE" || !exchange.path.contains("/networks/") {
            return;
        }
        for firewall in
            self.client.resources().iter().filter(|it| it["kind"] == "gcp.compute.firewall")
        {
            self.client.delete(&format!("compute/v1/{}", firewall["id"].as_str().unwrap())).ok();
        }
        let mut polls = later
            .iter()
            .take_while(|next| next.method == "GET" && next.path.contains("/operations/"));
        let failure = polls.find_map(|poll| poll.reply["error"]["errors"][0]["message"].as_str());
        let unpolled = !later.first().is_some_and(|next| next.path.contains("/operations/"));
        let holder = failure.map(|message| message.rsplit('\'').nth(1).unwrap());
        if let Some(holder) =
            holder.or(unpolled.then_some("projects/${projectId}/global/firewalls/unseen"))
        {
            let network = self.ours("projects/${projectId}/global/networks/${networkID}");
            self.client.plant(&self.ours(holder), json!({ "network": network }));
        }
    }

    /// The one status that differs. A recording deletes addresses that a NAT still names, which the
    /// sandbox refuses, as it does for anything in use. There is then no operation to poll either.
    fn is_stricter(&mut self, exchange: &Exchange) -> bool {
        if std::mem::take(&mut self.refused) {
            return true;
        }
        let address = self.ours("addresses/${addressID}");
        let holds = |it: &Value| it["body"]["nats"].to_string().contains(&address);
        if exchange.method == "DELETE"
            && exchange.path.contains("/addresses/")
            && self.client.resources().iter().any(holds)
        {
            self.client.delete(&self.ours(&exchange.path)).refused(
                400,
                "resourceInUseByAnotherResource",
                "/routers/",
            );
            self.refused = true;
        }
        self.refused
    }

    fn ours(&self, text: &str) -> String {
        self.words.iter().fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
    }

    /// Sends the request, and returns the reply in the recording's words.
    fn send(&mut self, exchange: &Exchange, recording: &str) -> Value {
        let mut request: Value =
            serde_json::from_str(&self.ours(&exchange.request.to_string())).unwrap();
        if request.get("labelFingerprint").is_some() {
            request["labelFingerprint"] = self.words["abcdef0123A="].as_str().into();
        }

        let answer = self.client.send(&exchange.method, &self.ours(&exchange.path), request);
        assert_eq!(
            answer.status, exchange.status,
            "{recording}: {} {}: {}",
            exchange.method, exchange.path, answer.body
        );
        self.learn(exchange, &answer.body);

        let mut reply = answer.body.to_string();
        for (collection, placeholder) in
            [("addresses", "addressID"), ("subnetworks", "subnetworkID")]
        {
            let namesake = Regex::new(&format!(r"{collection}/namesake-\d+")).unwrap();
            reply = namesake
                .replace_all(&reply, format!("{collection}/$${{{placeholder}}}"))
                .into_owned();
        }
        let reply =
            self.words.iter().fold(reply, |text, (theirs, ours)| text.replace(ours, theirs));
        serde_json::from_str(&reply).unwrap()
    }

    /// Pairs the names that the sandbox made up with those that Google did.
    fn learn(&mut self, exchange: &Exchange, answer: &Value) {
        let mut pair =
            |theirs: &str, ours: &str| drop(self.words.insert(theirs.to_owned(), ours.to_owned()));
        let recorded = &exchange.reply;
        if exchange.method != "GET" {
            pair("${operationID}", answer["name"].as_str().unwrap());
        }
        if let (true, Some(fingerprint)) =
            (subject(exchange) == "addresses", answer["labelFingerprint"].as_str())
        {
            pair("abcdef0123A=", fingerprint);
        }
        let pods = "/ipAllocationPolicy/clusterSecondaryRangeName";
        if let Some((Value::String(theirs), Value::String(ours))) =
            recorded.pointer(pods).zip(answer.pointer(pods))
        {
            pair(&theirs[theirs.len() - 13..], &ours[ours.len() - 13..]);
        }
        let group = Regex::new(r#"zones/([^/]+)/instanceGroupManagers/([^"]+)-grp"#).unwrap();
        let groups = |body: &Value| {
            let links = body["instanceGroupUrls"].to_string();
            let mut found: Vec<_> = group
                .captures_iter(&links)
                .map(|it| (it[1].to_owned(), it[2].to_owned()))
                .collect();
            found.sort_by(|a, b| a.0.cmp(&b.0));
            found
        };
        for ((_, theirs), (_, ours)) in groups(recorded).iter().zip(&groups(answer)) {
            pair(theirs, ours);
        }
    }
}
