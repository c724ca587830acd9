//! Values at which readers go wrong.

use crate::Case;

/// As JSON, HCL and YAML all write them.
const NUMBERS: &str = "0 1 -1 2 3 7 8 31 32 33 63 64 127 128 129 255 256 1024 65535 65536 0.5 -0.5 \
    1.0 2147483647 2147483648 -2147483649 4294967296 9007199254740993 9223372036854775807 \
    -9223372036854775808 9223372036854775808 18446744073709551615 18446744073709551616 1e30 1e308 \
    1e-320";

/// Text that looks like something else, or like a part of it.
const WORDS: &str = r#"a A - _ . .. / // : :: , * % %s %2F $ ${ $${a} %{ \ " ' # & < [ ] { } = @ ~
    null true no Y on 0 -0 007 0x1f 0o7 0b1 0-3 1_000 1e3 1.10 +1 .5 .inf NaN 12:30 << --- ! | >
    2030-01-02 2030-01-02T03:04:05Z 1s 0s -1h 90m 9999999999h 100% 0% -5% 200m 1Gi 99999999999Ei
    10.0.0.0/8 10.30.0.0/28 10.0.0.1/32 0.0.0.0/0 10.0.0.0/33 255.255.255.255/32 ::/0 fd00::/64
    /64#ff 1.35 1.35.7 v1.99.0-rc.1 a.b.c a/b a=b a=b:NoSchedule a@b.example projects/ projects/p
    projects/p/global/networks/ projects//zones//x arn: arn:aws:iam::1:role/ arn:aws:ec2:::
    s3:// gs://b/ https:// https://a.example/b?c#d sg- vpc-0 eu-west-1a europe-west4-a é ß İ 巩辑 👩‍🔬"#;

const UNSEEN: [&str; 12] = [
    "", " ", "\n", " a ", "a\n", "a\r\nb", "\t", "\0", "\u{feff}", "\u{85}", "e\u{301}", "a: b #c",
];

pub fn number(case: &mut Case) -> &'static str {
    word(case, NUMBERS)
}

pub fn text(case: &mut Case) -> String {
    match case.below(12) {
        0 => (*case.pick(&UNSEEN)).into(),
        1 => number(case).into(),
        // Names get cut at a count of bytes, which must not fall inside a character.
        2 => {
            "a".repeat(case.below(4)) + &case.pick(&["é", "巩", "a", "a-"]).repeat(case.below(140))
        }
        3 => text(case) + &text(case),
        _ => word(case, WORDS).into(),
    }
}

pub fn word(case: &mut Case, words: &'static str) -> &'static str {
    case.pick::<&str>(&Vec::from_iter(words.split_ascii_whitespace()))
}

/// Something near `original`, which so passes the first checks that the original does.
pub fn near(case: &mut Case, original: &str) -> String {
    let mut pieces =
        Vec::from_iter(original.split_inclusive(['/', ':', '-', '.']).map(String::from));
    if pieces.is_empty() || case.one_in(3) {
        return text(case);
    }
    let at = case.below(pieces.len());
    match case.below(5) {
        0 => pieces.truncate(at),
        1 => _ = pieces.remove(at),
        2 => pieces.insert(at, text(case)),
        3 => pieces.push(text(case)),
        _ => {
            let joint = pieces[at].trim_start_matches(char::is_alphanumeric).to_owned();
            pieces[at] = if case.one_in(2) { number(case).into() } else { text(case) } + &joint;
        }
    }
    pieces.concat()
}
