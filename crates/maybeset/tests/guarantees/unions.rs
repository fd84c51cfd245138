//! Filters that can no longer remove merge as sets.

use maybeset::*;

use crate::*;

fn state(builder: Builder<AnyFilter>, range: Range<u64>) -> AnyFilter {
    let mut filter = builder.build().unwrap();
    let keys = batch(&filter, range);
    filter.first_seen(&keys, &mut vec![false; keys.len()]).unwrap();
    filter
}

/// Merges at whatever rate that needs.
fn merge(ours: &mut AnyFilter, theirs: &AnyFilter) {
    let before = ours.clone();
    if let Err(cause) = ours.merge(theirs) {
        let Error::MergeBreaksRate { rate } = cause else { panic!("{cause}") };
        assert!(*ours == before && rate > before.plan().unwrap().rate());
        ours.merge_at_rate(theirs, rate).unwrap();
        assert_eq!(ours.plan().unwrap().rate(), rate);
    }
}

#[test]
fn merging_again_adds_nothing() {
    for (kind, rate) in Kind::PLANNED.into_iter().flat_map(|kind| [(kind, 1e-8), (kind, 0.004)]) {
        let capacity = if kind == Kind::Growing { 1 } else { 600_000 };
        let builder = AnyFilter::builder(kind, Encoding::Integer).capacity(capacity).rate(rate);
        // They differ in size, so an entry of one is longer or shorter than the same key's in another.
        let states = [0..3000, 2000..400_000, 390_000..450_000, 100..110].map(|range| state(builder, range));
        let mut all = states[0].clone();
        states.iter().for_each(|state| merge(&mut all, state));
        let once = all.to_bytes().unwrap();
        states.iter().chain([&all.clone()]).for_each(|state| all.merge(state).unwrap());
        assert!(all.to_bytes().unwrap() == once && AnyFilter::from_bytes(&once).unwrap() == all, "{kind} {rate}");
        assert_eq!(hits(&all, 0..450_000), 450_000, "{kind} {rate}");
        assert_within_rate(hits(&all, STRANGERS..STRANGERS + 200_000), 200_000, all.plan().unwrap().rate(), kind);
    }
}

#[test]
fn a_raised_rate_holds_as_the_filter_goes_on_growing() {
    let builder = AnyFilter::builder(Kind::Growing, Encoding::Integer).rate(1e-3);
    let mut all = builder.build().unwrap();
    (0..10).for_each(|server| merge(&mut all, &state(builder, server * 10_000..(server + 1) * 10_000)));
    let rate = all.plan().unwrap().rate();
    all.insert_many(&batch(&all, 100_000..2_000_000)).unwrap();
    assert!(rate > 1e-3 && all.current_rate() <= rate && hits(&all, 0..2_000_000) == 2_000_000);
    assert_within_rate(hits(&all, STRANGERS..STRANGERS + 1_000_000), 1_000_000, rate, "after merging");
}

#[test]
fn only_a_kind_that_grows_takes_on_a_higher_rate() {
    for kind in Kind::PLANNED {
        let mut filter = filled(kind, 100, 1e-3, 0);
        let empty = AnyFilter::builder(kind, Encoding::Integer).capacity(filter.plan().unwrap().capacity());
        let empty = empty.rate(1e-3).build().unwrap();
        filter.merge_at_rate(&empty, 1e-3).unwrap();
        assert!([1e-4, 1.0, f64::NAN].iter().all(|&rate| filter.merge_at_rate(&empty, rate).is_err()));
        assert_eq!(filter.merge_at_rate(&empty, 2e-3).is_ok(), kind.grows(), "{kind}");
    }
}
