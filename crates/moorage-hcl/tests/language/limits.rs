//! Tests run on threads with 2 MiB of stack, so these also show that none overflows it.

use crate::harness::Project;

#[track_caller]
fn assert_refused(project: &Project, limit: &str) {
    let errors = project.errors();
    assert!(matches!(&errors[..], [only] if only.contains(limit)), "{limit}: {errors:?}");
}

fn local(expression: &str) -> Project {
    Project::main(&format!("locals {{\n  x = {expression}\n}}"))
}

/// Locals that each apply `step` to the one before, which it names `@`.
fn chain(first: &str, step: &str, length: usize) -> Project {
    let links = (1..=length)
        .map(|n| format!("v{n} = {}\n", step.replace('@', &format!("local.v{}", n - 1))));
    let links: String = links.collect();
    Project::main(&format!(
        "output \"last\" {{ value = local.v{length} }}\nlocals {{\nv0 = {first}\n{links}}}"
    ))
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn deep_syntax_works_up_to_the_limit_and_is_refused_past_it() {
    for (open, close, fits) in [
        ("[", "]", 60),
        ("(", ")", 60),
        ("{a=", "}", 60),
        ("tostring(", ")", 60),
        ("\"a${", "}\"", 30),
        ("<<E\n${", "}\nE\n", 30),
        ("[for x in [1] : ", "]", 60),
        ("true ? 1 : ", "", 60),
        ("- ", "", 60),
        ("1 + ", "", 120),
    ] {
        assert_eq!(local(&nested(open, "1", close, fits)).errors(), [""; 0], "{open}");
        assert_refused(&local(&nested(open, "1", close, 20_000)), "the limit of");
    }
    assert_refused(&Project::main(&nested("a {\n", "", "}\n", 20_000)), "the limit of 64");
    assert_refused(
        &local(&format!("\"{}\"", nested("%{if true}", "", "%{endif}", 20_000))),
        "the limit of 64",
    );
    assert_refused(&local(&format!("1{}", "[*]".repeat(20_000))), "the limit of 64");
}

#[test]
fn an_error_under_many_operators_is_found_without_backtracking() {
    for (open, close) in [
        ("1+1+(", ")"),
        ("1+1+\"${", "}\""),
        ("1+1+{a=", "}"),
        ("1+1+[for x in y:", "]"),
        ("1+1+x[", "]"),
    ] {
        assert_refused(&local(&nested(open, "1+1 & 2", close, 30)), "syntax error");
    }
}

#[test]
fn large_files_and_objects_are_refused() {
    assert_refused(&Project::main(&" ".repeat(5 << 20)), "the limit of 4 MiB");
    let items: String = (0..20_000).map(|n| format!("k{n} = 1\n")).collect();
    assert_refused(&local(&format!("{{\n{items}}}")), "the limit of 10000 items");
}

#[test]
fn long_chains_work_up_to_the_limit_and_are_refused_past_it() {
    assert_eq!(chain("0", "@ + 1", 4_900).run().output("last"), 4_900);
    assert_refused(&chain("0", "@", 5_100), "the limit of 5000");
}

#[test]
fn values_cannot_grow_without_bound() {
    for (first, step, limit) in [
        ("\"x\"", "\"${@}${@}\"", "32 MiB"),
        ("[1]", "[@, @]", "32 MiB"),
        ("[1]", "concat(@, @)", "32 MiB"),
        ("1", "[@]", "the limit of 100"),
        ("3", "@ * @", "out of range"),
        ("\"xx\"", "replace(@, \"x\", @)", "32 MiB"),
        ("\"xx\"", "join(@, split(\"\", @))", "32 MiB"),
        ("\"x\"", "format(\"%[1]s%[1]s%[1]s%[1]s\", @)", "32 MiB"),
    ] {
        assert_refused(&chain(first, step, 120), limit);
    }
}

#[test]
fn functions_refuse_to_expand_past_their_limits_even_inside_try() {
    let aliases: String =
        (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\\n", n - 1)).collect();
    for (expression, limit) in [
        ("range(1e18)", "1024"),
        ("setproduct(range(1000), range(1000))", "100000"),
        ("format(\"%99999999999999999999d\", 1)", "10000"),
        ("format(\"%.99999999f\", 1)", "10000"),
        ("indent(1e15, \"a\\nb\")", "10000"),
        ("regex(\"((a{999}){999}){999}\", \"a\")", "repeats too much"),
        (&format!("yamldecode(\"a0: &a0 1\\n{aliases}\")"), "32 MiB"),
        (&format!("yamldecode(\"{}\")", "- ".repeat(9_999)), "the limit of 100"),
    ] {
        assert_refused(&local(&format!("try({expression}, 0)")), limit);
    }
    assert_refused(
        &local(&format!("jsondecode(\"{}\")", nested("[", "", "]", 9_999))),
        "the limit of 100",
    );
}

#[test]
fn a_template_cannot_call_itself_for_ever() {
    let project = local("templatefile(\"t\", {})");
    project.write("t", nested("${upper(\"", "${templatefile(\"t\", {})}", "\")}", 15));
    assert_refused(&project, "the limit of 16");
}

#[test]
fn total_work_is_bounded_and_reported_once() {
    let step = "[for n in range(1000) : can(\"${@}${@}${@}${@}\")][0] ? @ : @";
    assert_refused(&chain("format(\"%9999s\", \"\")", step, 100), "5000000 steps");
}

#[test]
fn slow_arithmetic_counts_for_more_steps() {
    let expression = "[for a in range(1000) : [for b in range(1000) : \"1e600\" / 7 > b]]";
    assert_refused(&local(expression), "an expression takes more than the limit of 1000000 steps");
}

#[test]
fn repetition_is_bounded() {
    assert_refused(&Project::main("resource \"a\" \"x\" { count = 1e30 }"), "10000 repetitions");
    let project = Project::main("module \"m\" {\nsource = \"./m\"\ncount = 10000\n}");
    project.write("m/main.tf", "module \"n\" {\nsource = \"./n\"\ncount = 10000\n}");
    project.write("m/n/main.tf", "");
    assert_refused(&project, "100000 instances");
}

#[test]
fn the_tree_of_modules_is_bounded_in_depth_and_size() {
    let tower = |calls: &[&str], height: usize| {
        let project = Project::main("module \"a\" { source = \"./m0\" }");
        for level in 0..height {
            let calls = calls
                .iter()
                .map(|name| format!("module \"{name}\" {{ source = \"../m{}\" }}\n", level + 1));
            project.write(&format!("m{level}/main.tf"), String::from_iter(calls));
        }
        project.write(&format!("m{height}/main.tf"), "");
        project
    };
    assert_eq!(tower(&["a"], 31).errors(), [""; 0]);
    assert_refused(&tower(&["a"], 32), "the limit of 32");
    assert_refused(&tower(&["a", "b"], 30), "1000000 declarations");
}

#[test]
fn thousands_of_instances_that_depend_on_each_other_fit_in_the_budget() {
    let run = Project::main(
        r#"
resource "a" "x" { count = 5000 }
locals { ids = { for x in a.x : x.id => x } }
resource "a" "y" {
  for_each = local.ids
  peer     = length(local.ids) > 0 ? lookup(local.ids, each.key).id : element(a.x, 0).id
}
"#,
    )
    .run();
    assert_eq!(run.instances.len(), 10_000);
    assert_eq!(run.instances[9_999].depends_on.len(), 5_000);
}
