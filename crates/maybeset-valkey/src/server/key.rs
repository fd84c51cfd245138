//! A key of the database.

use std::ffi::c_int;
use std::marker::PhantomData;

use valkey_module::raw::{self, RedisModuleKey};

use super::{Arg, Context, DataType, Stored};
use crate::error::{Result, WRONG_TYPE};

/// An open key. It has the context to itself, so no other reference to its value can be made.
pub struct Key<'a, T: 'static> {
    /// Null for a missing key that was opened to read, which the server takes as empty.
    handle: *mut RedisModuleKey,
    data_type: &'static DataType<T>,
    context: PhantomData<&'a mut Context>,
}

impl Context {
    /// Opens a key for a command that only reads. That counts as a hit or a miss.
    pub fn read<T>(&mut self, name: &Arg, data_type: &'static DataType<T>) -> Key<'_, T> {
        self.open(name, data_type, raw::REDISMODULE_READ)
    }

    /// Opens a key for a command that may change it.
    pub fn write<T>(&mut self, name: &Arg, data_type: &'static DataType<T>) -> Key<'_, T> {
        self.open(name, data_type, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE)
    }

    fn open<T>(&mut self, name: &Arg, data_type: &'static DataType<T>, mode: u32) -> Key<'_, T> {
        // SAFETY: the context and the string are live.
        let handle = unsafe { api!(RedisModule_OpenKey)(self.0, name.0.as_ptr(), mode as c_int) };
        Key { handle, data_type, context: PhantomData }
    }
}

impl<T: Stored> Key<'_, T> {
    /// Its value, unless it has none. One of another type is an error.
    pub fn value(&mut self) -> Result<Option<&mut T>> {
        // SAFETY: these take a null handle. Every value of our type is a `Box<T>`, which the server keeps while
        // the key is open.
        unsafe {
            if api!(RedisModule_KeyType)(self.handle) == raw::REDISMODULE_KEYTYPE_EMPTY as c_int {
                return Ok(None);
            }
            if api!(RedisModule_ModuleTypeGetType)(self.handle) != self.data_type.handle() {
                return Err(WRONG_TYPE);
            }
            Ok(api!(RedisModule_ModuleTypeGetValue)(self.handle).cast::<T>().as_mut())
        }
    }

    /// Gives a value to a missing key that was opened to write.
    pub fn create(&mut self, value: T) {
        let value = Box::into_raw(Box::new(value));
        // SAFETY: the server takes the box, and hands it to the type's `free` in the end.
        let status =
            unsafe { api!(RedisModule_ModuleTypeSetValue)(self.handle, self.data_type.handle(), value.cast()) };
        assert_eq!(status, super::OK, "the key is open to write");
    }
}

impl<T> Drop for Key<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the handle is open or null, and is not used again.
        unsafe { api!(RedisModule_CloseKey)(self.handle) }
    }
}
