//! How much memory a sweep may use, and how much the process has used.

use std::fs;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Four fifths of the memory that is free now, within any limit of the container.
pub fn default_budget() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(system) = System::new_with_specifics(ram) else {
        return u64::MAX;
    };
    // A container's own free figure counts the page cache as used, though it can be reclaimed.
    let container = system.cgroup_limits();
    let container = container.map_or(u64::MAX, |it| it.total_memory.saturating_sub(it.rss));
    system.available_memory().min(container) / 5 * 4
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
