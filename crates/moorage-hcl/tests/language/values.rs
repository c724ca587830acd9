use moorage_hcl::{Number, Value, View};
use serde_json::json;

#[test]
fn json_survives_a_round_trip() {
    let json = json!({ "a": [1, -2.5, 0.1, u64::MAX, null, true, "é"], "b": {} });
    assert_eq!(Value::from_json(&json).to_json(), Some(json));
}

#[test]
fn a_nested_unknown_is_visible_from_outside() {
    let value = Value::object([("a", Value::tuple([Value::number(1), Value::unknown()]))]);
    assert!(!value.is_unknown() && value.contains_unknown());
    assert_eq!(value.to_json(), None);
}

#[test]
fn constructors_give_collections_one_element_type() {
    let set = Value::set([Value::string("b"), Value::number(1), Value::string("b").marked(true)]);
    let View::Set(members) = set.view() else { panic!() };
    assert_eq!(members, [Value::string("1"), Value::string("b")]);
    assert!(set.is_sensitive());
    assert_eq!(Value::list([]).describe(), "a list");
    assert_eq!(Value::map([("a", Value::null()), ("b", Value::bool(true))]).describe(), "a map");
    assert_eq!(Value::list([Value::bool(true), Value::tuple([])]).describe(), "a tuple");
}

#[test]
fn numbers_print_in_plain_decimal() {
    for (text, shown) in
        [("1e21", "1000000000000000000000"), ("-0.50", "-0.5"), ("25e-4", "0.0025"), ("-0", "0")]
    {
        assert_eq!(Number::parse(text).unwrap().to_string(), shown);
    }
    for float in [f64::MAX, f64::MIN_POSITIVE, 0.1] {
        assert_eq!(Number::from_f64(float).unwrap().to_f64(), float);
    }
    assert_eq!(
        [Number::parse("1e"), Number::parse("."), Number::from_f64(f64::NAN)],
        [None, None, None]
    );
}

#[test]
fn a_repeated_key_keeps_its_last_value() {
    let main = r#"
output "o" {
  value = {
    a = { b = 1, b = 2 } # replaced
    "c" : 1, c = 2, "c" = 3
    1e1 = 1
    (true ? "d" : "e") = 1
    a = { b = 3, b = 4 }
  }
}"#;
    let expected = serde_json::json!({ "a": { "b": 4 }, "c": 3, "10": 1, "d": 1 });
    assert_eq!(crate::harness::Project::main(main).run().output("o"), expected);
}
