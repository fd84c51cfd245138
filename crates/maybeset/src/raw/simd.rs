//! Which vector instructions the kernels use.
//!
//! Each kernel is written once and compiled for every level; the best one that the CPU has is
//! picked at run time. All levels write the same bytes and give the same answers, so choosing one
//! matters only to tests and benchmarks. They can call [`Level::force`], or set the environment
//! variable `MAYBESET_SIMD` to a level's [name](Level::name).
//!
//! One key at a time uses AVX2 at most, and a build whose flags promise AVX2 or NEON always uses that.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::error::{Error, Result};

/// A set of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Plain code that runs everywhere.
    Portable = 1,
    /// 64-bit Arm.
    Neon,
    /// x86-64-v3: Haswell, Zen and later.
    Avx2,
    /// AVX-512 as in Ice Lake, Zen 4 and later.
    Avx512,
}

/// The level in use, or 0 before the first call. It only ever holds a level that the CPU has.
static CURRENT: AtomicU8 = AtomicU8::new(0);

impl Level {
    /// The levels that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Portable, Self::Neon, Self::Avx2, Self::Avx512].into_iter().filter(|level| level.is_available())
    }

    /// The level in use.
    pub fn current() -> Self {
        let current = match CURRENT.load(Relaxed) {
            0 => choose(),
            level => level,
        };
        Self::available().find(|&level| level as u8 == current).unwrap_or(Self::Portable)
    }

    /// Makes the whole process use this level. Fails if the CPU lacks it.
    pub fn force(self) -> Result<()> {
        if !self.is_available() {
            return Err(Error::Unsupported("this CPU lacks that SIMD level"));
        }
        CURRENT.store(self as u8, Relaxed);
        Ok(())
    }

    /// `portable`, `neon`, `avx2` or `avx512`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    fn is_available(self) -> bool {
        // Without `std` there is no detection, and the compile-time features decide.
        let cpu = fearless_simd::Level::try_detect().unwrap_or(fearless_simd::Level::baseline());
        match (self, cpu) {
            (Self::Portable, _) => true,
            #[cfg(target_arch = "aarch64")]
            (Self::Neon, cpu) => cpu.as_neon().is_some(),
            #[cfg(target_arch = "x86_64")]
            (Self::Avx2, cpu) => cpu.as_avx2().is_some(),
            #[cfg(target_arch = "x86_64")]
            (Self::Avx512, cpu) => cpu.as_avx512().is_some(),
            _ => false,
        }
    }
}

#[cold]
fn choose() -> u8 {
    #[cfg(feature = "std")]
    let asked =
        std::env::var_os("MAYBESET_SIMD").and_then(|name| Level::available().find(|level| name == level.name()));
    #[cfg(not(feature = "std"))]
    let asked = None;
    let level = asked.or(Level::available().last()).unwrap_or(Level::Portable) as u8;
    CURRENT.store(level, Relaxed);
    level
}

/// The level in use, with the token that proves that the CPU has it.
pub(crate) enum Backend {
    Portable(fearless_simd::Fallback),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
}

#[inline(always)]
pub(crate) fn backend() -> Backend {
    // A single call is so short that it notices a test for "not chosen yet" ahead of the others.
    loop {
        match CURRENT.load(Relaxed) {
            #[cfg(target_arch = "aarch64")]
            level if level == Level::Neon as u8 => {
                // SAFETY: `force` and `choose` store only levels that passed `is_available`.
                return Backend::Neon(unsafe { fearless_simd::Neon::assume_supported() });
            }
            #[cfg(target_arch = "x86_64")]
            level if level == Level::Avx2 as u8 => {
                // SAFETY: `force` and `choose` store only levels that passed `is_available`.
                return Backend::Avx2(unsafe { fearless_simd::Avx2::assume_supported() });
            }
            #[cfg(target_arch = "x86_64")]
            level if level == Level::Avx512 as u8 => {
                // SAFETY: `force` and `choose` store only levels that passed `is_available`.
                return Backend::Avx512(unsafe { fearless_simd::Avx512::assume_supported() });
            }
            0 => _ = choose(),
            _ => return Backend::Portable(fearless_simd::Fallback::new()),
        }
    }
}

