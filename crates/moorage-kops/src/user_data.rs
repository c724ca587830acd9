//! What a group's machines are given to run at their first boot.

use moorage_manifest::InstanceGroup;

use crate::{names::hash, term::Term};

/// The group's parts as one MIME message for cloud-init, or `None` if it has none.
pub(crate) fn user_data(group: &InstanceGroup) -> Option<Term> {
    let parts = &group.additional_user_data;
    let first = parts.first()?;
    // The same parts must give the same text, or every plan would make a new template.
    let mut boundary = "moorage".to_owned();
    while parts.iter().any(|part| part.content.contains(&boundary)) {
        boundary = format!("{boundary}-{}", hash(&boundary));
    }
    let mut message =
        format!("Content-Type: multipart/mixed; boundary=\"{boundary}\"\nMIME-Version: 1.0\n");
    for part in parts {
        message += &format!(
            "\n--{boundary}\nContent-Type: {}; charset=\"utf-8\"\n\
             Content-Disposition: attachment; filename=\"{}\"\n\n{}",
            part.content_type, part.name, part.content
        );
    }
    message += &format!("\n--{boundary}--\n");
    Some(Term::at(&first.content.place, message))
}
