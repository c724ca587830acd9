use std::{fs::File, os::unix::fs::FileExt};

use moorage_blueprint::Mount;
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::Fake;
use crate::{
    Result,
    disk::{self, Unwritten},
};

const MEBIBYTE: u64 = 1 << 20;

/// A disk of `size` bytes, on which blkid finds nothing.
fn with_disk(size: u64) -> (Fake, File) {
    let fake = Fake::new();
    fake.acts("blkid", "exit 2");
    fake.make_folder("/dev").unwrap();
    let disk = File::create(fake.path("/dev/disk")).unwrap();
    disk.set_len(size).unwrap();
    (fake, disk)
}

/// The outcome, and the calls that could change the disk.
fn mount(fake: &Fake, unwritten: Unwritten) -> (Result<()>, Vec<String>) {
    let mount = Mount {
        device: "/dev/disk".into(),
        path: "/data".into(),
        filesystem: "ext4".into(),
        format_options: vec!["-m0".into()],
        mount_options: Vec::new(),
    };
    let outcome = disk::mount(fake, &mount, unwritten);
    (outcome, fake.calls().into_iter().filter(|call| !call.starts_with("blkid")).collect())
}

#[track_caller]
fn assert_formats(fake: &Fake, unwritten: Unwritten) {
    let calls = ["mkfs.ext4 -m0 /dev/disk", "mount -t ext4 -o defaults -- /dev/disk /data"];
    assert_eq!(mount(fake, unwritten), (Ok(()), calls.map(String::from).into()));
}

#[track_caller]
fn assert_refuses(fake: &Fake, unwritten: Unwritten, cause: &str) {
    let (outcome, calls) = mount(fake, unwritten);
    let message = outcome.unwrap_err().message;
    assert!(message.contains(cause), "{message}");
    assert_eq!(calls, [""; 0]);
}

#[test]
fn a_blank_disk_is_formatted_and_mounted() {
    assert_formats(&with_disk(1024 * MEBIBYTE).0, Unwritten::Zeros);
}

#[test]
fn a_file_system_is_mounted_as_what_it_is() {
    let (fake, _) = with_disk(MEBIBYTE);
    fake.acts("blkid", "echo SEC_TYPE=ext2; echo TYPE=xfs; echo USAGE=filesystem");
    let mounted = vec!["mount -t xfs -o defaults -- /dev/disk /data".to_owned()];
    assert_eq!(mount(&fake, Unwritten::Zeros), (Ok(()), mounted));
}

#[test]
fn neither_another_signature_nor_a_failed_probe_counts_as_blank() {
    let (fake, _) = with_disk(MEBIBYTE);
    for (probe, cause) in [
        ("echo PTTYPE=gpt", "holds a partition table"),
        ("echo TYPE=crypto_LUKS; echo USAGE=crypto", "holds crypto_LUKS"),
        ("echo 'Input/output error' >&2; exit 2", "cannot tell what /dev/disk holds"),
        ("exit 8", "cannot tell"),
        ("kill -9 $$", "cannot tell"),
    ] {
        fake.acts("blkid", probe);
        assert_refuses(&fake, Unwritten::ZerosOrNoise, cause);
    }
    fake.remove("/usr/bin/blkid").unwrap();
    assert_refuses(&fake, Unwritten::Zeros, "`blkid` is not installed");
}

#[test]
fn data_without_a_signature_is_left_alone() {
    let size = 1000 * MEBIBYTE;
    for offset in [0, 3 * MEBIBYTE, 128 * MEBIBYTE, size / 2, size - 1] {
        let (fake, disk) = with_disk(size);
        disk.write_all_at(&[1], offset).unwrap();
        assert_refuses(&fake, Unwritten::ZerosOrNoise, "is not blank");
    }
    assert_refuses(&with_disk(0).0, Unwritten::Zeros, "it has only 0 bytes");
}

#[test]
fn noise_is_blank_only_where_new_disks_read_so_and_only_if_it_is_all_noise() {
    let (fake, disk) = with_disk(MEBIBYTE);
    let mut noise = vec![0; MEBIBYTE as usize];
    StdRng::seed_from_u64(1).fill_bytes(&mut noise);
    disk.write_all_at(&noise, 0).unwrap();
    assert_refuses(&fake, Unwritten::Zeros, "is not blank");
    assert_formats(&fake, Unwritten::ZerosOrNoise);

    disk.write_all_at(&[0; 512], 1024).unwrap();
    assert_refuses(&fake, Unwritten::ZerosOrNoise, "is not blank");
}

#[test]
fn a_format_that_was_killed_is_done_again_but_none_after_the_first_mount() {
    let (fake, disk) = with_disk(MEBIBYTE);
    fake.acts("mkfs.ext4", "kill -9 $$");
    assert!(mount(&fake, Unwritten::Zeros).0.is_err());
    disk.write_all_at(b"half a table", 8192).unwrap();

    fake.acts("mkfs.ext4", "");
    assert_formats(&fake, Unwritten::Zeros);
    assert_refuses(&fake, Unwritten::Zeros, "is not blank");
}

#[test]
fn a_mount_point_is_known_by_where_its_path_leads() {
    let fake = Fake::new();
    fake.put("/proc/self/mountinfo", "36 25 8:16 / /mnt/my\\040data rw - ext4 /dev/sdb rw\n");
    fake.make_folder("/mnt/my data/inside").unwrap();
    fake.link("/data", "mnt/my data").unwrap();
    let answers = ["/mnt/my data/", "/data", "/mnt", "/data/inside", "/absent"]
        .map(|path| disk::is_mounted(&fake, path).unwrap());
    assert_eq!(answers, [true, true, false, false, false]);
}
