//! The colours, from the 256 that nearly every terminal has. Nothing is told by colour alone.

use ratatui::style::{Color, Style};

use crate::game::Side;

/// A dark background of the game's own, so that flames show on a light terminal too.
pub const TABLE: Style = Style::new().bg(Color::Indexed(233)).fg(Color::Indexed(252));
/// Behind the line that has the pick.
pub const GLOW: Color = Color::Indexed(235);
pub const HEAD: Color = Color::Indexed(203);
pub const WOOD: Color = Color::Indexed(180);
pub const ASH: Color = Color::Indexed(240);
pub const FAINT: Color = Color::Indexed(245);

pub fn flame(side: Side) -> Color {
    match side {
        Side::Player => Color::Indexed(220),
        Side::Computer => Color::Indexed(81),
    }
}
