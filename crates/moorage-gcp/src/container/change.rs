//! The calls that change a cluster or a pool in place.
//!
//! GKE has no patch. Each call replaces one part of the resource, so its request is cut from a
//! draft: the live resource, with our changes laid over it.

use moorage_core::{
    Call, Difference, Field, Fields, Json, Live, Mutability, Uid, json_at, set_json,
};
use moorage_engine::Update;

/// All that an update's requests are made from.
pub(super) struct Edit<'a> {
    pub live: &'a Live,
    pub declared: &'a Fields,
    pub updates: &'a [Difference],
    pub owner: &'a Uid,
}

impl<'a> From<&Update<'a>> for Edit<'a> {
    fn from(update: &Update<'a>) -> Self {
        let Update { live, fields, updates, owner, .. } = *update;
        Self { live, declared: fields, updates, owner }
    }
}

/// One request.
#[derive(Debug, PartialEq)]
pub(super) struct Step {
    /// The custom method, like `setSize`. `None` is the resource's own `update`.
    pub verb: Option<&'static str>,
    pub body: Json,
}

/// When a change is sent, where GKE minds. Changes of one turn go in the order of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    First,
    Ordinary,
    Last,
}

pub(super) struct Change {
    pub call: Call,
    verb: Option<&'static str>,
    /// Paths of the draft, each with its place in the request.
    parts: Vec<(String, String)>,
    starts_from_live: bool,
    /// Paths of the draft that only the server may set.
    output_only: Vec<String>,
    rivals: &'static [&'static [&'static str]],
    turn_on: Turn,
    turn_off: Turn,
    adjust: fn(&mut Json, &Edit),
    split: Option<fn(&Json, &Edit) -> Vec<Json>>,
}

impl Change {
    /// A request to the resource's own `update`.
    pub fn update(name: &'static str) -> Self {
        Self {
            call: Call(name),
            verb: None,
            parts: Vec::new(),
            starts_from_live: true,
            output_only: Vec::new(),
            rivals: &[],
            turn_on: Turn::Ordinary,
            turn_off: Turn::Ordinary,
            adjust: |_, _| {},
            split: None,
        }
    }

    /// A request to a custom method.
    pub fn method(verb: &'static str) -> Self {
        Self { verb: Some(verb), ..Self::update(verb) }
    }

    /// The request holds at `slot` what the draft holds at `api`.
    pub fn sends(mut self, api: &str, slot: &str) -> Self {
        self.parts.push((api.to_owned(), slot.to_owned()));
        self
    }

    /// GKE keeps what this request leaves out, so it holds declared values alone.
    pub fn declared_only(self) -> Self {
        Self { starts_from_live: false, ..self }
    }

    /// Leaves out a path that GKE gives but does not take, and that has no computed row.
    pub fn without(mut self, api: &str) -> Self {
        self.output_only.push(api.to_owned());
        self
    }

