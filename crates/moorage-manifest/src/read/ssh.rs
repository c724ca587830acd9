//! An `SSHCredential`'s `spec`.

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{Cluster, SshCredential, SshKey, Written, field::Field, report::Report};

pub(super) fn read(name: &Written<String>, spec: &Field<'_>) -> Option<SshCredential> {
    let hint = "paste the one line of a `.pub` file, such as `ssh-ed25519 AAAA…`";
    let field = spec.get("publicKey");
    let text = field.required(hint).text()?;
    let Some(blob) = decode(text.trim()) else {
        // It may be the private key, so neither it nor its line is shown.
        spec.report.error(spec.place, "`publicKey` is not an SSH public key", hint);
        return None;
    };
    let public_key = text.map(|text| text.trim().to_owned());
    Some(SshCredential { place: name.place.clone(), name: name.clone(), public_key, blob })
}

/// A key is a row of strings, each after its length, of which the first repeats its type.
fn decode(line: &str) -> Option<Vec<u8>> {
    let mut words = line.split_whitespace();
    let (kind, blob) = (words.next()?, STANDARD.decode(words.next()?).ok()?);
    let (mut rest, mut strings) = (&blob[..], Vec::new());
    while !rest.is_empty() {
        let (length, after) = rest.split_first_chunk()?;
        let string;
        (string, rest) = after.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
        strings.push(string);
    }
    let is_key = strings.len() > 1 && strings[0] == kind.as_bytes();
    (is_key && !line.contains(char::is_control)).then_some(blob)
}

/// A machine on AWS has one key pair at most.
pub(super) fn check_one_key_pair(cluster: &Cluster, keys: &[SshCredential], report: &Report) {
    if *cluster.ssh_key != SshKey::Credential {
        for key in keys {
            let place = &cluster.ssh_key.place;
            let message = format!("this key has no effect: `sshKeyName` at {place} overrides it");
            report.warn(&key.place, message, None);
        }
    } else if let [first, second, ..] = keys {
        let message = format!("a cluster on AWS takes one SSH key, and has one at {}", first.place);
        report.error(&second.place, message, "keep one");
    }
}
