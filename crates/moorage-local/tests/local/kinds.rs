use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use futures::FutureExt;
use moorage_core::{Fields, Json, Model, Mutability, ResourceId, Token, Uid, Value, compare};
use moorage_engine::{Cloud, Connector, Create, Freshness, Read};
use moorage_local::{Local, resources};
use serde_json::json;

pub fn fields(json: Json) -> Fields {
    serde_json::from_value(json).unwrap()
}

fn model(name: &str) -> &'static dyn Model {
    resources().iter().find(|(own, _)| *own == name).unwrap().1
}

async fn read(name: &str, recorded: Option<&Fields>) -> Option<Fields> {
    let (kind, id) = (&model(name).kind(), &ResourceId::new("local/it"));
    let request = Read { kind, id, token: None, recorded, freshness: Freshness::Fresh };
    Local::new(".").read(&request).await.unwrap().map(|live| live.fields)
}

/// What a read shows after a create.
async fn try_make(name: &str, arguments: Json) -> Result<Fields, String> {
    let arguments = fields(arguments);
    let chosen = Local::new(".").generate(&model(name).kind(), &arguments).await;
    let recorded = arguments.into_iter().chain(chosen.map_err(|error| error.message)?).collect();
    Ok(read(name, Some(&recorded)).await.unwrap())
}

async fn make(name: &str, arguments: Json) -> Fields {
    try_make(name, arguments).await.unwrap()
}

#[tokio::test]
async fn every_kind_exists_only_once_recorded_and_then_has_every_result() {
    for (name, model) in resources() {
        let arguments = match *name {
            "random_bytes" | "random_password" | "random_string" => json!({"length": 8}),
            "random_id" => json!({"byte_length": 8}),
            "random_integer" => json!({"min": 1, "max": 9}),
            "random_shuffle" => json!({"input": ["a"]}),
            "time_sleep" => json!({"create_duration": "1s"}),
            _ => json!({}),
        };
        assert!(Local::new(".").serves(&model.kind()));
        assert_eq!(read(name, None).await, None);
        let made = make(name, arguments).await;
        for row in model.schema().rows().iter().filter(|r| r.mutability == Mutability::Computed) {
            let Some(value) = made.get(&row.path) else { panic!("{name} lacks {}", row.path) };
            let is_secret = matches!(*name, "random_bytes" | "random_password");
            assert_eq!(row.secret, is_secret && *value != "none".into(), "{name}.{}", row.path);
        }
    }
}

#[tokio::test]
async fn a_string_keeps_to_its_classes_and_minimums() {
    let arguments = json!({
        "length": 40, "upper": false, "number": false,
        "override_special": "é", "min_special": 30, "min_upper": 2,
    });
    let made = make("random_string", arguments).await;
    let text = made.text("result").unwrap();
    let count = |is_in: fn(&char) -> bool| text.chars().filter(is_in).count();
    assert_eq!((count(|_| true), count(char::is_ascii_uppercase)), (40, 2));
    assert!(count(|c| *c == 'é') >= 30);
    assert_eq!(count(|c| *c == 'é' || c.is_ascii_alphabetic()), 40);
    assert_eq!(made.text("id"), Some(text));
}

#[tokio::test]
async fn a_password_longer_than_bcrypt_reads_still_matches_its_hash() {
    let made = make("random_password", json!({"length": 80})).await;
    let hash = made.text("bcrypt_hash").unwrap();
    assert!(hash.starts_with("$2a$10$"));
    assert!(bcrypt::verify(made.text("result").unwrap(), hash).unwrap());
}

#[tokio::test]
async fn an_id_spells_the_same_bytes_four_ways_after_its_prefix() {
    let made = make("random_id", json!({"byte_length": 16, "prefix": "p-"})).await;
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(made.text("id").unwrap()).unwrap();
    let spelt = |path| made.text(path).unwrap().strip_prefix("p-").unwrap();
    assert_eq!(Some(spelt("b64_url")), made.text("id"));
    assert_eq!(spelt("b64_std"), BASE64_STANDARD.encode(&bytes));
    assert_eq!(spelt("hex"), hex::encode(&bytes));
    assert_eq!(spelt("dec"), u128::from_be_bytes(bytes.try_into().unwrap()).to_string());
    assert_ne!(make("random_id", json!({"byte_length": 16})).await.text("id"), made.text("id"));
}

#[tokio::test]
async fn a_pet_has_its_prefix_and_as_many_words_as_asked() {
    let made = make("random_pet", json!({"length": 4, "prefix": "Lab", "separator": "_"})).await;
    let words: Vec<_> = made.text("id").unwrap().split('_').collect();
    assert_eq!((words[0], words.len()), ("Lab", 5));
}

