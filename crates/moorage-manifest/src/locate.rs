//! Finds the line of a field by its path.

use moorage_core::Place;

use crate::{File, Kind, object::objects, report::Report};

/// Where the object `name` has the field at `path`, or else the nearest block above it that is
/// written. A step into a list is an index.
pub fn locate(files: &[File], kind: Kind, name: &str, path: &[String]) -> Option<Place> {
    let found = objects(files, &Report::default())?;
    let object = found.objects.iter().find(|object| object.kind == kind && *object.name == name)?;
    let (mut node, mut place) = (&object.root, &object.name.place);
    for step in path {
        let item = || node.items().get(step.parse::<usize>().ok()?);
        let Some(inner) = node.get(step).or_else(item) else { break };
        (node, place) = (inner, &inner.place);
    }
    Some(place.clone())
}
