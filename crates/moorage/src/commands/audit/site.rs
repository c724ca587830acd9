//! The project or region that an audit is of, and the cloud that it is in.

use std::{env, path::Path, rc::Rc, sync::Arc};

use moorage_audit::printable;
use moorage_core::{ConnectionName, Fields, Problem, inventory::Inventory};
use moorage_engine::{Cloud, CloudError, Connector, Realm};
use moorage_store::Location;

use crate::{
    Result,
    arguments::{Global, audit::Place},
    deployment::{Clouds, Deployment, Venue, realm},
    home::{Root, Section},
};

#[derive(PartialEq)]
pub enum Ground {
    Project(String),
    Region(String),
}

impl Ground {
    pub fn given(Place { project, region }: Place) -> Option<Self> {
        project.map(Self::Project).or(region.map(Self::Region))
    }

    pub fn of_id(id: &str) -> Option<Self> {
        if let Some(rest) = id.strip_prefix("projects/") {
            return Some(Self::Project(rest.split_once('/')?.0.to_owned()));
        }
        let region = id.strip_prefix("arn:")?.split(':').nth(2)?;
        (!region.is_empty()).then(|| Self::Region(region.to_owned()))
    }
}

pub struct Site {
    pub ground: Ground,
    pub clouds: Clouds,
    /// A sandbox in the process serves for as long as this is held.
    pub venue: Rc<Venue>,
}

impl Site {
    pub async fn open(ground: Ground, global: &Global) -> Result<Self> {
        let mut root = Root::of_clusters(global, Path::new("."))?;
        // A store says where a sandbox's data is. Otherwise one that is out of reach is no matter.
        if realm(global)? == Realm::Cloud && global.kubeconfig.is_none() {
            root.state = Location::Folder(root.folder.join(".moorage"));
        }
        let venue = Venue::open(global, root).await?;
        let clouds =
            Deployment::at(&venue, Section::Workspace("default".to_owned())).clouds().await?;
        Ok(Self { ground, clouds, venue })
    }

    pub async fn inventory(&self) -> std::result::Result<Inventory, Problem> {
        let inventory = match &self.ground {
            Ground::Project(_) => self.clouds.google.inventory(&self.settings()).await,
            Ground::Region(region) => self.clouds.aws.inventory(region).await,
        };
        inventory.map_err(|error| self.failure(error))
    }

    pub async fn connect(&self) -> std::result::Result<Arc<dyn Cloud>, Problem> {
        let (name, connector): (_, &dyn Connector) = match self.ground {
            Ground::Project(_) => ("google", &self.clouds.google),
            Ground::Region(_) => ("aws", &self.clouds.aws),
        };
        let cloud = connector.connect(&ConnectionName::new(name), &self.settings()).await;
        cloud.map_err(|error| self.failure(error))
    }

    fn settings(&self) -> Fields {
        match &self.ground {
            Ground::Project(project) => {
                let settings = moorage_gcp::settings_from_environment(&|name| env::var(name).ok());
                settings.with("project", project.as_str())
            }
            Ground::Region(region) => Fields::new().with("region", region.as_str()),
        }
    }

    fn failure(&self, error: CloudError) -> Problem {
        let (Ground::Project(name) | Ground::Region(name)) = &self.ground;
        cloud_problem(error, &format!("cannot list {name}"))
    }
}

/// A cloud's message may quote the name of anybody's resource.
pub fn cloud_problem(error: CloudError, doing: &str) -> Problem {
    let problem = error.into_problem(doing);
    Problem { message: printable(&problem.message).into_owned(), ..problem }
}
