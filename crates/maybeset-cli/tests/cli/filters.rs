//! Building, checking, describing and planning.

use std::fs;

use maybeset::{AnyFilter, BloomFilter, LayeredCuckooFilter};

use crate::sandbox::{KINDS, Sandbox, keys};

/// Fails if `hits` is more than four deviations above what the rate predicts.
#[track_caller]
fn assert_within_rate(hits: u64, strangers: u64, rate: f64) {
    let expected = strangers as f64 * rate;
    assert!(hits as f64 <= expected + 4.0 * expected.sqrt(), "{hits} hits where {expected} are expected");
}

#[test]
fn a_real_word_list_is_small_complete_and_accurate() {
    const WORDS: &str = "/usr/share/dict/american-english-huge";
    let Ok(words) = fs::read_to_string(WORDS) else {
        assert!(std::env::var_os("CI").is_none(), "CI must install wamerican-huge");
        return eprintln!("skipped: {WORDS} comes with the package wamerican-huge");
    };
    let (sandbox, count) = (Sandbox::with_filter(WORDS, ""), words.lines().count());
    assert!(sandbox.read("f").len() as f64 * 8.0 <= 10.3 * count as f64);
    sandbox.run("check f", &words).prints(&words);
    assert!(!words.contains('#'));
    let strangers: String = words.lines().cycle().zip(0..1_000_000).map(|(word, n)| format!("{word}#{n}\n")).collect();
    assert_within_rate(sandbox.count("f", strangers), 1_000_000, 0.01);
}

#[test]
fn every_kind_finds_its_keys_and_keeps_its_rate() {
    let (members, strangers) = (keys(0..50_000), keys(50_000..350_000));
    for kind in KINDS {
        let sandbox = Sandbox::with_filter(&format!("--kind {kind} --rate 0.1%"), &members);
        sandbox.run("check f", &members).prints(&members);
        assert_within_rate(sandbox.count("f", &strangers), 300_000, 0.001);

        let info = sandbox.info("f");
        assert_eq!((&info["kind"], &info["key_encoding"]), (&kind.into(), &"text".into()));
        assert_eq!((&info["bytes"], &info["promised_rate"]), (&sandbox.read("f").len().into(), &0.001.into()));
        assert!(info["estimated_keys"].as_u64().unwrap().abs_diff(50_000) < 1000, "{info}");
        assert!((1e-9..0.0011).contains(&info["current_rate"].as_f64().unwrap()), "{info}");
    }
}

#[test]
fn check_selects_counts_and_exits_like_grep() {
    let sandbox = Sandbox::with_filter("--rate 1e-9", "red\nblue\n");
    sandbox.write("a", "blue\ngreen\n");
    sandbox.run("check f a - a", "red\n").prints("blue\nred\nblue\n");
    sandbox.run("check -v f a", "").prints("green\n");
    sandbox.run("check -vc f a a", "").prints("2\n");
    sandbox.run("check -q f a", "").prints("");
    for (arguments, printed) in [("check f", ""), ("check -q f", ""), ("check -c f", "0\n")] {
        let outcome = sandbox.run(arguments, "green\n");
        assert_eq!((outcome.code, &outcome.stdout[..]), (Some(1), printed.as_bytes()));
    }
}

#[test]
fn files_are_those_of_the_library() {
    let mut ids = BloomFilter::<u64>::builder().capacity(3).seed(9).build().unwrap();
    ids.insert_many(&[1, 2, u64::MAX]);
    assert_eq!(Sandbox::with_filter("--keys int --seed 9", "2\n1\n-1\n").read("f"), ids.to_bytes().unwrap());
    Sandbox::new().run("build -o - --keys int --seed 9", "1\n2\n-1\n").prints(ids.to_bytes().unwrap());
}

#[test]
fn a_random_seed_is_saved() {
    let [a, b] = [(); 2].map(|()| Sandbox::with_filter("--seed random", keys(0..100)));
    assert_ne!(a.info("f")["seed"], b.info("f")["seed"]);
    assert_eq!(a.count("f", keys(0..100)), 100);
}

#[test]
fn hashes_that_go_to_disk_give_the_same_filter() {
    let input = keys(0..4_500_000);
    let (sized, given) = (Sandbox::with_filter("", &input), Sandbox::with_filter("--capacity 4.5M", &input));
    assert!(sized.read("f") == given.read("f"));
    assert_eq!(sized.files(), ["f"]);
}

#[test]
fn repeats_do_not_bloat_a_bloom_filter() {
    let sandbox = Sandbox::with_filter("", keys(0..5000).repeat(50));
    assert!((5000..6000).contains(&sandbox.info("f")["capacity"].as_u64().unwrap()));
    assert_eq!(sandbox.count("f", keys(0..5000)), 5000);
}

