//! Holds every dependency's licence against a list of those that a release may contain.

use anyhow::{Context, Result, bail, ensure};
use spdx::{Expression, LicenseReq, Licensee, ParseMode};

use crate::dist::TARGETS;
use crate::packages::{Package, Packages};

/// None asks for more than that its notice goes along. Of a choice, the earliest here is taken.
const ALLOWED: &[&str] = &[
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "MIT",
    "ISC",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "Zlib",
    "Unicode-3.0",
    "CDLA-Permissive-2.0",
];

pub fn run() -> Result<()> {
    let packages = Packages::read(&TARGETS)?;
    check(packages.all())?;
    println!("Each of the {} packages has an allowed licence.", packages.all().len());
    Ok(())
}

fn check(packages: &[Package]) -> Result<()> {
    let faults = packages.iter().filter_map(|package| taken_under(package).err());
    let faults: Vec<_> = faults.map(|fault| format!("{fault:#}")).collect();
    ensure!(
        faults.is_empty(),
        "{}\n`cargo tree --workspace --invert NAME` shows what needs a package. Do without it, or \
         read its licence and add that to ALLOWED in {}",
        faults.join("\n"),
        file!()
    );
    Ok(())
}

/// The allowed licences that, together, meet the package's terms.
pub fn taken_under(package: &Package) -> Result<Vec<LicenseReq>> {
    let Package { name, version, .. } = package;
    let terms = package.license.as_ref();
    let terms = terms.with_context(|| format!("{name} {version} names no licence"))?;
    // Older packages write `MIT/Apache-2.0` for a choice.
    let mode = ParseMode { allow_slash_as_or_operator: true, ..ParseMode::STRICT };
    let Ok(expression) = Expression::parse_mode(terms, mode) else {
        bail!("{name} {version} has the licence `{terms}`, which is no SPDX expression");
    };
    let allowed = ALLOWED.iter().map(|it| Licensee::parse(it).expect("each is an SPDX name"));
    let taken = expression.minimized_requirements(&allowed.collect::<Vec<_>>()).ok();
    taken.with_context(|| {
        format!("{name} {version} has the licence `{terms}`, which is not allowed")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(name: &str, licence: Option<&str>) -> Package {
        let license = licence.map(String::from);
        Package { name: name.into(), version: "1.0.0".into(), license, ..Package::default() }
    }

    #[test]
    fn one_allowed_licence_of_a_choice_is_enough() {
        for terms in ["MIT", "GPL-3.0-only OR MIT", "Unlicense/MIT", "(MIT OR MPL-2.0) AND ISC"] {
            check(&[package("fine", Some(terms))]).unwrap();
        }
    }

    #[test]
    fn each_package_that_is_not_allowed_is_named() {
        let packages = [
            package("copyleft", Some("AGPL-3.0-only")),
            package("fine", Some("MIT")),
            package("both", Some("MIT AND MPL-2.0")),
            package("excepted", Some("MIT WITH Classpath-exception-2.0")),
            package("prose", Some("free for all")),
            package("silent", None),
        ];
        let error = check(&packages).unwrap_err().to_string();
        let named: Vec<_> =
            error.lines().filter_map(|it| Some(it.split_once(" 1.0.0")?.0)).collect();
        assert_eq!(named, ["copyleft", "both", "excepted", "prose", "silent"], "{error}");
    }
}
