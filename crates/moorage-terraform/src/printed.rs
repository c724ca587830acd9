//! What Terraform's states and plans have in common.

use moorage_core::{Json, ResourceId};

/// `None` if it is not text. PowerShell writes `terraform … > FILE` as UTF-16.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => {
            let units = rest.as_chunks().0.iter().copied().map(u16::from_le_bytes);
            char::decode_utf16(units).collect::<Result<_, _>>().ok()
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    }
}

/// The value at a dotted path, through the lists that Terraform makes of single blocks.
pub fn attribute_at<'a>(attributes: &'a Json, path: &str) -> &'a Json {
    let step = |json: &'a Json, name| if json.is_array() { &json[0][name] } else { &json[name] };
    path.split('.').fold(attributes, step)
}

/// The ids that a resource of any of Google's types has in its `attributes`.
pub fn google_ids(attributes: &Json) -> impl Iterator<Item = ResourceId> {
    let links = ["id", "self_link"].into_iter().filter_map(|name| attributes[name].as_str());
    links.filter_map(|link| Some(ResourceId::new(&link[link.find("projects/")?..])))
}
