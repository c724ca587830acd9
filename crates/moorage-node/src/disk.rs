//! Mounting a disk, after formatting it only if it has never held anything.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom},
    os::unix::fs::FileExt,
};

use moorage_blueprint::Mount;
use moorage_core::Problem;

use crate::{
    Result,
    failure::Cannot,
    log,
    system::{PUBLIC, System, THIS_BOOT, sha256},
};

const BLOCK: usize = 4096;
const MEBIBYTE: u64 = 1 << 20;

/// How a disk reads that was never written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unwritten {
    Zeros,
    /// An encrypted EBS volume may decrypt its empty blocks into noise.
    ZerosOrNoise,
}

pub(crate) fn is_mounted(system: &System, path: &str) -> Result<bool> {
    // The kernel lists the place that links lead to.
    let Ok(place) = system.path(path).canonicalize() else { return Ok(false) };
    let unescape = |field: &str| field.replace("\\040", " ").replace("\\134", "\\");
    let table = system.text("/proc/self/mountinfo")?;
    let mut places = table.lines().filter_map(|line| line.split(' ').nth(4));
    Ok(places.any(|listed| system.path(&unescape(listed)) == place))
}

pub(crate) fn mount(system: &System, mount: &Mount, unwritten: Unwritten) -> Result<()> {
    let Mount { device, path, filesystem, format_options, mount_options } = mount;
    // A format that was killed leaves data and no signature. The note goes before the first mount,
    // and at a reboot, which may give the device's name to another disk.
    let note = format!("{THIS_BOOT}/formatting/{}", sha256(device));
    let found = probe(system, device)?;
    if found.is_none() {
        if !system.has(&note) {
            check_blank(system, device, unwritten)?;
        }
        log(format_args!("formatting {device}, which is blank, as {filesystem}"));
        system.write(&note, PUBLIC, "")?;
        let arguments: Vec<_> = format_options.iter().chain([device]).map(String::as_str).collect();
        system.run(&format!("mkfs.{filesystem}"), &arguments)?;
    }
    system.remove(&note)?;
    system.make_folder(path)?;
    let options =
        if mount_options.is_empty() { "defaults".into() } else { mount_options.join(",") };
    let filesystem = found.as_ref().unwrap_or(filesystem);
    log(format_args!("mounting {device} at {path}"));
    system.run("mount", &["-t", filesystem, "-o", &options, "--", device, path]).map(drop)
}

/// The file system on a device. `None` if it bears no signature of any kind.
fn probe(system: &System, device: &str) -> Result<Option<String>> {
    const NOTHING_FOUND: i32 = 2;
    let output = system.attempt("blkid", &["--probe", "--output", "export", "--", device])?;
    let (report, complaint) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let tag = |name| report.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    match (output.status.code(), tag("USAGE"), tag("TYPE")) {
        // blkid ends the same way when it cannot open the device, but then says so.
        (Some(NOTHING_FOUND), ..) if complaint.trim().is_empty() => Ok(None),
        (Some(0), Some("filesystem"), Some(filesystem)) => Ok(Some(filesystem.to_owned())),
        // A partition always has an entry in its disk's table.
        (Some(0), _, None) if tag("PTTYPE").is_none() && tag("PART_ENTRY_SCHEME").is_some() => {
            Ok(None)
        }
        (Some(0), _, kind) => {
            let kind = kind.unwrap_or("a partition table");
            Err(left_alone(format!("{device} holds {kind}, which is not a file system")))
        }
        _ => Err(Problem::new(format!(
            "cannot tell what {device} holds: blkid ended with {}: {}",
            output.status,
            complaint.trim()
        ))),
    }
}

fn check_blank(system: &System, device: &str, unwritten: Unwritten) -> Result<()> {
    let is_blank = File::open(system.path(device)).and_then(|file| is_blank(&file, unwritten));
    if is_blank.cannot(format_args!("read {device}"))? {
        return Ok(());
    }
    Err(left_alone(format!("{device} has no file system that can be told, and is not blank")))
}

fn left_alone(message: String) -> Problem {
    Problem::new(message).hint(
        "it is left as it is: repair it, or replace it with a new disk if its data is not needed",
    )
}

/// Reading all of a disk would take minutes. This reads both ends, where formats keep their
/// headers, each power of two, where they keep spare ones, and 256 places in between.
fn is_blank(mut file: &File, unwritten: Unwritten) -> io::Result<bool> {
    let size = file.seek(SeekFrom::End(0))?;
    if size < MEBIBYTE {
        return Err(io::Error::other(format!("it has only {size} bytes")));
    }
    let blocks = size / BLOCK as u64;
    let edge = MEBIBYTE / BLOCK as u64;
    let sample = (0..(4 * edge).min(blocks))
        .chain(blocks - edge..blocks)
        .chain((0..=(blocks - 1).ilog2()).map(|power| 1 << power))
        .chain((0..256).map(|step| blocks * step / 256));

    let (mut all_zeros, mut all_noise) = (true, unwritten == Unwritten::ZerosOrNoise);
    let mut block = [0; BLOCK];
    for index in sample {
        file.read_exact_at(&mut block, index * BLOCK as u64)?;
        all_zeros &= block == [0; BLOCK];
        all_noise = all_noise && is_noise(&block);
        if !all_zeros && !all_noise {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Pearson's test for evenly spread bytes. Noise scores 255 on average, and over 512 less than
/// once in 10^15 blocks. Anything with structure scores thousands.
fn is_noise(block: &[u8; BLOCK]) -> bool {
    const EXPECTED: usize = BLOCK / 256;
    let mut counts = [0_usize; 256];
    for &byte in block {
        counts[usize::from(byte)] += 1;
    }
    counts.iter().map(|count| count.abs_diff(EXPECTED).pow(2)).sum::<usize>() / EXPECTED <= 512
}
