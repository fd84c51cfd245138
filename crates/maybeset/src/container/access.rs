//! Giving a new file the owner, group, mode and access list of the one that it replaces.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use super::draft::failed;

const GROUP_READS: u32 = 0o040;
const OTHERS_READ: u32 = 0o004;

/// Makes `new` like the file at `path`, or fails if the difference would change who may read it.
/// Only what differs is set, since some file systems lack these calls and give every file the same.
pub(super) fn copy(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    let made = new.metadata()?;
    if (made.uid(), made.gid()) != (old.uid(), old.gid())
        && let Err(cause) = fchown(new, Some(old.uid()), Some(old.gid()))
    {
        // Only root may give a file away, but anyone may pass it to a group of their own.
        _ = fchown(new, None, Some(old.gid()));
        if !has_same_readers(old, &new.metadata()?) {
            return Err(failed("keeping the file's owner and group with fchown", &cause));
        }
    }
    copy_access_list(path, new)?;
    // Last, since both steps above can change the mode.
    if new.metadata()?.mode() != old.mode() {
        new.set_permissions(old.permissions())
            .map_err(|cause| failed("keeping the file's mode with fchmod", &cause))?;
    }
    Ok(())
}

/// Whether the old mode lets the same users read under the new owner and group.
fn has_same_readers(old: &Metadata, new: &Metadata) -> bool {
    let (group_reads, others_read) = (old.mode() & GROUP_READS != 0, old.mode() & OTHERS_READ != 0);
    // A former owner is taken to be in the file's group, as where a team shares a folder.
    let owner_still_reads = new.uid() == old.uid() || old.uid() == 0 || group_reads;
    owner_still_reads && (new.gid() == old.gid() || group_reads == others_read)
}

#[cfg(target_os = "linux")]
fn copy_access_list(path: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};

    const NAME: &str = "system.posix_acl_access";
    // The most that any extended attribute holds.
    let mut list = std::vec![0; 64 << 10];
    match getxattr(path, NAME, &mut list[..]) {
        Ok(len) => fsetxattr(new, NAME, &list[..len], XattrFlags::empty())
            .map_err(|cause| failed("keeping the file's access list with fsetxattr", &cause.into())),
        // The old file has none, but the new one may have inherited its folder's.
        Err(_) => fremovexattr(new, NAME).or(Ok(())),
    }
}

#[cfg(not(target_os = "linux"))]
fn copy_access_list(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}
