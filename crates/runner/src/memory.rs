//! How much memory a sweep may use, and how much the process has used.

use std::fs;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// Four fifths of the memory that is free now, within any limit that a container, systemd or Slurm
/// has set on this process.
pub fn default_budget() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(mut system) = System::new_with_specifics(ram) else {
        return u64::MAX;
    };
    let within_limit = room_in_cgroup(&mut system).unwrap_or(u64::MAX);
    system.available_memory().min(within_limit) / 5 * 4
}

/// `System::cgroup_limits` would give the root group's limit, and not this process's.
fn room_in_cgroup(system: &mut System) -> Option<u64> {
    let id = sysinfo::get_current_pid().ok()?;
    let this = ProcessesToUpdate::Some(&[id]);
    system.refresh_processes_specifics(this, false, ProcessRefreshKind::nothing());
    let limits = system.process(id)?.cgroup_limits()?;
    // The group's own free figure counts the page cache as used, though it can be reclaimed.
    Some(limits.total_memory.saturating_sub(limits.rss))
}

/// The most resident memory that this process has held. Only Linux tells.
pub fn peak_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|it| it.strip_prefix("VmHWM:"))?;
    let kibibytes: u64 = peak.strip_suffix("kB")?.trim().parse().ok()?;
    Some(kibibytes * 1024)
}

/// Runs `work`, and gives the most resident memory that the whole process held meanwhile.
pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, Option<u64>) {
    // Writing 5 resets the peak to the present size: see proc_pid_clear_refs(5).
    let reset = fs::write("/proc/self/clear_refs", "5");
    let outcome = work();
    (outcome, reset.ok().and_then(|()| peak_bytes()))
}
