//! Renders templates.

use super::loops::Taint;
use super::{Evaluated, Scope};
use crate::syntax::Part;
use crate::value::Type;
use crate::{Span, Value, limits};

impl Scope<'_> {
    pub(super) fn template(&mut self, parts: &[Part], span: &Span) -> Evaluated {
        let mut text = String::new();
        let mut taint = Taint::default();
        self.render(parts, &mut text, &mut taint, span)?;
        let result =
            if taint.unknown { Value::unknown_of(Type::String) } else { Value::string(text) };
        Ok(result.marked(taint.sensitive))
    }

    fn render(
        &mut self,
        parts: &[Part],
        out: &mut String,
        taint: &mut Taint,
        span: &Span,
    ) -> Evaluated<()> {
        for part in parts {
            match part {
                Part::Text(text) => self.append(text, out, span)?,
                Part::Insert(expression) => {
                    let value =
                        self.primitive(expression, &Type::String, "the interpolated value")?;
                    taint.absorb(&value);
                    self.append(value.as_str().unwrap_or_default(), out, span)?;
                }
                Part::If { condition, then, otherwise } => {
                    let condition = self.primitive(condition, &Type::Bool, "the condition")?;
                    taint.absorb(&condition);
                    if let Some(holds) = condition.as_bool() {
                        self.render(if holds { then } else { otherwise }, out, taint, span)?;
                    }
                }
                Part::For { collection, body } => {
                    self.repeat(collection, taint, |scope, taint| {
                        scope.render(body, out, taint, span)
                    })?;
                }
            }
        }
        Ok(())
    }

    fn append(&self, text: &str, out: &mut String, span: &Span) -> Evaluated<()> {
        limits::check_size(out.len() + text.len())
            .and_then(|()| self.budget.write(text.len()))
            .map_err(|exceeded| exceeded.at(span))?;
        out.push_str(text);
        Ok(())
    }
}
