//! What real OpenTofu made, taken up by moorage and handed back.
//!
//! OpenTofu is slow to start, so the cases are the modules of one root, and share each of its runs.

use std::{fs, path::Path};

use moorage_testbed::Tofu;

use crate::harness::Site;

const CASES: [&str; 4] = ["every-kind", "false-is-a-value", "leftovers", "no-rebuild"];

/// What moorage makes while it has the deployment, for OpenTofu to import.
const ADDED: &str = r#"
resource "google_compute_router" "added" {
  name    = "added"
  network = google_compute_network.main.id
}

resource "google_project_iam_member" "added" {
  project = "acme-all"
  role    = "roles/browser"
  member  = "group:ops@example.com"
}
"#;

#[test]
fn opentofus_clusters_are_adopted_released_and_destroyed_with_nothing_replaced() {
    let site = Site::empty();
    for case in CASES {
        for file in
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(case))
                .unwrap()
        {
            let file = file.unwrap();
            site.write(
                &format!("{case}/{}", file.file_name().display()),
                fs::read(file.path()).unwrap(),
            );
        }
        site.write(
            &format!("{case}.tf"),
            format!("module \"{case}\" {{\n  source = \"./{case}\"\n}}\n"),
        );
    }
    let tofu = Tofu::new(site.path("")).unwrap().with_sandbox(site.cloud.url());
    tofu.init().unwrap();
    tofu.run(&["apply", "-auto-approve", "-parallelism=40"]).unwrap();
    let (theirs, made) = (site.read("terraform.tfstate"), site.cloud.ids());

    let run = site.run("adopt --yes --json").succeeds();
    let document = run.json();
    assert!(
        document["resources"].as_array().unwrap().iter().all(|it| it["standing"] == "adopt"),
        "{run}"
    );
    assert_eq!(site.cloud.ids(), made);
    site.assert_settled();

    site.write("every-kind/added.tf", ADDED);
    assert_eq!(site.apply().writes().len(), 2);
    site.write("imports.tf", site.run("release --yes").succeeds().stdout);
    let plan = tofu.run(&["plan", "-parallelism=40"]).unwrap();
    assert!(plan.contains("2 to import, 0 to add, 0 to change, 0 to destroy"), "{plan}");

    fs::remove_file(site.path("imports.tf")).unwrap();
    let added = ["google_compute_router", "google_project_iam_member"];
    let included = added.map(|kind| format!("--include module.every-kind.{kind}.added")).join(" ");
    site.run(&format!("adopt --yes {included}")).succeeds();
    site.destroy();
    let left = site.cloud.ids();
    assert!(
        left.iter().all(|id| id.contains("/keyRings/") || id.contains("/services/")),
        "{left:#?}"
    );
    assert_eq!(site.read("terraform.tfstate"), theirs);
    assert_eq!(site.read("provisioned.txt"), "ran\n");
}
