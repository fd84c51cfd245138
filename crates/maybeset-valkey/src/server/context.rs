//! A running command: its arguments, its reply, and what it passes on to replicas.

use std::ffi::{CStr, c_int, c_long};
use std::ptr::NonNull;
use std::sync::OnceLock;

use valkey_module::raw::{self, RedisModuleCtx, RedisModuleString};

use super::{c_line, server_flags};
use crate::error::Error;

/// Valkey's test for a client that replays commands. Only it knows the one that imports a cluster's slot.
pub(super) static MUST_OBEY: OnceLock<unsafe extern "C" fn(*mut RedisModuleCtx) -> c_int> = OnceLock::new();

/// The server's handle for a callback. It is only lent out, so it cannot outlive the call.
pub struct Context(pub(super) *mut RedisModuleCtx);

/// A string of the server's. It too is only lent out.
#[repr(transparent)]
pub struct Arg(pub(super) NonNull<RedisModuleString>);

/// Some arguments of a command for replicas.
pub enum Part<'a> {
    Text(&'a str),
    Given(&'a [Arg]),
}

/// Whose decision a change is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// This server's, so its limits and its clock count.
    Decides,
    /// That of a primary, or of the past. It must be repeated exactly.
    Replays,
}

impl Role {
    /// That of the server as a whole, for callbacks that have no client.
    pub fn of_server() -> Self {
        let replaying = raw::REDISMODULE_CTX_FLAGS_SLAVE | raw::REDISMODULE_CTX_FLAGS_LOADING;
        if server_flags() & replaying == 0 { Self::Decides } else { Self::Replays }
    }
}

impl Arg {
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        let mut len = 0;
        // SAFETY: the server keeps the string unchanged while we have it, and gives its bytes and their number.
        unsafe {
            let start = api!(RedisModule_StringPtrLen)(self.0.as_ptr(), &mut len);
            std::slice::from_raw_parts(start.cast(), len)
        }
    }

    /// Whether it is this word, in either case.
    pub fn is(&self, word: &str) -> bool {
        self.bytes().eq_ignore_ascii_case(word.as_bytes())
    }

    pub fn parse<T: std::str::FromStr>(&self) -> Option<T> {
        str::from_utf8(self.bytes()).ok()?.parse().ok()
    }
}

/// Replies.
impl Context {
    #[inline(always)]
    pub fn reply_bool(&self, answer: bool) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithBool)(self.0, answer.into()) };
    }

    pub fn reply_integer(&self, number: impl TryInto<i64>) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.0, number.try_into().unwrap_or(i64::MAX)) };
    }

    pub fn reply_null(&self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithNull)(self.0) };
    }

    pub fn reply_status(&self, text: &CStr) {
        // SAFETY: the context is live, and the server copies the text.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.0, text.as_ptr()) };
    }

    pub fn reply_bytes(&self, bytes: &[u8]) {
        // SAFETY: the context is live, and the server copies the bytes.
        unsafe { api!(RedisModule_ReplyWithStringBuffer)(self.0, bytes.as_ptr().cast(), bytes.len()) };
    }

    pub fn reply_error(&self, error: &Error) {
        // SAFETY: the context is live, and the server copies the text.
        unsafe { api!(RedisModule_ReplyWithError)(self.0, c_line(&error.0).as_ptr()) };
    }

    /// Starts an array, whose elements are the next replies.
    pub fn reply_array(&self, len: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithArray)(self.0, len as c_long) };
    }

    /// Starts a map, which RESP2 gets as an array of twice the length.
    pub fn reply_map(&self, pairs: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithMap)(self.0, pairs as c_long) };
    }

    pub fn speaks_resp3(&self) -> bool {
        self.flags() & raw::REDISMODULE_CTX_FLAGS_RESP3 != 0
    }
}

/// Replicas, the append-only file, and other listeners.
impl Context {
    fn flags(&self) -> u32 {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetContextFlags)(self.0) as u32 }
    }

    /// That of the client which sent the command.
    pub fn role(&self) -> Role {
        let replaying = raw::REDISMODULE_CTX_FLAGS_REPLICATED | raw::REDISMODULE_CTX_FLAGS_LOADING;
        // SAFETY: the context is live.
        let must_obey = MUST_OBEY.get().is_some_and(|must_obey| unsafe { must_obey(self.0) } != 0);
        if must_obey || self.flags() & replaying != 0 { Role::Replays } else { Role::Decides }
    }

    /// Whether writes are paused, as during a failover. Nothing may be replicated then.
    pub fn is_paused(&self) -> bool {
        // SAFETY: a context shows that this is the main thread.
        unsafe { api!(RedisModule_AvoidReplicaTraffic)() != 0 }
    }

    /// Passes on the command as it came.
    pub fn replicate_verbatim(&self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplicateVerbatim)(self.0) };
    }

    /// Passes on another command. Those of one call are applied together.
    pub fn replicate(&self, command: &CStr, parts: &[Part<'_>]) {
        let (mut all, mut made) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Given(args) => all.extend(args.iter().map(|arg| arg.0.as_ptr())),
                Part::Text(text) => {
                    // SAFETY: the context is live, and the server copies the text.
                    made.push(unsafe { api!(RedisModule_CreateString)(self.0, text.as_ptr().cast(), text.len()) });
                    all.extend(made.last());
                }
            }
        }
        // SAFETY: the format takes an array of strings and its length. The server keeps its own references to them.
        unsafe {
            api!(RedisModule_Replicate)(self.0, command.as_ptr(), c"v".as_ptr(), all.as_ptr(), all.len());
            made.into_iter().for_each(|string| api!(RedisModule_FreeString)(self.0, string));
        }
    }

    /// Tells `WATCH`, clients' caches and subscribers that a key has changed. Other modules may run meanwhile, so
    /// the key must be closed.
    pub fn announce(&mut self, key: &Arg, event: &CStr) {
        // SAFETY: the context and the string are live, and `&mut self` shows that no value is borrowed.
        unsafe {
            api!(RedisModule_SignalModifiedKey)(self.0, key.0.as_ptr());
            api!(RedisModule_NotifyKeyspaceEvent)(
                self.0,
                raw::REDISMODULE_NOTIFY_MODULE,
                event.as_ptr(),
                key.0.as_ptr(),
            );
        }
    }
}
