//! What Linux says of the process's memory. Elsewhere there is no limit to find, and the size reads as zero.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::Path,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

const SAMPLE_LIFETIME: Duration = Duration::from_millis(10);
/// Version 1 of cgroups writes a number near 2^63 for no limit.
const UNLIMITED: u64 = 1 << 60;

pub(super) struct ResidentMemory {
    /// Kept open, so that it can be read when no descriptor is left.
    status: Option<File>,
    sample: Mutex<Option<(Instant, usize)>>,
}

impl ResidentMemory {
    pub fn open() -> Self {
        Self { status: File::open("/proc/self/status").ok(), sample: Mutex::default() }
    }

    pub fn bytes(&self) -> usize {
        let mut sample = self.sample.lock();
        sample.take_if(|(taken, _)| taken.elapsed() > SAMPLE_LIFETIME);
        sample.get_or_insert_with(|| (Instant::now(), self.read().unwrap_or(0))).1
    }

    fn read(&self) -> Option<usize> {
        let mut text = [0; 4096];
        let length = self.status.as_ref()?.read_at(&mut text, 0).ok()?;
        let text = String::from_utf8_lossy(&text[..length]);
        let kib = text.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
        Some(kib.trim().parse::<usize>().ok()? * 1024)
    }
}

/// The lowest limit on the process's cgroup and those above it.
pub(crate) fn cgroup_limit() -> Option<usize> {
    limit_of(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// In a container the mount may begin at the process's own cgroup, so the way up includes its root.
fn limit_of(memberships: &str, mount: &Path) -> Option<usize> {
    let hierarchies =
        memberships.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => Some((mount.to_owned(), group, "memory.max")),
            [_, "memory", group] => Some((mount.join("memory"), group, "memory.limit_in_bytes")),
            _ => None,
        });
    let files = hierarchies.flat_map(|(root, group, name)| {
        Path::new(group.trim_start_matches('/')).ancestors().map(move |group| root.join(group).join(name))
    });
    let limits = files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse::<u64>().ok());
    limits.filter(|&limit| limit < UNLIMITED).min()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_the_lowest_on_the_way_up_in_either_version_of_cgroups() {
        let unlimited = "9223372036854771712";
        for (memberships, files, expected) in [
            ("0::/", &[("memory.max", "268435456")][..], Some(256 << 20)),
            ("0::/a/b", &[("a/b/memory.max", "max"), ("a/memory.max", "7"), ("c/memory.max", "1")], Some(7)),
            ("0::/a", &[("a/memory.max", "max")], None),
            ("4:memory:/docker/1\n0::/", &[("memory/memory.limit_in_bytes", "9")], Some(9)),
            ("4:memory:/a", &[("memory/a/memory.limit_in_bytes", unlimited)], None),
        ] {
            let mount = tempfile::tempdir().unwrap();
            for (name, limit) in files {
                fs::create_dir_all(mount.path().join(name).parent().unwrap()).unwrap();
                fs::write(mount.path().join(name), format!("{limit}\n")).unwrap();
            }
            assert_eq!(limit_of(memberships, mount.path()), expected, "{memberships}");
        }
    }
}
