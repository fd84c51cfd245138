//! Saving and loading, and damage of every sort.

use std::fs;
use std::time::Duration;

use maybeset::*;

use crate::*;

/// A small file of each kind, with an overflow where the kind has one.
fn small_files() -> impl Iterator<Item = Vec<u8>> {
    Kind::NATIVE.into_iter().map(|kind| {
        let builder = AnyFilter::builder(kind, Encoding::Integer).capacity(40);
        let builder = if kind.expires() { builder.window(Duration::from_secs(60)) } else { builder };
        let mut filter = builder.build().unwrap();
        if kind == Kind::Frozen {
            return builder.freeze(batch(&filter, 0..26)).unwrap().to_bytes().unwrap();
        }
        filter.advance(Duration::from_secs(1000)).unwrap();
        (0..40).for_each(|key| filter.insert(AnyKey::Integer(key.min(25))).unwrap());
        filter.to_bytes().unwrap()
    })
}

fn assert_refused(bytes: &[u8]) {
    assert!(matches!(AnyFilter::from_bytes(bytes), Err(Error::Format(_))));
    assert!(matches!(FilterView::<u64>::new(bytes), Err(Error::Format(_))));
}

#[test]
fn every_prefix_and_every_flipped_bit_is_an_error() {
    for file in small_files() {
        for len in 0..file.len() {
            assert_refused(&file[..len]);
            assert!(AnyFilter::read_from(&file[..len]).is_err());
        }
        assert_refused(&[&file[..], &[0]].concat());
        for bit in 0..file.len() * 8 {
            let mut damaged = file.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_refused(&damaged);
        }
    }
}

#[test]
fn an_unknown_version_or_hash_is_named() {
    for (at, what) in [(8, "format version"), (10, "kind"), (11, "hash function"), (12, "key encoding")] {
        let mut file = small_files().next().unwrap();
        file[at] = 77;
        assert!(AnyFilter::from_bytes(&file).unwrap_err().to_string().starts_with(&format!("unknown {what} 77")));
    }
}

#[test]
fn skipping_the_checksum_is_a_choice() {
    let mut file = small_files().next().unwrap();
    file[130] ^= 1;
    assert!(matches!(AnyFilter::from_bytes(&file), Err(Error::Format(FormatError::Checksum))));
    assert!(Load::new().unverified().from_bytes::<AnyFilter>(&file).is_ok());
}

#[test]
fn every_way_in_and_out_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mbs");
    for file in small_files() {
        let filter = AnyFilter::from_bytes(&file).unwrap();
        filter.save(&path).unwrap();
        assert_eq!((fs::read(&path).unwrap(), filter.file_bytes()), (file.clone(), file.len() as u64));
        assert_eq!(AnyFilter::load(&path).unwrap(), filter);

        let mut stream = Vec::new();
        (0..2).for_each(|_| filter.write_to(&mut stream).unwrap());
        let mut reader = &stream[..];
        assert!((0..2).all(|_| AnyFilter::read_from(&mut reader).unwrap() == filter) && reader.is_empty());

        assert!(Load::new().limit(file.len() as u64).open::<AnyFilter>(&path).is_ok());
        assert!(matches!(Load::new().limit(file.len() as u64 - 1).open::<AnyFilter>(&path), Err(Error::Limit { .. })));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "no temporary file stays behind");
}

#[cfg(feature = "mmap")]
#[test]
fn a_mapped_filter_never_changes_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mbs");
    for file in small_files() {
        AnyFilter::from_bytes(&file).unwrap().save(&path).unwrap();
        // SAFETY: only saves change the file.
        #[allow(unsafe_code)]
        let map = || unsafe { AnyFilter::map(&path) }.unwrap();
        let (mut changed, untouched) = (map(), map());
        if changed.kind() == Kind::Frozen {
            assert_eq!(hits(&untouched, 0..26), 26);
            continue;
        }
        changed.clear().unwrap();
        assert_eq!(fs::read(&path).unwrap(), file);
        changed.save(&path).unwrap();
        assert_eq!((hits(&untouched, 0..26), hits(&map(), 0..26)), (26, 0));
    }
}

#[test]
fn a_failed_save_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.mbs");
    fs::write(&path, "old").unwrap();
    assert!(BloomFilter::<Hashed<str>>::new(10, 0.01).unwrap().save(&path).is_err());
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count()), (b"old".to_vec(), 1));
}

#[cfg(unix)]
#[test]
fn a_save_keeps_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link, filter) =
        (folder.path().join("real"), folder.path().join("link"), filled(Kind::Bloom, 10, 0.01, 0));
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", &link).unwrap();
    filter.save(&link).unwrap();
    assert!(link.is_symlink() && AnyFilter::load(&path).unwrap() == filter);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
}
