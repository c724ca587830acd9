//! kOps's own example manifests.

use std::fs;

use moorage_manifest::{Cloud, File, Manifests, documents};

fn corpus() -> Vec<File> {
    let shared = moorage_testbed::shared().unwrap();
    let folders = ["corpus/kops", "cases/1-neighbours", "cases/2-addon-off"];
    let entries = folders.iter().flat_map(|folder| fs::read_dir(shared.join(folder)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "yaml"))
        .map(|path| File::new(path.display().to_string(), fs::read(&path).unwrap()))
        .collect()
}

#[test]
fn every_example_is_read() {
    let clouds: Vec<_> =
        corpus().into_iter().map(|file| *Manifests::read(&[file]).unwrap().cluster.cloud).collect();
    let count = |cloud| clouds.iter().filter(|it| **it == cloud).count();
    assert_eq!((count(Cloud::Aws), count(Cloud::Gce)), (46, 10));
}

#[test]
fn every_object_survives_being_stored_and_printed() {
    for file in corpus() {
        let source = str::from_utf8(&file.bytes).unwrap();
        for document in documents(&file).unwrap().documents {
            assert!(source.contains(document.text.trim_end()), "{} was rewritten", document.place);
            for text in [document.text.clone(), document.to_yaml()] {
                let again = documents(&File::new("again", text)).unwrap().documents;
                assert_eq!(again[0].to_json(), document.to_json(), "{}", document.place);
            }
        }
    }
}
