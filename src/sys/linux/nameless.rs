//! Files that are open or mapped but have no name, which take space all the same.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::procfs::{self, Stat};

/// Of mapped files, only those on the disk of `folder` count.
pub fn size(tree: &[Stat], folder: &Path) -> u64 {
    let device = fs::metadata(folder).map_or(0, |folder| folder.dev());
    let mut sizes: HashMap<(u64, u64), u64> = HashMap::new();
    for id in tree.iter().map(Stat::living_id) {
        let open = procfs::descriptors(id)
            .filter_map(|fd| fs::metadata(format!("/proc/{id}/fd/{fd}")).ok());
        for file in open.filter(|file| file.is_file() && file.nlink() == 0) {
            sizes.insert((file.dev(), file.ino()), file.blocks() * 512);
        }
        let maps = fs::read_to_string(format!("/proc/{id}/maps")).unwrap_or_default();
        for (inode, size) in maps.lines().filter_map(|line| deleted_mapping(id, line, device)) {
            sizes.entry((device, inode)).or_insert(size);
        }
    }
    sizes.values().sum()
}

/// The inode and the size, for a line of `maps` about a deleted file on `device`.
fn deleted_mapping(id: i32, line: &str, device: u64) -> Option<(u64, u64)> {
    let [range, _, offset, numbers, inode, ..] =
        line.strip_suffix(" (deleted)")?.split_ascii_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let ((major, minor), (start, end)) = (numbers.split_once(':')?, range.split_once('-')?);
    // Only root may ask for the file itself. It is at least as long as what is mapped of it.
    let exact =
        || fs::metadata(format!("/proc/{id}/map_files/{range}")).map(|file| file.blocks() * 512);
    let mapped_to = hex(offset)? + hex(end)? - hex(start)?;
    if libc::makedev(hex(major)? as u32, hex(minor)? as u32) != device {
        return None;
    }
    Some((inode.parse().ok()?, exact().unwrap_or(mapped_to)))
}
