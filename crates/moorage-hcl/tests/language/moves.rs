use moorage_hcl::{Address, Key};

use crate::harness::{Project, address, assert_each_refused};

fn moves(pairs: &[(&str, &str)]) -> String {
    pairs.iter().map(|(from, to)| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")).collect()
}

fn removal(from: &str, destroy: bool) -> String {
    format!("removed {{\nfrom = {from}\nlifecycle {{ destroy = {destroy} }}\n}}\n")
}

/// An empty destination means that the address stays.
#[track_caller]
fn assert_moved(project: &Project, cases: &[(&str, &str)]) {
    project.run();
    let configuration = project.load().unwrap();
    for (from, to) in cases {
        assert_eq!(configuration.moved(from).unwrap_or_default(), *to, "{from}");
    }
}

#[test]
fn an_address_reads_back_as_it_is_shown() {
    for key in ["", "a\"].b[", "\\n\n\t\u{1}\u{200b}é", "${x} $${y} %{z}"] {
        let original = Address {
            key: Some(Key::Name(key.into())),
            ..address("module.a[3].module.é-b.data.t.n")
        };
        let text = format!("{original}.node_pool[\"p\"]");
        assert_eq!(Address::parse_prefix(&text), Some((original, ".node_pool[\"p\"]")));
    }
    for text in
        ["", "a", "a.", "module.a", "module.a.b", "a[0].b", "a.b[", "a.b[x]", "a.b[\"x]", "1.b"]
    {
        assert_eq!(Address::parse_prefix(text), None, "{text}");
    }
}

#[test]
fn resources_and_instances_follow_chains_with_their_keys_and_suffixes() {
    let main = moves(&[
        ("a.two", "a.three"),
        ("b.x", "b_v1.x"),
        ("a.one", "a.two"),
        ("a.one[1]", "a.alone"),
        ("a.k", "a.k[\"x\"]"),
    ]) + "resource \"a\" \"k\" { for_each = toset([\"x\"]) }";
    assert_moved(
        &Project::main(&main),
        &[
            ("a.one", "a.three"),
            ("b.x[0]", "b_v1.x[0]"),
            ("a.one[0] (stand-in)", "a.three[0] (stand-in)"),
            ("a.two[\"k\"].node_pool[\"p\"]", "a.three[\"k\"].node_pool[\"p\"]"),
            ("a.one[1]", "a.alone"),
            ("a.k", "a.k[\"x\"]"),
            ("a.k[\"x\"]", ""),
            ("a.one_more", ""),
            ("module.m.a.one", ""),
            ("not an address", ""),
        ],
    );
}

#[test]
fn moves_of_modules_combine_with_moves_inside_them() {
    let main = moves(&[
        ("module.old", "module.new"),
        ("module.old[0].a.leaving", "a.left"),
        ("a.entering", "module.new[1].a.before"),
        ("module.single", "module.new[1]"),
    ]) + "module \"new\" {\nsource = \"./m\"\ncount = 2\n}";
    let inner = moves(&[("a.before", "a.after")]) + "resource \"a\" \"after\" {}";
    assert_moved(
        &Project::new(&[("main.tf", &main), ("m/main.tf", &inner)]),
        &[
            ("module.old[0].a.before", "module.new[0].a.after"),
            ("module.old[0].module.deep.a.x[2]", "module.new[0].module.deep.a.x[2]"),
            ("module.old[0].a.leaving", "a.left"),
            ("a.entering", "module.new[1].a.after"),
            ("module.single.a.before", "module.new[1].a.after"),
            ("module.new[7].a.before", "module.new[7].a.after"),
        ],
    );
}

#[test]
fn adding_or_removing_count_keeps_the_first_instance_unless_a_move_says_otherwise() {
    let main = moves(&[("a.chosen[1]", "a.chosen")])
        + r#"
resource "a" "counted" { count = 2 }
resource "a" "single" {}
resource "a" "chosen" {}
resource "a" "keyed" { for_each = {} }
"#;
    assert_moved(
        &Project::main(&main),
        &[
            ("a.counted", "a.counted[0]"),
            ("a.single[0].node_pool[\"p\"]", "a.single.node_pool[\"p\"]"),
            ("a.single[1]", ""),
            ("a.keyed", ""),
            ("a.chosen[1]", "a.chosen"),
            ("a.chosen[0]", ""),
        ],
    );
}

#[test]
fn faulty_moves_are_refused() {
    let declared =
        |pair, body: &str| moves(&[pair]) + &format!("resource \"a\" \"x\" {{ {body} }}");
    assert_each_refused(&[
        (&moves(&[("a.x", "a.x")]), "cycle"),
        (&moves(&[("a.x", "a.y"), ("a.y", "a.z"), ("a.z", "a.x")]), "cycle"),
        (&moves(&[("module.a", "module.b"), ("module.b[0]", "module.a[0].module.c")]), "cycle"),
        (&moves(&[("a.x", "a.y"), ("a.x", "a.z")]), "ambiguous"),
        (&moves(&[("a.x", "a.z"), ("a.y", "a.z")]), "ambiguous"),
        (&moves(&[("a.x", "data.a.x")]), "a resource cannot be moved to a data source"),
        (&moves(&[("module.x", "b.x")]), "a module cannot be moved"),
        (&moves(&[("\"a.x\"", "a.y")]), "must be the address"),
        (&moves(&[("a.x.id", "a.y")]), "must be the address"),
        (&moves(&[("a.x[1.5]", "a.y")]), "a whole number"),
        (&moves(&[("a.x[var.n]", "a.y")]), "cannot be referred to here"),
        (
            &declared(("a.x", "a.y"), "count = 0"),
            "`a.x` is moved away, but still declared at main.tf:5",
        ),
        (&declared(("a.x[1]", "a.y"), "count = 2"), "`a.x[1]` is moved away"),
    ]);
    Project::main(&declared(("a.x[1]", "a.y"), "count = 1")).run();
}

#[test]
fn a_removed_block_keeps_what_it_covers_only_with_destroy_false() {
    let main = [
        removal("a.kept", false),
        removal("a.deleted", true),
        removal("module.gone", false),
        removal("module.gone.a.deleted", true),
        "module \"m\" {\nsource = \"./m\"\ncount = 1\n}".into(),
    ];
    let project =
        Project::new(&[("main.tf", &main.concat()), ("m/main.tf", &removal("a.inner", false))]);
    let configuration = project.load().unwrap();
    let place = |address| configuration.removed(address).map(|span| span.to_string());
    assert_eq!(place("a.kept[3].node_pool[\"p\"]").unwrap(), "main.tf:1");
    assert_eq!(place("module.gone[\"k\"].module.deep.a.x").unwrap(), "main.tf:9");
    assert_eq!(place("module.m[4].a.inner").unwrap(), "m/main.tf:1");
    for address in ["a.deleted", "module.gone.a.deleted", "a.inner", "module.m[0].a.kept"] {
        assert_eq!(place(address), None, "{address}");
    }
}

#[test]
fn faulty_removals_are_refused() {
    assert_each_refused(&[
        (&(removal("a.x", true) + "resource \"a\" \"x\" {}"), "still declared at main.tf:5"),
        (&(removal("a.x", true) + &removal("a.x", false)), "already declared at main.tf:1"),
        (&removal("a.x[0]", false), "with no keys"),
        (&removal("data.a.x", false), "a data source"),
        ("removed { from = a.x }", "needs a `lifecycle` block"),
    ]);
}
