//! The `Describe…` actions: by id, by filter, a page at a time.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::filter::{Filters, Names};
use super::kind::Kind;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::aws::page::Paging;
use crate::document::Document;

pub struct Listing {
    /// The request's member that lists ids.
    pub ids: &'static str,
    /// The reply's member that lists resources.
    pub list: &'static str,
    /// What `MaxResults` may be.
    pub page_sizes: RangeInclusive<i64>,
    pub filters: Names,
}

impl Listing {
    pub fn describe(&self, kind: &Kind, cloud: &Cloud, call: &Call) -> Result<Value> {
        self.describe_as(kind, cloud, call, Some)
    }

    /// `shown` adds to each resource before the filters see it, or leaves it out.
    pub fn describe_as(
        &self,
        kind: &Kind,
        cloud: &Cloud,
        call: &Call,
        shown: impl Fn(Value) -> Option<Value>,
    ) -> Result<Value> {
        if !call.input.texts(self.ids).is_empty() {
            let meant = kind.listed(cloud, call).into_iter().filter_map(shown);
            return self.of(kind, call, meant.collect());
        }
        let (filters, paging) = (self.filters(call)?, self.paging());
        let last = paging.last_key(call)?;
        let rest = kind.listed_after(cloud, call, last.as_deref());
        // One more than a page tells whether there is another.
        let enough = paging.size(call).saturating_add(1);
        let admitted = rest
            .filter_map(|(id, body)| Some((id, shown(body).filter(|it| filters.admit(it))?)))
            .take(enough);
        paging.reply(call, self.list, admitted.collect())
    }

    /// Answers from `all`. An id that is asked for must be among them.
    pub fn of(&self, kind: &Kind, call: &Call, mut all: Vec<Value>) -> Result<Value> {
        let ids = call.input.texts(self.ids);
        let message = format!("The parameter {} cannot be used with MaxResults", self.ids);
        let is_paged = call.input.has("MaxResults");
        require(ids.is_empty() || !is_paged, "InvalidParameterCombination", message)?;
        narrow(&mut all, kind.id, &ids).map_err(|id| kind.missing(id))?;
        self.page(call, all, |body| body.text(kind.id).to_owned())
    }

    /// Filters `all`, and answers with a page of them in the order of `key`.
    pub fn page(
        &self,
        call: &Call,
        all: Vec<Value>,
        key: impl Fn(&Value) -> String,
    ) -> Result<Value> {
        let filters = self.filters(call)?;
        let admitted = all.into_iter().filter(|body| filters.admit(body));
        self.paging().reply(call, self.list, admitted.map(|body| (key(&body), body)).collect())
    }

    /// The request's, once its page size is found valid.
    fn filters<'c>(&self, call: &'c Call) -> Result<Filters<'c>> {
        let size = call.input.at("MaxResults").as_i64();
        let (min, max) = (self.page_sizes.start(), self.page_sizes.end());
        let message = format!("The value of MaxResults must be between {min} and {max}.");
        require(
            size.is_none_or(|it| self.page_sizes.contains(&it)),
            "InvalidParameterValue",
            message,
        )?;

        let member = if call.input.has("Filter") { "Filter" } else { "Filters" };
        Filters::parse(call.input.items(member), self.filters)
    }

    fn paging(&self) -> Paging {
        Paging {
            token: "NextToken",
            next_token: "NextToken",
            limit: "MaxResults",
            default_limit: match self.list {
                "LaunchTemplates" | "LaunchTemplateVersions" => 200,
                "InstanceTypes" => 100,
                _ => usize::MAX,
            },
            bad_token: "InvalidPaginationToken",
        }
    }
}

/// Keeps those whose `member` is wanted, if any are. The error is a wanted value that none has.
pub fn narrow<'a>(
    all: &mut Vec<Value>,
    member: &str,
    wanted: &[&'a str],
) -> std::result::Result<(), &'a str> {
    all.retain(|body| wanted.is_empty() || wanted.contains(&body.text(member)));
    let absent = wanted.iter().find(|&&value| all.iter().all(|body| body.text(member) != value));
    absent.map_or(Ok(()), |value| Err(value))
}
