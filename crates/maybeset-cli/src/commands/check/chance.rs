//! How many of the lines that `check` selected are explained by chance alone.

use indicatif::HumanCount;
use maybeset::AnyFilter;

use crate::numbers::show_rate;

/// Up to this many false matches are not worth a remark.
const FEW: f64 = 3.0;
/// The number of false matches to expect at the rate that is suggested.
const SUGGESTED: f64 = 0.1;

/// A remark on the false matches, if there should be more than a few. `absent` keys were answered "no", and
/// `selected` lines or keys "maybe".
pub fn remark(filter: &AnyFilter, absent: u64, selected: u64) -> Option<String> {
    // Of every stranger asked, a share `rate` matched, and the rest are the absent ones.
    let expected_at = |rate: f64| (absent as f64 * rate / (1.0 - rate).max(f64::EPSILON)).min(selected as f64);
    // Measuring the rate reads the whole table. A filter refuses keys before it passes twice its promise.
    if expected_at(filter.plan().map_or(1.0, |plan| 2.0 * plan.rate())) <= FEW {
        return None;
    }
    let expected = expected_at(filter.current_rate());
    let rate = 10f64.powf((SUGGESTED / (absent as f64 + expected)).log10().floor());
    (expected > FEW).then(|| {
        format!(
            "about {} of these {} matches are probably false positives; rebuild the filter with --rate {} to avoid them",
            HumanCount(expected.round() as u64),
            HumanCount(selected),
            show_rate(rate)
        )
    })
}
