//! The ways in from the server: loading the module, its commands and its timer.

use std::ffi::{CStr, CString, c_int, c_void};
use std::time::Duration;
use std::{mem, ptr};

use valkey_module::raw::{self, RedisModuleCmdFunc, RedisModuleCtx, RedisModuleString};

use super::context::MUST_OBEY;
use super::{Arg, Context, FAILED, OK, check, guarded, warn};
use crate::error::{ARITY, Error, Result};

/// The server's handle while it loads the module.
pub struct Loader(pub(super) *mut RedisModuleCtx);

/// What a command does to the key that is its first argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Reads,
    /// It may take more memory, so a server that has none refuses it.
    Adds,
    Removes,
    /// It has no key, and changes what replicas answer.
    Keyless,
}

/// What the server has to know of a command.
pub struct Command {
    /// In lower case, as the server's messages have it.
    pub name: &'static CStr,
    /// The number of words with the name, or minus the least number.
    pub arity: c_int,
    pub access: Access,
    /// Whether its time depends only on its arguments.
    pub is_fast: bool,
    /// Its ACL category, beside those that follow from the above.
    pub category: Option<&'static CStr>,
    pub summary: &'static CStr,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn RedisModule_OnLoad(
    ctx: *mut RedisModuleCtx,
    _: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    let part = |text: &str| text.parse::<c_int>().unwrap_or(0);
    let version = 10_000 * part(env!("CARGO_PKG_VERSION_MAJOR"))
        + 100 * part(env!("CARGO_PKG_VERSION_MINOR"))
        + part(env!("CARGO_PKG_VERSION_PATCH"));
    // SAFETY: this is the server's first call, and it fills in the functions. Nothing has been allocated yet,
    // and nothing can be in a server before version 7, which lacks the allocator that we use.
    unsafe {
        if raw::Export_RedisModule_Init(ctx, c"maybeset".as_ptr(), version, raw::REDISMODULE_APIVER_1 as c_int) != OK {
            return FAILED;
        }
        if { raw::RedisModule_TryAlloc }.is_none() {
            api!(RedisModule_Log)(ctx, c"warning".as_ptr(), c"maybeset needs Valkey, or Redis 7 or later".as_ptr());
            return FAILED;
        }
    }
    let started = guarded(|| {
        if argc > 0 {
            return Err(Error::of(
                "the module takes no arguments: give settings such as `maybeset.bf-error-rate 0.001`",
            ));
        }
        let loader = Loader(ctx);
        loader.declare_abilities();
        crate::start(&loader)
    });
    started.inspect_err(|error| warn(&error.0)).map_or(FAILED, |()| OK)
}

impl Loader {
    fn declare_abilities(&self) {
        let mut options = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
            | raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
            | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD;
        let mut must_obey = None;
        // SAFETY: the server writes the function's address if it has it, and `MUST_OBEY` has its type.
        unsafe { api!(RedisModule_GetApi)(c"ValkeyModule_MustObeyClient".as_ptr(), (&raw mut must_obey).cast()) };
        if let Some(must_obey) = must_obey {
            MUST_OBEY.get_or_init(|| must_obey);
            options |= raw::VALKEYMODULE_OPTIONS_HANDLE_ATOMIC_SLOT_MIGRATION;
        }
        // SAFETY: the module is being loaded.
        unsafe { api!(RedisModule_SetModuleOptions)(self.0, options as c_int) }
    }

