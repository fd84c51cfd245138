//! Changing a file that other writers, users and links have a stake in.

use std::fs;
use std::path::PathBuf;
use std::thread::scope;

use maybeset::*;
use tempfile::TempDir;

type Seen = GrowingCuckooFilter<u64>;

/// A folder with an empty filter in it.
fn saved() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("seen.mbs");
    Seen::new(1e-9).unwrap().save(&path).unwrap();
    (folder, path)
}

fn names_in(folder: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder.path()).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn racing_edits_all_count() {
    let (folder, path) = &saved();
    scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                (0..25).for_each(|key| Seen::edit(path, |seen| seen.insert(&(25 * writer + key))).unwrap())
            });
        }
    });
    let seen = Seen::load(path).unwrap();
    assert!(seen.len() == 100 && (0..100).all(|key| seen.contains(&key)));
    assert_eq!(names_in(folder), ["seen.mbs"]);
}

#[test]
fn a_save_waits_for_an_edit() {
    let (_folder, path) = &saved();
    let (file, mut later) = (LockedFile::acquire(path).unwrap(), Seen::new(1e-9).unwrap());
    later.insert(&2).unwrap();
    scope(|scope| {
        assert!(scope.spawn(|| LockedFile::try_acquire(path).unwrap().is_none()).join().unwrap());
        scope.spawn(|| later.save(path).unwrap());
        // This gives a save that does not wait the time to show itself.
        for _ in 0..20 {
            file.save(&file.load::<Seen>().inspect(|seen| assert!(seen.is_empty())).unwrap()).unwrap();
        }
        drop(file);
    });
    assert_eq!(Seen::load(path).unwrap(), later);
}

#[test]
fn an_edit_that_fails_or_would_wait_for_itself_changes_nothing() {
    let (folder, path) = saved();
    let error = Seen::edit(&path, |seen| seen.insert(&1).and_then(|()| seen.save(&path))).unwrap_err();
    assert!(error.to_string().contains("already changing"), "{error}");
    assert!(Seen::load(&path).unwrap().is_empty());
    assert!(Seen::edit(folder.path().join("missing"), |_| Ok(())).is_err());
    assert!(Seen::new(0.1).unwrap().save(folder.path().join("missing/")).is_err());
    assert_eq!(names_in(&folder), ["seen.mbs"]);
}

#[test]
fn a_destructor_can_save_as_its_thread_ends() {
    struct Saver(Seen, PathBuf);
    impl Drop for Saver {
        fn drop(&mut self) {
            self.0.insert(&7).and_then(|()| self.0.save(&self.1)).unwrap();
        }
    }
    thread_local!(static SAVER: std::cell::OnceCell<Saver> = const { std::cell::OnceCell::new() });
    let (_folder, path) = saved();
    let saver = Saver(Seen::load(&path).unwrap(), path.clone());
    let work = || SAVER.with(|cell| cell.get_or_init(|| saver).0.save(&cell.get().unwrap().1).unwrap());
    std::thread::spawn(work).join().unwrap();
    assert!(Seen::load(&path).unwrap().contains(&7));
}

#[test]
fn the_longest_name_can_be_saved() {
    let (folder, _) = saved();
    let path = folder.path().join("n".repeat(255));
    Seen::new(0.1).unwrap().save(&path).unwrap();
    Seen::edit(&path, |seen| seen.insert(&1)).unwrap();
    assert!(Seen::load(&path).unwrap().contains(&1));
}

#[cfg(unix)]
#[test]
fn links_are_followed_even_to_a_file_that_is_not_there_yet() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let [link, middle, real, endless] =
        ["link", "data/middle", "data/real", "loop"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("data")).unwrap();
    [("data/middle", &link), ("real", &middle), ("loop", &endless)]
        .iter()
        .for_each(|(to, at)| symlink(to, at).unwrap());
    let seen = Seen::new(0.1).unwrap();
    seen.save(&link).unwrap();
    assert!(link.is_symlink() && middle.is_symlink() && Seen::load(&real).unwrap() == seen);
    assert!(seen.save(&endless).is_err() && endless.is_symlink());
    let _held = LockedFile::acquire(&link).unwrap();
    assert!(scope(|scope| scope.spawn(|| LockedFile::try_acquire(&real).unwrap().is_none()).join().unwrap()));
}

