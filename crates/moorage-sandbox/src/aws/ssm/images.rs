//! The public parameters by which Canonical, Debian and Amazon name their latest images.

const BUILD: &str = "20260101";

/// The version, the code name, and the type of the root volume.
const UBUNTU: [(&str, &str, &str); 4] = [
    ("20.04", "focal", "ebs-gp2"),
    ("22.04", "jammy", "ebs-gp2"),
    ("24.04", "noble", "ebs-gp3"),
    ("26.04", "resolute", "ebs-gp3"),
];
const DEBIAN: [(&str, &str); 3] = [("11", "bullseye"), ("12", "bookworm"), ("13", "trixie")];

pub struct Image {
    pub owner: &'static str,
    pub name: String,
}

pub fn named_by(parameter: &str) -> Option<Image> {
    match parameter.strip_prefix("/aws/service/")?.split('/').collect::<Vec<_>>()[..] {
        ["canonical", "ubuntu", ref path @ ..] => ubuntu(path),
        ["debian", "release", release, "latest", arch @ ("amd64" | "arm64")] => {
            let (version, _) = DEBIAN.iter().find(|it| [it.0, it.1].contains(&release))?;
            Some(Image {
                owner: "136693071363",
                name: format!("debian-{version}-{arch}-{BUILD}-1"),
            })
        }
        ["ami-amazon-linux-latest", alias] => amazon_linux(alias),
        _ => None,
    }
}

fn ubuntu(path: &[&str]) -> Option<Image> {
    let [product, release, "stable", build, arch @ ("amd64" | "arm64"), "hvm", volume, "ami-id"] =
        *path
    else {
        return None;
    };
    let (family, flavour) = match product {
        "server" => ("ubuntu", "server"),
        "server-minimal" => ("ubuntu-minimal", "minimal"),
        _ => return None,
    };
    let (version, code_name, _) =
        UBUNTU.iter().find(|it| [it.0, it.1].contains(&release) && it.2 == volume)?;
    let storage = if volume == "ebs-gp3" { "hvm-ssd-gp3" } else { "hvm-ssd" };
    let build = if build == "current" { BUILD } else { build };
    let name =
        format!("{family}/images/{storage}/ubuntu-{code_name}-{version}-{arch}-{flavour}-{build}");
    build.starts_with("20").then_some(Image { owner: "099720109477", name })
}

/// From an alias such as `al2023-ami-kernel-default-x86_64`.
fn amazon_linux(alias: &str) -> Option<Image> {
    let (family, rest) = alias.split_once("-kernel-")?;
    let (kernel, arch) = rest.split_once('-')?;
    let kernel = if kernel == "default" { "6.1" } else { kernel };
    let exists = matches!(family, "al2023-ami" | "al2023-ami-minimal")
        && matches!(kernel, "6.1" | "6.12")
        && matches!(arch, "x86_64" | "arm64");
    let name = format!("{family}-2023.10.{BUILD}.0-kernel-{kernel}-{arch}");
    exists.then_some(Image { owner: "137112412989", name })
}
