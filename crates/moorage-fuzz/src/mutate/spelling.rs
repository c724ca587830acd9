//! Changes that must change nothing.

use serde_json::Value as Json;

use crate::Case;

/// As another editor would save it. `None` if it already has marks or line ends of that sort.
pub fn resaved(case: &mut Case, original: &[u8]) -> Option<String> {
    let text = str::from_utf8(original).ok().filter(|it| !it.contains(['\r', '\u{feff}']))?;
    Some(match case.below(3) {
        0 => format!("\u{feff}{text}"),
        1 => text.replace('\n', "\r\n"),
        _ => format!("\u{feff}{}", text.replace('\n', "\r\n")),
    })
}

/// With members in another order, other spaces, and letters as escapes.
pub fn of_json(case: &mut Case, json: &Json) -> String {
    let space = *case.pick(&["", " ", "\n\t"]);
    match json {
        Json::Array(items) => {
            let items = Vec::from_iter(items.iter().map(|item| of_json(case, item)));
            format!("[{space}{}]", items.join(","))
        }
        Json::Object(members) => {
            let member = |(key, it): (&String, _)| {
                format!("{}{space}:{}", Json::from(key.as_str()), of_json(case, it))
            };
            format!("{{{}{space}}}", Vec::from_iter(members.iter().rev().map(member)).join(","))
        }
        Json::String(text) if case.one_in(4) => {
            let escapes = text.encode_utf16().map(|unit| format!("\\u{unit:04x}"));
            format!("\"{}\"", String::from_iter(escapes))
        }
        plain => plain.to_string(),
    }
}

/// `None` if it is not JSON, or if parsing it would drop a member whose name repeats.
pub fn of_json_text(case: &mut Case, original: &[u8]) -> Option<String> {
    let json: Json = serde_json::from_slice(original).ok()?;
    let lines = original.trim_ascii().split(|byte| *byte == b'\n').count();
    let is_whole = lines == format!("{json:#}").lines().count();
    let text = is_whole.then(|| of_json(case, &json))?;
    resaved(case, text.as_bytes())
}
