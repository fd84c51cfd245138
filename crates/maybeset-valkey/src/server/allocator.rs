//! All memory comes from the server's allocator, so that the server counts it.
//!
//! The library reports a failed allocation as an error, and then has changed nothing. So limits are kept
//! here, by refusing the allocation, and need no forecast of what an insert will do.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;

use valkey_module::raw;

/// The alignment that the server's allocator is certain to give.
const NATURAL: usize = size_of::<usize>();
/// What a table takes beyond its size, to start on a cache line.
pub const PADDING: usize = 64;
/// Smaller blocks are never refused, since panics and messages need some. The server's own check of
/// `maxmemory` before each command covers them.
const REFUSED_FROM: usize = 4 << 10;
/// A server that evicts runs at `maxmemory`, so no filter could grow there unless it may pass it for a moment.
const EVICTING_CEILING: f32 = 1.1;
/// Giving back a block this large can take a millisecond.
const FREED_ASIDE_FROM: usize = 4 << 20;

/// What the allocations of one call may come to.
#[derive(Clone, Copy)]
pub struct Budget {
    /// The bytes that may be added.
    pub room: u64,
    /// Whether they must also fit within `maxmemory`.
    pub heeds_maxmemory: bool,
}

/// Why a block was refused.
#[derive(Clone, Copy)]
pub enum Refusal {
    Room,
    Maxmemory,
}

/// A call that is under a budget.
#[derive(Clone, Copy)]
struct Scope {
    budget: Budget,
    refusal: Option<Refusal>,
    /// The large blocks that it has dropped. Each starts with a pointer to the next.
    dropped: *mut u8,
}

thread_local!(static SCOPE: Cell<Option<Scope>> = const { Cell::new(None) });

impl Budget {
    pub const UNLIMITED: Self = Self { room: u64::MAX, heeds_maxmemory: false };

    /// Runs `work`, which must bear the failure of any large allocation, and says why one was refused.
    /// Another thread frees the large blocks that it drops.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> (T, Option<Refusal>) {
        struct End(Option<Scope>);
        impl Drop for End {
            fn drop(&mut self) {
                if let Some(first) = SCOPE.replace(self.0).and_then(|scope| NonNull::new(scope.dropped)) {
                    let blocks = Dropped(AtomicPtr::new(first.as_ptr()));
                    // If no thread can be had, they are dropped here.
                    _ = std::thread::Builder::new().name("maybeset-free".into()).spawn(|| drop(blocks));
                }
            }
        }
        let _end = End(SCOPE.replace(Some(Scope { budget: self, refusal: None, dropped: ptr::null_mut() })));
        (work(), SCOPE.get().and_then(|scope| scope.refusal))
    }
}

/// A list of blocks that nothing else uses.
struct Dropped(AtomicPtr<u8>);

impl Drop for Dropped {
    fn drop(&mut self) {
        while let Some(block) = NonNull::new(*self.0.get_mut()) {
            // SAFETY: `dealloc` wrote the link, and has left the block for us to free. Any thread may do that.
            unsafe {
                *self.0.get_mut() = block.cast().read();
                api!(RedisModule_Free)(block.as_ptr().cast());
            }
        }
    }
}

/// A block from the server, or null.
fn obtain(size: usize) -> *mut u8 {
    // SAFETY: it takes any size, and returns null where `RedisModule_Alloc` would abort.
    let allocate = || unsafe { api!(RedisModule_TryAlloc)(size) }.cast::<u8>();
    let Some(mut scope) = (size >= REFUSED_FROM && !std::thread::panicking()).then(|| SCOPE.get()).flatten() else {
        return allocate();
    };
    let mut block = ptr::null_mut();
    if size as u64 > scope.budget.room {
        scope.refusal = Some(Refusal::Room);
    } else {
        // The API gives only the share of `maxmemory` in use, so allocate first. Untouched pages cost nothing.
        block = allocate();
        if scope.budget.heeds_maxmemory && is_past_maxmemory() {
            // SAFETY: the block is ours, or null.
            unsafe { api!(RedisModule_Free)(std::mem::take(&mut block).cast()) };
            scope.refusal = Some(Refusal::Maxmemory);
        } else {
            scope.budget.room -= size as u64;
        }
    }
    SCOPE.set(Some(scope));
    block
}

fn is_past_maxmemory() -> bool {
    let evicts = super::server_flags() & raw::REDISMODULE_CTX_FLAGS_EVICT != 0;
    // SAFETY: only the server's main thread runs under a budget. The share is 0 if there is no `maxmemory`.
    unsafe { api!(RedisModule_GetUsedMemoryRatio)() > if evicts { EVICTING_CEILING } else { 1.0 } }
}

/// The bytes to ask for. A block that needs more alignment has room to move up, and to record its start.
fn padded(layout: Layout) -> usize {
    layout.size() + if layout.align() > NATURAL { layout.align() } else { 0 }
}

/// Zeroes a block. The whole pages of a large one are handed back to Linux, which zeroes each at its first use.
fn zero(block: &mut [std::mem::MaybeUninit<u8>]) {
    /// A multiple of every page size.
    #[repr(align(65536))]
    struct Pages(#[expect(dead_code, reason = "only its size matters")] std::mem::MaybeUninit<[u8; 65536]>);

    // SAFETY: any bytes are valid pages.
    let (before, pages, after) = unsafe { block.align_to_mut::<Pages>() };
    let is_lazy = cfg!(target_os = "linux")
        && !pages.is_empty()
        // SAFETY: the pages are ours, and allocators map theirs as private and anonymous, so they now read as zeros.
        && unsafe { libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), libc::MADV_DONTNEED) } == 0;
    let zero = std::mem::MaybeUninit::new(0);
    if is_lazy {
        before.fill(zero);
        after.fill(zero);
    } else {
        block.fill(zero);
    }
}

struct ServerAllocator;

#[global_allocator]
static ALLOCATOR: ServerAllocator = ServerAllocator;

// SAFETY: each block is the server's, is large enough and aligned, and is freed once, by its own start.
unsafe impl GlobalAlloc for ServerAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = obtain(padded(layout));
        if block.is_null() || layout.align() <= NATURAL {
            return block;
        }
        // SAFETY: the step is from one word to the alignment, which is the padding.
        unsafe {
            let start = block.add(layout.align() - block.addr() % layout.align());
            start.cast::<*mut u8>().sub(1).write(block);
            start
        }
    }

    /// Redis 7 has no `calloc` that may fail.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is valid, and a block that is not null has that many bytes.
        unsafe {
            let start = self.alloc(layout);
            if !start.is_null() {
                zero(std::slice::from_raw_parts_mut(start.cast(), layout.size()));
            }
            start
        }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: `alloc` wrote that word, for a layout with this alignment.
        let block = if layout.align() > NATURAL { unsafe { start.cast::<*mut u8>().sub(1).read() } } else { start };
        let size = padded(layout);
        if size >= REFUSED_FROM
            && let Some(mut scope) = SCOPE.get()
        {
            scope.budget.room = scope.budget.room.saturating_add(size as u64);
            if size >= FREED_ASIDE_FROM {
                // SAFETY: the block is ours again, and is aligned for a pointer.
                unsafe { block.cast::<*mut u8>().write(scope.dropped) };
                return SCOPE.set(Some(Scope { dropped: block, ..scope }));
            }
            SCOPE.set(Some(scope));
        }
        // SAFETY: the server allocated it.
        unsafe { api!(RedisModule_Free)(block.cast()) }
    }
}
