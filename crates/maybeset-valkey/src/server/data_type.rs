//! A type of value, and the callbacks by which the server saves, copies, measures and frees one.

use std::ffi::{CStr, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use valkey_module::raw::{self, RedisModuleIO, RedisModuleString, RedisModuleType};

use super::{Loader, guarded, server_flags, warn};
use crate::error::{Error, Result};

/// The version of a value's layout in snapshots.
const VERSION: c_int = 1;

/// What a key can hold. Another thread may drop it.
pub trait Stored: Sized + Send {
    /// Writes it to a snapshot or a `DUMP`.
    fn save(&mut self, snapshot: &mut Snapshot) -> Result<()>;

    /// Reads what [`save`](Self::save) wrote, or anything that a client has given to `RESTORE`.
    fn load(snapshot: &mut Snapshot) -> Result<Self>;

    /// Writes the commands that make it again.
    fn rewrite(&mut self, log: &mut Log) -> Result<()>;

    fn copy(&mut self) -> Result<Self>;

    /// All the bytes that it holds.
    fn memory(&mut self) -> usize;
}

/// A type that the server knows by a name of nine characters.
pub struct DataType<T> {
    name: &'static CStr,
    handle: AtomicPtr<RedisModuleType>,
    value: PhantomData<fn() -> T>,
}

impl<T: Stored> DataType<T> {
    pub const fn named(name: &'static CStr) -> Self {
        Self { name, handle: AtomicPtr::new(ptr::null_mut()), value: PhantomData }
    }

    pub(super) fn handle(&self) -> *mut RedisModuleType {
        self.handle.load(Relaxed)
    }

    pub fn register(&self, loader: &Loader) -> Result<()> {
        let mut methods = raw::RedisModuleTypeMethods {
            version: raw::REDISMODULE_TYPE_METHOD_VERSION.into(),
            rdb_load: Some(load::<T>),
            rdb_save: Some(save::<T>),
            aof_rewrite: Some(rewrite::<T>),
            mem_usage: Some(memory::<T>),
            free: Some(free::<T>),
            free_effort: Some(free_effort::<T>),
            copy: Some(copy::<T>),
            // SAFETY: the rest are callbacks and flags, and zero means none.
            ..unsafe { std::mem::zeroed() }
        };
        // SAFETY: the module is being loaded, and the server copies the methods.
        let handle = unsafe { api!(RedisModule_CreateDataType)(loader.0, self.name.as_ptr(), VERSION, &mut methods) };
        self.handle.store(handle, Relaxed);
        if handle.is_null() { Err(format!("the server refused the type {:?}", self.name).into()) } else { Ok(()) }
    }
}

/// A value's place in a snapshot, as a series of strings.
pub struct Snapshot(*mut RedisModuleIO);

impl Snapshot {
    pub fn write(&mut self, bytes: &[u8]) {
        // SAFETY: the handle is live, and the server notes any failure itself.
        unsafe { api!(RedisModule_SaveStringBuffer)(self.0, bytes.as_ptr().cast(), bytes.len()) }
    }

    /// Lends the next string to `take`.
    pub fn read<R>(&mut self, take: impl FnOnce(&[u8]) -> Result<R>) -> Result<R> {
        let mut len = 0;
        // SAFETY: the handle is live. We have said that we handle errors, so the server returns null on one.
        let start = NonNull::new(unsafe { api!(RedisModule_LoadStringBuffer)(self.0, &mut len) });
        let start = start.ok_or(Error::of("ERR the value is cut short or damaged"))?;
        // SAFETY: the server has allocated so many bytes, which are now ours to free.
        unsafe {
            let taken = take(std::slice::from_raw_parts(start.as_ptr().cast(), len));
            api!(RedisModule_Free)(start.as_ptr().cast());
            taken
        }
    }
}

/// A key's place in an append-only file that is being rewritten.
pub struct Log(*mut RedisModuleIO, *mut RedisModuleString);

impl Log {
    /// Writes a command whose arguments are the key and one or two others.
    pub fn emit(&mut self, command: &CStr, first: &[u8], second: Option<&[u8]>) {
        let (format, second) = second.map_or((c"sb", &[][..]), |second| (c"sbb", second));
        let (io, key, command, format) = (self.0, self.1, command.as_ptr(), format.as_ptr());
        // SAFETY: the handle and the key are live, and the arguments are those that the format names, or more.
        unsafe {
            api!(RedisModule_EmitAOF)(
                io,
                command,
                format,
                key,
                first.as_ptr(),
                first.len(),
                second.as_ptr(),
                second.len(),
            )
        }
    }
}

/// Runs a callback on a value, and logs any failure.
///
/// # Safety
///
/// `value` must be a live `Box<T>` that nothing else is using.
unsafe fn with<T, R>(value: *const c_void, callback: impl FnOnce(&mut T) -> Result<R>) -> Option<R> {
    // SAFETY: the caller has promised it.
    let value = unsafe { &mut *value.cast::<T>().cast_mut() };
    guarded(|| callback(value)).inspect_err(|error| warn(&error.0)).ok()
}

/// The API has no way to fail a save. A forked child can end, though, and the server then keeps its last good file.
fn fail_save() {
    if server_flags() & raw::REDISMODULE_CTX_FLAGS_IS_CHILD != 0 {
        // SAFETY: the child has no other job.
        unsafe { libc::_exit(1) }
    }
}

fn boxed<T>(value: Option<T>) -> *mut c_void {
    value.map_or(ptr::null_mut(), |value| Box::into_raw(Box::new(value)).cast())
}

extern "C" fn load<T: Stored>(io: *mut RedisModuleIO, version: c_int) -> *mut c_void {
    let loaded = guarded(|| match version {
        VERSION => T::load(&mut Snapshot(io)),
        _ => Err(format!("ERR it was stored in format {version}, by a newer release").into()),
    });
    boxed(loaded.inspect_err(|error| warn(&format!("cannot load a filter: {}", error.0))).ok())
}

unsafe extern "C" fn save<T: Stored>(io: *mut RedisModuleIO, value: *mut c_void) {
    // SAFETY: the server passes a value of this type, between commands.
    unsafe { with(value, |value: &mut T| value.save(&mut Snapshot(io))) }.unwrap_or_else(fail_save);
}

unsafe extern "C" fn rewrite<T: Stored>(io: *mut RedisModuleIO, key: *mut RedisModuleString, value: *mut c_void) {
    // SAFETY: as in `save`.
    unsafe { with(value, |value: &mut T| value.rewrite(&mut Log(io, key))) }.unwrap_or_else(fail_save);
}

unsafe extern "C" fn copy<T: Stored>(
    _: *mut RedisModuleString,
    _: *mut RedisModuleString,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: as in `save`.
    boxed(unsafe { with(value, T::copy) })
}

unsafe extern "C" fn memory<T: Stored>(value: *const c_void) -> usize {
    // SAFETY: as in `save`.
    unsafe { with(value, |value: &mut T| Ok(value.memory())) }.unwrap_or(0)
}

/// The pages to give back. Where lazy freeing is asked for, the server uses another thread for more than 64.
unsafe extern "C" fn free_effort<T: Stored>(_: *mut RedisModuleString, value: *const c_void) -> usize {
    // SAFETY: as in `save`.
    1 + unsafe { memory::<T>(value) } / 4096
}

unsafe extern "C" fn free<T: Stored>(value: *mut c_void) {
    // SAFETY: the server hands back the box that it was given, once.
    let value = unsafe { Box::from_raw(value.cast::<T>()) };
    _ = guarded(|| {
        drop(value);
        Ok(())
    });
}
