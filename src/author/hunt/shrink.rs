//! Smaller variants of an input, whatever its format.
//!
//! Most will be nonsense. The reference sorts those out, so this needs to know no grammar: only
//! that inputs are words, and that a number near the top often counts the words below.

/// A word and the whitespace after it.
#[derive(Clone)]
struct Word {
    text: Vec<u8>,
    space: Vec<u8>,
}

impl Word {
    fn number(&self) -> Option<i64> {
        str::from_utf8(&self.text).ok()?.parse().ok()
    }
}

/// How many of the first words may be counts.
const COUNTS: usize = 3;

#[derive(Clone)]
pub struct Shrinkable(Vec<Word>);

impl Shrinkable {
    pub fn new(mut text: &[u8]) -> Self {
        let mut words = Vec::new();
        while !text.is_empty() {
            let (word, rest) =
                text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
            let (space, rest) = rest.split_at(rest.len() - rest.trim_ascii_start().len());
            words.push(Word { text: word.into(), space: space.into() });
            text = rest;
        }
        Self(words)
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|word| word.text.iter().chain(&word.space)).copied().collect()
    }

    /// Each is strictly smaller, the boldest first.
    pub fn smaller(&self) -> impl Iterator<Item = Self> {
        let count = self.0.len();
        let lengths = std::iter::successors(Some(count.div_ceil(2)), |&length| {
            if length > 1 { Some(length.div_ceil(2)) } else { None }
        });
        let runs = lengths.filter(|&length| length > 0).flat_map(move |length| {
            // From the end, where a run is least likely to be the header.
            (0..count / length).map(move |step| (count - (step + 1) * length, length))
        });
        let removals = runs.flat_map(move |(start, length)| {
            let recounted = (0..COUNTS.min(start)).flat_map(move |header| {
                [1, 2].map(|lists| self.without_counted(header, lists, start, length))
            });
            recounted.flatten().chain([self.without(start, length)])
        });
        removals.chain((0..count).flat_map(|index| self.simplified(index)))
    }

    fn without(&self, start: usize, length: usize) -> Self {
        let mut words = self.0.clone();
        let last = words.drain(start..start + length).next_back();
        // Taking the end of a line must not join it to the next.
        if let (Some(before), Some(last)) = (start.checked_sub(1).map(|at| &mut words[at]), last)
            && last.space.contains(&b'\n')
            && !before.space.contains(&b'\n')
        {
            before.space = last.space;
        }
        Self(words)
    }

    /// Takes the same run out of `lists` lists in a row, whose length the word `header` gives.
    fn without_counted(
        &self,
        header: usize,
        lists: usize,
        start: usize,
        length: usize,
    ) -> Option<Self> {
        let size = usize::try_from(self.0[header].number()?).ok().filter(|&size| size >= length)?;
        let earliest =
            start.checked_sub((lists - 1) * size).filter(|&earliest| earliest > header)?;
        let mut smaller = self.without(start, length);
        if earliest < start {
            smaller = smaller.without(earliest, length);
        }
        smaller.0[header].text = (size - length).to_string().into();
        Some(smaller)
    }

    fn simplified(&self, index: usize) -> impl Iterator<Item = Self> {
        let word = &self.0[index];
        let mut texts: Vec<Vec<u8>> = match word.number() {
            Some(number) => [0, number.signum(), number / 2, number - number.signum()]
                .into_iter()
                .filter(|simpler| simpler.unsigned_abs() < number.unsigned_abs())
                .map(|simpler| simpler.to_string().into())
                .collect(),
            None => {
                let letters: Vec<char> = String::from_utf8_lossy(&word.text).chars().collect();
                let (half, all) = (letters.len() / 2, letters.len());
                let parts = [0..half, half..all, 0..all.saturating_sub(1), all.min(1)..all]
                    .map(|part| letters[part].iter().collect::<String>().into_bytes());
                parts
                    .into_iter()
                    .filter(|part| (1..word.text.len()).contains(&part.len()))
                    .collect()
            }
        };
        texts.dedup();
        texts.into_iter().map(move |text| {
            let mut smaller = self.clone();
            smaller.0[index].text = text;
            smaller
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn any_text_survives_being_split_and_shrinks_to_an_end() {
        let mut random = Random::new(5);
        for _ in 0..500 {
            let text: Vec<u8> =
                (0..random.below(30)).map(|_| *random.pick(b"0123-a \n\xff").unwrap()).collect();
            let mut input = Shrinkable::new(&text);
            assert_eq!(input.bytes(), text);
            let steps = std::iter::from_fn(|| {
                input = random.pick(&input.smaller().collect::<Vec<_>>())?.clone();
                Some(())
            });
            assert!(steps.take(1000).count() < 1000, "{text:?}");
        }
    }

    #[test]
    fn counted_lists_shrink_together_with_their_count() {
        let smaller: Vec<Vec<u8>> =
            Shrinkable::new(b"2\n5 6\n7 8\n").smaller().map(|input| input.bytes()).collect();
        assert!(smaller.contains(&b"1\n5\n7\n".to_vec()));
    }
}
