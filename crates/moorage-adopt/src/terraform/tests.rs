use moorage_core::{Address, Fields, Json};
use moorage_terraform::model_of;
use serde_json::json;

use super::{State, Status, Step, attributes};

const SECRET: &str = "hunter2-hunter2";

fn state_of(resources: Json) -> String {
    format!("{:#}", json!({"version": 4, "resources": resources}))
}

fn pools() -> String {
    let mark = json!([
        {"type": "get_attr", "value": "users"},
        {"type": "index", "value": {"value": 0, "type": "number"}},
    ]);
    state_of(json!([
        {"module": "module.a[\"x.y\"].module.b[0]", "mode": "managed", "type": "t", "name": "n", "instances": [
            {"index_key": "say \"${hi}\"", "attributes": {}, "status": "tainted"},
            {"index_key": "7", "attributes": {"id": "old"}, "deposed": "0a1b"},
            {"index_key": "7", "attributes": {"id": SECRET}, "sensitive_attributes": [mark]},
        ]},
        {"mode": "data", "type": "t", "name": "n", "instances": [{"index_key": 7, "attributes": {}}]},
        {"mode": "managed", "type": "t", "name": "none", "instances": []},
    ]))
}

#[test]
fn addresses_are_spelt_as_the_files_spell_them() {
    let state = State::parse("here", pools().as_bytes()).unwrap();
    let block = r#"module.a["x.y"].module.b[0].t.n"#;
    let listed = state.objects().map(|object| (object.address.to_string(), object.status.clone()));
    assert_eq!(
        Vec::from_iter(listed),
        [
            ("data.t.n[7]".to_owned(), Status::Current),
            (format!(r#"{block}["7"]"#), Status::Current),
            (format!(r#"{block}["7"]"#), Status::Deposed("0a1b".to_owned())),
            (format!(r#"{block}["say \"$${{hi}}\""]"#), Status::Tainted),
        ]
    );
    let current = state.get(&Address::new(format!(r#"{block}["7"]"#))).unwrap();
    assert_eq!(current.text("id"), Some(SECRET));
    assert_eq!(current.sensitive, [[Step::Key("users".to_owned()), Step::Index(0)]]);
    assert!(!format!("{state:?}").contains(SECRET));
}

#[test]
fn every_encoding_reads_alike() {
    let windows = format!("\u{feff}{}", pools().replace('\n', "\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, objects) in [(windows.as_bytes(), 4), (&wide, 4), (b"", 0), (b"\r\n", 0)] {
        assert_eq!(State::parse("here", bytes).unwrap().objects().count(), objects);
    }
}

#[test]
fn a_bad_state_is_refused_by_its_fault_and_never_quoted() {
    let resource =
        |instances| json!({"mode": "managed", "type": "t", "name": "n", "instances": instances});
    let with = |instances| state_of(json!([resource(instances)]));
    for (text, fault) in [
        (pools()[..200].to_owned(), "is cut short, at line"),
        (format!("{{\n{SECRET}"), "is not JSON, at line 2"),
        ("[]".to_owned(), "has no `version`"),
        (json!({"version": 3, "modules": []}).to_string(), "has version 3"),
        (json!({"version": 5}).to_string(), "has version 5"),
        (json!({"version": 3, "backend": {}}).to_string(), "a backend's settings"),
        (json!({"encrypted_data": SECRET}).to_string(), "is encrypted"),
        (json!({"format_version": "1.0", "values": {}}).to_string(), "terraform show -json"),
        (state_of(SECRET.into()), "`resources` is not a list"),
        (with(SECRET.into()), "resources[0] lacks"),
        (with(json!([{"index_key": -1, "attributes": {}}])), "neither a string nor an index"),
        (with(json!([{"attributes_flat": {"id": SECRET}}])), "no `attributes`"),
        (with(json!([{"attributes": {}}, {"attributes": {}}])), "has t.n twice"),
    ] {
        let problem = State::parse("here", text.as_bytes()).unwrap_err();
        assert!(problem.message.contains(fault), "{problem}");
        assert!(problem.hint.is_some() && !format!("{problem:?}").contains(SECRET));
    }
}

#[test]
fn only_what_was_chosen_is_taken_for_a_value() {
    let generated = |type_name, attributes, declared| {
        attributes::generated(model_of(type_name).unwrap(), &attributes, &declared)
    };
    let moment =
        json!({"id": "2024-05-06T07:08:09Z", "rfc3339": "2024-05-06T07:08:09Z", "year": 2024});
    assert_eq!(
        generated("time_static", moment, Fields::new()).text("rfc3339"),
        Some("2024-05-06T07:08:09Z")
    );
    let data = json!({"id": "a", "input": {"value": 1, "type": "number"}, "output": {"value": 1, "type": "number"}});
    assert_eq!(
        generated("terraform_data", data, Fields::new().with("input", "2")),
        Fields::new().with("id", "a")
    );
    let sleep = json!({"id": "then", "create_duration": "1h"});
    assert_eq!(generated("time_sleep", sleep, Fields::new()), Fields::new().with("id", "then"));
}
