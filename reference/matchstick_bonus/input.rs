//! What each key and each movement of the mouse asks for.

use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use crate::game::Action;
use crate::layout::Layout;
use crate::level::Level;

const LINES_IN_A_PAGE: isize = 10;

pub enum Request {
    Play(Action),
    Redraw,
    Suspend,
    Interrupt,
    Quit,
}

pub fn interpret(event: &Event, layout: &Layout) -> Option<Request> {
    let request = match event {
        Event::Key(key) if key.is_press() => of_key(key)?,
        Event::Mouse(mouse) => Request::Play(of_mouse(mouse, layout)?),
        Event::Resize(..) => Request::Redraw,
        _ => return None,
    };
    // No move is made on a board that cannot be seen.
    let is_blind = layout.is_too_small && matches!(request, Request::Play(_));
    if is_blind { None } else { Some(request) }
}

fn of_key(key: &KeyEvent) -> Option<Request> {
    // The game has the terminal raw, so these arrive as keys and not as signals.
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return match key.code {
            KeyCode::Char('c') => Some(Request::Interrupt),
            KeyCode::Char('d') => Some(Request::Quit),
            KeyCode::Char('l') => Some(Request::Redraw),
            KeyCode::Char('z') => Some(Request::Suspend),
            _ => None,
        };
    }
    Some(Request::Play(match key.code {
        KeyCode::Char('q' | 'Q') => return Some(Request::Quit),
        KeyCode::Up => Action::ShiftLine(-1),
        KeyCode::Down => Action::ShiftLine(1),
        KeyCode::PageUp => Action::ShiftLine(-LINES_IN_A_PAGE),
        KeyCode::PageDown => Action::ShiftLine(LINES_IN_A_PAGE),
        // A pick grows from the right end of its line towards the left.
        KeyCode::Left => Action::ShiftCount(1),
        KeyCode::Right => Action::ShiftCount(-1),
        KeyCode::Home => Action::ShiftCount(isize::MAX),
        KeyCode::End => Action::ShiftCount(isize::MIN),
        KeyCode::Enter | KeyCode::Char(' ') => Action::Confirm,
        KeyCode::Char('h' | 'H') => Action::Hint,
        KeyCode::Tab => Action::NextLevel,
        KeyCode::Char('1') => Action::SetLevel(Level::Easy),
        KeyCode::Char('2') => Action::SetLevel(Level::Medium),
        KeyCode::Char('3') => Action::SetLevel(Level::Hard),
        _ => return None,
    }))
}

fn of_mouse(mouse: &MouseEvent, layout: &Layout) -> Option<Action> {
    let position = Position::new(mouse.column, mouse.row);
    match mouse.kind {
        MouseEventKind::Moved | MouseEventKind::Drag(MouseButton::Left) => {
            layout.spot_at(position).map(Action::Point)
        }
        MouseEventKind::Down(MouseButton::Left) => Some(match layout.level_at(position) {
            Some(level) => Action::SetLevel(level),
            None => Action::Click(layout.spot_at(position)),
        }),
        MouseEventKind::ScrollUp => Some(Action::ShiftLine(-1)),
        MouseEventKind::ScrollDown => Some(Action::ShiftLine(1)),
        _ => None,
    }
}
