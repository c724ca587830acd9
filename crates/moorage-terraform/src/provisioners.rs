//! `local-exec` provisioners, as the engine's commands.

use async_trait::async_trait;
use moorage_core::{Declared, Fields, KindName, Problem, ResourceId};
use moorage_engine::{Command, Moment, Shell};
use moorage_hcl::{self as hcl, Provisioner, Value, When};
use moorage_local::Script;

use crate::{Terraform, attributes::Attributes, place, types::RESOURCES};

/// `self` is the resource as it is, and not as the files now have it.
pub(crate) fn goal(
    address: hcl::Address,
    moment: Moment,
    kind: &KindName,
    id: &ResourceId,
    own: &Declared,
) -> hcl::Goal {
    let known = RESOURCES.values().find(|known| known.kind.kind() == *kind);
    let attributes = Attributes { declared: own, others: &Fields::new(), exists: true };
    let mut object = known.map(|known| attributes.object(&known.shape)).unwrap_or_default();
    object.entry("id").or_insert_with(|| Value::string(id.as_str()));
    let when = if moment == Moment::Created { When::Create } else { When::Destroy };
    hcl::Goal::Provisioners { address, when, own: Value::object(object) }
}

pub(crate) fn command(
    Provisioner { body, span, continue_on_failure }: &Provisioner,
) -> Result<Command, Problem> {
    if let Some(unknown) =
        body.attributes.iter().find(|attribute| attribute.value.contains_unknown())
    {
        let message = format!("`{}` is still unknown when the provisioner is to run", unknown.name);
        return Err(Problem::new(message).at(&place(&unknown.span)));
    }
    let value = |name| body.attribute(name).map(|attribute| &attribute.value);
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let environment = value("environment").and_then(Value::as_entries).into_iter().flatten();
    Ok(Command {
        text: value("command").and_then(text).unwrap_or_default(),
        interpreter: value("interpreter")
            .and_then(Value::as_items)
            .into_iter()
            .flatten()
            .filter_map(text)
            .collect(),
        working_dir: value("working_dir").and_then(text),
        environment: environment
            .filter_map(|(name, value)| Some((name.clone(), text(value)?)))
            .collect(),
        quiet: value("quiet").and_then(Value::as_bool).unwrap_or(false),
        sensitive: body.attributes.iter().any(|attribute| attribute.value.contains_sensitive()),
        may_fail: *continue_on_failure,
        place: place(span),
    })
}

#[async_trait]
impl Shell for Terraform {
    async fn run(
        &self,
        command: &Command,
        show: &(dyn for<'l> Fn(&'l str) + Sync),
    ) -> Result<(), String> {
        let Command { text, interpreter, working_dir, environment, quiet, sensitive, .. } =
            command.clone();
        let script = Script {
            command: text,
            interpreter,
            working_dir: working_dir.map(Into::into),
            environment,
            quiet,
            sensitive,
        };
        let show = |line: &str| show(&self.secrets.mask(line));
        let result = moorage_local::run(&script, &self.environment.folder, &show).await;
        result.map_err(|why| self.secrets.mask(&why))
    }
}