/// The level for a single key, which is so little work that it gains nothing from AVX-512, and notices
/// every test. Where the build's flags promise the instructions there is none, and the work is inlined.
#[inline(always)]
pub(crate) fn backend_for_one() -> Backend {
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = fearless_simd::Level::baseline().as_neon() {
        return Backend::Neon(neon);
    }
    #[cfg(target_arch = "x86_64")]
    match CURRENT.load(Relaxed) {
        level if level >= Level::Avx2 as u8 || fearless_simd::Level::baseline().as_avx2().is_some() => {
            // SAFETY: `force` and `choose` store only levels that passed `is_available`, and AVX-512
            // includes AVX2. Otherwise the whole program was compiled for AVX2.
            return Backend::Avx2(unsafe { fearless_simd::Avx2::assume_supported() });
        }
        level => on_slow_path(level),
    }
    Backend::Portable(fearless_simd::Fallback::new())
}

/// Being cold, this also keeps the portable call out of the straight line of the caller's loop.
#[cfg(target_arch = "x86_64")]
#[cold]
#[inline(never)]
fn on_slow_path(level: u8) {
    if level == 0 {
        choose();
    }
}

/// Compiles a closure for every level, and runs it with the token of the current one. It is a macro
/// because a closure cannot be generic.
///
/// Only code inlined into the body gets that level's instructions, which is why kernels and the
/// closures passed to them are `#[inline(always)]`.
/// Single calls use `move`, so that up to two captured words are passed in registers.
macro_rules! dispatch {
    (|$simd:pat_param| $body:expr) => {
        $crate::raw::simd::dispatch!(
            backend,
            token,
            #[inline(always)]
            || {
                let $simd = token;
                $body
            }
        )
    };
    (move |$simd:pat_param| $body:expr) => {
        $crate::raw::simd::dispatch!(
            backend_for_one,
            token,
            #[inline(always)]
            move || {
                let $simd = token;
                $body
            }
        )
    };
    ($backend:ident, $token:ident, $work:expr) => {
        match $crate::raw::simd::$backend() {
            $crate::raw::simd::Backend::Portable($token) => $crate::raw::simd::enter($token, $work),
            #[cfg(target_arch = "aarch64")]
            $crate::raw::simd::Backend::Neon($token) => $crate::raw::simd::enter($token, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::raw::simd::Backend::Avx2($token) => $crate::raw::simd::enter($token, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::raw::simd::Backend::Avx512($token) => $crate::raw::simd::enter($token, $work),
        }
    };
}
pub(crate) use dispatch;

/// Runs `work` with a level's instructions.
#[inline(always)]
pub(crate) fn enter<S: fearless_simd::Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    // The portable code is long and seldom run, so it stays out of the caller's loop.
    if simd.level().is_fallback() { out_of_line(work) } else { simd.vectorize(work) }
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: a prefetch is a hint that never faults and changes no memory, and the target has SSE.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: a prefetch is a hint that never faults and changes no memory, flag or register.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// [`prefetch`] for a line that other cores may hold, and that this one is about to change.
#[cfg(feature = "std")]
#[inline(always)]
pub(crate) fn prefetch_to_write(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    if matches!(backend(), Backend::Avx2(_) | Backend::Avx512(_)) {
        // SAFETY: a prefetch is a hint that never faults and changes no memory, flag or register.
        // Every CPU with AVX2 has this one, or runs it as a no-op.
        unsafe { core::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) };
    } else {
        prefetch(address);
    }
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: a prefetch is a hint that never faults and changes no memory, flag or register.
    unsafe {
        core::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
