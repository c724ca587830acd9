//! Terraform's state as evidence.
//!
//! Only three things are taken from it: which resource each block has, what tells that from a
//! namesake, and the values that exist nowhere else.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{
    Address, Catalogue, Desired, Fields, Json, Marking, Model, Mutability, Problem,
};
use moorage_engine::Source;
use moorage_terraform::{Terraform, catalogue, model_of};

use super::{Object, State, Status, attributes};
use crate::{Evidence, Found, Inquiry, Lead};

/// Google cannot delete these, so no other can ever have had the name.
const NEVER_REMADE: [&str; 2] = ["gcp.kms.crypto_key", "gcp.kms.key_ring"];
/// The provider has put this on what it makes since its version 6.
const PROVIDERS_LABEL: &str = "goog-terraform-provisioned";

pub struct Witness<'a> {
    state: &'a State,
    catalogue: Catalogue,
    /// Those of supported types that are not deposed, where the files' moves have taken them.
    objects: BTreeMap<Address, (&'a Object, &'static dyn Model)>,
}

/// What the state has of one declared resource.
struct Testimony<'a> {
    object: &'a Object,
    /// The object's own, or those of an inline pool.
    attributes: &'a Json,
    lead: Lead,
}

impl<'a> Witness<'a> {
    pub fn new(state: &'a State, files: &Terraform) -> Self {
        let current = state.objects().filter(|o| !o.is_data && !is_deposed(o));
        let objects = current.filter_map(|object| {
            let address = files.moved(&object.address).unwrap_or_else(|| object.address.clone());
            Some((address, (object, model_of(&object.type_name)?)))
        });
        Self { state, catalogue: catalogue(), objects: objects.collect() }
    }

    /// For [`Inquiry::run`].
    pub fn lead(&self, desired: &Desired) -> Result<Lead, String> {
        let model = self.catalogue.get(&desired.kind);
        let is_recorded = model.is_some_and(|model| model.marking() == Marking::Recorded);
        match self.testimony(desired) {
            Some(testimony) => Ok(testimony.lead),
            None if is_recorded => Err("Terraform's state does not have it".to_owned()),
            None => Ok(Lead::default()),
        }
    }

    /// For [`Inquiry::weigh`].
    pub fn evidence(&self, Found { desired, model, live, record, .. }: &Found) -> Evidence {
        let proof = |because: &str| Evidence::Proof(because.to_owned());
        let likely = |because: &str| Evidence::Likely(because.to_owned());
        let Some(Testimony { object, attributes, .. }) = self.testimony(desired) else {
            return match (model.marking(), desired.birth.whole()) {
                (_, Some(whole)) if !self.objects.contains_key(whole) => {
                    Evidence::Proof(format!("it is written inside {whole}"))
                }
                (Marking::Shareable, _) => {
                    Evidence::Shared("it is there, and Terraform's state does not have it".into())
                }
                _ => likely("it has the name that the files give, but is not in Terraform's state"),
            };
        };
        if object.status == Status::Tainted && desired.birth.whole().is_none() {
            return likely("Terraform has marked it tainted, and would make it anew");
        }
        if model.marking() != Marking::Marked && model.marking() != Marking::Unmarked {
            return proof("Terraform's state has it");
        }
        let has_label = live.body["labels"][PROVIDERS_LABEL] == "true";
        match attributes::mark(attributes, live) {
            Some((path, true)) => Evidence::Proof(format!("Terraform's state has its {path}")),
            Some((path, false)) => Evidence::Likely(format!(
                "its {path} is not the one in Terraform's state, so it may have been made again \
                 under the same name"
            )),
            None if NEVER_REMADE.contains(&desired.kind.as_str()) => {
                proof("Terraform's state has it, and its name can never be used twice")
            }
            None if record.within.is_some() => proof("Terraform's state has it"),
            // Another deployment's stamp has been refused by now.
            None if live.stamp.is_some() => proof("Terraform's state has it, and it has our stamp"),
            None if has_label => proof("Terraform's state has it, and it has the provider's label"),
            None => {
                likely("Terraform's state has its name, and nothing that a namesake would lack")
            }
        }
    }

