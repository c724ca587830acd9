//! Templates: quoted strings, heredocs and template files.
//!
//! Whitespace rules look across directives, so a template is first laid out flat, then trimmed,
//! and then nested again.

use std::ops::Range;

use hcl_edit::parser;
use hcl_edit::template::{Directive, Element, StringTemplate, Strip};

use super::prescan::Grammar;
use super::{Expr, ExprKind, Lowering, Part};
use crate::Diagnostic;

enum Token {
    /// Outside quotes, at most one line: `~` strips no further than that.
    Text(String),
    Marker(Marker, Strip),
}

enum Marker {
    Insert(Expr),
    If(Expr),
    Else,
    For(Expr),
    End,
}

impl Lowering<'_> {
    pub(super) fn quoted_template(&mut self, template: &StringTemplate) -> ExprKind {
        let mut tokens = Vec::new();
        self.flatten(template.iter(), true, &mut tokens);
        assemble(tokens, false)
    }

    pub(super) fn heredoc(&mut self, range: Range<usize>) -> Expr {
        let text = &self.source.text[range.clone()];
        let after = |line_break: Option<usize>| range.start + line_break.map_or(0, |at| at + 1);
        self.bare_template(after(text.find('\n'))..after(text.rfind('\n')), text.starts_with("<<-"))
    }

    pub(super) fn bare_template(&mut self, range: Range<usize>, flush: bool) -> Expr {
        let parsed =
            super::parse(self.source, range.clone(), Grammar::Template, parser::parse_template);
        let kind = parsed.map(|template| {
            let outer = std::mem::replace(&mut self.offset, range.start);
            let mut tokens = Vec::new();
            self.flatten(template.iter(), false, &mut tokens);
            self.offset = outer;
            assemble(tokens, flush)
        });
        Expr { kind: self.or_unknown(kind), span: self.source.span(range) }
    }

    fn flatten<'e>(
        &mut self,
        elements: impl Iterator<Item = &'e Element>,
        quoted: bool,
        out: &mut Vec<Token>,
    ) {
        for element in elements {
            match element {
                Element::Literal(text) if quoted => {
                    out.push(Token::Text(self.unescaped(self.range(text))))
                }
                Element::Literal(text) => {
                    out.extend(text.split_inclusive('\n').map(|line| Token::Text(line.into())));
                }
                Element::Interpolation(insert) => {
                    out.push(Token::Marker(
                        Marker::Insert(self.expression(&insert.expr)),
                        insert.strip,
                    ));
                }
                Element::Directive(directive) => self.flatten_directive(directive, quoted, out),
            }
        }
    }

    fn flatten_directive(&mut self, directive: &Directive, quoted: bool, out: &mut Vec<Token>) {
        match directive {
            Directive::If(directive) => {
                let start = &directive.if_expr;
                out.push(Token::Marker(Marker::If(self.expression(&start.cond_expr)), start.strip));
                self.flatten(start.template.iter(), quoted, out);
                if let Some(otherwise) = &directive.else_expr {
                    out.push(Token::Marker(Marker::Else, otherwise.strip));
                    self.flatten(otherwise.template.iter(), quoted, out);
                }
                out.push(Token::Marker(Marker::End, directive.endif_expr.strip));
            }
            Directive::For(directive) => {
                let start = &directive.for_expr;
                out.push(Token::Marker(
                    Marker::For(self.expression(&start.collection_expr)),
                    start.strip,
                ));
                self.bind(start.key_var.as_ref().map_or("", |name| name.as_str()), None);
                self.bind(start.value_var.as_str(), None);
                self.flatten(start.template.iter(), quoted, out);
                self.unbind(2);
                out.push(Token::Marker(Marker::End, directive.endfor_expr.strip));
            }
        }
    }

    /// The parser leaves backslashes alone inside a directive, so such text is parsed again as a
    /// string by itself.
    fn unescaped(&mut self, range: Range<usize>) -> String {
        let (written, span) = (&self.source.text[range.clone()], &self.source.span(range));
        if !written.contains(['\\', '$', '%']) {
            return written.into();
        }
        let parsed = parser::parse_expr(&format!("\"{written}\""));
        let text = parsed.ok().and_then(|parsed| parsed.as_str().map(str::to_owned));
        let text =
            text.ok_or_else(|| Diagnostic::error("syntax error: invalid escape sequence").at(span));
        self.report.accept(text).unwrap_or_default()
    }
}

fn assemble(mut tokens: Vec<Token>, flush: bool) -> ExprKind {
    strip_whitespace(&mut tokens);
    if flush {
        remove_indent(&mut tokens);
    }
    let is_lone = tokens.len() == 1;
    let (mut parts, _) = nest(&mut tokens.into_iter());
    match parts.pop() {
        // A lone interpolation keeps its value's type.
        Some(Part::Insert(only)) if is_lone => only.kind,
        last => {
            parts.extend(last);
            ExprKind::Template(parts)
        }
    }
}

fn strip_whitespace(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        match &mut tokens[index - 1..=index] {
            [Token::Text(text), Token::Marker(_, Strip::Start | Strip::Both)] => {
                text.truncate(text.trim_end().len());
            }
            [Token::Marker(_, Strip::End | Strip::Both), Token::Text(text)] => {
                *text = text.trim_start().into();
            }
            _ => {}
        }
    }
}

/// Removes the indent that all lines of a `<<-` heredoc share. Blank lines stay as they are.
fn remove_indent(tokens: &mut [Token]) {
    let mut shared = usize::MAX;
    let mut lines = Vec::new();
    let mut at_line_start = true;
    for token in tokens {
        let starts_line = std::mem::take(&mut at_line_start);
        match token {
            Token::Text(text) => {
                at_line_start = text.ends_with('\n');
                if starts_line && !(at_line_start && text.trim().is_empty()) {
                    shared = shared.min(text.chars().take_while(|c| c.is_whitespace()).count());
                    lines.push(text);
                }
            }
            Token::Marker(..) if starts_line => return,
            Token::Marker(..) => {}
        }
    }
    for line in lines {
        *line = line.chars().skip(shared).collect();
    }
}

/// The parts up to the next `else` or end marker, and whether it was an `else`.
fn nest(tokens: &mut impl Iterator<Item = Token>) -> (Vec<Part>, bool) {
    let mut parts = Vec::new();
    while let Some(token) = tokens.next() {
        match (token, parts.last_mut()) {
            (Token::Text(more), Some(Part::Text(text))) => text.push_str(&more),
            (Token::Text(text), _) => parts.push(Part::Text(text)),
            (Token::Marker(Marker::Insert(value), _), _) => parts.push(Part::Insert(value)),
            (Token::Marker(Marker::If(condition), _), _) => {
                let (then, has_else) = nest(tokens);
                let otherwise = if has_else { nest(tokens).0 } else { Vec::new() };
                parts.push(Part::If { condition, then, otherwise });
            }
            (Token::Marker(Marker::For(collection), _), _) => {
                parts.push(Part::For { collection, body: nest(tokens).0 });
            }
            (Token::Marker(Marker::Else, _), _) => return (parts, true),
            (Token::Marker(Marker::End, _), _) => break,
        }
    }
    (parts, false)
}
