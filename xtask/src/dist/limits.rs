//! How large the program may be, and how new a C library it may need.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};

const SIZE_LIMIT: usize = 40_000_000;

/// The version 2.N of glibc.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc(u16);

/// Returns a line that gives both figures.
pub fn check(program: &[u8], newest: Option<Glibc>) -> Result<String> {
    let size = format!("The program has {:.1} MB", program.len() as f64 / 1e6);
    ensure!(program.len() < SIZE_LIMIT, "{size}, and must have under {}", SIZE_LIMIT / 1_000_000);
    let Some(needed) = Glibc::needed_by(program) else { return Ok(format!("{size}.")) };
    if let Some(newest) = newest {
        ensure!(
            needed <= newest,
            "The program needs glibc {needed}, so a machine with {newest} could not boot from it. \
             Build it on an older system"
        );
    }
    Ok(format!("{size}, and needs glibc {needed}."))
}

impl Glibc {
    /// The linker names each version of a symbol that it used, as a string of its own.
    fn needed_by(program: &[u8]) -> Option<Self> {
        let versions = program.split(|byte| *byte == 0).filter_map(|it| it.strip_prefix(b"GLIBC_"));
        versions.filter_map(|version| str::from_utf8(version).ok()?.parse().ok()).max()
    }
}

impl FromStr for Glibc {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let minor = text.strip_prefix("2.").and_then(|rest| rest.split('.').next()?.parse().ok());
        minor.map(Self).ok_or("write it as 2.35")
    }
}

impl fmt::Display for Glibc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2.{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_of_40_mb_is_refused() {
        let error = check(&vec![0; 40_000_000], None).unwrap_err();
        assert_eq!(error.to_string(), "The program has 40.0 MB, and must have under 40");
    }

    #[test]
    fn the_newest_glibc_that_a_program_names_counts() {
        let program = b"\0GLIBC_2.9\0GLIBC_2.34\0GLIBC_2.2.5\0GLIBC_PRIVATE\0";
        let limit = |version: &str| Some(version.parse().unwrap());
        assert!(check(program, limit("2.34")).unwrap().contains("needs glibc 2.34"));
        assert!(
            check(program, limit("2.31")).unwrap_err().to_string().contains("needs glibc 2.34")
        );
        assert_eq!(check(b"static", limit("2.31")).unwrap(), "The program has 0.0 MB.");
    }
}