    /// What Terraform had yet to do, and no apply of moorage's will.
    pub fn warnings(&self, inquiry: &Inquiry) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for Found { desired, model, .. } in
            inquiry.found().iter().filter(|found| is_local(found.model))
        {
            let Some(testimony) = self.testimony(desired) else { continue };
            let edited = attributes::edited(*model, testimony.attributes, &desired.declared.fields);
            if let Some(path) = edited.filter(|path| !desired.declared.ignores(path)) {
                let address = &desired.address;
                let message = format!(
                    "{path} of {address} has changed since Terraform applied it; adoption keeps \
                     its values, and runs no provisioner"
                );
                let hint = format!("`moorage apply -replace '{address}'` makes it anew");
                warnings.push(Problem::new(message).hint(hint).at(desired.place_of(path)));
            }
        }
        let testimonies = inquiry.desired().iter().filter_map(|desired| self.testimony(desired));
        let claimed: BTreeSet<_> = testimonies.map(|testimony| &testimony.object.address).collect();
        let unclaimed = self.objects.values().filter(|(o, _)| !claimed.contains(&o.address));
        let strays = unclaimed.map(|(object, _)| {
            (*object, "which the files no longer declare, or now name otherwise")
        });
        let deposed =
            self.state.objects().filter(|o| is_deposed(o) && model_of(&o.type_name).is_some());
        let deposed = deposed.map(|object| (object, "in a deposed copy that it has yet to delete"));
        warnings.extend(strays.chain(deposed).map(|(object, why)| {
            Problem::new(format!(
                "Terraform's state has {}, {why}; it is not adopted",
                object.address
            ))
            .hint("apply with Terraform first, or remove it yourself")
        }));
        warnings
    }

    /// The object of `desired`: the one at its address, unless that is another resource and the
    /// block was renamed with no `moved`.
    fn testimony(&self, desired: &Desired) -> Option<Testimony<'a>> {
        let model = self.catalogue.get(&desired.kind)?;
        if let Some(whole) = desired.birth.whole() {
            return self.of_pool(desired, model, whole);
        }
        let of_its_kind = |(_, of): &&(&Object, &dyn Model)| of.kind() == desired.kind;
        let at_address = self.objects.get(&desired.address).filter(of_its_kind);
        if model.marking() == Marking::Recorded && !model.is_in_cluster() {
            let (object, _) = at_address?;
            let attributes = &object.attributes;
            let generated = attributes::generated(model, attributes, &desired.declared.fields);
            let is_the_same = is_local(model) || lead(desired, model, attributes, false).is_some();
            let lead = Lead { generated, ..Lead::default() };
            return is_the_same.then_some(Testimony { object, attributes, lead });
        }
        let testimony = |object: &'a Object, may_pin| {
            let lead = lead(desired, model, &object.attributes, may_pin)?;
            Some(Testimony { object, attributes: &object.attributes, lead })
        };
        at_address.and_then(|(object, _)| testimony(object, true)).or_else(|| {
            self.objects.values().filter(of_its_kind).find_map(|(o, _)| testimony(o, false))
        })
    }

    /// To Terraform an inline pool is an item of its cluster's `node_pool`.
    fn of_pool(&self, pool: &Desired, model: &dyn Model, whole: &Address) -> Option<Testimony<'a>> {
        let (object, _) = self.objects.get(whole)?;
        let pools = object.attributes["node_pool"].as_array()?;
        // One that has no name of its own is addressed by its position.
        let position =
            pool.address.as_str().strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        let attributes = match position.and_then(|(_, key)| key.parse::<usize>().ok()) {
            Some(position) => pools.get(position)?,
            None => {
                pools.iter().find(|it| it["name"].as_str() == pool.declared.fields.text("name"))?
            }
        };
        Some(Testimony { object, attributes, lead: lead(pool, model, attributes, true)? })
    }
}

/// `None` if `attributes` are those of another resource than `desired`. With `may_pin`, a name
/// that nobody wrote, or whose changes are ignored, is the state's to give.
fn lead(desired: &Desired, model: &dyn Model, attributes: &Json, may_pin: bool) -> Option<Lead> {
    let declared = &desired.declared;
    let (id, fields) = attributes::named(model, attributes, &declared.fields)?;
    let is_generated = |path: &str| {
        path == "name"
            && model.schema().row("name_prefix").is_some()
            && !declared.places.contains_key(path)
    };
    let is_loose = |path: &str| {
        let is_immutable =
            model.schema().row(path).is_some_and(|row| row.mutability == Mutability::Immutable);
        may_pin && is_immutable && (is_generated(path) || declared.ignores(path))
    };
    let is_part_of_name = |path: &String| {
        let mut without = fields.clone();
        without.remove(path);
        model.identify(&without).as_ref() != Some(&id)
    };
    let loose = fields.iter().filter(|(path, _)| is_loose(path) && is_part_of_name(path));
    let pinned: Fields = loose.map(|(path, value)| (path, value.clone())).collect();
    let held: Fields = declared.fields.clone().into_iter().chain(pinned.clone()).collect();
    (model.identify(&held)? == id).then(|| Lead { id: Some(id), pinned, ..Lead::default() })
}

fn is_deposed(object: &Object) -> bool {
    matches!(object.status, Status::Deposed(_))
}

/// Whether it exists on no server at all.
pub(super) fn is_local(model: &dyn Model) -> bool {
    model.kind().as_str().starts_with("local.")
}
