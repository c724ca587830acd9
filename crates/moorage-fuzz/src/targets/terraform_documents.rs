//! Changed states and plans of Terraform's, as `adopt` and `check` read them.
//!
//! One that is cut short is refused, and no refusal quotes a secret. One that is accepted reads the
//! same when it is spelt another way, UTF-16 included.

use moorage_adopt::terraform::State;
use moorage_check::{Plan, in_the_cloud, replacements, sarif};
use moorage_core::{Fields, Problem};

use super::REFUSED;
use crate::{
    Case, Reception, Verdict,
    case::{alike, keeps_secret},
    cloud::{Deployment, Relay, block_on},
    mutate::{json, spelling, text},
};

pub fn state(case: &mut Case) -> Verdict {
    judge(case, include_bytes!("../../samples/terraform.tfstate"), |bytes| {
        let state = State::parse("terraform.tfstate", bytes)?;
        let objects = state.objects().map(|it| {
            format!("{it:?} {} {:?} {:?}\n", it.attributes, it.sensitive, it.dependencies)
        });
        Ok(objects.collect())
    })
}

pub fn plan(case: &mut Case) -> Verdict {
    let site = case.one_in(10).then(|| Deployment::Gke.site());
    judge(case, include_bytes!("../../samples/terraform-plan.json"), |bytes| {
        let plan = Plan::parse("plan.json", bytes)?;
        if let Some(site) = site {
            block_on(async {
                let google = Relay::to(&site.sandbox).await;
                let report = in_the_cloud(&plan, &google.clients().google, &Fields::new()).await;
                sarif(&report, "plan.json")
            });
        }
        Ok(replacements(&plan).iter().map(|fault| format!("{fault:?}\n")).collect())
    })
}

fn judge(
    case: &mut Case,
    sample: &[u8],
    read: impl Fn(&[u8]) -> Result<String, Problem>,
) -> Verdict {
    let is_cut = case.one_in(10);
    let written =
        if is_cut { text::cut_short(case, sample).to_vec() } else { json::mutated(case, sample) };
    case.show("document", &written);
    let first = match read(&written) {
        Ok(_) if is_cut => return Err("a document that is cut short is accepted".into()),
        Ok(first) => first,
        Err(problem) => return keeps_secret(&format!("{problem:?}")).map(|()| Reception::Refused),
    };
    if let Some(respelt) = spelling::of_json_text(case, &written) {
        let bytes = match respelt.starts_with('\u{feff}') && case.one_in(2) {
            true => respelt.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            false => respelt.into_bytes(),
        };
        case.show("spelt another way", &bytes);
        alike("spelt another way, it", &first, read(&bytes).as_deref().unwrap_or(REFUSED))?;
    }
    Ok(Reception::Accepted)
}
