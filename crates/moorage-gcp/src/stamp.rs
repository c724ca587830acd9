//! The stamp, in labels or at the end of a description.

use moorage_core::{Fields, Json, Live, STAMP_KEY, Uid, Value};
use moorage_engine::Stamp;

/// Removes the stamp from the labels at `path`, and returns whose it is.
pub(crate) fn take_from_labels(fields: &mut Fields, path: &str) -> Option<Uid> {
    let Some(Value::Map(labels)) = fields.get_mut(path) else { return None };
    labels.remove(STAMP_KEY)?.as_text().map(Uid::new)
}

/// The most that a stamp adds to a description, for an owner that is a UUID.
pub(crate) const LENGTH: usize = " =".len() + STAMP_KEY.len() + uuid::fmt::Hyphenated::LENGTH;

/// `description` with the stamp of `owner` as its last word, if both fit in `limit` bytes. What
/// the user wrote is never cut to make room.
pub(crate) fn add_to_description(description: &str, owner: &Uid, limit: usize) -> String {
    let gap = if description.is_empty() { "" } else { " " };
    let stamped = format!("{description}{gap}{STAMP_KEY}={owner}");
    if stamped.len() <= limit { stamped } else { description.to_owned() }
}

/// Removes the stamp from the field `description`, and returns whose it is.
pub(crate) fn take_from_description(fields: &mut Fields) -> Option<Uid> {
    let (before, after) = fields.text("description")?.rsplit_once(&format!("{STAMP_KEY}="))?;
    let before = if before.is_empty() { before } else { before.strip_suffix(' ')? };
    // Someone may have written more after it.
    let (owner, after) = after.split_at(after.find(char::is_whitespace).unwrap_or(after.len()));
    let (owner, rest) = (Uid::new(owner), format!("{before}{after}"));
    fields.set("description", rest);
    Some(owner)
}

/// The labels at `key` of a reply, with the stamp as `request` wants it.
pub(crate) fn labels_for(request: &Stamp<'_>, key: &str) -> Json {
    let mut labels = request.live.body[key].as_object().cloned().unwrap_or_default();
    labels.remove(STAMP_KEY);
    labels.extend(request.owner.map(|owner| (STAMP_KEY.to_owned(), owner.as_str().into())));
    labels.into()
}

/// The description, with the stamp as `request` wants it.
pub(crate) fn description_for(request: &Stamp<'_>, limit: usize) -> String {
    let written = request.live.fields.text("description").unwrap_or_default();
    request.owner.map_or_else(|| written.into(), |owner| add_to_description(written, owner, limit))
}

/// Whether the description of `live` has a stamp, or room for one within `limit` bytes.
pub(crate) fn fits(live: &Live, limit: usize) -> bool {
    live.stamp.is_some() || live.fields.text("description").map_or(0, str::len) + LENGTH <= limit
}

/// Whether `description` has anyone's stamp.
pub(crate) fn is_in(description: &str) -> bool {
    take_from_description(&mut Fields::new().with("description", description)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_comes_back_exactly_as_it_was_written() {
        let owner = Uid::new("u-1");
        for written in ["", " ", "web", "two\nlines\n", "copied moorage-owner=u-2"] {
            let mut fields =
                Fields::new().with("description", add_to_description(written, &owner, 256));
            assert_eq!(take_from_description(&mut fields), Some(owner.clone()));
            assert_eq!(fields.text("description"), Some(written));
        }
    }

    #[test]
    fn the_end_of_another_word_is_no_stamp() {
        let mut fields = Fields::new().with("description", "not-moorage-owner=u-1");
        assert_eq!(take_from_description(&mut fields), None);
    }
}
