//! How much memory this process may use, as a container or a batch job limits it.

use std::fs;
use std::path::Path;

use sysinfo::System;

/// The machine's memory, or the least of the limits on this process; `None` if unknown.
pub fn memory_limit() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = [
        Some(system.total_memory()),
        of_groups(&membership, Path::new("/sys/fs/cgroup")),
        of_slurm(|name| std::env::var(name).ok()?.parse().ok()),
    ];
    limits
        .into_iter()
        .flatten()
        .filter(|&bytes| bytes > 0)
        .min()
}

/// Also within this process's own address space.
pub(super) fn for_one_run() -> Option<u64> {
    #[cfg(target_os = "linux")]
    let own = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(target_os = "linux"))]
    let own = None;
    memory_limit().into_iter().chain(own).min()
}

/// The process's control group and each above it may have a limit, in version 2 or version 1.
fn of_groups(membership: &str, root: &Path) -> Option<u64> {
    let groups = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let counts = controllers.is_empty() || controllers.split(',').any(|name| name == "memory");
        counts.then(|| {
            (
                root.join(controllers),
                Path::new(group.trim_start_matches('/')),
            )
        })
    });
    let folders = groups.flat_map(|(mount, group)| group.ancestors().map(move |it| mount.join(it)));
    let files = folders.flat_map(|folder| {
        ["memory.max", "memory.high", "memory.limit_in_bytes"].map(|name| folder.join(name))
    });
    files
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
        .min()
}

/// Some clusters hold a job to its allocation with no control group. Slurm counts in MiB.
fn of_slurm(variable: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let by_cpu = || variable("SLURM_MEM_PER_CPU")?.checked_mul(variable("SLURM_CPUS_ON_NODE")?);
    variable("SLURM_MEM_PER_NODE")
        .or_else(by_cpu)?
        .checked_mul(1 << 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_of_a_group_and_those_above_it_counts() {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("job/memory.max", "700\n"),
            ("job/step/memory.max", "max\n"),
            ("other/memory.max", "5\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/slurm/job/memory.limit_in_bytes", "300\n"),
        ] {
            let file = root.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let limit = |membership| of_groups(membership, root.path());
        assert_eq!(limit("0::/job/step/task\n"), Some(700));
        assert_eq!(
            limit("4:memory:/slurm/job/step\n2:cpu:/other\n0::/\n"),
            Some(300)
        );
        assert_eq!(limit("0::/\n"), None);
    }
}
