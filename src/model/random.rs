//! Seeded numbers (SplitMix64).
//!
//! Stored suites hold expected outputs for input made from a seed, so this sequence must never
//! change. A crate would be free to change it.

#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A seed for `name`'s `number`th use. It fits in 31 bits, which every language can take.
    pub fn seed_for(name: &str, number: u64) -> u64 {
        let mixed = name.bytes().fold(number, |state, byte| Self(state).next() ^ u64::from(byte));
        Self(mixed).next() >> 33
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Both ends included.
    pub fn between(&mut self, least: i64, most: i64) -> i64 {
        let span = u128::from(most.abs_diff(least)) + 1;
        least.wrapping_add(((u128::from(self.next()) * span) >> 64) as i64)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.between(0, bound as i64 - 1) as usize
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_published_sequence() {
        let mut random = Random::new(0);
        assert_eq!([random.next(), random.next()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