    /// Groups of paths that exclude each other: setting one group clears the others.
    pub fn rivals(self, rivals: &'static [&'static [&'static str]]) -> Self {
        Self { rivals, ..self }
    }

    /// Other settings need this one: it is turned on before them and off after them.
    pub fn prerequisite(self) -> Self {
        Self { turn_on: Turn::First, turn_off: Turn::Last, ..self }
    }

    /// This setting needs others: it is turned on after them and off before them.
    pub fn dependent(self) -> Self {
        Self { turn_on: Turn::Last, turn_off: Turn::First, ..self }
    }

    /// Has the last word on the draft.
    pub fn adjust(self, adjust: fn(&mut Json, &Edit)) -> Self {
        Self { adjust, ..self }
    }

    /// Makes the requests from the draft, where they are not simply parts of it.
    pub fn split(self, split: fn(&Json, &Edit) -> Vec<Json>) -> Self {
        Self { split: Some(split), ..self }
    }

    /// Takes charge of `row`, unless it is computed: then it is kept out of the requests.
    pub fn adopt(&mut self, row: Field) -> Field {
        if row.mutability == Mutability::Computed {
            self.output_only.push(row.api.clone());
            return row;
        }
        row.in_place(self.call)
    }

    /// The requests for this change's share of `edit`. `None` if it has none.
    pub fn steps(&self, table: &[Field], edit: &Edit) -> Option<(Turn, Vec<Step>)> {
        let rows: Vec<_> = table.iter().filter(|row| row.call() == Some(self.call)).collect();
        let update_of = |row: &Field| edit.updates.iter().find(|update| update.path == row.path);
        let updates: Vec<_> = rows.iter().filter_map(|row| Some((*row, update_of(row)?))).collect();
        if updates.is_empty() {
            return None;
        }
        let (cleared, set): (Vec<_>, Vec<_>) =
            updates.into_iter().partition(|(row, update)| update.to == row.ty.zero());

        let mut draft = if self.starts_from_live { edit.live.body.clone() } else { Json::Null };
        for api in &self.output_only {
            remove_json(&mut draft, api);
        }
        // GKE refuses the settings of a feature that the same request turns off.
        for feature in cleared.iter().filter_map(|(row, _)| row.api.strip_suffix(".enabled")) {
            remove_json(&mut draft, feature);
        }
        for row in rows {
            match (update_of(row), edit.declared.get(&row.path)) {
                (Some(update), _) => set_json(&mut draft, &row.api, row.encode(&update.to)),
                // Declared values that the draft lacks, like the zeros that a reply leaves out.
                // One that is neither met nor among the updates is one that the user ignores.
                (None, Some(value))
                    if json_at(&draft, &row.api).is_none()
                        && row.is_met(value, edit.live.fields.get(&row.path)) =>
                {
                    set_json(&mut draft, &row.api, row.encode(value));
                }
                _ => {}
            }
        }
        self.clear_rivals(&mut draft, |api| set.iter().any(|(row, _)| row.api.starts_with(api)));
        (self.adjust)(&mut draft, edit);

        let bodies = self.split.map_or_else(|| vec![self.cut(&draft)], |split| split(&draft, edit));
        let steps = bodies.into_iter().map(|body| Step { verb: self.verb, body }).collect();
        Some((if cleared.is_empty() { self.turn_on } else { self.turn_off }, steps))
    }

    fn clear_rivals(&self, draft: &mut Json, is_set: impl Fn(&str) -> bool) {
        let (winners, losers): (Vec<&[&str]>, Vec<_>) =
            self.rivals.iter().partition(|group| group.iter().any(|api| is_set(api)));
        if !winners.is_empty() {
            for api in losers.concat() {
                remove_json(draft, api);
            }
        }
    }

    fn cut(&self, draft: &Json) -> Json {
        let mut body = Json::Null;
        for (api, slot) in &self.parts {
            if let Some(part) = json_at(draft, api) {
                set_json(&mut body, slot, part.clone());
            }
        }
        body
    }
}

pub(super) fn json_at_mut<'a>(body: &'a mut Json, path: &str) -> Option<&'a mut Json> {
    path.split('.').try_fold(body, |json, key| json.get_mut(key))
}

/// Removes what `body` holds at a dotted path.
pub(super) fn remove_json(body: &mut Json, path: &str) -> Option<Json> {
    let (parent, key) = match path.rsplit_once('.') {
        Some((parent, key)) => (json_at_mut(body, parent)?, key),
        None => (body, path),
    };
    parent.as_object_mut()?.remove(key)
}

/// The items of the list at a dotted path. Empty if there is none.
pub(super) fn items_at<'a>(body: &'a Json, path: &str) -> &'a [Json] {
    json_at(body, path).and_then(Json::as_array).map_or(&[], Vec::as_slice)
}

/// The items of the list at `path` that `one` has and `other` lacks.
pub(super) fn only_in(one: &Json, other: &Json, path: &str) -> Vec<Json> {
    let other = items_at(other, path);
    items_at(one, path).iter().filter(|item| !other.contains(item)).cloned().collect()
}
