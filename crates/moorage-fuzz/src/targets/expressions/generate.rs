//! Expressions whose parts mostly have the types that are asked of them.

use std::sync::LazyLock;

use serde_json::Value as Json;

use crate::{
    Case,
    case::SECRET,
    mutate::{edges, json},
};

/// Stands where a space or a comment may go.
pub const GAP: char = '\u{e000}';

pub struct Signature {
    pub name: &'static str,
    gives: &'static str,
    takes: Vec<&'static str>,
}

pub static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let signature = |line: &'static str| {
        let mut words = line.split(' ');
        Some(Signature { gives: words.next()?, name: words.next()?, takes: words.collect() })
    };
    include_str!("signatures.txt").lines().skip(1).filter_map(signature).collect()
});

/// The sorts of text that have a grammar of their own, and pieces of each.
const GRAMMARS: [(&str, &str); 15] = [
    ("base64", "YQ== w6k= //8= YQBiAA== H4sIAAAAAAAAA0sEAEO+t+gBAAAA H4sI ="),
    ("cidr", "10.0.0.0/8 10.1.2.3/32 0.0.0.0/0 255.255.255.252/30 ::/0 fd00::/56 ::1/128"),
    ("csv", "a,b\n1,2 a\n \"a\"\"\",é\r\n, \n\n , \""),
    ("duration", "1h -1.5m 0 1ns 1µs 2562047h 99999999999s .5s +1h30m"),
    ("encoding", "UTF-8 UTF-16LE UTF-16BE UTF-16 ISO-8859-1 US-ASCII"),
    ("format", "%s %v %#v %d %q %t %5.2f %-05d %+.0e %g %.3G %x %#o %[1]v %[2]s %.1s %% é"),
    ("glob", "* ** **/*.txt {a,note}.* [a-z]* ? [ { ../* \\"),
    ("key", "a b c é"),
    ("layout", "YYYY YY MMMM MMM M DD EEEE hh H AA mm ss ZZZZZ Z 'é' '' ' -"),
    ("namespace", "dns url oid x500 6ba7b810-9dad-11d1-80b4-00c04fd430c8"),
    ("path", "note.txt itself.tftpl . .. / ~ ~/a a/../note.txt é/"),
    (
        "pattern",
        r"a . .* (a)|(b) (?P<a>.) [^a] []a] [[:alpha:]] \d \b \Qa \pL \x{e9} a{2} { ^ /./ /(é?)/",
    ),
    ("replacement", "$1 ${1} $a $$ $ é"),
    ("template", "${a} %{if\ttrue}a%{endif} %{for\tx\tin[1]}${x}%{endfor} $${ ${~a~} ${ é"),
    ("time", "2030-01-02T03:04:05Z 0000-01-01T00:00:00+23:59 9999-12-31T23:59:59.9-00:01"),
];

const YAML: &str =
    "a:\t1 -\tb &a\t[1] *a {<<:\t*a} !!int !!str \n \n\t |\n >-\n --- ? [ ~ 0x1f 2030-01-02";

/// `sort` is one of the words of `signatures.txt`.
pub fn expression(case: &mut Case, sort: &str, depth: usize) -> String {
    if sort == "any" || case.one_in(25) {
        let sort = edges::word(case, "text number bool list texts numbers map");
        return if case.one_in(15) { "null".into() } else { expression(case, sort, depth) };
    }
    let Some(depth) = depth.checked_sub(1) else { return literal(case, sort, 0) };
    let part = |case: &mut Case, sort| expression(case, sort, depth);
    match case.below(10) {
        0..=2 => literal(case, sort, depth),
        3 => {
            let [test, yes, no] = ["bool", sort, sort].map(|sort| part(case, sort));
            format!("({test}{GAP}?{GAP}{yes}{GAP}:{GAP}{no})")
        }
        4 => {
            let (open, close) = *case.pick(&[
                ("[", "][0]"),
                ("{a = ", "}.a"),
                ("[{a = ", "}][*].a[0]"),
                ("try(", ", null)"),
                ("sensitive(", ")"),
                ("\"${", "}\""),
            ]);
            format!("{open}{GAP}{}{GAP}{close}", part(case, sort))
        }
        5 | 6 => operation(case, sort, depth),
        _ => {
            match &Vec::from_iter(SIGNATURES.iter().filter(|it| [sort, "any"].contains(&it.gives)))
                [..]
            {
                [] => literal(case, sort, depth),
                fitting => {
                    let signature = *case.pick(fitting);
                    call(case, signature, depth)
                }
            }
        }
    }
}

