//! A scratch folder to run the binary in, and checks on what it did.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_maybeset");
pub const KINDS: [&str; 7] = ["bloom", "split", "classic", "counting", "cuckoo", "growing", "scalable"];
pub const REMOVING_KINDS: [&str; 3] = ["counting", "cuckoo", "growing"];
/// Only a test that has already failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The lines `k0`, `k1` and so on.
pub fn keys(range: Range<u64>) -> String {
    range.map(|number| format!("k{number}\n")).collect()
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox with the filter `f`, built from `input` with these options.
    pub fn with_filter(options: &str, input: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("build -o f {options}"), input).prints("");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Starts the binary with arguments that are separated by blanks.
    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(BINARY).args(arguments.split_whitespace()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(self.spawn(arguments), input.as_ref())
    }

    /// Runs a shell script in which `maybeset` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Outcome {
        let script = format!("maybeset() {{ \"$MAYBESET\" \"$@\"; }}\n{script}");
        Outcome::of(self.command("sh").env("MAYBESET", BINARY).args(["-c", &script]).spawn().unwrap(), b"")
    }

    pub fn info(&self, filter: &str) -> Value {
        serde_json::from_str(&self.run(&format!("info --json {filter}"), "").text()).unwrap()
    }

    /// How many of the lines may be in the filter.
    pub fn count(&self, filter: &str, lines: impl AsRef<[u8]>) -> u64 {
        let outcome = self.run(&format!("check -c {filter}"), lines);
        String::from_utf8_lossy(&outcome.stdout).trim().parse().unwrap_or_else(|_| panic!("{}", outcome.stderr))
    }

    /// Checks that `options` find just these keys in `input`, each as many times as it is given.
    #[track_caller]
    pub fn finds(&self, options: &str, input: impl AsRef<[u8]>, keys: &[&str]) {
        let build = "build --kind cuckoo --rate 1e-8 -o -";
        let expected = self.run(&format!("{build} -z"), keys.join("\0")).stdout;
        let outcome = self.run(&format!("{build} {options}"), &input);
        if outcome.code != Some(0) || !outcome.stderr.ends_with(" of the lines\n") {
            outcome.text();
        }
        assert!(
            outcome.stdout == expected,
            "{options} found other keys in {:?}",
            String::from_utf8_lossy(input.as_ref())
        );
    }

    /// Checks that a command fails with these words, and leaves the filter `f` as it was.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, input: impl AsRef<[u8]>, words: &[&str]) {
        let before = (self.read("f"), self.files());
        self.run(arguments, input).fails_with(words);
        assert!((self.read("f"), self.files()) == before, "`{arguments}` left a change behind");
    }
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn of(mut child: Child, input: &[u8]) -> Self {
        let stdin = child.stdin.take();
        let output = thread::scope(|scope| {
            // A command that fails may never read its input.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().unwrap()
        });
        Self { code: output.status.code(), stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }

    /// What a run printed, having succeeded with nothing to remark on.
    #[track_caller]
    pub fn text(&self) -> String {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""));
        String::from_utf8_lossy(&self.stdout).into()
    }

    #[track_caller]
    pub fn prints(&self, expected: impl AsRef<[u8]>) {
        let text = self.text();
        assert!(self.stdout == expected.as_ref(), "it printed {text:.500?}");
    }

    #[track_caller]
    pub fn fails_with(&self, words: &[&str]) {
        assert_eq!(self.code, Some(2), "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} is not all in: {}", self.stderr);
    }
}

/// A run whose input stays open, like that from `tail -f`.
pub struct Conversation {
    pub child: Child,
    lines: Receiver<String>,
}

impl Conversation {
    pub fn new(mut child: Child) -> Self {
        let (stdout, (send, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || stdout.lines().try_for_each(|line| send.send(line.unwrap())));
        Self { child, lines }
    }

    /// Sends some text, and waits for these lines.
    #[track_caller]
    pub fn say(&mut self, text: &str, replies: &[&str]) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
        for reply in replies {
            assert_eq!(&self.lines.recv_timeout(PATIENCE).unwrap(), reply);
        }
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
