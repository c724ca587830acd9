//! What cloud-init is given to run at a machine's first boot.

use moorage_core::Problem;
use moorage_manifest::InstanceGroup;

use crate::{graph::Graph, names::hash, term::Term};

/// Scripts run in the order of their names, and users name theirs to go before or after kOps's.
const SCRIPT_NAME: &str = "nodeup.sh";

/// The group's own parts and our `script` as one MIME message, or the script if it is alone.
pub(crate) fn user_data(
    graph: &mut Graph,
    group: &InstanceGroup,
    script: Option<Term>,
) -> Option<Term> {
    let own = &group.additional_user_data;
    let Some(first) = own.first() else { return script };
    let parts: Vec<_> = (own.iter())
        .map(|part| [&part.name, &part.content_type, &part.content].map(|text| text.as_str()))
        .collect();
    let Some(script) = script else { return Some(Term::at(&first.content.place, message(&parts))) };
    if let Some(namesake) = own.iter().find(|part| *part.name == SCRIPT_NAME) {
        let problem = Problem::new(format!("{SCRIPT_NAME} is the name of moorage's own script"));
        graph.cannot_apply(problem.hint("choose another name").at(&namesake.name.place));
    }
    let whole = script
        .map(|text| message(&[&[[SCRIPT_NAME, "text/x-shellscript", text]], &parts[..]].concat()));
    Some(Term::at(&first.content.place, whole))
}

/// Each part is a name, a type and the content.
fn message(parts: &[[&str; 3]]) -> String {
    // The same parts must give the same text, or every plan would make a new template.
    let mut boundary = "moorage".to_owned();
    while parts.iter().any(|[.., content]| content.contains(&boundary)) {
        boundary = format!("{boundary}-{}", hash(&boundary));
    }
    let mut message =
        format!("Content-Type: multipart/mixed; boundary=\"{boundary}\"\nMIME-Version: 1.0\n");
    for [name, content_type, content] in parts {
        message += &format!(
            "\n--{boundary}\nContent-Type: {content_type}; charset=\"utf-8\"\n\
             Content-Disposition: attachment; filename=\"{name}\"\n\n{content}"
        );
    }
    message + &format!("\n--{boundary}--\n")
}
