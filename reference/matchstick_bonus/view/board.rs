//! Draws the matches. Those that are picked are alight.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType};

use super::palette;
use crate::game::{Game, Phase, Side, Spot};
use crate::layout::{GUTTER, Layout};

#[derive(Clone, Copy)]
enum Look {
    Whole,
    Alight(Color),
    Taken,
}

pub fn draw(frame: &mut Frame, game: &Game, layout: &Layout) {
    frame.render_widget(border(game, layout), layout.frame);
    if game.board.is_empty() {
        return;
    }
    for row in layout.rows.clone() {
        draw_line(frame.buffer_mut(), game, layout, row + 1);
    }
}

fn border(game: &Game, layout: &Layout) -> Block<'static> {
    let note = |text: String| Line::from(format!(" {text} ")).fg(palette::FAINT);
    let mut block = Block::bordered().border_type(BorderType::Rounded).border_style(palette::ASH);
    block = block.title_top(note(format!("Round {}", game.round)));
    let longest_line = 2 * game.board.lines.len() - 1;
    block = block.title_bottom(note(format!(
        "{} a turn",
        match game.board.max {
            1 => "1".into(),
            max if max >= longest_line => "Any number".into(),
            max => format!("1 to {max}"),
        }
    )));
    // Lines out of view count only while they have matches.
    let with_matches = |lines: &[usize]| lines.iter().filter(|&&left| left > 0).count();
    let above = with_matches(&game.board.lines[..layout.rows.start]);
    let below = with_matches(&game.board.lines[layout.rows.end..]);
    if above > 0 {
        block = block.title_top(note(format!("↑ {above}")).right_aligned());
    }
    if below > 0 {
        block = block.title_bottom(note(format!("↓ {below}")).right_aligned());
    }
    block
}

fn draw_line(buffer: &mut Buffer, game: &Game, layout: &Layout, line: usize) {
    let side = if matches!(game.phase, Phase::Computer(_)) { Side::Computer } else { Side::Player };
    let picked = game.pick().filter(|pick| pick.line == line).map_or(0, |pick| pick.count);
    let (left, top) = (game.left_on(line), layout.top_of(line));
    // Where there is room, an empty row parts one line from the next.
    let height = if layout.line_height > 2 { layout.line_height - 1 } else { layout.line_height };
    let band = Rect::new(layout.matches.x - GUTTER, top, layout.matches.width + 2 * GUTTER, height);
    let mut label = Style::new().fg(if left == 0 { palette::ASH } else { palette::FAINT });
    if picked > 0 {
        buffer.set_style(band, Style::new().bg(palette::GLOW));
        label = label.fg(palette::flame(side)).bold();
    }

    for from_left in 1..2 * line {
        let look = if from_left > left {
            Look::Taken
        } else if from_left > left - picked {
            Look::Alight(palette::flame(side))
        } else {
            Look::Whole
        };
        if let Some(head) = layout.position_of(Spot { line, from_left }) {
            draw_match(buffer, head, height, look);
        }
    }

    // An arrow says that the line has more matches out of view on that side.
    let columns = layout.columns_of_line(line, left);
    let before = if left > 0 && columns.start < layout.columns.start { '‹' } else { ' ' };
    let after = if left > 0 && columns.end > layout.columns.end { '›' } else { ' ' };
    let marker = if picked > 0 { '▸' } else { ' ' };
    let middle = top + height / 2;
    buffer.set_string(band.x, middle, format!("{marker}{line:>3} {before}"), label);
    buffer.set_string(
        layout.matches.right(),
        middle,
        format!("{after}{:>4}", format!("×{left}")),
        label,
    );
}

fn draw_match(buffer: &mut Buffer, head: Position, height: u16, look: Look) {
    for row in 0..height {
        let (symbol, colour) = match look {
            Look::Taken if row + 1 == height => ("·", palette::ASH),
            Look::Taken => continue,
            Look::Alight(flame) if row == 0 => ("▲", flame),
            Look::Alight(flame) => ("┃", flame),
            Look::Whole if height == 1 => ("╿", palette::WOOD),
            Look::Whole if row == 0 => ("●", palette::HEAD),
            Look::Whole => ("┃", palette::WOOD),
        };
        buffer[(head.x, head.y + row)].set_symbol(symbol).set_fg(colour);
    }
}
