//! Google Kubernetes Engine.

use crate::kind::{Kind, LookUp};

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] = &[];
pub(crate) static DATA_SOURCES: &[(&str, &dyn LookUp)] = &[];
