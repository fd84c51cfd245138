//! The bytes of a table that a filter owns: on the heap, or in a private mapping of a file.
#![allow(unsafe_code)]

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc, handle_alloc_error};
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::slice;

use crate::error::{Error, Result};

const CACHE_LINE: usize = 64;
/// Less than this is not worth a mapping.
#[cfg(feature = "mmap")]
pub(crate) const PAGE_BYTES: u64 = 4096;
const HUGE_PAGE: usize = 2 << 20;
const HAS_HUGE_PAGES: bool = cfg!(all(feature = "std", target_os = "linux"));

/// From this size on, pages cost nothing until they are written. Below it, zeroing takes milliseconds.
const LAZY_FROM: usize = 32 << 20;

/// Bytes that start on a cache line, unless they are mapped from a place in a file that does not.
pub struct Buffer {
    /// `len` initialised bytes, inside the memory that `owner` keeps alive for this buffer alone.
    start: NonNull<u8>,
    len: usize,
    owner: Owner,
}

enum Owner {
    /// There are no bytes.
    Nobody,
    Heap(NonNull<u8>, Layout),
    #[cfg(feature = "mmap")]
    Mapping(#[expect(dead_code, reason = "held so that dropping it unmaps the file")] memmap2::MmapRaw),
}

// SAFETY: a buffer owns its bytes, as a `Box<[u8]>` does, and neither owner is tied to a thread.
unsafe impl Send for Buffer {}
// SAFETY: a shared buffer only hands out `&[u8]`.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Allocates `bytes` zeros, and at most a cache line more.
    pub(crate) fn zeroed(bytes: u64) -> Result<Self> {
        if bytes == 0 {
            return Ok(Self { start: NonNull::dangling(), len: 0, owner: Owner::Nobody });
        }
        let refused = || Error::OutOfMemory { bytes };
        let len = usize::try_from(bytes).map_err(|_| refused())?;
        // The system's allocator is lazy only if it is asked for no alignment, so a large table is
        // aligned by hand. Its two ends then miss out on huge pages, which a smaller one would feel.
        let lazy = len >= LAZY_FROM;
        let align = if HAS_HUGE_PAGES && len >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        let (size, align) = if lazy { (len.saturating_add(CACHE_LINE - 1), 1) } else { (len, align) };
        let layout = Layout::from_size_align(size, align).map_err(|_| refused())?;
        // SAFETY: the layout's size is not zero.
        let base =
            NonNull::new(unsafe { if lazy { alloc_zeroed(layout) } else { alloc(layout) } }).ok_or_else(refused)?;
        // SAFETY: the step is zero unless the table is lazy, and then the size allows for it.
        let start = unsafe { base.add(base.addr().get().wrapping_neg() % CACHE_LINE) };
        ask_for_huge_pages(start, len);
        if !lazy {
            // SAFETY: these `len` bytes are inside the allocation.
            unsafe { start.write_bytes(0, len) };
        }
        Ok(Self { start, len, owner: Owner::Heap(base, layout) })
    }

    /// Allocates a copy of `bytes`.
    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::zeroed(bytes.len() as u64)?;
        buffer.copy_from_slice(bytes);
        Ok(buffer)
    }

    /// Maps part of a file copy-on-write: processes share its pages, and writes never reach it.
    #[cfg(feature = "mmap")]
    pub(crate) fn map(file: &std::fs::File, offset: u64, bytes: u64) -> Result<Self> {
        let len = usize::try_from(bytes).map_err(|_| Error::OutOfMemory { bytes })?;
        // SAFETY: a mapping is sound while no one rewrites or truncates the file in place, which
        // `Load::mapped` asks of its caller and which our own saves, being renames, never do. Were
        // it rewritten, every bit pattern is still a valid table, and all sizes have been copied
        // out of the header, so no access would leave the mapping.
        let mapping = unsafe { memmap2::MmapOptions::new().offset(offset).len(len).no_reserve_swap().map_copy(file)? };
        let mapping = memmap2::MmapRaw::from(mapping);
        let start = NonNull::new(mapping.as_mut_ptr()).ok_or(Error::OutOfMemory { bytes })?;
        Ok(Self { start, len, owner: Owner::Mapping(mapping) })
    }
}

/// Huge pages spare random probes most of their TLB misses. This must come before the first write.
fn ask_for_huge_pages(_start: NonNull<u8>, _len: usize) {
    #[cfg(all(feature = "std", target_os = "linux"))]
    {
        let skipped = _start.addr().get().wrapping_neg() % HUGE_PAGE;
        let (first, whole) = (_start.as_ptr().wrapping_add(skipped), _len.saturating_sub(skipped) / HUGE_PAGE);
        if whole > 0 {
            // SAFETY: this advice leaves the contents of any memory alone. A refusal only costs speed.
            unsafe { libc::madvise(first.cast(), whole * HUGE_PAGE, libc::MADV_HUGEPAGE) };
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised and live as long as `self`, and `&self` bars writers.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are initialised and writable, and `&mut self` bars all other access.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        match self.owner {
            // SAFETY: `zeroed` allocated `base` with this layout, and nothing else frees it.
            Owner::Heap(base, layout) => unsafe { dealloc(base.as_ptr(), layout) },
            Owner::Nobody => {}
            #[cfg(feature = "mmap")]
            Owner::Mapping(_) => {}
        }
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        Self::copy_of(self).unwrap_or_else(|_| handle_alloc_error(Layout::for_value::<[u8]>(self)))
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

/// A buffer that threads share, reachable only as atomic words.
#[cfg(feature = "std")]
pub(crate) struct SharedBuffer(Buffer);

#[cfg(feature = "std")]
impl SharedBuffer {
    pub(crate) fn new(buffer: Buffer) -> Self {
        assert!(buffer.start.addr().get().is_multiple_of(CACHE_LINE), "tables start on a cache line");
        Self(buffer)
    }

    /// The table's words, each holding its bytes in memory order.
    #[inline(always)]
    pub(crate) fn words(&self) -> &[core::sync::atomic::AtomicU64] {
        // SAFETY: `new` checked the alignment, the bytes are initialised and writable, and this
        // type makes no other reference to them while it is shared.
        unsafe { slice::from_raw_parts(self.0.start.as_ptr().cast(), self.0.len / 8) }
    }

    /// Copies the table, word by word.
    pub(crate) fn snapshot(&self) -> Result<Buffer> {
        let mut copy = Buffer::zeroed(self.0.len as u64)?;
        for (bytes, word) in copy.as_chunks_mut().0.iter_mut().zip(self.words()) {
            *bytes = word.load(core::sync::atomic::Ordering::Relaxed).to_ne_bytes();
        }
        Ok(copy)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len
    }

    pub(crate) fn into_inner(self) -> Buffer {
        self.0
    }
}
