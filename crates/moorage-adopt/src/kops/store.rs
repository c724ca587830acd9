//! Reads one cluster's folder of kOps's state store. Nothing here writes.

use std::{collections::BTreeSet, fmt};

use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_core::Problem;
use moorage_manifest::File;
use moorage_pki::{Authority, Keys, PrivateKey};
use moorage_store::Store;
use serde::{Deserialize, de::DeserializeOwned};

/// It displays as its location.
pub struct KopsStore {
    folder: Store,
    cluster: String,
}

#[derive(Deserialize)]
struct Keyset {
    spec: KeysetSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeysetSpec {
    primary_id: Option<String>,
    #[serde(default)]
    keys: Vec<Keypair>,
}

/// Each material is PEM, in base64.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Keypair {
    id: String,
    public_material: Option<String>,
    private_material: Option<String>,
}

#[derive(Deserialize)]
struct Channel {
    spec: ChannelSpec,
}

#[derive(Deserialize)]
struct ChannelSpec {
    #[serde(default)]
    addons: Vec<ChannelEntry>,
}

#[derive(Deserialize)]
struct ChannelEntry {
    name: String,
}

impl KopsStore {
    /// `root` is what `KOPS_STATE_STORE` names.
    pub fn of(root: &Store, cluster: &str) -> Self {
        Self { folder: root.child(cluster), cluster: cluster.to_owned() }
    }

    /// The Cluster, its groups and its SSH keys. `None` if kOps has no such cluster here.
    pub async fn manifests(&self) -> Result<Option<Vec<File>>, Problem> {
        let Some(cluster) = self.read("config").await? else { return Ok(None) };
        let mut files = vec![self.file("config", cluster)];
        for (name, bytes) in self.read_all("instancegroup").await? {
            files.push(self.file(&format!("instancegroup/{name}"), bytes));
        }
        let keys = self.read_all("pki/ssh/public/admin").await?;
        for (index, (fingerprint, key)) in keys.into_iter().enumerate() {
            let name = if index == 0 { "admin".to_owned() } else { format!("admin-{}", index + 1) };
            let key = String::from_utf8_lossy(&key);
            let key = serde_json::Value::from(key.trim_start_matches('\u{feff}').trim());
            let credential = format!(
                "apiVersion: kops.k8s.io/v1alpha2\nkind: SSHCredential\nmetadata:\n  name: {name}\n  \
                 labels:\n    kops.k8s.io/cluster: {}\nspec:\n  publicKey: {key}\n",
                self.cluster
            );
            files
                .push(self.file(&format!("pki/ssh/public/admin/{fingerprint}"), credential.into()));
        }
        Ok(Some(files))
    }

    /// The primary key of each keyset that makes the cluster itself. `None` without its authority.
    ///
    /// Only that one is ever used for an adopted cluster, so a new key stands in for another that
    /// the store lacks.
    pub async fn keys(&self) -> Result<Option<Keys>, Problem> {
        // Two had other names before kOps 1.22.
        let Some(cluster) = self.authority(&["kubernetes-ca", "ca"]).await? else {
            return Ok(None);
        };
        let unmade = |error| Problem::new(format!("cannot make a key: {error}"));
        let service_account = match self.primary(&["service-account", "master"]).await? {
            Some((path, _, key)) => {
                PrivateKey::from_pem(&key).map_err(|it| self.corrupt(&path, it))?
            }
            None => PrivateKey::generate_rsa().map_err(unmade)?,
        };
        let new = Keys::with_service_account(service_account).map_err(unmade)?;
        Ok(Some(Keys {
            cluster,
            etcd: self.authority(&["etcd-clients-ca"]).await?.unwrap_or(new.etcd),
            front_proxy: self
                .authority(&["apiserver-aggregator-ca"])
                .await?
                .unwrap_or(new.front_proxy),
            service_account: new.service_account,
        }))
    }

    async fn authority(&self, names: &[&str]) -> Result<Option<Authority>, Problem> {
        let read = |(path, certificate, key): (String, String, String)| {
            Authority::from_pem(&certificate, &key).map_err(|error| self.corrupt(&path, error))
        };
        self.primary(names).await?.map(read).transpose()
    }

    /// kOps's names of the addons that its `channels` still applies on the control plane.
    pub async fn channel(&self) -> Result<BTreeSet<String>, Problem> {
        let channel: Option<Channel> = self.parse("addons/bootstrap-channel.yaml").await?;
        Ok(channel.into_iter().flat_map(|it| it.spec.addons).map(|addon| addon.name).collect())
    }

    /// The path of the first of these keysets that is there, its certificate and its key.
    async fn primary(&self, names: &[&str]) -> Result<Option<(String, String, String)>, Problem> {
        for name in names {
            let path = format!("pki/private/{name}/keyset.yaml");
            let Some(Keyset { spec }) = self.parse(&path).await? else { continue };
            let usable = spec.keys.iter().filter(|pair| pair.private_material.is_some());
            let primary = match spec.primary_id.as_deref().filter(|id| !id.is_empty()) {
                Some(id) => spec.keys.iter().find(|pair| pair.id == id),
                // Before there was a primary, the highest serial number was the one in use.
                None => usable.max_by_key(|pair| (pair.id.len(), &pair.id)),
            };
            let primary = primary.ok_or_else(|| self.corrupt(&path, "it has no primary key"))?;
            let pem = |material: &Option<String>| {
                let bytes = BASE64_STANDARD.decode(material.as_deref().unwrap_or_default().trim());
                let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
                text.ok_or_else(|| self.corrupt(&path, "a key is not PEM in base64"))
            };
            let (certificate, key) =
                (pem(&primary.public_material)?, pem(&primary.private_material)?);
            return Ok(Some((path, certificate, key)));
        }
        Ok(None)
    }

    async fn parse<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Problem> {
        let Some(bytes) = self.read(path).await? else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes);
        // The parser's own message may quote a private key.
        let parsed = serde_saphyr::from_str(text.trim_start_matches('\u{feff}'));
        parsed.map(Some).map_err(|_| self.corrupt(path, "it is not the YAML that kOps writes"))
    }

    async fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Problem> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.folder.below(folder).object(name).await.map_err(|error| self.unreadable(&error))
    }

    async fn read_all(&self, folder: &str) -> Result<Vec<(String, Vec<u8>)>, Problem> {
        let store = self.folder.below(folder);
        let mut all = Vec::new();
        for object in store.objects().await.map_err(|error| self.unreadable(&error))? {
            let bytes =
                store.object(&object.name).await.map_err(|error| self.unreadable(&error))?;
            all.extend(bytes.map(|bytes| (object.name, bytes)));
        }
        Ok(all)
    }

    fn file(&self, path: &str, bytes: Vec<u8>) -> File {
        File::new(format!("{}/{path}", self.cluster), bytes)
    }

    fn unreadable(&self, error: &moorage_store::Error) -> Problem {
        Problem::new(format!("cannot read kOps's store: {error}"))
    }

    fn corrupt(&self, path: &str, cause: impl fmt::Display) -> Problem {
        Problem::new(format!("cannot use {self}/{path}: {cause}"))
            .hint("nothing was changed; check that `kops get keypairs` and `kops get all` work")
    }
}

impl fmt::Display for KopsStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder.fmt(f)
    }
}
