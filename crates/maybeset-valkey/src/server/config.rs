//! Settings that `CONFIG GET` and `CONFIG SET` reach.

use std::ffi::{CStr, c_char, c_int, c_longlong, c_void};
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use valkey_module::raw::{self, RedisModuleString};

use super::{Arg, FAILED, Loader, OK, check};
use crate::error::Result;

/// A whole number.
pub struct Number(AtomicU64);

/// A number above 0 and below 1, which the server knows as a string.
pub struct Fraction {
    bits: AtomicU64,
    text: AtomicPtr<RedisModuleString>,
}

impl Number {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// If it `is_bytes`, it may be written with a unit, as in `64mb`.
    pub fn register(
        &'static self,
        loader: &Loader,
        name: &CStr,
        default: i64,
        range: RangeInclusive<i64>,
        is_bytes: bool,
    ) -> Result<()> {
        unsafe extern "C" fn get(_: *const c_char, this: *mut c_void) -> c_longlong {
            // SAFETY: the server passes back the static that was registered.
            unsafe { &*this.cast::<Number>() }.get() as c_longlong
        }
        unsafe extern "C" fn set(
            _: *const c_char,
            to: c_longlong,
            this: *mut c_void,
            _: *mut *mut RedisModuleString,
        ) -> c_int {
            // SAFETY: as in `get`.
            unsafe { &*this.cast::<Number>() }.0.store(to as u64, Relaxed);
            OK
        }
        let flags = if is_bytes { raw::REDISMODULE_CONFIG_MEMORY } else { raw::REDISMODULE_CONFIG_DEFAULT };
        let ((min, max), this) = (range.into_inner(), ptr::from_ref(self).cast_mut().cast());
        // SAFETY: the module is being loaded, and `this` lasts for good.
        let status = unsafe {
            let register = api!(RedisModule_RegisterNumericConfig);
            register(loader.0, name.as_ptr(), default, flags, min, max, Some(get), Some(set), None, this)
        };
        check(status, "a setting")
    }
}

impl Fraction {
    pub const fn new() -> Self {
        Self { bits: AtomicU64::new(0), text: AtomicPtr::new(ptr::null_mut()) }
    }

    pub fn get(&self) -> f64 {
        f64::from_bits(self.bits.load(Relaxed))
    }

    pub fn register(&'static self, loader: &Loader, name: &CStr, default: &CStr) -> Result<()> {
        unsafe extern "C" fn get(_: *const c_char, this: *mut c_void) -> *mut RedisModuleString {
            // SAFETY: the server passes back the static that was registered.
            unsafe { &*this.cast::<Fraction>() }.text.load(Relaxed)
        }
        unsafe extern "C" fn set(
            _: *const c_char,
            to: *mut RedisModuleString,
            this: *mut c_void,
            error: *mut *mut RedisModuleString,
        ) -> c_int {
            const RANGE: &str = "it must be a number above 0 and below 1";
            let number = ptr::NonNull::new(to).and_then(|to| Arg(to).parse::<f64>());
            // SAFETY: `this` is as in `get`. The server frees the error, and we hold one reference to the text.
            unsafe {
                let Some(number) = number.filter(|&number| number > 0.0 && number < 1.0) else {
                    *error = api!(RedisModule_CreateString)(ptr::null_mut(), RANGE.as_ptr().cast(), RANGE.len());
                    return FAILED;
                };
                let this = &*this.cast::<Fraction>();
                this.bits.store(number.to_bits(), Relaxed);
                let old = this.text.swap(api!(RedisModule_CreateStringFromString)(ptr::null_mut(), to), Relaxed);
                if !old.is_null() {
                    api!(RedisModule_FreeString)(ptr::null_mut(), old);
                }
            }
            OK
        }
        let (flags, this) = (raw::REDISMODULE_CONFIG_DEFAULT, ptr::from_ref(self).cast_mut().cast());
        // SAFETY: the module is being loaded, and `this` lasts for good.
        let status = unsafe {
            let register = api!(RedisModule_RegisterStringConfig);
            register(loader.0, name.as_ptr(), default.as_ptr(), flags, Some(get), Some(set), None, this)
        };
        check(status, "a setting")
    }
}

impl Loader {
    /// Gives each registered setting its value from the server's configuration, or its default.
    pub fn load_settings(&self) -> Result<()> {
        // SAFETY: the module is being loaded.
        check(unsafe { api!(RedisModule_LoadConfigs)(self.0) }, "the settings")
    }
}