pub fn call(case: &mut Case, signature: &Signature, depth: usize) -> String {
    let mut arguments = Vec::new();
    for sort in &signature.takes {
        let count = match sort.chars().last() {
            Some('?') => case.below(2),
            Some('*') => case.below(3),
            _ => 1,
        };
        let sort = sort.trim_end_matches(['?', '*']);
        arguments.extend((0..count).map(|_| expression(case, sort, depth)));
    }
    let may_spread = !arguments.is_empty() && !["can", "try"].contains(&signature.name);
    let spread = if may_spread && case.one_in(50) { "..." } else { "" };
    format!("{}({GAP}{}{spread}{GAP})", signature.name, arguments.join(&format!(",{GAP}")))
}

fn operation(case: &mut Case, sort: &str, depth: usize) -> String {
    let (operators, operands) = match (sort, case.below(3)) {
        ("number", _) => ("+ - * / % *-", "number"),
        ("bool", 0) => ("&& || &&!", "bool"),
        ("bool", 1) => ("< <= > >=", "number"),
        ("bool", _) => ("== !=", "any"),
        _ => return comprehension(case, sort, depth),
    };
    let [left, right] = [(); 2].map(|()| expression(case, operands, depth));
    format!("({left}{GAP}{}{GAP}{right})", edges::word(case, operators))
}

fn comprehension(case: &mut Case, sort: &str, depth: usize) -> String {
    let source = edges::word(case, "list map texts");
    let [source, test, item] = [source, "bool", "text"].map(|sort| expression(case, sort, depth));
    let each = (*case.pick(&["k", "v", "[k, v]", &item])).to_owned();
    match (sort, case.below(3)) {
        ("map", 0) => format!("{{for k, v in {source} :{GAP}v => {each}...}}"),
        ("map", _) => format!("{{for k, v in {source} :{GAP}k => {each} if {test}}}"),
        ("text", 0) => format!("\"%{{for k, v in {source}~}} ${{{each}}}%{{endfor}}\""),
        ("text", 1) => format!("\"é %{{~if {test}}}${{{item}}}%{{else}}$${{%{{endif}}\""),
        ("text", _) => format!("(<<-E{depth}\n    é\n\n  ${{{item}~}} \\n\n  E{depth}\n)"),
        (_, 0) => format!("{source}[*]"),
        _ => format!("[{GAP}for k, v in {source} :{GAP}{each} if {test}]"),
    }
}

fn literal(case: &mut Case, sort: &str, depth: usize) -> String {
    let items = |case: &mut Case, sort| {
        let items = case.some(3, |case| expression(case, sort, depth)).join(&format!(",{GAP}"));
        format!("[{GAP}{items}]")
    };
    match sort {
        "text" | "number" | "bool" | "list" | "texts" | "map" if case.one_in(4) => {
            format!("var.{sort}")
        }
        "text" if case.one_in(10) => format!("sensitive(\"{SECRET}\")"),
        "number" if case.one_in(2) => case.below(4).to_string(),
        "number" => format!("({})", edges::number(case)),
        "bool" => case.one_in(2).to_string(),
        "bools" => items(case, "bool"),
        "numbers" => items(case, "number"),
        "texts" => items(case, "text"),
        "list" => {
            let sort = edges::word(case, "any text number list map");
            items(case, sort)
        }
        "map" => {
            let sort = edges::word(case, "any text texts");
            let entry = |case: &mut Case| {
                let key = edges::word(case, "key key text");
                format!("({}) = {}", expression(case, key, 0), expression(case, sort, depth))
            };
            format!("{{{GAP}{}}}", case.some(3, entry).join(", "))
        }
        _ => quoted(&text(case, sort)),
    }
}

fn text(case: &mut Case, sort: &str) -> String {
    let piece = |case: &mut Case, pieces: &'static str| {
        case.pick(&Vec::from_iter(pieces.split(' '))).replace('\t', " ")
    };
    let whole = match (sort, GRAMMARS.iter().find(|(name, _)| *name == sort)) {
        ("json", _) => json::edge(case).to_string(),
        ("yaml", _) => case.some(5, |case| piece(case, YAML)).join(" "),
        (_, None) => return edges::text(case),
        (_, Some((_, pieces))) if case.one_in(4) => {
            case.some(4, |case| piece(case, pieces)).concat()
        }
        (_, Some((_, pieces))) => piece(case, pieces),
    };
    if case.one_in(6) { edges::near(case, &whole) } else { whole }
}

/// As a string of the language, with no template in it.
pub fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace('$', "\\u0024").replace('%', "\\u0025")
}