#[test]
#[cfg(unix)]
fn a_few_keys_on_many_lines_never_go_to_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "a\nb\nc\n".repeat(1_500_000));
    for (options, keys) in [("", ""), ("--format guava", "--keys text")] {
        sandbox.shell(&format!("ulimit -f 8; maybeset build list -o f {options} {keys}")).prints("");
        assert_eq!(sandbox.count(&format!("f {keys}"), "a\nb\nc\n"), 3);
    }
}

#[test]
fn filters_filled_exactly_are_never_refused() {
    let sandbox = Sandbox::new();
    for capacity in 1..=300 {
        let kind = KINDS[capacity as usize % 4];
        let arguments = format!("build -o - --kind {kind} --capacity {capacity} --seed {capacity}");
        sandbox.run(&arguments, keys(0..capacity)).text();
    }
}

#[test]
fn bad_parameters_are_errors_and_odd_ones_work() {
    let sandbox = Sandbox::with_filter("--capacity 0", "a\n");
    for rate in ["0", "1", "-0.1", "5", "NaN", "inf"] {
        for command in ["build -o f", "dedup", "plan 10"] {
            sandbox.refuses(&format!("{command} --rate {rate}"), "", &["--rate"]);
        }
    }
    for kind in KINDS {
        for capacity in ["1e15", "18446744073709551615"] {
            sandbox.refuses(&format!("build -o f --kind {kind} --capacity {capacity}"), "", &["too large"]);
        }
        assert_eq!(Sandbox::with_filter(&format!("--kind {kind} --rate 0.999"), "a\n").count("f", "a\n"), 1);
        assert_eq!(Sandbox::with_filter(&format!("--kind {kind}"), "").count("f", "a\n"), 0);
    }
    sandbox.refuses("build -o f --capacity 1e9 --rate 1e-12", "", &["best possible"]);
}

#[test]
fn a_damaged_filter_is_an_error_that_names_it() {
    let sandbox = Sandbox::with_filter("", keys(0..100));
    let (good, mut flipped) = (sandbox.read("f"), sandbox.read("f"));
    flipped[good.len() - 20] ^= 1;
    for (bytes, cause) in
        [(&flipped[..], "checksum"), (&good[..good.len() - 1], "truncated"), (b"k0\n", "not a filter")]
    {
        sandbox.write("f", bytes);
        for command in ["check f", "info f", "add f", "remove f", "dedup --state f", "merge f -o f"] {
            sandbox.refuses(command, "k0\n", &["f: ", cause]);
        }
    }
}

#[test]
fn psc1_files_are_read_and_never_changed() {
    let (sandbox, mut layered) = (Sandbox::new(), LayeredCuckooFilter::new().unwrap());
    (0..2000).for_each(|key| _ = layered.insert(&key).unwrap());
    layered.save(sandbox.path("f")).unwrap();
    let lines =
        |wanted: &dyn Fn(&u64) -> bool| (0..50_000).filter(wanted).map(|n| format!("{n}\n")).collect::<String>();
    sandbox.run("check f", lines(&|_| true)).prints(lines(&|key| layered.contains(key)));

    let info = sandbox.info("f");
    assert_eq!((&info["format"], &info["checksum"]), (&"psc1".into(), &false.into()));
    assert_eq!((&info["estimated_keys"], &info["layers"]), (&2000.into(), &layered.layers().into()));
    sandbox.refuses("add f", "1\n", &["read-only"]);
    sandbox.refuses("remove f", "1\n", &["read-only"]);
    sandbox.refuses("dedup --state f", "1\n", &["own format"]);
}

#[test]
fn plan_gives_the_sizes_that_build_makes() {
    let sandbox = Sandbox::new();
    let page = sandbox.run("plan 100k --rate 0.01%", "").text();
    assert_eq!(page, sandbox.run("plan 1e5 --rate 1e-4", "").text());
    for kind in KINDS {
        sandbox.run(&format!("build -o f --kind {kind} --capacity 100_000 --rate 1e-4"), "").prints("");
        let bits = AnyFilter::load(sandbox.path("f")).unwrap().memory_bytes() as f64 * 8.0 / 1e5;
        let row = page.lines().find(|row| row.starts_with(kind)).unwrap();
        assert!(row.contains(&format!(" {bits:.1} ")), "{row}");
    }
    let advice = |need| page.lines().find(|line| line.contains(need)).and_then(|line| line.split(' ').next_back());
    assert_eq!([advice("least space"), advice("will be added")], [Some("frozen"), Some("cuckoo")], "{page}");
    assert!(sandbox.run("plan 10M --memory 16MiB", "").text().contains("lowest rate:"));
    let beyond_the_hash = sandbox.run("plan 1e9 --rate 1e-12", "").text();
    assert!(beyond_the_hash.contains("best possible") && beyond_the_hash.contains(" 5.52e-11 "), "{beyond_the_hash}");
    sandbox.run("plan 1e9 --rate 1e-18", "").fails_with(&["best possible"]);
    sandbox.run("plan 1e9 --memory 1KiB", "").fails_with(&["1024 bytes"]);
}
