//! Address ranges, and their associations with VPCs and subnets.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::kind::new_id;
use crate::aws::call::stable_hex;
use crate::aws::error::{ApiError, Result};
use crate::document::Document;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    V4,
    V6,
}

impl Family {
    /// The member that holds a range of this family, and begins the names of related members.
    pub fn block(self) -> &'static str {
        match self {
            Self::V4 => "CidrBlock",
            Self::V6 => "Ipv6CidrBlock",
        }
    }

    pub fn associations(self) -> String {
        format!("{}AssociationSet", self.block())
    }

    pub fn state(self) -> String {
        format!("{}State.State", self.block())
    }

    /// A range in its canonical form, to which EC2 changes whatever it is given.
    pub fn parse(self, text: &str) -> Result<IpNet> {
        match (self, text.parse::<IpNet>()) {
            (Self::V4, Ok(range @ IpNet::V4(_))) | (Self::V6, Ok(range @ IpNet::V6(_))) => {
                Ok(range.trunc())
            }
            _ => {
                let message = format!("Value ({text}) is invalid. This is not a valid CIDR block.");
                Err(ApiError::new("InvalidParameterValue", message))
            }
        }
    }

    /// The ranges of a VPC or a subnet.
    pub fn ranges(self, body: &Value) -> Vec<IpNet> {
        let associations = body.items(&self.associations()).iter();
        let current = associations.filter(|it| it.text(&self.state()) != "disassociated");
        let mut ranges: Vec<IpNet> = [body]
            .into_iter()
            .chain(current)
            .filter_map(|it| it.text(self.block()).parse().ok())
            .collect();
        ranges.dedup();
        ranges
    }

    pub fn association(self, owner_prefix: &str, range: IpNet) -> Value {
        let id = new_id(&format!("{owner_prefix}-cidr-assoc"));
        let mut association = json!({ "AssociationId": id, self.block(): range.to_string() });
        association.set(&self.state(), "associated");
        association
    }

    /// Completes the associations of a planted VPC or subnet.
    pub fn complete(self, body: &mut Value, owner_prefix: &str, owner: &str) {
        body.fill(&self.associations(), json!([]));
        for association in body.items_mut(&self.associations()) {
            let digits = stable_hex(&format!("{owner} {}", association.text(self.block())), 17);
            association.fill("AssociationId", format!("{owner_prefix}-cidr-assoc-{digits}"));
            association.fill(&self.state(), "associated");
        }
    }

    /// An association as a reply shows it while it changes.
    pub fn in_state(self, association: &Value, state: &str) -> Value {
        let mut association = association.clone();
        association.set(&self.state(), state);
        association
    }
}

pub fn overlap(a: IpNet, b: IpNet) -> bool {
    a.contains(&b) || b.contains(&a)
}