#[tokio::test]
async fn a_seed_gives_the_same_result_in_every_release() {
    let number = make("random_integer", json!({"min": 0, "max": 999_999, "seed": "a"})).await;
    let order = make("random_shuffle", json!({"input": ["a", "b", "c", "d"], "seed": "a"})).await;
    assert_eq!(
        format!("{} {}", number["result"], order["result"]),
        r#"29435 ["c", "b", "d", "a"]"#
    );
}

#[tokio::test]
async fn an_integer_may_have_the_widest_and_the_narrowest_range() {
    let widest = make("random_integer", json!({"min": i64::MIN, "max": i64::MAX})).await;
    assert_eq!(widest.text("id").unwrap().parse().ok(), widest.int("result"));
    assert_eq!(make("random_integer", json!({"min": -3, "max": -3})).await.int("result"), Some(-3));
}

#[tokio::test]
async fn a_shuffle_repeats_no_item_until_all_have_come_up() {
    let made = make("random_shuffle", json!({"input": ["a", "b", "c"], "result_count": 8})).await;
    let distinct = |round: &[Value]| BTreeSet::from_iter(round.iter().map(Value::as_text)).len();
    assert_eq!(made.list("result").chunks(3).map(distinct).collect::<Vec<_>>(), [3, 3, 2]);
    for (input, count) in [(json!([]), 2), (json!(["a"]), 0)] {
        let made = make("random_shuffle", json!({"input": input, "result_count": count})).await;
        assert_eq!(made["result"], Value::List(Vec::new()));
    }
}

#[tokio::test]
async fn bad_arguments_are_named() {
    let no_class =
        json!({"length": 1, "upper": false, "lower": false, "special": false, "numeric": false});
    for (name, arguments, start) in [
        ("random_string", json!({}), "length is required"),
        ("random_string", json!({"length": 0}), "length must be from 1"),
        (
            "random_string",
            json!({"length": 2, "min_lower": 2, "min_upper": 1}),
            "length must be at",
        ),
        ("random_string", json!({"length": 1, "number": true, "numeric": false}), "number contra"),
        ("random_password", no_class, "numeric must be true"),
        ("random_bytes", json!({"length": i64::MAX}), "length must be from"),
        ("random_integer", json!({"min": 2, "max": 1}), "max must be at least min"),
        ("random_shuffle", json!({"input": [], "result_count": -1}), "result_count must"),
        ("time_sleep", json!({}), "create_duration or destroy_duration"),
        ("time_sleep", json!({"destroy_duration": "5"}), "destroy_duration must"),
        ("time_static", json!({"rfc3339": "2024-05-06T07:08:09"}), "rfc3339 must"),
        ("time_static", json!({"rfc3339": "2024-05-06 07:08Z"}), "rfc3339 must"),
    ] {
        let message = try_make(name, arguments).await.unwrap_err();
        assert!(message.starts_with(start), "{name}: {message}");
    }
}

#[test]
fn removing_a_trigger_or_all_of_them_is_a_cause() {
    for (name, path) in [("null_resource", "triggers"), ("random_uuid", "keepers")] {
        let applied = fields(json!({path: {"a": "1", "b": "2"}}));
        let causes = |declared| {
            compare(model(name).schema(), &fields(declared).into(), &applied, &applied).causes.len()
        };
        let edits = [json!({path: {"a": "1", "b": "2"}}), json!({path: {"a": "1"}}), json!({})];
        assert_eq!(edits.map(causes), [0, 1, 1]);
    }
}

#[tokio::test]
async fn the_output_of_terraform_data_follows_its_input() {
    let updated = make("terraform_data", json!({"input": "[1]"})).await.with("input", "[2]");
    assert_eq!(read("terraform_data", Some(&updated)).await.unwrap().text("output"), Some("[2]"));
    let unknown = Fields::new().with("input", Value::Unknown);
    assert_eq!(model("terraform_data").predict(&unknown)["output"], Value::Unknown);
}

#[tokio::test]
async fn a_static_time_is_taken_apart_at_its_own_offset() {
    let written = "2024-03-01T00:08:09.5+02:00";
    let expected = json!({
        "rfc3339": written, "id": "2024-03-01T00:08:09+02:00", "unix": 1_709_244_489,
        "year": 2024, "month": 3, "day": 1, "hour": 0, "minute": 8, "second": 9,
    });
    assert_eq!(make("time_static", json!({"rfc3339": written})).await, fields(expected));
}

#[tokio::test]
async fn a_create_waits_for_the_create_duration_alone() {
    let ends_at_once = |arguments| {
        let request = Create {
            kind: &model("time_sleep").kind(),
            id: &ResourceId::new("local/it"),
            fields: &fields(arguments),
            owner: &Uid::new("owner"),
            token: &Token::new("token"),
            parts: &[],
        };
        Local::new(".").create(&request).now_or_never().is_some()
    };
    assert!(!ends_at_once(json!({"create_duration": "1h"})));
    assert!(ends_at_once(json!({"destroy_duration": "1h"})));
}
