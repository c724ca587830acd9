use std::fs;

use moorage_modules::{Error, Modules, Options};

use crate::site::Site;

/// Each address is given the folder of the site that follows it.
fn modules(site: &Site, overrides: &[(&str, &str)]) -> Result<Modules, Error> {
    for folder in ["one/inner", "two"] {
        fs::create_dir_all(site.folder.path().join(folder)).unwrap();
    }
    let overrides = overrides.iter().map(|(a, f)| (a.to_string(), site.folder.path().join(f)));
    Modules::new(Options { overrides: overrides.collect(), ..site.options() })
}

#[test]
fn an_override_matches_every_spelling_and_writes_nothing() {
    for (address, source) in [
        ("acme/net/google", "registry.terraform.io/Acme/net/google//inner"),
        ("registry.terraform.io/acme/net/google", "acme/net/google//inner"),
        ("github.com/acme/net", "git::https://github.com/acme/net.git//inner?ref=v1"),
        ("git::ssh://git@localhost/net?ref=v1", "git@localhost:net.git//inner?ref=v1&depth=1"),
    ] {
        let site = Site::new();
        let modules = modules(&site, &[(address, "one"), ("acme/other/google", "two")]).unwrap();
        let package = modules.resolve(source, None).unwrap();
        assert_eq!(package.root.join(package.subfolder), site.folder.path().join("one/inner"));
        assert_eq!(modules.unused_overrides(), ["acme/other/google"]);
        modules.save().unwrap();
        assert!(!site.lock_path().exists());
    }
}

#[test]
fn an_override_that_names_the_ref_comes_first() {
    let site = Site::new();
    let modules = modules(&site, &[("git::/net", "one"), ("git::/net?ref=v2", "two")]).unwrap();
    let root = |source| modules.resolve(source, None).unwrap().root;
    assert!(root("git::/net?ref=v1").ends_with("one") && root("git::/net?ref=v2").ends_with("two"));
}

#[test]
fn a_bad_override_is_refused() {
    let fault = |overrides: &[_]| modules(&Site::new(), overrides).err().unwrap().message;
    assert!(fault(&[("a/b/c//inner", "one")]).contains("a folder inside a package"));
    assert!(fault(&[("a/b/c", "none")]).contains("is not a folder"));
    assert!(fault(&[("a/b/c", "one"), ("A/b/c", "two")]).contains("two folders"));
}
