//! How much memory a process and its descendants hold.

/// In bytes that are resident. `None` on a system that has neither `/proc` nor `ps`.
pub(crate) fn of_tree(root: u32) -> Option<u64> {
    let processes = processes()?;
    let (mut family, mut kibibytes) = (vec![u64::from(root)], 0);
    while let Some(member) = family.pop() {
        for process in &processes {
            if process.id == member {
                kibibytes += process.kibibytes;
            } else if process.parent == member {
                family.push(process.id);
            }
        }
    }
    Some(kibibytes * 1024).filter(|bytes| *bytes > 0)
}

struct Process {
    id: u64,
    parent: u64,
    kibibytes: u64,
}

fn processes() -> Option<Vec<Process>> {
    let mut processes = Vec::new();
    if cfg!(target_os = "linux") {
        for entry in std::fs::read_dir("/proc").ok()?.flatten() {
            let Some(id) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else {
                continue;
            };
            let status = std::fs::read_to_string(entry.path().join("status")).unwrap_or_default();
            let number = |key: &str| {
                status.lines().find_map(|line| {
                    line.strip_prefix(key)?.split_whitespace().next()?.parse().ok()
                })
            };
            processes.push(Process {
                id,
                parent: number("PPid:").unwrap_or(0),
                kibibytes: number("VmRSS:").unwrap_or(0),
            });
        }
    } else if cfg!(unix) {
        let listed = std::process::Command::new("/bin/ps")
            .args(["-A", "-o", "pid=,ppid=,rss="])
            .output()
            .ok()?;
        for line in String::from_utf8_lossy(&listed.stdout).lines() {
            if let [id, parent, kibibytes] =
                line.split_whitespace().filter_map(|word| word.parse().ok()).collect::<Vec<_>>()[..]
            {
                processes.push(Process { id, parent, kibibytes });
            }
        }
    }
    Some(processes)
}
