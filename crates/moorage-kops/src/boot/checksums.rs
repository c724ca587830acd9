//! The checksums of what machines download. Each is read once from where its makers publish it,
//! and then from the ledger, so a file that is swapped later is refused by every machine.

use std::collections::BTreeMap;

use moorage_blueprint::Download;
use moorage_core::{Place, Problem};
use moorage_engine::Realm;

use super::{Lack, not_nodes};
use crate::{
    depot::{self, kinds, sha256},
    graph::{Block, Graph},
};

/// By URL, for those that the manifest gives none.
pub(super) fn find(
    graph: &mut Graph,
    realm: Realm,
    downloads: &[Download],
    place: &Place,
) -> Result<BTreeMap<String, String>, Lack> {
    let (mut checksums, mut lack) = (BTreeMap::new(), None);
    for download in downloads.iter().filter(|download| download.sha256.is_none()) {
        let key = without_password(&download.url);
        let recorded = (graph.world.recorded())
            .find_map(|(_, applied)| applied.get("_checksums")?.as_map()?.text(&key));
        match recorded
            .map_or_else(|| published(graph, realm, download, place), |it| Ok(Some(it.into())))
        {
            Ok(found) => checksums.extend(found.map(|digest| (download.url.clone(), digest))),
            Err(Lack::Because(problem)) if realm == Realm::Sandbox => graph.warn(problem),
            Err(Lack::Because(Problem { message, hint, .. })) => {
                lack.get_or_insert(Lack::Because(Problem { hint, ..not_nodes(message) }));
            }
            // The others are asked for all the same, so that they go out together.
            Err(pending) => lack = Some(pending),
        }
    }
    lack.map_or(Ok(checksums), Err)
}

/// `None` if a run in the sandbox may not ask.
fn published(
    graph: &mut Graph,
    realm: Realm,
    download: &Download,
    place: &Place,
) -> Result<Option<String>, Lack> {
    let mut failure = None;
    for url in download.checksum_urls.iter().filter(|url| depot::may_fetch(realm, url)) {
        let question = Block::new(kinds::PUBLISHED, sha256(url.as_bytes()), place);
        let question = question.through(depot::CONNECTION).set("url", url);
        let cause = match graph.answer(question).ok_or(Lack::Pending)? {
            Ok(file) => match file.text("text").map(|text| download.checksum_in(text)) {
                None => continue,
                Some(None) => "it has none for that file".to_owned(),
                Some(found) => return Ok(found),
            },
            Err(error) => error.message,
        };
        failure
            .get_or_insert(format!("cannot read a checksum at {}: {cause}", without_password(url)));
    }
    let hint = "it is read once, from this machine; spec.assets.fileRepository names a mirror";
    failure.map_or(Ok(None), |message| Err(Lack::Because(Problem::new(message).hint(hint))))
}

/// As messages and the ledger have it.
pub(super) fn without_password(url: &str) -> String {
    let Ok(mut parsed) = reqwest::Url::parse(url) else { return url.to_owned() };
    parsed.set_password(None).map_or_else(|()| url.to_owned(), |()| parsed.into())
}
