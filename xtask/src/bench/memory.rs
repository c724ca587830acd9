//! The peak memory of a process and all its descendants.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::programs;

pub const METHOD: &str = "Memory is the largest sum, over the processes of the tree that are alive \
    together, of each one's peak resident size (VmHWM), read from /proc every millisecond or 200th \
    of the time so far, in runs that are not timed.";

/// Runs `command` to its end, which must be a success.
pub fn peak_kib(command: &mut Command) -> Result<u64> {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let (start, mut peak) = (Instant::now(), 0);
    let status = loop {
        peak = peak.max(tree_kib(child.id()));
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(1).max(start.elapsed() / 200)),
        }
    };
    ensure!(status.success(), "`{}` ended with {status}", programs::line(command));
    ensure!(peak > 0, "`{}` ended before its memory was read", programs::line(command));
    Ok(peak)
}

fn tree_kib(root: u32) -> u64 {
    let processes = all_processes();
    let mut tree = vec![root];
    let mut total = 0;
    while let Some(pid) = tree.pop() {
        total += high_water_kib(pid).unwrap_or(0);
        let children = processes.iter().filter(|process| process.parent == pid);
        tree.extend(children.filter(|child| child.has_execed).map(|child| child.pid));
    }
    total
}

struct Process {
    pid: u32,
    parent: u32,
    /// Between fork and exec a child reports its parent's memory, which would count twice.
    has_execed: bool,
}

fn all_processes() -> Vec<Process> {
    const PF_FORKNOEXEC: u64 = 0x40;
    let process = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let flags: u64 = fields.get(6)?.parse().ok()?;
        let parent = fields.get(1)?.parse().ok()?;
        Some(Process { pid, parent, has_execed: flags & PF_FORKNOEXEC == 0 })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(process).collect()
}

fn high_water_kib(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_tree_counts_the_memory_of_descendants() -> Result<()> {
        let mut shell = Command::new("sh")
            .args(["-c", "sh -c 'echo $$; read -r _'; true"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut inner = String::new();
        BufReader::new(shell.stdout.take().unwrap()).read_line(&mut inner)?;
        let parts = [shell.id(), inner.trim().parse()?].map(|pid| high_water_kib(pid).unwrap());

        let total = tree_kib(shell.id());
        shell.wait()?;

        assert!(total >= parts[0] + parts[1], "{total} KiB for {parts:?}");
        Ok(())
    }
}