    /// Adds a command. Its `handler` gets the arguments after the name, and replies unless it fails.
    pub fn add_command<H>(&self, command: Command, handler: H) -> Result<()>
    where
        H: Fn(&mut Context, &[Arg]) -> Result<()> + Copy + 'static,
    {
        let Command { name, arity, access, is_fast, category, summary } = command;
        let (flags, key_flags) = match access {
            Access::Reads => ("readonly", raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS),
            Access::Adds => ("write deny-oom", raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_INSERT),
            Access::Removes => ("write", raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_DELETE),
            Access::Keyless => ("write", 0),
        };
        let flags = super::c_line(&format!("{flags}{}", if is_fast { " fast" } else { "" }));
        let key = c_int::from(access != Access::Keyless);
        let version = raw::RedisModuleCommandInfoVersion {
            version: 1,
            sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
            sizeof_keyspec: size_of::<raw::RedisModuleCommandKeySpec>(),
            sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
        };
        // SAFETY: the module is being loaded, and the server copies what it is given. Zeros are the defaults of
        // these structs, and end the list of keys.
        unsafe {
            let create = api!(RedisModule_CreateCommand);
            let status = create(self.0, name.as_ptr(), callback(handler), flags.as_ptr(), key, key, key);
            check(status, &format!("the command {name:?}: is another Bloom module loaded?"))?;

            let mut keys: [raw::RedisModuleCommandKeySpec; 2] = mem::zeroed();
            keys[0].flags = key_flags.into();
            keys[0].begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
            keys[0].bs.index.pos = 1;
            let key_specs = if key == 1 { keys.as_mut_ptr() } else { ptr::null_mut() };
            let summary = summary.as_ptr();
            let info = raw::RedisModuleCommandInfo { version: &version, summary, arity, key_specs, ..mem::zeroed() };
            let created = api!(RedisModule_GetCommand)(self.0, name.as_ptr());
            check(api!(RedisModule_SetCommandInfo)(created, &info), "a command's description")?;

            // Redis 7.0 has no categories for a module's commands.
            let Some(set_categories) = raw::RedisModule_SetCommandACLCategories else { return Ok(()) };
            check(set_categories(created, self.categories(access, is_fast, category).as_ptr()), "an ACL category")
        }
    }

    fn categories(&self, access: Access, is_fast: bool, own: Option<&CStr>) -> CString {
        let (action, speed) =
            (if access == Access::Reads { "read" } else { "write" }, if is_fast { "fast" } else { "slow" });
        // SAFETY: the module is being loaded. Adding a category again fails, and does no harm.
        let own = own
            .and_then(|own| unsafe { raw::RedisModule_AddACLCategory.map(|add| (add(self.0, own.as_ptr()), own).1) });
        super::c_line(format!("{action} {speed} {}", own.unwrap_or_default().to_string_lossy()).trim_end())
    }

    /// Calls `task` now and then, for good.
    pub fn repeat(&self, period: Duration, task: fn(&Context)) {
        struct Timer(i64, fn(&Context));

        unsafe extern "C" fn fire(ctx: *mut RedisModuleCtx, timer: *mut c_void) {
            // SAFETY: the server passes back the timer, which is never freed, with a live context.
            let Timer(_, task) = unsafe {
                api!(RedisModule_CreateTimer)(ctx, (*timer.cast::<Timer>()).0, Some(fire), timer);
                &*timer.cast()
            };
            _ = guarded(|| {
                task(&Context(ctx));
                Ok(())
            });
        }
        let period = period.as_millis() as i64;
        // SAFETY: the module is being loaded.
        unsafe {
            api!(RedisModule_CreateTimer)(
                self.0,
                period,
                Some(fire),
                Box::into_raw(Box::new(Timer(period, task))).cast(),
            )
        };
    }
}

/// A C function for a handler. The server passes it no data of ours, so each handler has a type of its own.
fn callback<H: Fn(&mut Context, &[Arg]) -> Result<()> + Copy>(_: H) -> RedisModuleCmdFunc {
    unsafe extern "C" fn call<H: Fn(&mut Context, &[Arg]) -> Result<()>>(
        ctx: *mut RedisModuleCtx,
        argv: *mut *mut RedisModuleString,
        argc: c_int,
    ) -> c_int {
        const { assert!(size_of::<H>() == 0, "a handler captures nothing") };
        // SAFETY: `H` is `Copy`, has no bytes and has had a value, so this is that value. The server passes so many
        // strings, of which the first is the name, and an `Arg` is a pointer to one.
        let (handler, words) = unsafe { (mem::zeroed::<H>(), std::slice::from_raw_parts(argv.cast(), argc as usize)) };
        dispatch(&handler, &mut Context(ctx), words);
        OK
    }
    Some(call::<H>)
}

fn dispatch(handler: &dyn Fn(&mut Context, &[Arg]) -> Result<()>, context: &mut Context, words: &[Arg]) {
    match guarded(|| handler(context, &words[1..])) {
        Ok(()) => {}
        Err(error) if error == ARITY => {
            let name = String::from_utf8_lossy(words[0].bytes()).to_lowercase();
            context.reply_error(&format!("{} for '{name}' command", error.0).into());
        }
        Err(error) => context.reply_error(&error),
    }
}
