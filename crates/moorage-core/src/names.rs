//! Names that must fit a limit. They are cut as kOps cuts them, so that its users know them.

use data_encoding::BASE32HEX_NOPAD;

pub const HASH_LENGTH: usize = 6;

/// `name`, or if that is over `limit`, its start and a hash of the whole.
pub fn fit(name: &str, limit: usize) -> String {
    if name.len() <= limit { name.to_owned() } else { with_hash(name, name, limit) }
}

/// As much of `name` as leaves room for a hash of `unique`.
pub fn with_hash(name: &str, unique: &str, limit: usize) -> String {
    let start = &name[..name.floor_char_boundary(limit - HASH_LENGTH - 1)];
    format!("{start}-{}", hash(unique))
}

/// Six lower-case characters of the 32-bit FNV-1a hash.
pub fn hash(text: &str) -> String {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = text.bytes().fold(0x811c_9dc5, step);
    BASE32HEX_NOPAD.encode(&hash.to_be_bytes())[..HASH_LENGTH].to_ascii_lowercase()
}

/// For where a name may hold no dot. Two clusters' names can come out the same.
pub fn dashed(name: &str) -> String {
    name.replace('.', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_cut_and_hashed_as_kops_does() {
        let role = "aws-load-balancer-controller.kube-system.sa.";
        assert_eq!(fit(&format!("{role}web.example.com"), 64), format!("{role}web.example.com"));
        assert_eq!(with_hash("api-minimal-example-com", "api-minimal-example-com", 32).len(), 30);
        assert_eq!(hash("api-minimal-example-com"), "gecgf7");

        let [one, other] =
            ["a", "b"].map(|end| fit(&format!("{role}{}.{end}", "x".repeat(30)), 64));
        assert_eq!((one.len(), &one[..57]), (64, &other[..57]));
        assert_ne!(one, other);
    }
}
