//! The machine that a run is made on.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// The hardware and operating system behind a run's timings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    pub cores: usize,
    pub memory_bytes: u64,
    /// One core's data caches, nearest first. Empty where the system does not list them.
    pub caches: Vec<Cache>,
    /// The best SIMD level that the CPU has.
    pub simd: String,
    pub os: String,
}

/// One level of data cache.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cache {
    pub level: u8,
    pub bytes: u64,
}

impl Machine {
    /// Describes this machine, whose best SIMD level is called `simd`.
    pub fn detect(simd: impl ToString) -> Self {
        let system = System::new_with_specifics(
            RefreshKind::nothing()
                .with_cpu(CpuRefreshKind::nothing())
                .with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        let system = system.as_ref().ok();
        let brand = system.and_then(|system| Some(system.cpus().first()?.brand().trim()));
        Self {
            cpu: brand.unwrap_or("unknown").to_owned(),
            cores: std::thread::available_parallelism().map_or(1, NonZero::get),
            memory_bytes: system.map_or(0, System::total_memory),
            caches: data_caches(),
            simd: simd.to_string(),
            os: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        }
    }
}

/// Linux lists each cache in a folder of its own, with a size in KiB such as `48K`.
fn data_caches() -> Vec<Cache> {
    let read = |folder: &Path| {
        let field = |name| fs::read_to_string(folder.join(name)).ok();
        let kibibytes: u64 = field("size")?.trim().strip_suffix('K')?.parse().ok()?;
        (field("type")?.trim() != "Instruction").then_some(Cache {
            level: field("level")?.trim().parse().ok()?,
            bytes: kibibytes * 1024,
        })
    };
    let folders = fs::read_dir("/sys/devices/system/cpu/cpu0/cache");
    let folders = folders.into_iter().flatten().flatten();
    let mut caches: Vec<Cache> = folders.filter_map(|entry| read(&entry.path())).collect();
    caches.sort_by_key(|cache| cache.level);
    caches
}
