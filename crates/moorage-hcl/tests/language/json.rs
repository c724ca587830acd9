use moorage_hcl::IgnoreChanges;
use serde_json::json;

use crate::harness::{Project, shown};

fn project(text: &str) -> Project {
    Project::new(&[("main.tf.json", text)])
}

#[test]
fn strings_are_templates_except_where_terraform_takes_them_as_they_are() {
    let run = project(
        r#"{
  "//": "a comment",
  "terraform": { "required_providers": { "a": { "source": "acme/a" } } },
  "variable": { "v": { "type": "list(string)", "default": ["${raw} \"é\"\n", 1] } },
  "locals": [{ "k": "key" }, { "n": 12345678901234567890123 }],
  "output": { "o": { "value": {
    "${local.k}": "${var.v}",
    "text": "a\\b \"${upper(\"q\\\"\")}\"\n$${kept} %{ if true }\"yes\"%{ endif } $5",
    "n": "${local.n}!",
    "for": [null, true, -1.5e1]
  } } }
}"#,
    )
    .run();
    assert_eq!(
        run.output("o"),
        json!({
            "key": ["${raw} \"é\"\n", "1"],
            "text": "a\\b \"Q\"\"\n${kept} \"yes\" $5",
            "n": "12345678901234567890123!",
            "for": [null, true, -15],
        })
    );
}

#[test]
fn meta_arguments_and_dynamic_blocks_work_as_in_native_syntax() {
    let project = project(
        r#"{
  "provider": { "a": [{}, { "alias": "b" }] },
  "moved": [{ "from": "a.old[\"k\"]", "to": "a.first" }],
  "resource": { "a": {
    "first": {},
    "x": {
      "count": 1,
      "provider": "a.b",
      "depends_on": ["a.first"],
      "lifecycle": { "ignore_changes": "all", "replace_triggered_by": ["a.first.id"] },
      "provisioner": [{ "local-exec": { "command": "echo ${self.id}", "when": "create" } }],
      "plain": { "size": "${count.index}" },
      "twice": { "n": 1 },
      "twice": { "n": 2 },
      "outer": { "dynamic": { "inner": { "for_each": [5, 6], "iterator": "i", "content": { "n": "${i.value}" } } } }
    }
  } }
}"#,
    );
    let run = project.run();
    let instance = run.instance("a.x[0]");
    assert_eq!((&*instance.provider.key, instance.span.line), ("a.b", 6));
    assert_eq!(shown(&instance.explicit_depends_on), ["a.first"]);
    assert!(matches!(instance.lifecycle.ignore_changes, IgnoreChanges::All(_)));
    assert!(instance.has_creation_provisioners && instance.triggers[0].text == "a.first.id");

    let [plain] = &instance.body.attributes[..] else { panic!("{:?}", instance.body) };
    assert!(plain.is_from_json());
    assert_eq!(plain.value.to_json().unwrap(), json!({ "size": 0 }));
    let blocks = &instance.body.blocks;
    assert_eq!(Vec::from_iter(blocks.iter().map(|block| &block.name)), ["twice", "twice", "outer"]);
    assert_eq!(blocks[2].body.blocks[1].body.attributes[0].value.to_string(), "6");

    let configuration = project.load().unwrap();
    assert_eq!(configuration.moved("a.old[\"k\"]").unwrap(), "a.first");
    let outline = &configuration.outlines()[1].body.attributes[0];
    let text = configuration.files().text("main.tf.json").unwrap();
    assert!(outline.is_from_json() && &text[outline.span.range.clone()] == "plain");
}

#[test]
fn errors_point_into_the_json() {
    for (text, expected) in [
        ("{\n\"locals\": {\n  \"a\": \"é ${var.no}\"}}", "3:13: `var.no` is not declared"),
        (
            "{\n\"locals\": {\"a\": \"${\", \"b\": \"}\"}}",
            "2:18: syntax error: this interpolation is never closed",
        ),
        (
            "{\n\"locals\": {\"a\": 1,\n\"a\": 2}}",
            "3:2: syntax error: this argument is already set",
        ),
        ("{\n\"locals\": {\"a\": 1,}}", "2:19: syntax error: "),
        ("{\n\"locals\": {\"a b\": 1}}", "2:12: \"a b\" is not a valid name"),
        ("{\n\"resource\": {\"a\": 1}}", "2:19: expected a JSON object"),
        ("{\n\"variabel\": {\"a\": {}}}", "2:2: there is no block type `variabel`"),
        ("{\n\"variable\": {\"a\": {\"type\": \"any\\ndefault = 1\"}}}", "2:"),
        ("{\n\"variable\": {\"a\": {\"type\": \"\"}}}", "2:29: syntax error"),
        ("1", "1:1: expected a JSON object"),
        (&("[".repeat(9_999) + &"]".repeat(9_999)), "1:66: syntax error: nesting is deeper"),
    ] {
        let errors = project(text).errors();
        let expected = format!("main.tf.json:{expected}");
        assert!(
            matches!(&errors[..], [only] if only.starts_with(&expected)),
            "{expected}\n{errors:?}"
        );
    }
}

#[test]
fn a_blank_json_file_is_named_in_a_warning() {
    let project =
        Project::new(&[("a.tf.json", ""), ("b.tf.json", "{}"), ("c.auto.tfvars.json", "\n")]);
    let (_, warnings) = project.load().unwrap().variables(&Default::default()).unwrap();
    let messages: Vec<_> = warnings.into_iter().map(|warning| warning.message).collect();
    let names = ["a.tf.json", "c.auto.tfvars.json"];
    assert_eq!(messages, names.map(|name| format!("{name} is empty, and so sets nothing")));
}

#[test]
fn an_empty_file_and_one_with_a_byte_order_mark_load() {
    for text in ["", "{}", "\u{feff}{\r\n}\r\n"] {
        assert_eq!(project(text).errors(), [""; 0]);
    }
}

#[test]
fn a_file_with_any_one_character_missing_is_read_or_refused_at_a_place_in_it() {
    let whole = r#"{"resource":{"a":{"é":{"count":1,"depends_on":[],"b":["é\n${[1][count.index]}",{"k":"%{if true}é%{endif}"}]}}}}"#;
    let project = project(whole);
    project.run();
    for (at, character) in whole.char_indices() {
        let text = [&whole[..at], &whole[at + character.len_utf8()..]].concat();
        project.write("main.tf.json", &text);
        for error in project.load().err().unwrap_or_default() {
            assert!(text.get(error.span.unwrap().range).is_some(), "{text}");
        }
    }
}

#[test]
fn a_name_that_one_object_has_twice_is_refused_at_its_line() {
    let value = "{\"//\": \"a\", \"//\": \"b\", \"size\": 1,\n\"size\": 2}";
    for (file, text) in [
        ("a.tf.json", format!(r#"{{"locals": {{"pools": [{value}]}}}}"#)),
        ("terraform.tfvars.json", value.to_owned()),
        ("terraform.tfvars.json", format!(r#"{{"size": {value}}}"#)),
    ] {
        let project =
            Project::new(&[("main.tf", "variable \"size\" { default = 0 }"), (file, &text)]);
        let expected = format!("{file}:2:1: this object already has a property of this name");
        let errors = project.errors();
        assert!(matches!(&errors[..], [only] if only.starts_with(&expected)), "{errors:?}");
    }
}
