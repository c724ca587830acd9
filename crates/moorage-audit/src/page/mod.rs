//! The report as one page. It reads without its script, which only filters and copies.

mod drawing;

use std::fmt::{self, Display, Formatter};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::{
    Command, Finding, Report,
    network::last_segment,
    report::{Holders, Summary},
    text::{counted, printable},
};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// With no more clusters than this, each one's graph is shown at once.
const MOST_OPEN: usize = 4;

/// Text for an element or a quoted attribute. All that came from a cloud goes through this.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = printable(self.0);
        let mut rest = &*text;
        while let Some(at) = rest.find(['&', '<', '>', '"', '\'']) {
            let entity = match rest.as_bytes()[at] {
                b'&' => "&amp;",
                b'<' => "&lt;",
                b'>' => "&gt;",
                b'"' => "&quot;",
                _ => "&#39;",
            };
            write!(f, "{}{entity}", &rest[..at])?;
            rest = &rest[at + 1..];
        }
        f.write_str(rest)
    }
}

pub(crate) fn render(report: &Report) -> String {
    fmt::from_fn(|f| page(f, report)).to_string()
}

fn page(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let (scope, time) = (Text(report.scope.as_str()), report.now.strftime("%F %H:%M UTC"));
    write!(
        f,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
         form-action 'none'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Audit of {scope}</title>\n<style>{STYLE}</style>\n\
         <header><p class=\"brand\">moorage audit · {time}</p><h1>{scope}</h1><p>{}</p><nav>",
        Text(&report.conclusion())
    )?;
    let mut by_rule: Vec<Vec<&Finding>> = Vec::new();
    for finding in &report.findings {
        match by_rule.iter_mut().find(|others| others[0].rule == finding.rule) {
            Some(others) => others.push(finding),
            None => by_rule.push(vec![finding]),
        }
    }
    for findings in &by_rule {
        let (rule, count) = (findings[0].rule, findings.len());
        write!(f, "<a href=\"#{0}\" class=\"{0}\"><b>{count}</b>{1}</a>", rule.name, rule.title)?;
    }
    f.write_str(
        "</nav></header>\n<main><input id=\"filter\" type=\"search\" hidden \
         aria-label=\"Filter\" placeholder=\"Filter by name, cluster or evidence\">\n",
    )?;
    section(f, "clusters", "Clusters, and what each owns", &report.clusters, |f, it| {
        cluster(f, it, report.clusters.len() <= MOST_OPEN)
    })?;
    for findings in &by_rule {
        let rule = findings[0].rule;
        section(f, rule.name, rule.title, findings, |f, it| finding(f, it, report.now))?;
    }
    let networks = Vec::from_iter(&report.networks);
    let title = "What would block each network's deletion";
    section(f, "networks", title, &networks, |f, (id, it)| network(f, id.as_str(), it))?;
    let title = "Not judged: a living cluster's controllers may have made it";
    section(f, "undecided", title, &report.undecided, |f, id| {
        writeln!(f, "<div class=\"row plain\"><code>{}</code></div>", Text(id.as_str()))
    })?;
    write!(f, "</main>\n<script>{SCRIPT}</script>\n</html>\n")
}

fn section<T>(
    f: &mut Formatter<'_>,
    id: &str,
    title: &str,
    rows: &[T],
    row: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let count = rows.len();
    writeln!(f, "<section id=\"{id}\" class=\"{id}\"><h2>{title} <span>{count}</span></h2><div>")?;
    rows.iter().try_for_each(|it| row(f, it))?;
    f.write_str("</div><button class=\"more\" hidden></button></section>\n")
}

fn cluster(f: &mut Formatter<'_>, it: &Summary, is_open: bool) -> fmt::Result {
    let Summary { name, tool, state, because, resources, leftovers, .. } = it;
    let count = match leftovers {
        0 => counted(*resources, "resource"),
        _ => counted(*leftovers, "leftover"),
    };
    write!(
        f,
        "<details class=\"row\"{}><summary><b>{}</b><span class=\"about\">{tool} · {count}</span>\
         <span class=\"tag {state}\">{state}</span></summary><p>It is {state}: {}.</p>",
        if is_open { " open" } else { "" },
        Text(name),
        Text(because),
    )?;
    drawing::draw(f, it)?;
    if let Some(sweep) = &it.sweep {
        f.write_str("<p>To remove all that can go and holds no data, likely leftovers too:</p>")?;
        command(f, sweep)?;
    }
    f.write_str("</details>\n")
}

fn finding(f: &mut Formatter<'_>, it: &Finding, now: Timestamp) -> fmt::Result {
    let name = last_segment(&it.id);
    let path = it.id.as_str().strip_suffix(name).unwrap_or_default();
    write!(f, "<details class=\"row\"><summary><code>{}<b>{}</b></code>", Text(path), Text(name))?;
    if let Some(cluster) = &it.cluster {
        write!(f, "<span class=\"about\">{}</span>", Text(cluster))?;
    }
    if let Some(verdict) = it.verdict {
        write!(f, "<span class=\"tag {verdict}\">{verdict}</span>")?;
    }
    let created =
        it.created.map_or("unknown".to_owned(), |at| at.strftime("%F %H:%M UTC").to_string());
    write!(
        f,
        "<span class=\"age\" title=\"Created: {created}\">{}</span></summary><ul>",
        it.age(now)
    )?;
    it.evidence.iter().try_for_each(|clause| write!(f, "<li>{}</li>", Text(clause)))?;
    write!(f, "</ul><p class=\"advice\">{}</p>", Text(&it.remedy.advice))?;
    it.remedy.command.iter().try_for_each(|it| command(f, it))?;
    f.write_str("</details>\n")
}

fn command(f: &mut Formatter<'_>, command: &Command) -> fmt::Result {
    write!(f, "<div class=\"command\"><pre>{}</pre></div>", Text(&command.to_string()))
}

fn network(f: &mut Formatter<'_>, id: &str, holders: &Holders) -> fmt::Result {
    let lists = [
        (&holders.leftovers, "left over"),
        (&holders.in_use, "made by living controllers"),
        (&holders.others, "of others"),
    ];
    let lists = lists.map(|it| Some(it).filter(|(ids, _)| !ids.is_empty()));
    let counts = lists.iter().flatten().map(|(ids, what)| format!("{} {what}", ids.len()));
    let counts = Some(Vec::from_iter(counts).join(" · ")).filter(|counts| !counts.is_empty());
    write!(
        f,
        "<details class=\"row\"><summary><code><b>{}</b></code><span class=\"about\">{}</span></summary>",
        Text(id),
        counts.as_deref().unwrap_or("nothing but its clusters"),
    )?;
    for (ids, what) in lists.into_iter().flatten() {
        write!(f, "<p class=\"advice\">{what}</p><ul class=\"ids\">")?;
        ids.iter().try_for_each(|id| write!(f, "<li>{}</li>", Text(id.as_str())))?;
        f.write_str("</ul>")?;
    }
    f.write_str("</details>\n")
}
