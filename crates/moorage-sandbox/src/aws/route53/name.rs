//! Domain names, as Route 53 spells and sorts them.

/// In lower case, with the final dot, and with octal escapes such as `\052` for `*`.
pub fn canonical(name: &str) -> String {
    let spell = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let bare = name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase();
    bare.bytes().map(spell).collect::<String>() + "."
}

/// Of a canonical name.
pub fn is_valid(name: &str) -> bool {
    name.len() <= 255 && name.split_terminator('.').all(|label| (1..=63).contains(&label.len()))
}

/// Of canonical names.
pub fn is_within(name: &str, zone: &str) -> bool {
    name.strip_suffix(zone).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Listings go by the labels in reverse: `com.example.www.`.
pub fn order(name: &str) -> String {
    name.split_terminator('.').rev().flat_map(|label| [label, "."]).collect()
}