/// On Linux one thread can take another user's identity, or have a call refused, without the others.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linux {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::path::Path;

    use rustix::fs::{XattrFlags, getxattr, setxattr};
    use rustix::process::{Gid, Uid, geteuid};
    use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, TargetArch};

    use super::*;

    const TEAM: u32 = 3000;

    fn is_root() -> bool {
        assert!(geteuid().is_root() || std::env::var_os("CI").is_none(), "CI must run these tests, as root");
        geteuid().is_root()
    }

    fn set_access(path: &Path, (user, group, mode): (u32, u32, u32)) {
        chown(path, Some(user), Some(group)).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    fn access(path: &Path) -> (u32, u32, u32) {
        fs::metadata(path).map(|file| (file.uid(), file.gid(), file.mode() & 0o7777)).unwrap()
    }

    /// Runs `work` as a user who has a group of the same number, and is also in the team.
    fn as_user<T: Send>(user: u32, work: impl FnOnce() -> T + Send) -> T {
        let (uid, gid) = (Uid::from_raw(user), Gid::from_raw(user));
        let switch = || {
            set_thread_groups(&[Gid::from_raw(TEAM)])?;
            set_thread_res_gid(gid, gid, gid).and_then(|()| set_thread_res_uid(uid, uid, uid))
        };
        scope(|scope| scope.spawn(|| switch().map(|()| work()).unwrap()).join().unwrap())
    }

    /// Runs `work` with one system call answering `code`.
    fn with_failing<T: Send>(call: i64, code: i32, work: impl FnOnce() -> T + Send) -> T {
        let (rules, refuse) = ([(call, Vec::new())].into(), SeccompAction::Errno(code as u32));
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, TargetArch::x86_64).unwrap();
        let program = BpfProgram::try_from(filter).unwrap();
        scope(|scope| scope.spawn(|| seccompiler::apply_filter(&program).map(|()| work()).unwrap()).join().unwrap())
    }

    fn add_key(path: &Path) -> Result<()> {
        Seen::edit(path, |seen| seen.insert(&1))
    }

    #[test]
    fn owner_group_and_mode_stay() {
        let (folder, path) = saved();
        if !is_root() {
            return;
        }
        set_access(folder.path(), (0, 0, 0o777));
        set_access(&path, (1001, 1001, 0o600));
        add_key(&path).unwrap();
        assert_eq!(access(&path), (1001, 1001, 0o600));

        // Another user cannot keep the owner, and goes on only if the same people can still read.
        let refusal = as_user(1002, || Seen::new(0.1).unwrap().save(&path)).unwrap_err();
        assert!(refusal.to_string().contains("fchown") && Seen::load(&path).unwrap().len() == 1);
        set_access(&path, (1001, TEAM, 0o660));
        as_user(1002, || add_key(&path)).unwrap();
        assert_eq!((access(&path), names_in(&folder).len()), ((1002, TEAM, 0o660), 1));
    }

    #[test]
    fn a_descriptor_of_a_deleted_file_is_refused() {
        let (folder, path) = saved();
        let file = fs::File::open(&path).unwrap();
        fs::remove_file(&path).unwrap();
        let descriptor = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
        assert!(Seen::new(0.01).unwrap().save(descriptor).unwrap_err().to_string().contains("deleted"));
        assert!(names_in(&folder).is_empty());
    }

    #[test]
    fn the_access_list_stays() {
        const NAME: &str = "system.posix_acl_access";
        let (_folder, path) = saved();
        // After the version, each entry is a tag, permissions and an ID. This list lets user 1002 read,
        // and not the group.
        let entries = [(1, 6, !0), (2, 4, 1002), (4, 0, !0), (0x10, 4, !0), (0x20, 0, !0)];
        let words = [2].into_iter().chain(entries.into_iter().flat_map(|(tag, allowed, id)| [tag | allowed << 16, id]));
        let (list, mut kept) = (Vec::from_iter(words.flat_map(u32::to_le_bytes)), [0; 44]);
        match setxattr(&path, NAME, &list, XattrFlags::empty()) {
            Err(rustix::io::Errno::NOTSUP) => return eprintln!("skipped: this file system has no access lists"),
            outcome => outcome.unwrap(),
        }
        add_key(&path).unwrap();
        getxattr(&path, NAME, &mut kept[..]).unwrap();
        assert_eq!(kept[..], list);
    }

    #[test]
    fn a_lock_left_by_another_user_shuts_nobody_out() {
        let (folder, path) = saved();
        if !is_root() {
            return;
        }
        set_access(folder.path(), (0, 0, 0o777));
        let (held, lock) = (LockedFile::acquire(&path).unwrap(), folder.path().join(".seen.mbs.maybeset-lock"));
        assert_eq!(access(&lock).2, 0o666, "whatever the umask");
        assert!(as_user(1002, || LockedFile::try_acquire(&path).unwrap().is_none()));
        drop(held);
        fs::write(&lock, "").unwrap();
        set_access(&lock, (1001, 1001, 0o644));
        set_access(&path, (1001, 1001, 0o644));
        as_user(1002, || add_key(&path)).unwrap();
        assert_eq!(names_in(&folder), ["seen.mbs"]);
    }

    #[test]
    fn a_missing_call_stops_a_save_only_if_something_would_be_lost() {
        let (folder, path) = saved();
        let refusal = |call, code| with_failing(call, code, || add_key(&path)).unwrap_err().to_string();
        for code in [libc::ENOTSUP, libc::ENOSYS, libc::EINVAL] {
            with_failing(libc::SYS_fsync, code, || add_key(&path)).unwrap();
            with_failing(libc::SYS_fchmod, code, || add_key(&path)).unwrap();
            with_failing(libc::SYS_flock, code, || Seen::load(&path)?.save(&path)).unwrap();
            assert!(refusal(libc::SYS_flock, code).contains("flock"));
        }
        assert!(refusal(libc::SYS_fsync, libc::EIO).contains("fsync"));
        // A file is never created with this bit, so it takes a call to set it.
        fs::set_permissions(&path, fs::Permissions::from_mode(0o1644)).unwrap();
        assert!(refusal(libc::SYS_fchmod, libc::ENOTSUP).contains("fchmod"));
        assert_eq!((Seen::load(&path).unwrap().len(), names_in(&folder).len()), (6, 1));
    }
}
