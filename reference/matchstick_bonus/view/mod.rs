//! Draws the game: the score above the board, and below it what to do next.

mod board;
mod palette;

use ratatui::Frame;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Paragraph, Wrap};

use crate::game::{Game, News, Phase, Side};
use crate::layout::{LEAST_HEIGHT, LEAST_WIDTH, Layout};
use crate::level::Level;
use crate::rules::Move;

pub fn draw(frame: &mut Frame, game: &Game, layout: &Layout) {
    let window = frame.area();
    frame.render_widget(Block::new().style(palette::TABLE), window);
    if layout.is_too_small {
        let text = format!("Make the window at least {LEAST_WIDTH} x {LEAST_HEIGHT}, or press q.");
        frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), window);
        return;
    }
    draw_header(frame, game, layout);
    board::draw(frame, game, layout);
    if let Phase::Over(winner) = game.phase {
        draw_result(frame, winner, layout.frame);
    }
    // A low window has one row for both, and there a remark on the pick matters more.
    let is_remark = matches!(game.news, Some(News::OverMax | News::NoWinningMove));
    if layout.news.is_empty() && is_remark {
        draw_fitting(frame, layout.prompt, news(game));
    } else {
        draw_fitting(frame, layout.news, news(game));
        draw_fitting(frame, layout.prompt, prompt(game));
    }
    draw_help(frame, layout.help);
}

/// Draws the first wording that fits, or else the last.
fn draw_fitting(frame: &mut Frame, area: Rect, wordings: Vec<Line>) {
    let fitting = wordings.iter().find(|line| line.width() <= area.width.into());
    if let Some(line) = fitting.or(wordings.last()) {
        frame.render_widget(line.clone().centered(), area);
    }
}

fn draw_header(frame: &mut Frame, game: &Game, layout: &Layout) {
    let first_row = Rect { height: 1, ..layout.header };
    if layout.header.height == 1 {
        let title = Line::from(vec!["MATCH".fg(palette::HEAD), "STICK".fg(palette::WOOD)]);
        frame.render_widget(title.bold(), first_row.inner(Margin::new(2, 0)));
    }
    let score = Line::from(vec![
        format!("You {}", game.score.player).fg(palette::flame(Side::Player)),
        " : ".fg(palette::FAINT),
        format!("{} Computer", game.score.computer).fg(palette::flame(Side::Computer)),
    ]);
    frame.render_widget(score.bold().centered(), first_row);
    for (level, area) in Level::ALL.into_iter().zip(layout.level_buttons) {
        // The brackets tell the level where there is no colour.
        let button = if level == game.level {
            format!("[{}]", level.name()).fg(palette::WOOD).bold()
        } else {
            format!(" {} ", level.name()).fg(palette::FAINT)
        };
        frame.render_widget(button, area);
    }
}

fn draw_result(frame: &mut Frame, winner: Side, board: Rect) {
    let text = match winner {
        Side::Player => "You win!",
        Side::Computer => "The computer wins.",
    };
    let height = if board.height >= 9 { 5 } else { 3 };
    let area = board.centered(Constraint::Length(24), Constraint::Length(height));
    let colour = Style::new().fg(palette::flame(winner));
    let card = Block::bordered()
        .border_type(BorderType::Double)
        .style(palette::TABLE)
        .border_style(colour);
    frame.render_widget(Clear, area);
    frame.render_widget(card, area);
    frame.render_widget(
        Line::styled(text, colour.bold()).centered(),
        area.centered_vertically(Constraint::Length(1)),
    );
}

fn describe(Move { line, count }: Move) -> String {
    format!("{count} {} from line {line}", if count == 1 { "match" } else { "matches" })
}

fn prompt(game: &Game) -> Vec<Line<'static>> {
    let (side, long, short) = match game.phase {
        Phase::Player(pick) => (
            Side::Player,
            format!("Take {}?", describe(pick)),
            format!("Take {} from line {}?", pick.count, pick.line),
        ),
        Phase::Computer(pick) => (
            Side::Computer,
            format!("The computer takes {}.", describe(pick)),
            format!("It takes {} from line {}.", pick.count, pick.line),
        ),
        Phase::Over(winner) => (
            winner,
            format!("Press Enter or click for round {}.", game.round + 1),
            format!("Enter: round {}", game.round + 1),
        ),
    };
    [long, short].map(|text| Line::from(text).fg(palette::flame(side)).bold()).into()
}

fn news(game: &Game) -> Vec<Line<'static>> {
    let max = game.board.max;
    let wordings = match game.news {
        None => vec!["Whoever takes the last match loses.".into(), "The last match loses.".into()],
        Some(News::Took(Side::Player, _)) if game.board.is_empty() => {
            vec!["You took the last match.".into()]
        }
        Some(News::Took(Side::Computer, _)) if game.board.is_empty() => {
            vec!["The computer took the last match.".into(), "It took the last match.".into()]
        }
        Some(News::Took(Side::Player, taken)) => vec![
            format!("You took {}.", describe(taken)),
            format!("You took {} from line {}.", taken.count, taken.line),
        ],
        Some(News::Took(Side::Computer, taken)) => vec![
            format!("The computer took {}.", describe(taken)),
            format!("It took {} from line {}.", taken.count, taken.line),
        ],
        Some(News::OverMax) => vec![format!("A turn takes at most {max}.")],
        Some(News::WinningMove) => vec!["This is a winning move.".into()],
        Some(News::NoWinningMove) => {
            vec![
                "No move wins against perfect play. Hope for a slip.".into(),
                "No move is sure to win.".into(),
            ]
        }
    };
    wordings.into_iter().map(Line::from).collect()
}

fn draw_help(frame: &mut Frame, area: Rect) {
    let all = [
        ("↑↓", "line"),
        ("←→", "matches"),
        ("Enter", "take"),
        ("Tab", "level"),
        ("h", "hint"),
        ("q", "quit"),
    ];
    let few = [("↑↓←→", "pick"), ("Enter", "take"), ("q", "quit")];
    let fewest = [("↑↓←→ Enter", "play"), ("q", "quit")];
    let line = |keys: &[(&'static str, &'static str)]| {
        let mut spans: Vec<Span> = Vec::new();
        for &(key, meaning) in keys {
            spans.extend([key.bold(), " ".into(), meaning.fg(palette::FAINT), "   ".into()]);
        }
        spans.pop();
        Line::from(spans)
    };
    draw_fitting(frame, area, vec![line(&all), line(&few), line(&fewest)]);
}
