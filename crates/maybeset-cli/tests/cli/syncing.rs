//! Filters that grow: merging the states of several servers, a wrong capacity, and shrinking.

use crate::sandbox::{Sandbox, keys};

#[test]
fn ten_servers_sync_without_growing_each_round() {
    for window in ["", "--window 1h"] {
        let (sandbox, states) = (Sandbox::new(), "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9");
        let serve = |round: u64, lines: u64| {
            for server in 0..10 {
                let own = keys(round * 100_000 + server * lines..round * 100_000 + (server + 1) * lines);
                sandbox.run(&format!("dedup --state s{server} {window}"), &own).prints(&own);
            }
        };
        serve(0, 5000);
        let refusal = sandbox.shell(&format!("maybeset merge {states} -o all 2>&1; true")).text();
        let rate = refusal.split("give --rate ").nth(1).and_then(|rest| rest.split(' ').next()).expect(&refusal);
        assert!(!sandbox.path("all").exists());
        sandbox.run(&format!("merge {states} -o all --rate {rate}"), "").prints("");
        assert_eq!(sandbox.info("all")["promised_rate"].as_f64(), rate.parse().ok());

        let mut sizes = vec![sandbox.read("all").len()];
        for round in 1..4 {
            states.split(' ').for_each(|state| sandbox.write(state, sandbox.read("all")));
            serve(round, 10);
            sandbox.run(&format!("merge {states} -o all"), "").prints("");
            assert_eq!(sandbox.info("all")["estimated_keys"].as_u64(), Some(50_000 + round * 100));
            sizes.push(sandbox.read("all").len());
        }
        // The first merge may have left a table so full that the next key makes it grow.
        assert!(sizes[1] <= 3 * sizes[0] && sizes[3] == sizes[1], "{sizes:?}");
        assert_eq!(sandbox.count("all", keys(0..50_000)), 50_000);
        sandbox.run("merge s0 s1 -o all --rate 1e-13", "").fails_with(&["cannot lower"]);
    }
}

#[test]
fn a_scalable_filter_is_sized_by_its_input_and_takes_more() {
    let sandbox = Sandbox::with_filter("--kind scalable", keys(0..10_000));
    assert!(sandbox.info("f")["bits_per_key"].as_f64().unwrap() < 11.0);
    sandbox.run("add f", keys(10_000..200_000)).prints("");
    assert_eq!(sandbox.count("f", keys(0..200_000)), 200_000);
    assert!(sandbox.count("f", keys(200_000..300_000)) < 1100);
}

#[test]
fn remove_can_shrink_a_growing_filter() {
    let sandbox = Sandbox::with_filter("--kind growing --rate 1e-6", keys(0..50_000));
    sandbox.run("remove f --shrink", keys(100..50_000)).prints("");
    assert!(sandbox.read("f").len() < 1000 && sandbox.count("f", keys(0..50_000)) == 100);
}
