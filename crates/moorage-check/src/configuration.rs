//! Whether an attribute is written in the files. The plan's values cannot tell: the provider
//! fills in a zero for what is not.

use moorage_core::Json;
use moorage_terraform::attribute_at;

use crate::{Plan, plan::Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Written {
    No,
    /// From a local or another resource, which may come to null.
    Perhaps,
    Yes,
}

/// The calls that lead from the root to one module, outermost first.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    plan: &'a Plan,
    calls: &'a [&'a Json],
}

pub(crate) fn calls<'a>(plan: &'a Plan, resource: &Resource) -> Vec<&'a Json> {
    let mut module = &plan.configuration["root_module"];
    let call = |name| {
        let call = &module["module_calls"][name];
        module = &call["module"];
        call
    };
    module_names(&resource.module_address).into_iter().map(call).collect()
}

/// `module.a["x.y"].module.b[0]` gives `a` and `b`.
fn module_names(address: &str) -> Vec<String> {
    let (mut bare, mut in_key, mut in_text, mut characters) =
        (String::new(), false, false, address.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '"' => in_text = !in_text,
            '[' | ']' if !in_text => in_key = character == '[',
            _ if !in_key => bare.push(character),
            _ => {}
        }
    }
    bare.split('.').skip(1).step_by(2).map(String::from).collect()
}

impl<'a> Scope<'a> {
    pub fn new(plan: &'a Plan, calls: &'a [&'a Json]) -> Self {
        Self { plan, calls }
    }

    /// The block's expressions, in the shape of its values. A `dynamic` block is not among them.
    pub fn expressions(self, resource: &Resource) -> &'a Json {
        let root = &self.plan.configuration["root_module"];
        let module = self.calls.last().map_or(root, |call| &call["module"]);
        let is_it = |block: &&Json| {
            block["mode"] == "managed"
                && block["type"] == *resource.type_name
                && block["name"] == *resource.name
        };
        let mut blocks = module["resources"].as_array().into_iter().flatten();
        blocks.find(is_it).map_or(&Json::Null, |block| &block["expressions"])
    }

    /// `within` is a path into the expression's value.
    pub fn written(self, expression: &Json, within: &str) -> Written {
        if let Some(constant) = expression.get("constant_value") {
            return presence(constant, within);
        }
        let references = expression["references"].as_array().into_iter().flatten();
        let references: Vec<_> = references.filter_map(Json::as_str).collect();
        // `var.a.b` is listed with `var.a`.
        let is_longest = |short: &&&str| {
            let extends = |long: &&str| {
                long.strip_prefix(**short).is_some_and(|rest| rest.starts_with(['.', '[']))
            };
            !references.iter().any(extends)
        };
        let mut each = references.iter().filter(is_longest).map(|it| self.reference(it, within));
        match each.next() {
            None if expression.is_null() => Written::No,
            Some(first) if each.all(|other| other == first) => first,
            _ => Written::Perhaps,
        }
    }

    fn reference(self, reference: &str, within: &str) -> Written {
        let Some(path) = reference.strip_prefix("var.").filter(|path| !path.contains('[')) else {
            return Written::Perhaps;
        };
        let path = [path, within].join(".");
        let (name, within) = path.split_once('.').unwrap_or((&path, ""));
        let within = within.trim_end_matches('.');
        let Some((call, outer)) = self.calls.split_last() else {
            return presence(&self.plan.variables[name]["value"], within);
        };
        match call["expressions"].get(name) {
            Some(argument) => Self { calls: outer, ..self }.written(argument, within),
            None => presence(&call["module"]["variables"][name]["default"], within),
        }
    }
}

fn presence(value: &Json, within: &str) -> Written {
    match if within.is_empty() { value } else { attribute_at(value, within) } {
        Json::Null => Written::No,
        Json::String(text) if text.is_empty() => Written::No,
        // A function picks from it.
        Json::Array(_) | Json::Object(_) => Written::Perhaps,
        _ => Written::Yes,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_variable_is_followed_out_through_the_module_calls() {
        let module =
            json!({"variables": {"unset": {"default": null}, "usual": {"default": false}}});
        let arguments = json!({"port": {"references": ["var.all.port", "var.all"]}, "other": {"references": ["var.all.other", "var.all"]}});
        let plan = json!({
            "format_version": "1.2",
            "variables": {"all": {"value": {"port": false, "other": null}}},
            "configuration": {"root_module": {"module_calls": {"gke": {"expressions": arguments, "module": module}}}},
            "resource_changes": [{"address": "", "module_address": "module.gke[\"a.b]\\\"\"]", "mode": "managed",
                                  "type": "", "name": "", "change": {"actions": ["no-op"]}}],
        });
        let plan = Plan::parse("plan", plan.to_string().as_bytes()).unwrap();
        let calls = calls(&plan, &plan.changes[0]);
        let written =
            |reference| Scope::new(&plan, &calls).written(&json!({"references": [reference]}), "");
        assert_eq!(["var.port", "var.usual"].map(written), [Written::Yes; 2]);
        assert_eq!(["var.other", "var.unset"].map(written), [Written::No; 2]);
        assert_eq!(written("local.port"), Written::Perhaps);
    }
}
