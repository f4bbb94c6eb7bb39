//! What a terminal shows of a program's output.

use unicode_width::UnicodeWidthStr;

use crate::model::Observation;

pub struct Screen {
    terminal: avt::Terminal,
    /// How much of the present step's output it has been given.
    taken: usize,
    text: String,
}

impl Default for Screen {
    fn default() -> Self {
        let terminal = avt::Terminal::new(80, 24).expect("a fixed size");
        Self { terminal, taken: 0, text: String::new() }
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
            self.terminal.feed(&*String::from_utf8_lossy(new));
            self.text = self.rows();
        }
        self.text.as_bytes()
    }

    pub fn next_step(&mut self) {
        self.taken = 0;
    }

    fn rows(&self) -> String {
        let cursor = self.terminal.cursor();
        let row = |(number, line): (usize, &avt::Row)| {
            let text = line.text();
            let text = text.trim_end_matches(' ');
            let is_cursors = number == cursor.row && cursor.visible && !text.is_empty();
            format!(
                "{text}{}\n",
                " ".repeat(if is_cursors { cursor.col.saturating_sub(text.width()) } else { 0 })
            )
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
