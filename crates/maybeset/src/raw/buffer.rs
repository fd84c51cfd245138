//! The bytes of a table that a filter owns: on the heap, or in a private mapping of a file.
#![allow(unsafe_code)]

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use core::ops::{Deref, DerefMut, Range};
use core::ptr::NonNull;
use core::slice;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Error, Result};

const CACHE_LINE: usize = 64;
/// Less than this is not worth a mapping.
#[cfg(feature = "mmap")]
pub(crate) const PAGE_BYTES: u64 = 4096;
const HUGE_PAGE: usize = 2 << 20;
const HAS_HUGE_PAGES: bool = cfg!(all(feature = "std", target_os = "linux"));

static WANTS_HUGE_PAGES: AtomicBool = AtomicBool::new(true);

/// Says whether large tables that are allocated from now on ask Linux for huge pages, as they do by default.
///
/// Huge pages make lookups faster. Turn them off in a process that forks while it writes, since each
/// first write after a fork then copies 2 MiB.
pub fn set_huge_pages(wanted: bool) {
    WANTS_HUGE_PAGES.store(wanted, Relaxed);
}

/// From this size on, pages cost nothing until they are written. A smaller table is zeroed at once, which
/// takes milliseconds, so that it can start on a huge page.
fn lazy_from() -> u64 {
    if WANTS_HUGE_PAGES.load(Relaxed) { 32 << 20 } else { 128 << 10 }
}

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
        let mut buffer = Self::allocate(bytes, bytes >= lazy_from())?;
        buffer.lengthen(bytes as usize);
        Ok(buffer)
    }

    /// An empty buffer that can be [lengthened](Self::lengthen) to `bytes`. None of that is touched yet.
    pub(crate) fn reserved(bytes: u64) -> Result<Self> {
        Self::allocate(bytes, false)
    }

    /// Memory for so many bytes. If `lazy` the allocator zeroes them, and otherwise the buffer starts empty.
    fn allocate(bytes: u64, lazy: bool) -> Result<Self> {
        if bytes == 0 {
            return Ok(Self { start: NonNull::dangling(), len: 0, owner: Owner::Nobody });
        }
        let refused = || Error::OutOfMemory { bytes };
        let len = usize::try_from(bytes).map_err(|_| refused())?;
        // The system's allocator is lazy only if it is asked for no alignment, so a large table is
        // aligned by hand. Its two ends then miss out on huge pages, which a smaller one would feel.
        let is_huge = HAS_HUGE_PAGES && len >= HUGE_PAGE && WANTS_HUGE_PAGES.load(Relaxed);
        let align = if is_huge { HUGE_PAGE } else { CACHE_LINE };
        let (size, align) = if lazy { (len.saturating_add(CACHE_LINE - 1), 1) } else { (len, align) };
        let layout = Layout::from_size_align(size, align).map_err(|_| refused())?;
        // SAFETY: the layout's size is not zero.
        let base =
            NonNull::new(unsafe { if lazy { alloc_zeroed(layout) } else { alloc(layout) } }).ok_or_else(refused)?;
        // SAFETY: the step is zero unless the table is lazy, and then the size allows for it.
        let start = unsafe { base.add(base.addr().get().wrapping_neg() % CACHE_LINE) };
        if is_huge {
            // Huge pages spare random probes most of their TLB misses. This must come before the first write.
            advise(start, 0..len, Advice::HugePages);
        }
        Ok(Self { start, len: if lazy { len } else { 0 }, owner: Owner::Heap(base, layout) })
    }

    /// Adds zeros until it has `len` bytes, which must be within what was allocated.
    pub(crate) fn lengthen(&mut self, len: usize) {
        if len > self.len {
            let fits = |base: NonNull<u8>, size| len <= size - (self.start.addr().get() - base.addr().get());
            assert!(matches!(self.owner, Owner::Heap(base, layout) if fits(base, layout.size())));
            // SAFETY: these bytes have just been found to be inside the allocation.
            unsafe { self.start.add(self.len).write_bytes(0, len - self.len) };
            self.len = len;
        }
    }

    /// Lets the system have the pages that end in this range, where it can be told so. Nothing before the
    /// range's end may be needed again.
    pub(crate) fn give_back(&mut self, passed: Range<usize>) {
        advise(self.start, passed.start.saturating_sub(HUGE_PAGE - 1)..passed.end.min(self.len), Advice::NotNeeded);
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

/// Asks for huge pages for the room that a vector has, which spares most of its page faults.
pub(super) fn ask_for_huge_pages(words: &mut alloc::vec::Vec<u64>) {
    let room = words.spare_capacity_mut();
    let len = size_of_val(room);
    advise(NonNull::from(room).cast(), 0..len, Advice::HugePages);
}

enum Advice {
    HugePages,
    NotNeeded,
}

/// Tells Linux about the whole huge pages in a range of bytes that the caller owns, and has not lent out.
#[cfg_attr(not(all(feature = "std", target_os = "linux", not(miri))), expect(unused_variables))]
fn advise(start: NonNull<u8>, range: Range<usize>, advice: Advice) {
    #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
    {
        let first = range.start + (start.addr().get() + range.start).wrapping_neg() % HUGE_PAGE;
        let whole = range.end.saturating_sub(first) / HUGE_PAGE * HUGE_PAGE;
        let advice = if let Advice::HugePages = advice { libc::MADV_HUGEPAGE } else { libc::MADV_DONTNEED };
        if whole > 0 {
            // SAFETY: the pages are the caller's own. They stay valid and initialised, though those that are not
            // needed may now read as zeros, or as the file that they map. A refusal only costs speed or memory.
            unsafe { libc::madvise(start.as_ptr().wrapping_add(first).cast(), whole, advice) };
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

impl AsRef<[u8]> for Buffer {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl AsMut<[u8]> for Buffer {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [u8] {
        self
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        match self.owner {
            // SAFETY: `allocate` made `base` with this layout, and nothing else frees it.
            Owner::Heap(base, layout) => unsafe { dealloc(base.as_ptr(), layout) },
            Owner::Nobody => {}
            #[cfg(feature = "mmap")]
            Owner::Mapping(_) => {}
        }
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        Self::copy_of(self).unwrap_or_else(|_| super::abort_for(self.len as u64))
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
            *bytes = word.load(Relaxed).to_ne_bytes();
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
