use moorage_hcl::Inputs;

use crate::harness::Project;

#[test]
fn syntax_errors_point_at_their_cause() {
    for (text, expected) in [
        ("locals {\n  a = \"x\n}", "2:7: syntax error: this string is never closed"),
        ("locals {\n  a = 1\n", "1:8: syntax error: this block is never closed"),
        (
            "locals {\n  a = [1\n}",
            "2:7: syntax error: this bracket is never closed: expected `]`, found `}`",
        ),
        ("locals {\n  a = <<EOT\n}", "2:7: syntax error: this heredoc is never closed"),
        ("locals {\n  a = <<EOT\n${1 +}\nEOT\n}", "3:6: syntax error: expected an expression"),
        ("locals {\n  a = 'x'\n}", "2:7: syntax error: strings take double quotes"),
        ("locals {\n  a = \"%{if true}\"\n}", "2:8: syntax error: this `if` has no `endif`"),
        ("locals {\n  a =\n}", "2:6: syntax error: expected an expression"),
        ("locals {\n  a = 1\n  a = 2\n}", "3:3: syntax error: this argument is already set"),
        ("locals { a = 1e99999 }", "1:14: this number is out of range"),
        ("/* é", "1:1: syntax error: this comment is never closed"),
    ] {
        assert_eq!(Project::main(text).errors(), [format!("main.tf:{expected}")]);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_does_not_make_its_names_undeclared() {
    let project = Project::new(&[("a.tf", "variable \"v\" {"), ("b.tf", "locals { x = var.v }")]);
    assert_eq!(project.errors(), ["a.tf:1:14: syntax error: this block is never closed"]);
}

#[test]
fn a_byte_order_mark_crlf_and_empty_files_change_nothing() {
    let clean =
        "# note\noutput \"o\" {\n  value = [for\n x in [1] : <<-EOT\n    a\n  EOT\n  ]\n}\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let project = Project::new(&[
        ("main.tf", &windows),
        ("empty.tf", ""),
        ("terraform.tfvars", ""),
        (".#lock.tf", "{"),
    ]);
    assert_eq!(project.run().output("o"), serde_json::json!(["a\n"]));
    assert_eq!(project.load().unwrap().files().text("main.tf").unwrap(), clean);
}

#[test]
fn invalid_utf8_is_located() {
    let project = Project::new(&[]);
    project.write("main.tf", b"locals {\n  a = \"\xe9\"\n}");
    assert_eq!(
        project.errors(),
        ["main.tf:2:8: the file is not valid UTF-8 (save it with the UTF-8 encoding)"]
    );
}

#[test]
fn a_folder_without_terraform_files_is_an_error() {
    let errors = Project::new(&[("notes.txt", "")]).errors();
    assert!(matches!(&errors[..], [only] if only.ends_with("it holds no .tf file")), "{errors:?}");
}

/// A seeded generator, so that a failure repeats.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

#[test]
fn mangled_expressions_give_a_value_or_an_error_inside_the_text() {
    const PIECES: &[&str] = &[
        "\"",
        "${",
        "%{",
        "}",
        "{",
        "[",
        "]",
        "(",
        ")",
        "\\",
        "é",
        "\n",
        "\r",
        "-",
        "~",
        "<<E\n",
        "\nE\n",
        ".",
        "*",
        ",",
        "null",
        "%",
        "-9223372036854775808",
        "9223372036854775807",
        "1e999",
        "0",
        "[]",
        "\"\"",
        "/*",
        "#",
        "...",
        "for ",
        "\0",
    ];
    let seeds: Vec<_> = (include_str!("../peers/fixtures/expressions.txt").lines())
        .chain(include_str!("../peers/fixtures/multiline.txt").split("\n----\n"))
        .collect();
    let project = Project::main("");
    let configuration = project.load().unwrap();
    let mut dice = Dice(1);
    for _ in 0..5_000 {
        let mut text = seeds[dice.below(seeds.len())].to_owned();
        for _ in 0..=dice.below(2) {
            let start = text.floor_char_boundary(dice.below(text.len() + 1));
            let end = text.ceil_char_boundary(start + dice.below(3));
            text.replace_range(start..end, PIECES[dice.below(PIECES.len())]);
        }
        for error in configuration.evaluate_expression(&text).err().into_iter().flatten() {
            assert!(text.get(error.span.unwrap().range).is_some(), "{text}");
        }
    }
}

#[test]
fn every_truncation_of_a_file_gives_a_result_or_a_located_error() {
    let text = include_str!("../peers/fixtures/prelude.tf");
    let project = Project::new(&[]);
    for length in (0..text.len()).step_by(3) {
        project.write("main.tf", &text[..length]);
        let errors = project.try_run(&Inputs::default()).err().unwrap_or_default();
        assert!(errors.iter().all(|error| error.span.is_some()), "{errors:?}");
    }
}

#[test]
fn no_arguments_make_a_function_panic() {
    const VALUES: &[&str] = &[
        "null",
        "0",
        "-1",
        "2",
        "0.5",
        "1e30",
        "-9223372036854775808",
        "true",
        "\"\"",
        "\"é\"",
        "\"/é(/\"",
        "\"%5.1g%#x%e\"",
        "\"10.0.0.0/8\"",
        "\"::/0\"",
        "\"9999-12-30T00:00:00+14:00\"",
        "\"999999h\"",
        "\"[é\\\\\"",
        "[]",
        "[null]",
        "[\"a\", 1]",
        "[[], [1]]",
        "{}",
        "{ a = null }",
        "{ a = [\"b\"] }",
        "toset([1, 2])",
        "sensitive([1])",
        "a.x.later",
        "[a.x.later]",
        "toset([a.x.later, \"a\"])",
    ];
    let call = regex::Regex::new(r"\b([a-z][a-z0-9]{2,})\(").unwrap();
    let calls = call.captures_iter(include_str!("../peers/fixtures/expressions.txt"));
    let names: std::collections::BTreeSet<_> = calls.map(|call| call[1].to_owned()).collect();
    let mut dice = Dice(2);
    let mut main = String::from("resource \"a\" \"x\" {}\nlocals {\n");
    for name in names.iter().filter(|name| !["can", "try"].contains(&name.as_str())) {
        for attempt in 0..40 {
            let arguments: Vec<_> =
                (0..=dice.below(3)).map(|_| VALUES[dice.below(VALUES.len())]).collect();
            main += &format!("{name}_{attempt} = can({name}({}))\n", arguments.join(", "));
        }
    }
    let errors = Project::main(&(main + "}")).errors();
    assert!(
        names.len() > 100 && errors.iter().all(|error| error.contains("the limit of")),
        "{errors:?}"
    );
}

#[test]
fn a_comment_does_not_swallow_lines_that_end_with_a_lone_carriage_return() {
    let run = Project::main("# note\rresource \"a\" \"x\" {}\r").run();
    assert_eq!(run.addresses(), ["a.x"]);
}
