//! S3: small public documents, in a bucket that someone else made.

mod bucket;
mod object;

use crate::{
    client::RawReply,
    kind::{Kind, LookUp},
};

pub(crate) const KINDS: &[&dyn Kind] = &[&object::Object];
pub(crate) const LOOK_UPS: &[&dyn LookUp] = &[&bucket::Bucket];

fn header<'a>(reply: &'a RawReply, name: &str) -> Option<&'a str> {
    reply.headers.get(name)?.to_str().ok()
}
