//! Each relative link leads to a file, and to a heading if it names one.

use std::collections::BTreeMap;

use super::page::{Page, root};

/// As GitHub makes them: a heading that comes again gets a number.
fn anchors(page: &Page) -> Vec<String> {
    let mut seen = BTreeMap::<String, usize>::new();
    let anchor = |heading: &String| {
        let mut anchor = heading.to_lowercase().replace(' ', "-");
        anchor.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
        match *seen.entry(anchor.clone()).and_modify(|count| *count += 1).or_default() {
            0 => anchor,
            count => format!("{anchor}-{count}"),
        }
    };
    page.headings.iter().map(anchor).collect()
}

fn broken_links(pages: &[Page]) -> Vec<String> {
    let root = root();
    let anchors: BTreeMap<_, _> =
        pages.iter().map(|it| (root.join(&it.name), anchors(it))).collect();
    let mut broken = Vec::new();
    for page in pages {
        for link in page.links.iter().filter(|link| !link.text.contains("://")) {
            let (path, anchor) = link.text.split_once('#').unwrap_or((&link.text, ""));
            let here = root.join(&page.name);
            let target = if path.is_empty() { here } else { here.parent().unwrap().join(path) };
            let has_anchor =
                |file| anchors.get(&file).is_some_and(|all| all.contains(&anchor.into()));
            let leads_there = target.canonicalize().is_ok_and(|file| {
                file.starts_with(&root) && (anchor.is_empty() || has_anchor(file))
            });
            if !leads_there {
                broken.push(format!("{}:{}: {}", page.name, link.line, link.text));
            }
        }
    }
    broken
}

#[test]
fn every_link_resolves() {
    assert_eq!(broken_links(&Page::all()), [""; 0]);
}

#[test]
fn a_missing_file_or_heading_is_found() {
    let text = "# A `--flag`\n# A `--flag`\n[a](#a---flag) [b](README.md#a---flag-1) [c](LICENSE)\n\
                [d](#a---flag-2) [e](docs/none.md)";
    let broken = broken_links(&[Page::parse("README.md", text)]);
    assert_eq!(broken, ["README.md:4: #a---flag-2", "README.md:4: docs/none.md"]);
}
