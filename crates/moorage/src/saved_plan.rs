//! Plans saved with `-out`.
//!
//! A saved plan holds the files and variables that it was made from. Applying it plans again from
//! those, and goes ahead only if the state is the same and the plan comes out the same. Since files
//! and variables may hold secrets, they are sealed with a key that stays in the state store.

use std::{fs, io::Write, path::Path};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_core::{Json, Options, Plan, Problem, Uid};
use moorage_engine::{Realm, State};
use moorage_store::Store;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    deployment::{Deployment, failure},
    home::{Home, Section},
    input::Sources,
    manifests::is_manifest,
    render,
};

/// The newest that is read. 2 added manifests, and is written only for them.
const FORMAT_VERSION: u64 = 2;
const KEY_NAME: &str = "plan-key";

#[derive(Serialize, Deserialize)]
pub struct SavedPlan {
    moorage_plan: u64,
    pub home: Home,
    pub realm: Realm,
    /// As `plan --json` prints it, for review. The seal covers it.
    plan: Json,
    sealed: String,
}

#[derive(Serialize, Deserialize)]
pub struct Contents {
    #[serde(flatten)]
    pub sources: Sources,
    pub options: Options,
    pub basis: Basis,
    /// Whether a group that it removes is drained first.
    #[serde(default)]
    pub drains: bool,
}

/// What must not have changed.
#[derive(Serialize, Deserialize)]
pub struct Basis {
    /// `None` if there was no state yet.
    state: Option<(Uid, u64)>,
    /// Without a state, the UID that the plan was made under.
    #[serde(default)]
    first_owner: Option<Uid>,
    changes: Vec<Json>,
}

impl Basis {
    pub fn of(state: &State, plan: &Plan) -> Self {
        let changes = plan.changes.iter().map(|change| {
            let fields: Vec<_> = change.fields.iter().map(|f| json!([f.path, f.from, f.to])).collect();
            json!({"address": change.address, "action": change.action.as_str(), "id": change.id, "fields": fields})
        });
        let first_owner = (state.serial == 0).then(|| state.ledger.owner.clone());
        Self { state: version_of(state), first_owner, changes: changes.collect() }
    }

    /// A state that is yet to be written takes the plan's UID, which names in the plan may hold.
    pub fn resume(&self, state: &mut State) -> Result<(), Problem> {
        if self.state != version_of(state) {
            return Err(stale("the state has changed"));
        }
        if let Some(owner) = &self.first_owner {
            state.ledger.owner = owner.clone();
        }
        Ok(())
    }

    pub fn check_plan(&self, state: &State, plan: &Plan) -> Result<(), Problem> {
        let now = Self::of(state, plan).changes;
        let dropped = self.changes.iter().filter(|change| !now.contains(change));
        let added = now.iter().filter(|change| !self.changes.contains(change));
        match dropped.chain(added).next().and_then(|change| change["address"].as_str()) {
            Some(address) => Err(stale(&format!("{address}, or what it relies on, has changed"))),
            None => Ok(()),
        }
    }
}

fn version_of(state: &State) -> Option<(Uid, u64)> {
    (state.serial > 0).then(|| (state.ledger.owner.clone(), state.serial))
}

fn stale(why: &str) -> Problem {
    Problem::new(format!("the saved plan is stale: {why} since it was made"))
        .hint("nothing was changed; make a new plan")
}

impl SavedPlan {
    pub async fn seal(
        deployment @ Deployment { store, venue, section }: &Deployment,
        plan: &Plan,
        contents: &Contents,
    ) -> Result<Self, Problem> {
        let broken = |_| Problem::new("cannot seal the plan: the system gives no random numbers");
        let mut fresh = [0; 32];
        aws_lc_rs::rand::fill(&mut fresh).map_err(broken)?;
        store.put_secret(KEY_NAME, fresh.to_vec()).await.map_err(failure)?;
        let key = key(store)
            .await?
            .ok_or_else(|| Problem::new(format!("{KEY_NAME} in {store} is damaged")))?;

        let plan = render::json::plan(plan, &plan.changes, &[]);
        let mut bytes = serde_json::to_vec(contents).map_err(failure)?;
        let nonce = key
            .seal_in_place_append_tag(Aad::from(plan.to_string()), &mut bytes)
            .map_err(broken)?;
        let sealed = BASE64_STANDARD.encode([nonce.as_ref().as_slice(), &bytes].concat());
        let moorage_plan = match section {
            Section::Workspace(_) => 1,
            Section::Cluster(_) => 2,
        };
        Ok(Self { moorage_plan, home: deployment.home(), realm: venue.realm, plan, sealed })
    }

    pub async fn unseal(&self, store: &Store) -> Result<Contents, Problem> {
        let open = |key: RandomizedNonceKey| {
            let mut bytes = BASE64_STANDARD.decode(&self.sealed).ok()?;
            let (nonce, sealed) = bytes.split_at_mut_checked(NONCE_LEN)?;
            let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
            let plain = key.open_in_place(nonce, Aad::from(self.plan.to_string()), sealed).ok()?;
            serde_json::from_slice(plain).ok()
        };
        key(store).await?.and_then(open).ok_or_else(|| {
            Problem::new(format!(
                "the saved plan was altered, or was not made for the state at {store}"
            ))
            .hint("nothing was changed; make a new plan")
        })
    }

    /// Whole or not at all, and never over one of the user's sources.
    pub fn write(&self, path: &Path) -> Result<(), Problem> {
        let write = || {
            let folder =
                path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(&mut file, self)?;
            writeln!(file)?;
            file.persist(path).map(drop).map_err(|error| error.error)
        };
        let whose = match path.extension().and_then(|end| end.to_str()) {
            Some("tf" | "tfvars" | "tfstate") => Some("is named as one of Terraform's files"),
            Some("yaml" | "yml") => Some("is named as a manifest"),
            _ => fs::read(path).is_ok_and(|bytes| is_manifest(&bytes)).then_some("is a manifest"),
        };
        if let Some(whose) = whose {
            return Err(Problem::new(format!("{} {whose}", path.display()))
                .hint("give -out another name, such as moorage.plan"));
        }
        write().map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))
    }

    /// Whether these bytes claim to be a saved plan, whole or damaged.
    pub fn is_claimed_by(bytes: &[u8]) -> bool {
        String::from_utf8_lossy(bytes).contains("\"moorage_plan\":")
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let document: Json = serde_json::from_slice(bytes).unwrap_or_default();
        match document["moorage_plan"].as_u64() {
            None => Err(Problem::new(format!("{name} is damaged")).hint("make a new plan")),
            Some(version) if version > FORMAT_VERSION => Err(Problem::new(format!(
                "{name} has format {version}, which a newer moorage wrote"
            ))
            .hint("upgrade moorage, or make a new plan")),
            Some(_) => serde_json::from_value(document).map_err(|error| {
                Problem::new(format!("{name} is damaged: {error}")).hint("make a new plan")
            }),
        }
    }
}

async fn key(store: &Store) -> Result<Option<RandomizedNonceKey>, Problem> {
    let bytes = store.secret(KEY_NAME).await.map_err(failure)?;
    Ok(bytes.and_then(|bytes| RandomizedNonceKey::new(&AES_256_GCM, &bytes).ok()))
}
