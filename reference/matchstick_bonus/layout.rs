//! Where everything lies in the window, for drawing it and for finding what the mouse is on.
//!
//! The board is a grid with a row for each line and a column for each match of the longest. It is
//! drawn as large as fits; if even the smallest size does not, a part of it is shown.

use std::ops::Range;

use ratatui::layout::{Constraint, Margin, Position, Rect};

use crate::game::{Game, Spot};
use crate::level::Level;

pub const LEAST_WIDTH: u16 = 26;
pub const LEAST_HEIGHT: u16 = 8;
/// In a narrower window the levels get a row of their own.
const ONE_ROW_HEADER: u16 = 64;
/// The room on each side of the matches, for the line's number and its count.
pub const GUTTER: u16 = 6;
const TALLEST_LINE: u16 = 5;

#[derive(Default)]
pub struct Layout {
    pub is_too_small: bool,
    pub header: Rect,
    pub level_buttons: [Rect; 3],
    pub frame: Rect,
    /// The visible part of the grid.
    pub matches: Rect,
    pub prompt: Rect,
    /// Empty in a low window.
    pub news: Rect,
    pub help: Rect,
    /// The rows of the window that one line takes.
    pub line_height: u16,
    /// The columns of the window from one match to the next.
    pub pitch: u16,
    /// The grid's visible rows and columns, from 0.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    lines: usize,
}

impl Layout {
    /// Keeps the part of the board that was shown, unless it must follow the pick.
    pub fn arrange(&mut self, window: Rect, game: &Game, follows_the_pick: bool) {
        self.is_too_small = window.width < LEAST_WIDTH || window.height < LEAST_HEIGHT;
        if self.is_too_small {
            return;
        }
        let header_height = if window.width < ONE_ROW_HEADER { 2 } else { 1 };
        let news_height = u16::from(window.height >= 12);
        let heights = [
            Constraint::Length(header_height),
            Constraint::Fill(1),
            Constraint::Length(news_height),
            Constraint::Length(1),
            Constraint::Length(1),
        ];
        [self.header, self.frame, self.news, self.prompt, self.help] =
            ratatui::layout::Layout::vertical(heights).areas(window);
        self.place_level_buttons();
        self.place_grid(game, follows_the_pick);
    }

    fn place_level_buttons(&mut self) {
        let widths = Level::ALL.map(|level| level.name().len() as u16 + 2);
        let spare = self.header.width - widths.iter().sum::<u16>();
        let mut x = if self.header.height == 1 { spare - 1 } else { spare / 2 };
        for (button, width) in self.level_buttons.iter_mut().zip(widths) {
            *button = Rect::new(x, self.header.bottom() - 1, width, 1);
            x += width;
        }
    }

    fn place_grid(&mut self, game: &Game, follows_the_pick: bool) {
        self.lines = game.board.lines.len();
        let (row_count, column_count) = (self.lines as u16, 2 * self.lines as u16 - 1);
        let room = self.frame.inner(Margin::new(1 + GUTTER, 1));
        // Matches keep their proportions: neither far apart and short, nor close and tall.
        let widest = (room.width / column_count).max(1);
        self.line_height = (room.height / row_count).clamp(1, TALLEST_LINE.min(widest + 1));
        self.pitch = widest.min(self.line_height + 1);

        let shown_rows = row_count.min(room.height / self.line_height);
        let shown_columns = column_count.min(room.width / self.pitch);
        let size =
            [shown_columns * self.pitch, shown_rows * self.line_height].map(Constraint::Length);
        self.matches = room.centered(size[0], size[1]);

        let (mut wanted_rows, mut wanted_columns) = (None, None);
        if follows_the_pick && let Some(pick) = game.pick() {
            let end = self.columns_of_line(pick.line, game.left_on(pick.line)).end;
            wanted_rows = Some(pick.line - 1..pick.line);
            wanted_columns = Some(end - pick.count..end);
        }
        self.rows = scroll(self.rows.start, shown_rows.into(), row_count.into(), wanted_rows);
        self.columns =
            scroll(self.columns.start, shown_columns.into(), column_count.into(), wanted_columns);
    }

    /// The grid's columns that the line's first `count` matches stand in.
    pub fn columns_of_line(&self, line: usize, count: usize) -> Range<usize> {
        let first = self.lines - line;
        first..first + count
    }

    /// The window's row at which a visible line starts.
    pub fn top_of(&self, line: usize) -> u16 {
        self.matches.y + (line - 1 - self.rows.start) as u16 * self.line_height
    }

    /// Where the match's head is drawn, if it is in view.
    pub fn position_of(&self, spot: Spot) -> Option<Position> {
        let column = self.columns_of_line(spot.line, spot.from_left).end - 1;
        if !self.columns.contains(&column) || !self.rows.contains(&(spot.line - 1)) {
            return None;
        }
        let x = self.matches.x + (column - self.columns.start) as u16 * self.pitch + self.pitch / 2;
        Some(Position::new(x, self.top_of(spot.line)))
    }

    pub fn spot_at(&self, position: Position) -> Option<Spot> {
        if !self.matches.contains(position) {
            return None;
        }
        let line =
            self.rows.start + usize::from((position.y - self.matches.y) / self.line_height) + 1;
        let column = self.columns.start + usize::from((position.x - self.matches.x) / self.pitch);
        let from_left = column.checked_sub(self.lines - line)? + 1;
        Some(Spot { line, from_left })
    }

    pub fn level_at(&self, position: Position) -> Option<Level> {
        let place = self.level_buttons.iter().position(|button| button.contains(position))?;
        Some(Level::ALL[place])
    }
}

/// Moves a view of `shown` out of `total` as little as shows `wanted` with some room around it.
/// Of a range too long for the view, the start is shown.
fn scroll(start: usize, shown: usize, total: usize, wanted: Option<Range<usize>>) -> Range<usize> {
    let mut start = start;
    if let Some(wanted) = wanted {
        let margin = shown.saturating_sub(wanted.len()) / 4;
        start = start.max((wanted.end + margin).saturating_sub(shown));
        start = start.min(wanted.start.saturating_sub(margin));
    }
    let start = start.min(total - shown);
    start..start + shown
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;
    use crate::game::tests::{actions, seeded};
    use crate::level::Chance;
    use crate::rules::Board;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn in_any_window_the_pick_is_drawn_where_the_mouse_finds_it(
            lines in prop_oneof![2..9_usize, 2..100_usize, Just(99)],
            max in prop_oneof![1..9_usize, Just(500)],
            steps in prop::collection::vec((actions(), 0..110_u16, 0..36_u16), 1..8),
        ) {
            let mut game = Game::new(Board::new(lines, max).unwrap(), Chance(1));
            let mut layout = Layout::default();
            for (action, width, height) in steps {
                game.apply(action);
                let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
                let drawn = terminal.draw(|frame| {
                    layout.arrange(frame.area(), &game, true);
                    crate::view::draw(frame, &game, &layout);
                });
                if layout.is_too_small {
                    continue;
                }
                let Some(pick) = game.pick() else { continue };
                let first = Spot { line: pick.line, from_left: game.left_on(pick.line) + 1 - pick.count };
                let position = layout.position_of(first).unwrap();
                prop_assert_eq!(drawn.unwrap().buffer[position].symbol(), "▲");
                prop_assert_eq!(layout.spot_at(position), Some(first));
            }
        }
    }
}
