//! Batch lookups that spare most strangers their later probes, each of which costs a cache line.
//!
//! Stopping key by key would be mispredicted. So the first probes are made for a whole slab of keys,
//! and the rest for those that passed.

use super::Layout;
use crate::batch::Hashes;

const SLAB: usize = 1024;

/// Tables from this size on are taken to be in main memory. There, sifting repays its extra pass
/// unless nearly every key is a member.
pub(super) const WORTHWHILE_BYTES: usize = 64 << 20;

/// Answers for a batch, with `early` probes in the first round.
#[inline(never)]
pub(super) fn contains_many<L: Layout>(layout: L, early: u32, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
    let (first, rest) = (layout.with_probes(early), layout.with_probes(layout.probes() - early));
    let (mut states, mut places, mut late) = ([0; SLAB], [0; SLAB], [false; SLAB]);
    for (start, answers) in (0..).step_by(SLAB).zip(answers.chunks_mut(SLAB)) {
        hashes.fill(start, &mut states[..answers.len()]);
        first.probe_many(table, &&states[..answers.len()], answers);
        let mut passed = 0;
        for (place, &answer) in answers.iter().enumerate() {
            (states[passed % SLAB], places[passed % SLAB]) = (states[place % SLAB], place as u16);
            passed += usize::from(answer);
        }
        for _ in 0..early {
            states[..passed].iter_mut().for_each(|state| *state = layout.next(*state));
        }
        rest.probe_many(table, &&states[..passed], &mut late[..passed]);
        places[..passed].iter().zip(&late).for_each(|(&place, &answer)| answers[usize::from(place)] = answer);
    }
}
