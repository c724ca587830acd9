//! The kubeconfig context of a cluster whose authority is ours, and which others may share.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_core::{Fields, Json, Problem};
use serde_json::json;

use crate::{
    credentials::{from_files, read_files},
    kubeconfig::{CLUSTER_KEYS, USER_KEYS, put, rewrite},
};

/// A cluster, and the context of the same name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    pub name: String,
    /// A URL.
    pub server: String,
    /// The name to expect in the server's certificate, in place of the URL's host.
    pub server_name: Option<String>,
    /// In PEM.
    pub authority: String,
    pub login: Login,
}

/// Who uses a context.
#[derive(Clone, PartialEq, Eq)]
pub enum Login {
    /// Both in PEM.
    Certificate {
        certificate: String,
        key: String,
    },
    Token(String),
    /// A user that a kubeconfig has already.
    User(String),
    /// Whoever the context names, if anyone.
    Unchanged,
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Certificate { .. } => f.write_str("Certificate(..)"),
            Self::Token(_) => f.write_str("Token(..)"),
            Self::User(name) => write!(f, "User({name:?})"),
            Self::Unchanged => f.write_str("Unchanged"),
        }
    }
}

impl Login {
    /// The same, as settings of a connection.
    pub fn settings(&self) -> Fields {
        match self {
            Self::Certificate { certificate, key } => {
                Fields::new().with("client_certificate", &**certificate).with("client_key", &**key)
            }
            Self::Token(token) => Fields::new().with("token", &**token),
            Self::User(name) => Fields::new().with("config_context_auth_info", &**name),
            Self::Unchanged => Fields::new(),
        }
    }

    fn credentials(&self) -> Option<Json> {
        match self {
            Self::Certificate { certificate, key } => Some(json!({
                "client-certificate-data": BASE64_STANDARD.encode(certificate),
                "client-key-data": BASE64_STANDARD.encode(key),
            })),
            Self::Token(token) => Some(json!({"token": token})),
            Self::User(_) | Self::Unchanged => None,
        }
    }
}

impl Context {
    /// The settings of a connection that needs no file.
    pub fn settings(&self) -> Fields {
        let mut settings = self.login.settings().with("host", &*self.server);
        settings
            .extend(self.server_name.as_deref().map(|it| ("tls_server_name".into(), it.into())));
        settings.with("cluster_ca_certificate", &*self.authority)
    }

    /// As [`merge_kubeconfig`](crate::merge_kubeconfig).
    pub fn merge_into(&self, path: &Path) -> Result<(), Problem> {
        let name = &self.name;
        let authority = BASE64_STANDARD.encode(&self.authority);
        let mut cluster = json!({"server": self.server, "certificate-authority-data": authority});
        if let Some(server_name) = &self.server_name {
            cluster["tls-server-name"] = server_name.as_str().into();
        }
        let context = match &self.login {
            Login::Certificate { .. } | Login::Token(_) => json!({"cluster": name, "user": name}),
            Login::User(user) => json!({"cluster": name, "user": user}),
            Login::Unchanged => json!({"cluster": name}),
        };
        rewrite(path, name, |config| {
            put(config, "cluster", name, cluster, CLUSTER_KEYS)?;
            if let Some(credentials) = self.login.credentials() {
                put(config, "user", name, credentials, USER_KEYS)?;
            }
            put(config, "context", name, context, &[])
        })
    }
}

/// Whether any of the files has this user.
pub fn has_user(paths: &[PathBuf], name: &str) -> Result<bool, Problem> {
    let paths = paths.iter().filter(|path| path.exists());
    let paths: Vec<_> = paths.map(|path| path.to_string_lossy().into_owned()).collect();
    let merged = read_files(&Fields::new().with("config_paths", paths));
    let merged = merged.map_err(|error| Problem::new(error.to_string()))?;
    Ok(merged.auth_infos.iter().any(|user| user.name == name))
}

/// Whether the context that `settings` name has no way to sign in, but for an embedded certificate
/// of which `has_expired` holds.
pub fn lacks_login(settings: &Fields, has_expired: impl Fn(&str) -> bool) -> bool {
    let Ok((_, user)) = from_files(settings) else { return false };
    let has_other = user.token.is_some()
        || user.token_file.is_some()
        || user.exec.is_some()
        || user.auth_provider.is_some()
        || user.username.is_some()
        || user.client_certificate.is_some();
    let is_spent = |encoded: &str| {
        BASE64_STANDARD.decode(encoded).is_ok_and(|pem| has_expired(&String::from_utf8_lossy(&pem)))
    };
    !has_other && user.client_certificate_data.as_deref().is_none_or(is_spent)
}
