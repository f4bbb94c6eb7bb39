//! What a terminal shows of a program's output.

use std::collections::HashMap;

use avt::ansi::{AnsiMode, Function};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::Observation;

/// Where the stand-ins start that take one column, and two. Unicode has no characters there.
const STAND_INS: [u32; 2] = [0x40000, 0x3A000];
const MOST_STAND_INS: usize = 0x5000;
/// A terminal too keeps only so much in one cell.
const LONGEST_CLUSTER: usize = 32;

pub struct Screen {
    parser: avt::Parser,
    terminal: avt::Terminal,
    is_inserting: bool,
    /// The terminal gives every character a cell, although an accent takes none. So a letter with
    /// its accents is put there as one character that stands in for them.
    stand_ins: HashMap<String, char>,
    clusters: HashMap<char, String>,
    /// How much of the present step's output it has been given.
    taken: usize,
    text: String,
}

impl Default for Screen {
    fn default() -> Self {
        let terminal = avt::Terminal::new(80, 24).expect("a fixed size");
        let (parser, is_inserting, stand_ins, clusters, taken, text) = Default::default();
        Self { parser, terminal, is_inserting, stand_ins, clusters, taken, text }
    }
}

impl Screen {
    /// The rows, a line each, once `output` has been printed in this step. Spaces that end a row
    /// are kept only up to the cursor, as after a prompt, and empty rows at the bottom are left out.
    pub fn after(&mut self, output: &[u8]) -> &[u8] {
        let new = &output[self.taken..];
        // The rest of a character may be still to come.
        let unfinished = new.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let new = &new[..new.len() - unfinished];
        if !new.is_empty() {
            self.taken += new.len();
            let mut parser = std::mem::take(&mut self.parser);
            parser.feed(&String::from_utf8_lossy(new)).for_each(|function| self.apply(function));
            self.parser = parser;
            self.text = self.rows();
        }
        self.text.as_bytes()
    }

    pub fn next_step(&mut self) {
        self.taken = 0;
    }

    fn apply(&mut self, function: Function) {
        match &function {
            Function::Print(text) => {
                let mut start = 0;
                for (at, mark) in text.match_indices(|letter: char| letter.width() == Some(0)) {
                    self.terminal.execute(Function::Print(text[start..at].into()));
                    self.join_to_last_cell(mark);
                    start = at + mark.len();
                }
                return self.terminal.execute(Function::Print(text[start..].into()));
            }
            Function::Sm(modes) | Function::Rm(modes)
                if modes.as_slice().contains(&AnsiMode::Insert) =>
            {
                self.is_inserting = matches!(function, Function::Sm(_));
            }
            Function::Ris | Function::Decstr => self.is_inserting = false,
            _ => {}
        }
        self.terminal.execute(function);
    }

    fn join_to_last_cell(&mut self, mark: &str) {
        let cursor = self.terminal.cursor();
        let screen = self.terminal.screen();
        let cells = screen.visible_rows().nth(cursor.row).map_or(&[][..], avt::Row::cells);
        // The second half of a wide character has no width.
        let before = cells.iter().enumerate().take(cursor.col).rfind(|(_, cell)| cell.width() > 0);
        let Some((column, &cell)) = before else { return };
        let cluster = self.spelled_out(&cell.char().to_string()) + mark;
        let count = self.stand_ins.len();
        let stand_in = match self.stand_ins.get(&cluster) {
            Some(&known) => known,
            None if count == MOST_STAND_INS || cluster.len() > LONGEST_CLUSTER => return,
            None => {
                let number = STAND_INS[usize::from(cell.width()) - 1] + count as u32;
                let new = char::from_u32(number).expect("it is below the last plane");
                self.stand_ins.insert(cluster.clone(), new);
                self.clusters.insert(new, cluster);
                new
            }
        };
        self.terminal.execute(Function::Cha(column as u16 + 1));
        if self.is_inserting {
            self.terminal.execute(Function::Dch(cell.width().into()));
        }
        self.terminal.execute(Function::Print(stand_in.to_string().into()));
    }

    fn spelled_out(&self, cells: &str) -> String {
        let mut text = String::new();
        for letter in cells.chars() {
            match self.clusters.get(&letter) {
                Some(cluster) => text += cluster,
                None => text.push(letter),
            }
        }
        text
    }

    fn rows(&self) -> String {
        let cursor = self.terminal.cursor();
        let row = |(number, line): (usize, &avt::Row)| {
            let text = line.text();
            let text = text.trim_end_matches(' ');
            let is_cursors = number == cursor.row && cursor.visible && !text.is_empty();
            let gap = if is_cursors { cursor.col.saturating_sub(text.width()) } else { 0 };
            format!("{}{}\n", self.spelled_out(text), " ".repeat(gap))
        };
        let text: String = self.terminal.screen().visible_rows().enumerate().map(row).collect();
        let text = text.trim_end_matches('\n');
        if text.is_empty() { String::new() } else { format!("{text}\n") }
    }
}

/// The screen at the end of each step that the run came to.
pub fn screens(seen: &Observation) -> Vec<Vec<u8>> {
    let mut screen = Screen::default();
    let at_the_end = |output| {
        screen.next_step();
        screen.after(output).to_vec()
    };
    (0..).map_while(|index| seen.segment(index)).map(at_the_end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_without_width_shares_the_cell_before_it_however_the_output_arrives() {
        let full_row = "x".repeat(79);
        for (printed, shown) in [
            ("e\u{301}z\x1b[1;2Hq", "e\u{301}q\n"),
            ("e\u{301}\u{323}z\ra\n", "az\n"),
            ("e\x1b[1m\u{301}: ", "e\u{301}: \n"),
            ("か\u{3099}z\x1b[1;3Hq", "か\u{3099}q\n"),
            ("❤\u{fe0f}z\x1b[1;2Hq", "❤\u{fe0f}q\n"),
            ("ab\r\x1b[4he\u{301}\n", "e\u{301}ab\n"),
            ("\u{301}a\x1b]0;e\u{301}\x07", "a\n"),
            (&format!("{full_row}e\u{301}z"), &format!("{full_row}e\u{301}\nz\n")),
        ] {
            for cut in 0..printed.len() {
                let mut screen = Screen::default();
                screen.after(&printed.as_bytes()[..cut]);
                let rows = String::from_utf8_lossy(screen.after(printed.as_bytes()));
                assert_eq!(rows, shown, "{printed:?} cut at {cut}");
            }
        }
    }
}
