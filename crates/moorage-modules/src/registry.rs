//! The module registry protocol: service discovery, versions, and where to download one.

use std::fmt;

use reqwest::{StatusCode, blocking::Response};
use serde::Deserialize;
use url::Url;

use crate::{
    Options,
    constraint::Version,
    error::{Context, Error, Result},
    http::{self, Http, host_and_port},
};

const DEFAULT_HOST: &str = "registry.terraform.io";
const REDIRECT_VARIABLE: &str = "MOORAGE_REGISTRY";
pub(crate) const LOCATION_HEADER: &str = "x-terraform-get";

/// `[HOST/]NAMESPACE/NAME/PROVIDER`. It is displayed without the default host.
pub(crate) struct RegistryModule {
    host: Url,
    path: String,
}

impl RegistryModule {
    pub fn parse(text: &str) -> Option<Self> {
        let (host, path) = match text.matches('/').count() {
            2 => (DEFAULT_HOST, text),
            3 => text.split_once('/')?,
            _ => return None,
        };
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let is_host = host.contains(['.', ':']) && !host.starts_with('.');
        if !is_host || host.contains(['@', '?', '#', '\\']) || !path.split('/').all(is_name) {
            return None;
        }
        let mut host = Url::parse(&format!("https://{host}/")).ok()?;
        if http::is_loopback(&host) && host.port().is_some() {
            host.set_scheme("http").ok()?;
        }
        Some(Self { host, path: path.to_owned() })
    }

    fn is_public(&self) -> bool {
        host_and_port(&self.host) == DEFAULT_HOST
    }
}

impl fmt::Display for RegistryModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_public() {
            write!(f, "{}/", host_and_port(&self.host))?;
        }
        f.write_str(&self.path)
    }
}

/// The calls about one module.
pub(crate) struct Registry<'a> {
    http: &'a Http,
    token_variable: String,
    module_url: Url,
}

impl<'a> Registry<'a> {
    /// Also gives `http` the registry's token, which archives on the same host may need.
    pub fn discover(
        module: &RegistryModule,
        http: &'a mut Http,
        options: &Options,
    ) -> Result<Self> {
        #[derive(Deserialize)]
        struct Services {
            #[serde(rename = "modules.v1")]
            modules: Option<String>,
        }

        let host = match options.variable(REDIRECT_VARIABLE).filter(|_| module.is_public()) {
            Some(text) => {
                as_folder(&text, None).context(format_args!("{REDIRECT_VARIABLE} is not a URL"))?
            }
            None => module.host.clone(),
        };
        let plain = format!("TF_TOKEN_{}", host_and_port(&host).replace('.', "_"));
        let token_variable = plain.replace('-', "__");
        if let Some(token) = options.variable(&token_variable).or_else(|| options.variable(&plain))
        {
            http.authorise(&host, &token);
        }

        let mut registry = Self { http, token_variable, module_url: host.clone() };
        let no_registry = || format!("{} has no module registry", host_and_port(&host));
        let response = registry.get(".well-known/terraform.json", no_registry)?;
        let base = response.url().clone();
        let services: Services = http::json(response)?;
        let modules = services.modules.ok_or_else(|| Error::new(no_registry()))?;
        registry.module_url = (as_folder(&modules, Some(&base)))
            .and_then(|modules| as_folder(&module.path, Some(&modules)))
            .context("the registry gave a bad URL for its modules")?;
        Ok(registry)
    }

    /// Oldest first. One that cannot be read as a version is left out, as Terraform leaves it out.
    pub fn versions(&self) -> Result<Vec<Version>> {
        #[derive(Deserialize)]
        struct Reply {
            modules: Vec<Module>,
        }
        #[derive(Deserialize)]
        struct Module {
            versions: Vec<Release>,
        }
        #[derive(Deserialize)]
        struct Release {
            version: String,
        }

        let response = self.get("versions", || "the registry has no such module".to_owned())?;
        let modules = http::json::<Reply>(response)?.modules;
        let releases = modules.iter().take(1).flat_map(|module| &module.versions);
        let mut versions: Vec<_> = releases.filter_map(|r| Version::parse(&r.version)).collect();
        versions.sort_by(Version::compare);
        Ok(versions)
    }

    /// The source of `version`, and the URL that it may be relative to.
    pub fn location(&self, version: &Version) -> Result<(String, Url)> {
        #[derive(Deserialize)]
        struct Reply {
            location: String,
        }

        let missing = || format!("the registry has no version {version}");
        let response = self.get(&format!("{version}/download"), missing)?;
        let base = response.url().clone();
        match http::header(&response, LOCATION_HEADER) {
            Some(location) => Ok((location.to_owned(), base)),
            None => Ok((http::json::<Reply>(response)?.location, base)),
        }
    }

    fn get(&self, path: &str, missing: impl Fn() -> String) -> Result<Response> {
        let url = self.module_url.join(path).context("the registry's URL is bad")?;
        let response = self.http.get(&url)?;
        let variable = &self.token_variable;
        match response.status() {
            StatusCode::NOT_FOUND => Err(Error::new(missing())
                .hint(format!("check the address; a private module needs a token in {variable}"))),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => http::successful(response)
                .map_err(|error| error.hint(format!("put a token that may read it in {variable}"))),
            _ => http::successful(response),
        }
    }
}

/// A URL that others can be joined to without losing its last segment.
fn as_folder(text: &str, base: Option<&Url>) -> std::result::Result<Url, url::ParseError> {
    Url::options().base_url(base).parse(&format!("{}/", text.trim_end_matches('/')))
}
