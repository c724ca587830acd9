//! Instance types. Any well-formed name exists, and tells what it has.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::listing::Listing;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result};
use crate::document::Document;

const LISTING: Listing = Listing {
    ids: "InstanceTypes",
    list: "InstanceTypes",
    page_sizes: 5..=100,
    filters: &[
        ("bare-metal", "BareMetal"),
        ("burstable-performance-supported", "BurstablePerformanceSupported"),
        ("current-generation", "CurrentGeneration"),
        ("hypervisor", "Hypervisor"),
        ("instance-storage-supported", "InstanceStorageSupported"),
        ("instance-type", "InstanceType"),
        ("memory-info.size-in-mib", "MemoryInfo.SizeInMiB"),
        ("processor-info.supported-architecture", "ProcessorInfo.SupportedArchitectures"),
        ("vcpu-info.default-vcpus", "VCpuInfo.DefaultVCpus"),
    ],
};

/// A series, a generation, options and a size, as in `c7gd.2xlarge`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let size = r"nano|micro|small|medium|large|([0-9]{1,3})?xlarge|metal(?:-[0-9]{1,2}xl)?";
    Regex::new(&format!(r"^([a-z]+)([0-9]{{1,2}})([a-z0-9-]*)\.({size})$")).expect("it is constant")
});

/// What a listing shows when it is given no names.
const COMMON_FAMILIES: [&str; 7] = ["c5", "c7g", "m5", "m7g", "r5", "t3", "t4g"];
const COMMON_SIZES: [&str; 3] = ["large", "xlarge", "2xlarge"];

pub fn find(name: &str) -> Result<Value> {
    let parts = NAME.captures(name).ok_or_else(|| {
        let message = format!("The following supplied instance types do not exist: [{name}]");
        ApiError::new("InvalidInstanceType", message)
    })?;
    let (series, options, size) = (&parts[1], &parts[3], &parts[4]);
    let generation: u32 = parts[2].parse().unwrap_or_default();
    let multiple = parts.get(5).and_then(|it| it.as_str().parse().ok()).unwrap_or(1_u32);
    // In sixteenths of a `large`, which has two processors.
    let units = match size {
        "nano" => 1,
        "micro" => 2,
        "small" => 4,
        "medium" => 8,
        "large" => 16,
        _ if size.starts_with("metal") => 768,
        _ => 32 * multiple,
    };
    let mebibytes_per_unit = match series {
        "c" | "a" => 256,
        "r" | "i" | "x" | "z" => 1024,
        _ => 512,
    };
    let least_processors =
        if series == "t" && (generation > 2 || size == "medium") { 2 } else { 1 };
    let is_arm = options.starts_with('g') || series == "a";
    let is_nitro = generation >= if matches!(series, "c" | "m" | "r") { 5 } else { 3 } || is_arm;
    let has_disk = options.contains('d') || matches!(series, "d" | "i");
    let mut info = json!({
        "InstanceType": name, "CurrentGeneration": is_nitro, "BareMetal": size.starts_with("metal"),
        "Hypervisor": if is_nitro { "nitro" } else { "xen" },
        "BurstablePerformanceSupported": series == "t", "InstanceStorageSupported": has_disk,
        "SupportedUsageClasses": ["on-demand", "spot"], "SupportedRootDeviceTypes": ["ebs"],
        "SupportedVirtualizationTypes": ["hvm"],
        "ProcessorInfo": { "SupportedArchitectures": [if is_arm { "arm64" } else { "x86_64" }] },
        "VCpuInfo": { "DefaultVCpus": (units / 8).max(least_processors) },
        "MemoryInfo": { "SizeInMiB": units * mebibytes_per_unit },
        "EbsInfo": { "EbsOptimizedSupport": if is_nitro { "default" } else { "unsupported" } },
        "NetworkInfo": {
            "MaximumNetworkInterfaces": (units / 16 + 2).min(15), "Ipv6Supported": true,
            "Ipv4AddressesPerInterface": (units / 2 + 2).min(50),
        },
    });
    if has_disk {
        let disks = json!([{ "Count": 1, "SizeInGB": units * 5, "Type": "ssd" }]);
        info.set("InstanceStorageInfo", json!({ "TotalSizeInGB": units * 5, "Disks": disks }));
    }
    if matches!(series, "g" | "p") {
        info.set("GpuInfo.Gpus", json!([{ "Count": 1, "Manufacturer": "NVIDIA" }]));
    }
    Ok(info)
}

/// The names that a listing shows, smallest first.
pub fn common() -> impl Iterator<Item = String> {
    COMMON_SIZES.iter().flat_map(|size| COMMON_FAMILIES.map(|family| format!("{family}.{size}")))
}

pub fn describe(_: &mut Cloud, call: &Call) -> Result<Value> {
    let mut names: Vec<_> = call.input.texts(LISTING.ids).into_iter().map(String::from).collect();
    if names.is_empty() {
        let filters = call.input.items("Filters").iter().filter(|it| it["Name"] == "instance-type");
        let exact = filters.flat_map(|it| it.texts("Values")).filter(|name| NAME.is_match(name));
        names = common().chain(exact.map(String::from)).collect();
    }
    names.sort();
    names.dedup();
    let all = names.iter().map(|name| find(name)).collect::<Result<_>>()?;
    LISTING.page(call, all, |info| info.text("InstanceType").to_owned())
}
